// Shows the graph's state. What comes from the graph goes into the page as text, never as markup.

import { follow, sendStop } from "./link.js";
import { play } from "./sound.js";
import { SPAN_MS, drawTimeline } from "./timeline.js";

const STALE_S = 1.5;
const NODE_STALE_S = 3.5;
const STOP_SHOWN_MS = 4000;
const ACTIONS = { none: "Intention", view: "Looking at", grasp: "Wants to grasp", commit: "Committed" };
const VITALS = {
  gaze_valid: (value) => `gaze valid ${percent(value)}`,
  battery_percent: (value) => `battery ${value}%`,
  clock_offset_s: (value) => `phone's clock ${value} s ahead`,
  provider: (value) => `networks on ${value.replace("ExecutionProvider", "")}`,
};

const $ = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;

let state = { nodes: [] };
let askedAt = performance.now();
let link = "connecting";
let intentions = [];
let lastCommit, lastArm;
let stopFailedAt = 0;

// Screen readers repeat an alert whenever its text is set.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function fill(list, template, items, fillRow) {
  while (list.children.length > items.length) list.lastElementChild.remove();
  while (list.children.length < items.length) list.append($(template).content.firstElementChild.cloneNode(true));
  items.forEach((item, index) => fillRow(list.children[index], item));
}

function takePicture(bitmap) {
  Object.assign($("picture"), { width: bitmap.width, height: bitmap.height });
  $("picture").getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
}

function takeState(next, asked) {
  // A new connection first gets the history, whose commits must not play a sound.
  const wasConnected = link === "up";
  if (!wasConnected) intentions = [];
  [state, askedAt, link] = [next, asked, "up"];
  const now = performance.now();
  for (const each of state.intentions) {
    intentions.push({ ...each, at: now - 1000 * each.age_s });
    if (each.commit_id && each.commit_id !== lastCommit && wasConnected) play("commit");
    lastCommit = each.commit_id || lastCommit;
  }
  intentions = intentions.filter(({ at }) => now - at < SPAN_MS);

  const arm = state.arm?.state;
  if (arm === "stopped" && lastArm && lastArm !== arm) play("stop");
  lastArm = arm ?? lastArm;
  if (stopFailedAt && arm === "stopped" && state.arm.age_s < (askedAt - stopFailedAt) / 1000) {
    showStopResult("The arm has now stopped.", false);
  }
  render();
}

function render() {
  const now = performance.now();
  const waited = (now - askedAt) / 1000;
  const fresh = (part, limit = STALE_S) => link === "up" && part && part.age_s + waited < limit;
  const last = intentions.at(-1);
  const intention = last && fresh({ age_s: Math.max(0, askedAt - last.at) / 1000 }) ? last : null;

  const alarm =
    link === "connecting" ? "Connecting…"
    : link === "lost" ? "LINK LOST. The stop button may not work. Trying again…"
    : waited > STALE_S ? `NOT LIVE: no answer from the viewer for ${waited.toFixed(0)} s`
    : !state.scene ? "Waiting for the scene camera"
    : !fresh(state.scene) ? `NOT LIVE: no frame for ${(state.scene.age_s + waited).toFixed(0)} s`
    : !intention || !fresh(state.objects) ? "NO RESULTS: frames come, but nothing is decided"
    : intention.delay_s > STALE_S ? `NOT LIVE: frames are ${intention.delay_s.toFixed(1)} s old`
    : "";
  write($("alarm"), alarm);
  document.title = alarm ? "⚠ girsdf" : "girsdf";
  $("scene").classList.toggle("stale", Boolean(alarm));
  write($("name"), state.name === "/" ? "" : state.name ?? "");

  const scored = fresh(state.objects) ? state.objects : null;
  const rate = intentions.filter(({ at }) => last.at - at < 2000).length / 2;
  write($("pace"), intention ? `${rate.toFixed(0)} intentions/s · ${Math.round(1000 * intention.delay_s)} ms delay` : "");
  $("source").hidden = !scored;
  write($("source"), scored?.live ? "Live wearer" : "Not a live wearer");

  renderArm(fresh(state.arm) ? state.arm : { state: "unknown", reason: "No word from the arm." });
  renderIntention(intention, scored);
  renderObjects(scored, intention);
  renderNodes(state.nodes.map((node) => fresh(node, NODE_STALE_S) ? node : { name: node.name, level: 3, values: {} }));
  if (!document.hidden) drawTimeline(intentions, now);
}

