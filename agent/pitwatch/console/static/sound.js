// The horn: it sounds while anything awaits an acknowledgement, or the picture is not live.

const SILENCE_LASTS_MS = 120000;
// Pitches in Hz, and the time between calls. A worse level is higher, longer and more frequent.
const CALLS = {
  lost: [[440, 330, 440, 330], 3000],
  critical: [[1175, 880, 1175, 880, 1175], 1500],
  alarm: [[880, 880, 880], 3000],
  warning: [[660], 6000],
};
const NOTE_S = 0.18;

let audio, reasons = [], silenced = new Set(), silencedUntil = 0, calledAt = -Infinity;

// A browser plays nothing until the page has been touched, unless it is set to allow it.
const wake = () => (audio ??= new AudioContext()).resume();
for (const type of ["click", "keydown"]) addEventListener(type, wake, { capture: true });
setTimeout(wake, 1000); // opening the sound device is slow, and the alarms are drawn first

export function hornState() {
  if (audio?.state !== "running") return "blocked";
  if (!reasons.length) return "ready";
  return reasons.every(({ id }) => silenced.has(id)) ? "silenced" : "sounding";
}

/** Only for what stands now, and only for a while: anything new sounds again. */
export function silence() {
  silenced = new Set(reasons.map(({ id }) => id));
  silencedUntil = performance.now() + SILENCE_LASTS_MS;
}

/** Each reason has an `id`, and the name of its `call`. */
export function sound(present) {
  reasons = present;
  // A reason that goes and comes back, such as a connection lost once more, is new.
  const standing = performance.now() > silencedUntil ? [] : reasons.map(({ id }) => id);
  silenced = new Set(standing.filter((id) => silenced.has(id)));
  if (hornState() !== "sounding") return;
  const call = Object.keys(CALLS).find((name) => reasons.some((reason) => reason.call === name));
  if (performance.now() - calledAt >= CALLS[call ?? "alarm"][1]) play(call);
}

export function play(call = "alarm") {
  calledAt = performance.now();
  CALLS[call][0].forEach((frequency, index) => {
    const note = new OscillatorNode(audio, { frequency, type: "square" });
    note.connect(new GainNode(audio, { gain: 0.2 })).connect(audio.destination);
    note.start(audio.currentTime + index * NOTE_S);
    note.stop(audio.currentTime + (index + 0.75) * NOTE_S);
  });
}
