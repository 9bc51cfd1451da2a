// The triage page: risk, alert, reasons, NEWS2 and danger signs, all as the model gives them.

const patient = keepPatient({ blank: () => ({ entries: {} }), show, doubtAfterMin: 20 });
const refreshForm = buildForm(
  () => patient.record().entries,
  (field, entry) => patient.change(({ entries }) => (entries[field.name] = entry)),
);

function show({ entries, touched }) {
  const [result] = score(model, [entries]);
  const [danger] = result.parts.danger;
  const news = earlyWarning(result.parts.NEWS2);
  const { tone, headline, detail } = verdict(result, danger, news, entries);
  const risk = result.status === "ok" ? percent(result.advice.risk) : "–";

  byId("danger").hidden = !danger;
  setText("danger-signs", danger);
  setTone("result", tone);
  setText("headline", headline);
  setText("detail", detail);
  setText("risk", risk);
  setText("risk-note", `alert from ${percent(model.facts.threshold)}`);
  setText("news", news.total);
  setText("news-note", news.note);
  showReasons(result, danger);
  refreshForm();
  showHandover([
    ...(touched ? [`Triage at ${timeOfDay(touched)}`] : []),
    ...entriesInWords(entries),
    ...(danger ? [`Dangerous: ${danger}`] : []),
    `NEWS2: ${news.total} (${news.note})`,
    `${headline}. ${result.status === "ok" ? `Risk of critical care: ${risk}` : detail}`,
  ]);
}

// No tone is green, and none says "low risk": the model never outranks a crew's concern.
function verdict({ status, reason, advice }, danger, news, entries) {
  if (!Object.values(entries).some(Boolean)) {
    return { tone: "idle", headline: "Not scored yet", detail: "Tap a box to begin." };
  }
  if (status !== "ok") {
    return {
      tone: "unscored",
      headline: "Could not score",
      detail: `${reason}. This is not low risk.`,
    };
  }
  if (advice.alert) return { tone: "urgent", headline: "Alert", detail: "May need critical care." };
  if (danger) {
    const detail = "The model does not alert. Act on the sign.";
    return { tone: "urgent", headline: "Dangerous sign", detail };
  }
  if (news.missing) {
    const detail = `${counted(news.missing, "observation")} missing, so this may change.`;
    return { tone: "unscored", headline: "No alert so far", detail };
  }
  return { tone: "calm", headline: "No alert", detail: "Your own concern comes first." };
}

function earlyWarning([lowest, highest, known, all]) {
  if (!known) return { total: "–", note: "nothing entered", missing: all };
  const total = lowest === highest ? `${lowest}` : `${lowest} to ${highest}`;
  return {
    total,
    note: known === all ? "complete" : `${known} of ${all} known`,
    missing: all - known,
  };
}

function showReasons({ status, reason }, danger) {
  const said = status === "ok" && reason ? reason.replace(/\. (?=[A-Z])/g, ".\n").split("\n") : [];
  const shown = said.filter((sentence) => !(danger && sentence.includes(danger)));
  byId("reasons").replaceChildren(...shown.map((sentence) => element("li", "", sentence)));
}

function percent(share) {
  if (share < 0.001) return "<0.1%";
  if (share > 0.99) return ">99%";
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

patient.open();
