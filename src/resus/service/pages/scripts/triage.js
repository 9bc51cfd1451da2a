// The triage page: risk, alert, reasons, NEWS2 and danger signs, all as the model gives them.

const patient = keepPatient({
  blank: () => ({ entries: {} }),
  rows: ({ entries }) => [entries],
  show,
  summary: ({ entries, concern, log }) => [
    ...entriesInWords(entries),
    ...(concern ? [`Crew concerned at ${whenInWords(concern)}: treat as critical`] : []),
    ...shownInWords(lastShown(log)),
  ],
  doubtAfterMin: 20,
});
const refreshForm = buildForm({
  entries: () => patient.record().entries,
  rows: patient.rows,
  set: patient.enter,
});

function show(record) {
  const { entries, concern } = record;
  const [scored] = advise(record, [entries]);
  const result = { ...scored, reason: inUsersUnits(scored.reason ?? "", [entries]) };
  const danger = inUsersUnits(result.parts.danger[0], [entries]);
  const news = earlyWarning(result.parts.NEWS2);
  const ofModel = verdict(result, danger, news, entries);
  const { tone, headline, detail } = withCrew(ofModel, record);
  const risk = result.status === "ok" ? riskInWords(result.advice) : "–";

  byId("danger").hidden = !danger;
  setText("danger-signs", danger);
  setTone("result", tone);
  setText("headline", headline);
  setText("detail", detail);
  setText("risk", risk);
  setText("risk-note", riskNote(result));
  setText("news", news.total);
  setText("news-note", news.note);
  setText("entered", enteredInWords(entries));
  showReasons(result, danger);
  refreshForm();
  byId("concern").setAttribute("aria-pressed", Boolean(concern));
  showOverride(record, ofModel.tone === "urgent");
  const said = [
    headline,
    ...detail.split("\n"),
    danger && `Dangerous: ${danger}`,
    result.status === "ok" &&
      `Risk of critical care: ${risk}${isFloor(result.advice) ? ", by rule" : ""}`,
    news.lowest !== undefined && `NEWS2: ${news.total} (${news.note})`,
  ];
  patient.showing(asSentences(said));
}

// Old readings must not pass for new ones.
function enteredInWords(entries) {
  const times = Object.values(entries).flatMap((entry) => entry?.at ?? []);
  if (!times.length) return "";
  const [first, last] = [Math.min(...times), Math.max(...times)].map(whenInWords);
  return first === last ? `Entered at ${first}` : `Entered from ${first} to ${last}`;
}

// A crew's concern raises any answer. An override is noted beside an alert, and never hides it.
function withCrew(ofModel, { concern, override }) {
  if (concern && ofModel.tone !== "urgent") {
    const detail = `Treat as critical. The model: ${ofModel.headline.toLowerCase()}.`;
    return { tone: "urgent", headline: "Crew's concern", detail };
  }
  if (!override) return ofModel;
  return { ...ofModel, detail: `${ofModel.detail}\n${overrideInWords(override)}` };
}

// No tone is green, and none says "low risk": the model never outranks a crew's concern.
function verdict({ status, reason, advice }, danger, news, entries) {
  if (!Object.values(entries).some(Boolean)) {
    return { tone: "idle", headline: "Not scored yet", detail: "Tap a box to begin." };
  }
  if (status !== "ok" && advice.alert) {
    const detail = ["Could not score", ...beyondStrip(reason, danger)].join(". ");
    return { tone: "urgent", headline: "Alert", detail: `${detail}.` };
  }
  if (status !== "ok") {
    const detail = `${reason}. This is not low risk.`;
    return { tone: "unscored", headline: "Could not score", detail };
  }
  const named = ofRules(reason).map((sentence) => `${sentence}.`);
  if (advice.alert) {
    const byRule = advice.risk < model.facts.threshold ? ["A rule alerts at any risk."] : [];
    const detail = ["May need critical care.", ...named, ...byRule].join(" ");
    return { tone: "urgent", headline: "Alert", detail };
  }
  // A model of an earlier release may alert for neither of these two.
  if (danger) {
    const detail = "The model does not alert. Act on the sign.";
    return { tone: "urgent", headline: "Dangerous sign", detail };
  }
  if (news.lowest >= model.facts.high_news2) {
    const detail = "The model does not alert. Act on the score.";
    return { tone: "urgent", headline: "High NEWS2", detail };
  }
  if (named.length) {
    const detail = [...named, "Assess the patient yourself."].join(" ");
    return { tone: "unscored", headline: "Cannot tell", detail };
  }
  if (news.missing) {
    const detail = `${counted(news.missing, "observation")} missing, so this may change.`;
    return { tone: "unscored", headline: "No alert so far", detail };
  }
  const lacking = entries.complaint?.typed ? "" : "No complaint was entered. ";
  return { tone: "calm", headline: "No alert", detail: `${lacking}Your own concern comes first.` };
}

function sentencesOf(reason) {
  return reason ? reason.replace(/\.$/, "").replace(/\. (?=[A-Z])/g, "\n").split("\n") : [];
}

// The dangerous signs have a strip of their own.
function beyondStrip(reason, danger) {
  return sentencesOf(reason).filter((sentence) => !(danger && sentence.includes(danger)));
}

// What the other rules say. These words are those of `resus.model.reason_words`.
function ofRules(reason) {
  return sentencesOf(reason).filter((words) => /^(Time-critical|NEWS2)|not recognised/.test(words));
}

// A model of an earlier release has no `basis`, but only its floor is exactly a half.
function isFloor({ basis, risk }) {
  return basis ? basis === "rule" : risk === 0.5;
}

function riskNote({ status, reason, advice }) {
  if (isFloor(advice)) return "by rule, not an estimate";
  const byRuleAlone = advice.alert && advice.risk < model.facts.threshold;
  if (status === "ok" && (byRuleAlone || ofRules(reason).length)) return "may be too low";
  return `alert from ${percent(model.facts.threshold)}`;
}

function riskInWords(advice) {
  return isFloor(advice) ? `at least ${percent(advice.risk)}` : percent(advice.risk);
}

function earlyWarning([lowest, highest, known, all]) {
  if (!known) return { total: "–", note: "nothing entered", missing: all };
  const total = lowest === highest ? `${lowest}` : `${lowest} to ${highest}`;
  return {
    lowest,
    total,
    note: known === all ? "complete" : `${known} of ${all} known`,
    missing: all - known,
  };
}

function showReasons({ status, reason }, danger) {
  const shown = status === "ok" ? beyondStrip(reason, danger) : [];
  byId("reasons").replaceChildren(...shown.map((sentence) => element("li", "", `${sentence}.`)));
}

function percent(share) {
  if (share < 0.001) return "<0.1%";
  if (share > 0.99) return ">99%";
  return `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
}

byId("concern").addEventListener("click", () => {
  const concern = patient.record().concern ? null : Date.now();
  const did = concern ? "Crew concerned" : "Crew's concern taken back";
  patient.change(did, (kept) => (kept.concern = concern));
});
keepOverride(patient);
patient.open();
