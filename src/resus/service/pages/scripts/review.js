// The card's review date, after which the page advises on no new patient.

const NOTICE_MS = 30 * 24 * 3_600_000;

const isPastReview = (moment) => Boolean(model.review_by) && dayOf(moment) > model.review_by;

// As `score`. A patient who was begun in time keeps their advice past midnight.
function advise({ begun }, rows) {
  const results = score(model, rows);
  if (!isPastReview(begun ?? Date.now())) return results;
  const reason = `This page was due for review by ${model.review_by}`;
  return results.map((result) => {
    const advice = mapValues(result.advice, () => null);
    return { ...result, status: "not_scored", reason, advice };
  });
}

// The early notice shows only between patients, where it pushes no button out of reach.
function showReview({ begun }) {
  byId("review").hidden = !isPastReview(begun ?? Date.now() + NOTICE_MS);
  setText(
    "review",
    isPastReview(begun ?? Date.now())
      ? `Out of date since ${model.review_by}: no advice. Ask for the new page.`
      : `This page gives no advice after ${model.review_by}. Ask for the new one.`,
  );
}
