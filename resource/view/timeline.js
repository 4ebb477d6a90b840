// The recent intentions: a block for each target and action, and the progress towards a commit.

export const SPAN_MS = 30000;
const LONGEST_GAP_MS = 500;

const canvas = document.getElementById("timeline");
const pen = canvas.getContext("2d");
const style = getComputedStyle(canvas);
const colour = (name) => style.getPropertyValue(`--${name}`);

export function drawTimeline(intentions, now) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const x = (at) => width * (1 - (now - at) / SPAN_MS);
  const top = height - 24;

  pen.fillStyle = colour("line");
  for (let back = 0; back <= SPAN_MS; back += 5000) pen.fillRect(x(now - back) - 1, 0, 1, height);

  pen.font = "600 12px system-ui, sans-serif";
  for (const run of runsOf(intentions)) {
    const { action, label } = run[0];
    const [left, right] = [x(run[0].at), x(run.at(-1).at) + 1];
    pen.fillStyle = colour(action === "none" ? "line" : action);
    pen.fillRect(left, top, Math.max(1, right - left - 2), height - top);

    pen.beginPath();
    pen.moveTo(left, top - 2);
    for (const { at, progress } of run) pen.lineTo(x(at), (top - 2) * (1 - progress));
    pen.lineTo(right, top - 2);
    pen.globalAlpha = 0.4;
    pen.fill();
    pen.globalAlpha = 1;

    const start = Math.max(left, 0) + 4;
    pen.fillStyle = colour("page");
    if (start + pen.measureText(label).width < right) pen.fillText(label, start, height - 8);
  }
}

function runsOf(intentions) {
  const runs = [];
  let last;
  for (const each of intentions) {
    const flowing = last && each.at - last.at < LONGEST_GAP_MS;
    if (flowing) runs.at(-1).push(each);
    if (!flowing || each.id !== last.id || each.action !== last.action) runs.push([each]);
    last = each;
  }
  return runs;
}
