// Asking why the advice is not followed.

// Sets up the Override button's sheet. `overridden` is given the reason.
function onOverride(overridden) {
  const sheet = byId("override-sheet");

  function finish(reason) {
    sheet.close();
    byId("own-reason").value = "";
    overridden(reason);
  }

  byId("override").addEventListener("click", () => sheet.showModal());
  byId("override-cancel").addEventListener("click", () => sheet.close());
  byId("override-own").addEventListener("click", () =>
    finish(byId("own-reason").value.trim() || "Another reason"),
  );
  for (const reason of byId("override-reasons").children) {
    reason.addEventListener(
      "click",
      once(() => finish(reason.textContent)),
    );
  }
}

// An override is {at, reason, advised}. Later entries may change the advice, so it keeps its own.
function overrideInWords({ at, reason, advised }) {
  return `Override at ${timeOfDay(at)}: ${reason} (the page then said: ${advised})`;
}
