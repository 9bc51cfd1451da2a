// The brain-injury page: the next window's bands against their limits. Advice may rest on earlier
// windows, so all of them are kept until the next patient.

const WINDOW_HOURS = model.facts.window_hours;
// The share of a gauge that lies beyond each limit.
const GAUGE_MARGIN = 0.2;

const patient = keepPatient({
  blank: () => ({ windows: [{}], shown: 0 }),
  show,
  doubtAfterMin: 2 * WINDOW_HOURS * 60,
});
const refreshForm = buildForm(() => patient.record().windows[patient.record().shown], enter);

function enter(field, entry) {
  patient.change(({ windows, shown }) => {
    for (const entries of field.lasting ? windows : [windows[shown]]) entries[field.name] = entry;
  });
}

function show({ windows, shown }) {
  const results = score(model, windows);
  const result = results[shown];
  const { tone, headline, detail } = verdict(result, results, windows[shown]);
  setTone("result", tone);
  setText("headline", headline);
  setText("detail", detail);
  setText("window-title", `Readings for ${hoursOf(result) ?? "this window"}`);
  byId("gauges").replaceChildren(...model.facts.targets.map((target) => gauge(target, result)));
  byId("next-window").disabled = lastHour(results) === -Infinity;
  byId("remove-window").hidden = windows.length === 1;
  showWindows(results, shown);
  refreshForm();
  showHandover(results.map((one, i) => windowInWords(one, windows[i])));
}

function verdict(result, results, entries) {
  if (results.length === 1 && !Object.values(entries).some(Boolean)) {
    return { tone: "idle", headline: "No advice yet", detail: "Tap a box to begin." };
  }
  if (result.status !== "ok") {
    const headline = result.status === "not_scored" ? "Could not score" : "No advice: usual care";
    return { tone: "unscored", headline, detail: `${result.reason}.` };
  }
  const headline = `Bands for ${hoursOf(result, 1)}`;
  if (result.values.hour < lastHour(results)) {
    return {
      tone: "unscored",
      headline,
      detail: "This is an earlier window, not the present advice.",
    };
  }
  return { tone: "calm", headline, detail: result.reason ? `${result.reason}.` : "" };
}

const lastHour = (results) => Math.max(...results.map(({ values }) => values.hour ?? -Infinity));

function hoursOf({ values: { hour } }, windowsOn = 0) {
  if (hour === null) return null;
  const from = hour + windowsOn * WINDOW_HOURS;
  return `hours ${from} to ${from + WINDOW_HOURS}`;
}

const rounded = (value) => Number(value.toFixed(2));
const span = (low, high, { unit }) => `${rounded(low)} to ${rounded(high)} ${unit}`;

function bandInWords(target, { status, advice }) {
  return status === "ok" ? span(advice[target.low], advice[target.high], target) : "No band";
}

// The limits as a track, the band upon it, and a pointer at the reading.
function gauge(target, result) {
  const [lowest, highest] = target.limits;
  const floor = result.parts[target.floor]?.[0] ?? lowest;
  const reading = result.values[target.column] ?? null;
  const place = (value) => {
    const share = GAUGE_MARGIN + ((1 - 2 * GAUGE_MARGIN) * (value - lowest)) / (highest - lowest);
    return 100 * Math.min(Math.max(share, 0.02), 0.98);
  };
  const drawn = (className, from, to = from) => {
    const mark = element("span", className);
    Object.assign(mark.style, { left: `${place(from)}%`, right: `${100 - place(to)}%` });
    return mark;
  };
  const marks = [drawn("limits", floor, highest)];
  if (result.status === "ok")
    marks.push(drawn("band", result.advice[target.low], result.advice[target.high]));
  if (reading !== null) marks.push(drawn("pointer", reading));
  const track = element("div", "track", ...marks);
  track.setAttribute("aria-hidden", true);

  const outside = reading !== null && (reading < floor ? "below" : reading > highest && "above");
  const now = reading === null ? "No reading" : `▲ Now ${rounded(reading)}`;
  return element(
    "div",
    "gauge",
    element(
      "p",
      "",
      element("span", "label", target.label),
      element("b", "", bandInWords(target, result)),
    ),
    track,
    element(
      "p",
      "note",
      outside ? element("strong", "", `${now}: ${outside} the limit`) : element("span", "", now),
      element("span", "", `Adult limits ${span(floor, highest, target)}`),
    ),
  );
}

function showWindows(results, shown) {
  const hadFocus = byId("windows").contains(document.activeElement);
  const buttons = results.map((result, i) => {
    const words =
      capitalised(hoursOf(result) ?? "hour not entered") + (result.faults.length ? " (check)" : "");
    const made = button("", () => patient.change((record) => (record.shown = i)), words);
    made.setAttribute("aria-pressed", i === shown);
    return made;
  });
  byId("windows").replaceChildren(...[...buttons].reverse());
  if (hadFocus) buttons[shown].focus();
}

function windowInWords(result, entries) {
  const bands = model.facts.targets.map(
    (target) => `${target.label} ${bandInWords(target, result)}`,
  );
  const advice =
    result.status === "ok"
      ? `Bands for ${hoursOf(result, 1)}: ${bands.join(", ")}`
      : `No advice: ${result.reason}`;
  return [...entriesInWords(entries), advice].join("; ");
}

function addWindow() {
  patient.change((record) => {
    const hour = lastHour(score(model, record.windows)) + WINDOW_HOURS;
    const lasting = model.fields.filter((field) => field.lasting);
    const entries = Object.fromEntries(lasting.map(({ name }) => [name, record.windows[0][name]]));
    record.shown = record.windows.push({ ...entries, hour: { typed: `${hour}`, unit: "h" } }) - 1;
  });
}

function removeWindow() {
  patient.change((record) => {
    record.windows.splice(record.shown, 1);
    record.shown = record.windows.length - 1;
  });
}

byId("next-window").addEventListener("click", once(addWindow));
byId("remove-window").addEventListener("click", () =>
  ask("Remove this window?", "Its readings will be lost.", [
    ["Keep it"],
    ["Remove it", removeWindow],
  ]),
);
patient.open();
