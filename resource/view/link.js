// The page's two connections to the viewer node. server.py describes them.

const RETRY_MS = 1000;
const GIVE_UP_MS = 10000;
const STOP_TIMEOUT_MS = 2500;

const address = (path) => new URL(path + location.search, location.href);

// Polls for ever, asking again once the last answer is shown. `onState` also gets the time of the
// request: however slow the network, the state is no older than that.
export function follow(onPicture, onState, onLost) {
  const socket = new WebSocket(address("live").href.replace(/^http/, "ws"));
  let askedAt, showing, lost = false;
  let watchdog = setTimeout(retry, GIVE_UP_MS);

  function ask() {
    askedAt = performance.now();
    clearTimeout(watchdog);
    watchdog = setTimeout(retry, GIVE_UP_MS);
    socket.send(document.hidden ? "state" : "picture");
  }

  function retry() {
    if (lost) return;
    lost = true;
    socket.close();
    onLost();
    setTimeout(follow, RETRY_MS, onPicture, onState, onLost);
  }

  socket.onopen = ask;
  socket.onclose = retry;
  socket.onmessage = async ({ data }) => {
    if (data instanceof Blob) {
      showing = createImageBitmap(data).then(onPicture);
      return;
    }
    await showing;
    if (lost) return;
    onState(JSON.parse(data), askedAt);
    ask();
  };
}

// Returns the arm's state after the stop, or null. Throws if the viewer does not answer.
export async function sendStop() {
  // The request is never aborted: a stop that arrives late is better than none.
  const request = fetch(address("stop"), { method: "POST", keepalive: true, priority: "high" });
  const timeout = new Promise((_, reject) => setTimeout(reject, STOP_TIMEOUT_MS));
  return (await Promise.race([request.then((response) => response.json()), timeout])).arm;
}
