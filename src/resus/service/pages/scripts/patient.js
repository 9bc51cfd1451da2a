// The page's one patient, kept on the device so that a reload or a locked screen loses nothing.

const MINUTE_MS = 60_000;
// A patient whom nobody cleared is wiped after this long, whichever model's page took them.
const KEEP_MS = 7 * 24 * 60 * MINUTE_MS;
const STORED = "resus:";

// `blank()` gives a new record and `show(record)` draws one. A record that was left alone for
// `doubtAfterMin` may be the last patient's, so the page asks.
function keepPatient({ blank, show, doubtAfterMin }) {
  const key = `${STORED}${model.study}:${model.identity}`;
  const stored = () => withStorage((storage) => JSON.parse(storage.getItem(key))) ?? blank();
  withStorage(wipeForgotten);
  let record = stored();

  function change(edit) {
    edit(record);
    record.touched = Date.now();
    record.begun ??= record.touched;
    withStorage((storage) => storage.setItem(key, JSON.stringify(record)));
    draw();
  }

  function draw() {
    byId("handing-over").hidden = !record.touched;
    showReview(record);
    show(record);
  }

  function clear() {
    withStorage((storage) => storage.removeItem(key));
    replace(blank());
    scrollTo(0, 0);
  }

  function replace(another) {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    for (const input of document.querySelectorAll("input")) input.value = "";
    record = another;
    draw();
  }

  function doubt() {
    if (!(Date.now() - record.touched > doubtAfterMin * MINUTE_MS)) return;
    const when = new Date(record.touched).toLocaleDateString([], { weekday: "long" });
    ask(
      "Is this the same patient?",
      `The last entry was at ${timeOfDay(record.touched)} on ${when}.`,
      [
        ["Same patient", () => change(() => {})],
        ["New patient: clear everything", clear],
      ],
    );
  }

  byId("new-patient").addEventListener("click", () =>
    ask("Start a new patient?", "Everything on this page will be cleared.", [
      ["Keep this patient"],
      ["Clear everything", clear],
    ]),
  );
  byId("copy").addEventListener("click", copyHandover);
  // Another tab shows the same patient, and must not write an older record over this one.
  addEventListener("storage", (event) => event.key === key && replace(stored()));
  document.addEventListener("visibilitychange", doubt);
  setInterval(() => byId("question").open || doubt(), MINUTE_MS);

  function open() {
    draw();
    doubt();
    byId("not-running").remove();
  }

  return { record: () => record, change, clear, open };
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    byId("not-kept").hidden = false;
    return null;
  }
}

function wipeForgotten(storage) {
  for (const key of Object.keys(storage).filter((name) => name.startsWith(STORED))) {
    if (Date.now() - JSON.parse(storage.getItem(key)).touched > KEEP_MS) storage.removeItem(key);
  }
}
