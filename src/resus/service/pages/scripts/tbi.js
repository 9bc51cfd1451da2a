// The brain-injury page: the next window's bands against their limits. Advice may rest on earlier
// windows, so all of them are kept until the next patient.

const WINDOW_HOURS = model.facts.window_hours;
// Kept among a window's entries, under a name that no column can have.
const OVERRIDE = "(override)";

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

function show(record) {
  const { windows, shown } = record;
  const results = advise(record, windows);
  const [result, entries] = [results[shown], windows[shown]];
  const { tone, headline, detail } = verdict(result, results, entries);
  setTone("result", tone);
  setText("headline", headline);
  setText("detail", detail);
  setText("window-title", `Readings for ${hoursOf(result) ?? "this window"}`);
  const gauges = model.facts.targets.map((target) => gauge(target, result, entries));
  byId("gauges").replaceChildren(...gauges);
  byId("override").hidden = Boolean(entries[OVERRIDE]);
  byId("override").disabled = result.status !== "ok";
  byId("undo").hidden = !entries[OVERRIDE];
  byId("next-window").disabled = lastHour(results) === -Infinity;
  byId("remove-window").hidden = windows.length === 1;
  showWindows(results, shown);
  refreshForm();
  const lines = results.map((one, i) => windowInWords(one, windows[i]));
  showHandover(record, lines);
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
  if (entries[OVERRIDE]) {
    return { tone: "unscored", headline, detail: `Overridden: ${entries[OVERRIDE].reason}` };
  }
  return { tone: "calm", headline, detail: result.reason ? `${result.reason}.` : "" };
}

const lastHour = (results) => Math.max(...results.map(({ values }) => values.hour ?? -Infinity));

function hoursOf({ values: { hour } }, windowsOn = 0) {
  if (hour === null) return null;
  const from = hour + windowsOn * WINDOW_HOURS;
  return `hours ${from} to ${from + WINDOW_HOURS}`;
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

function adviceInWords(result, entries) {
  if (result.status !== "ok") return `No advice: ${result.reason}`;
  const bands = model.facts.targets.map(
    (target) => `${target.label} ${bandInWords(target, result, entries)}`,
  );
  return `Bands for ${hoursOf(result, 1)}: ${bands.join(", ")}`;
}

function windowInWords(result, entries) {
  const override = entries[OVERRIDE] ? [overrideInWords(entries[OVERRIDE])] : [];
  return [entriesInWords(entries).join("; "), adviceInWords(result, entries), ...override].join("\n");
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

onOverride((reason) =>
  patient.change(({ windows, shown }) => {
    const advised = adviceInWords(score(model, windows)[shown], windows[shown]);
    windows[shown][OVERRIDE] = { at: Date.now(), reason, advised };
  }),
);
byId("undo").addEventListener(
  "click",
  once(() => patient.change(({ windows, shown }) => delete windows[shown][OVERRIDE])),
);
byId("next-window").addEventListener("click", once(addWindow));
byId("remove-window").addEventListener("click", () =>
  ask("Remove this window?", "Its readings will be lost.", [
    ["Keep it"],
    ["Remove it", removeWindow],
  ]),
);
patient.open();
