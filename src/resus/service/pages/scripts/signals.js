// Reaching a crew that is not looking at the screen. A device may refuse any of these, so the page
// also shows all that they signal.

const BEEP = { hertz: 880, seconds: 0.15, everySeconds: 0.25 };
let speaker = null;
let wakeLock = null;

// A browser lets a page make sound only after a tap or a key.
addEventListener("click", () => (speaker ??= new AudioContext()).resume());

function signal(beeps, aloud) {
  if (!speaker) return;
  navigator.vibrate?.(Array(2 * beeps - 1).fill(200));
  for (let i = 0; aloud && i < beeps; i += 1) {
    const tone = new OscillatorNode(speaker, { frequency: BEEP.hertz });
    const begins = speaker.currentTime + i * BEEP.everySeconds;
    tone.connect(speaker.destination);
    tone.start(begins);
    tone.stop(begins + BEEP.seconds);
  }
}

// The device drops the lock whenever the page is hidden, so this is called again on return.
async function keepAwake(wanted) {
  const before = wakeLock;
  wakeLock = wanted ? navigator.wakeLock?.request("screen").catch(() => null) : null;
  (await before)?.release();
}
