// The course of an arrest: from what the crew tapped, and the time, to one instruction.
// An event is {type, at}. The clock is only ever the time since the start, so no tick can be lost.

const SECOND_MS = 1000;
const EVENTS = {
  start: "Resuscitation started",
  rosc: "ROSC",
  rearrest: "Re-arrest",
  override: "Override",
  left: "Left scene",
};
const LOCAL = "Follow local protocol";

const latest = (events, ...types) => events.filter(({ type }) => types.includes(type)).at(-1);
const hasPulse = (events) => latest(events, "rosc", "rearrest")?.type === "rosc";

function minutesAndSeconds(ms, round = Math.floor) {
  const seconds = round(Math.max(ms, 0) / SECOND_MS);
  return `${twoDigits(Math.floor(seconds / 60))}:${twoDigits(seconds % 60)}`;
}

function adviceInWords({ status, reason, advice }) {
  if (status !== "ok") return `No advice: ${reason}`;
  return `Leave by ${advice.leave_at_min} min if no ROSC${reason ? ` (${reason})` : ""}`;
}

// {tone, headline, detail}, and while the protocol's time applies, a `timer` and its `timerLabel`.
// The protocol speaks only until the first ROSC, departure or override.
function instruction(events, result, now, cycleMs) {
  const override = latest(events, "override");
  if (hasPulse(events)) {
    const timer = minutesAndSeconds(now - latest(events, "rosc").at);
    const detail = "Post-ROSC care and transport by local protocol.";
    return { tone: "calm", headline: "ROSC: watch for re-arrest", detail, timer, timerLabel: "Since ROSC" };
  }
  if (latest(events, "rearrest")) {
    const timer = minutesAndSeconds(now - latest(events, "rearrest").at);
    const detail = `${LOCAL}: no time to leave is advised after a re-arrest.`;
    return { tone: "urgent", headline: "Resume CPR", detail, timer, timerLabel: "Since re-arrest" };
  }
  if (latest(events, "left")) {
    return { tone: "calm", headline: "Continue CPR in transport", detail: `${LOCAL}.` };
  }
  if (override) return { tone: "unscored", headline: "Crew's decision stands", detail: override.reason };
  if (result.status !== "ok") return { tone: "unscored", headline: LOCAL, detail: result.reason };
  return byTheClock(events[0], result, now, cycleMs);
}

function byTheClock(start, { advice, reason }, now, cycleMs) {
  const leftMs = start.at + advice.leave_at_min * MINUTE_MS - now;
  const detail = `Be moving by ${advice.leave_at_min} min.${reason ? ` ${reason}.` : ""}`;
  if (leftMs <= 0) {
    const timer = `+${minutesAndSeconds(-leftMs)}`;
    return { tone: "urgent", headline: "Leave now, with CPR", detail, timer, timerLabel: "Past the time" };
  }
  const [tone, headline] = leftMs <= cycleMs ? ["soon", "Prepare to leave, with CPR"] : ["calm", "Stay and resuscitate"];
  return { tone, headline, detail, timer: minutesAndSeconds(leftMs, Math.ceil), timerLabel: "Leave in" };
}

// How many cycles of CPR are done and how far the present one has run; null while there is a pulse.
function cycle(events, now, cycleMs) {
  if (!events.length || hasPulse(events)) return null;
  const sinceMs = Math.max(now - latest(events, "start", "rearrest").at, 0);
  return { done: Math.floor(sinceMs / cycleMs), intoMs: sinceMs % cycleMs };
}

function timeline(events) {
  return events.map(({ type, at, tapped, reason, advised }) => {
    const notes = [
      tapped > at && `back-dated by ${Math.round((tapped - at) / MINUTE_MS)} min`,
      reason,
      advised && `the protocol then said: ${advised}`,
    ].filter(Boolean);
    const what = notes.length ? `${EVENTS[type]}: ${notes.join("; ")}` : EVENTS[type];
    return `${timeOfDay(at)} (+${minutesAndSeconds(at - events[0].at)}) ${what}`;
  });
}