function renderArm({ state: name, label, phase, reason }) {
  $("arm").dataset.state = name;
  write($("arm-state"), name);
  write($("arm-detail"), [label, phase, reason].filter(Boolean).join(" · "));
}

function renderIntention(intention, scored) {
  const { action = "none", progress = 0 } = intention ?? {};
  const hasTarget = action !== "none";
  $("intention").classList.toggle("stale", !intention);
  $("intention").dataset.action = action;
  $("ring").setAttribute("stroke-dasharray", `${progress} 1`);
  write($("progress"), action === "commit" ? "✓" : percent(progress));
  write($("action"), ACTIONS[action]);
  write($("target"), hasTarget ? `${intention.label} #${intention.id}` : intention ? "No target" : "Unknown");
  const sureness = hasTarget && `target ${percent(intention.p_target)} · grasp ${percent(intention.p_grasp)}`;
  write($("sureness"), [sureness, scored && !scored.gaze && "no gaze"].filter(Boolean).join(" · "));
}

function renderObjects(scored, intention) {
  const { listed = [], count = 0 } = scored ?? {};
  $("objects").classList.toggle("stale", !scored);
  write($("object-count"), count > listed.length ? `${listed.length} of ${count}` : "Objects");
  fill($("object-rows"), "object-row", listed, (row, item) => {
    const [name, ...cells] = row.cells;
    row.classList.toggle("target", item.id === intention?.id);
    write(name, `${item.label} #${item.id}`);
    [item.view, item.grasp].forEach((share, index) => {
      cells[index].firstChild.value = share;
      write(cells[index].lastChild, percent(share));
    });
  });
}

function renderNodes(nodes) {
  fill($("nodes"), "node-row", nodes, (row, { name, level, values }) => {
    const delay = values.delay_ms ? ` · ${Math.round(values.delay_ms)} ms` : "";
    row.dataset.level = level;
    write(row.firstChild, name);
    write(row.lastChild, values.rate_hz ? `${Math.round(values.rate_hz)} Hz${delay}` : "silent");
  });
  const values = Object.assign({}, ...nodes.map((node) => node.values).reverse());
  const vitals = Object.keys(VITALS).filter((key) => key in values).map((key) => VITALS[key](values[key]));
  write($("vitals"), vitals.join(" · "));
  const troubled = nodes.filter(({ level, message }) => level && message);
  write($("problems"), troubled.map(({ name, message }) => `${name}: ${message}`).join("\n"));
}

let hideStop;

// A failure stays on screen until the arm reports that it has stopped.
function showStopResult(text, failed) {
  stopFailedAt = failed ? performance.now() : 0;
  $("stop-result").hidden = false;
  $("stop-result").classList.toggle("failed", failed);
  write($("stop-result"), failed ? `STOP NOT CONFIRMED: ${text} Use the arm's own emergency stop.` : text);
  clearTimeout(hideStop);
  if (!failed) hideStop = setTimeout(() => ($("stop-result").hidden = true), STOP_SHOWN_MS);
  if (failed) play("unconfirmed");
}

async function stop() {
  const answer = sendStop();
  if (!stopFailedAt) showStopResult("Stopping…", false);
  const arm = await answer.catch(() => undefined);
  if (arm?.state === "stopped") showStopResult("The arm confirms the stop.", false);
  else if (arm?.state === "no arm") showStopResult("This graph has no arm to stop.", false);
  else if (arm) showStopResult(`the arm still says ${arm.state}.`, true);
  else showStopResult(arm === null ? "no word from the arm." : "the viewer did not take it.", true);
}

// Stop on pointerdown, since a press that slides off the button gives no click.
$("stop").onpointerdown = stop;
$("stop").onclick = ({ detail }) => detail === 0 && stop();
addEventListener("keydown", (event) => {
  if (event.key !== " " && event.key !== "Escape") return;
  event.preventDefault();
  if (!event.repeat) stop();
});

follow(takePicture, takeState, () => {
  link = "lost";
  render();
});
setInterval(() => performance.now() - askedAt > 200 && render(), 250);
