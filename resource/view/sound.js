// Short sounds, for a wearer who is looking at the table.

const TUNES = {
  commit: { wave: "sine", notes: [660, 990] },
  stop: { wave: "square", notes: [330, 220] },
  unconfirmed: { wave: "square", notes: [880, 440, 880, 440, 880, 440] },
};
const NOTE_S = 0.13;

const audio = new AudioContext();
const button = document.getElementById("sound");
let muted = false;
let wasBlocked = false;

const blocked = () => audio.state !== "running";

function label() {
  button.textContent = muted ? "Sound off" : blocked() ? "Click for sound" : "Sound on";
  button.classList.toggle("blocked", !muted && blocked());
}

// Browsers play nothing until the page has been touched.
for (const kind of ["pointerdown", "pointerup", "keydown"]) {
  addEventListener(kind, () => {
    if (kind !== "pointerup") wasBlocked = blocked();
    audio.resume();
  }, { capture: true });
}
button.onclick = () => {
  muted = !muted && !wasBlocked;
  label();
};
audio.onstatechange = label;
label();

export function play(name) {
  // The browser would play a blocked sound later, when it is out of date.
  if (muted || blocked()) return;
  const { wave, notes } = TUNES[name];
  notes.forEach((frequency, index) => {
    const start = audio.currentTime + index * NOTE_S;
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.25, start).exponentialRampToValueAtTime(0.01, start + NOTE_S);
    const tone = new OscillatorNode(audio, { type: wave, frequency });
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + NOTE_S);
  });
}
