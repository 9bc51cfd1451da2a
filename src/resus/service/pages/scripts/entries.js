// From what was entered to the values that a graph reads.
// An entry is absent (not entered), {unknown: true}, {unobtainable: true} or {typed, unit}.

// A comma before three digits could be a thousand or a decimal, so it is neither.
const NUMBER = /^-?(\d+\.?|\d*\.\d+|\d*,(?!\d{3}$)\d+)$/;
// As the table reader rounds them, so that 98.6 F is 37 C on either side of a cut-off.
const CONVERTED_DECIMALS = 9;

// {value}, with null for unknown, and a `problem` if the entry cannot be true.
function readEntry(field, entry) {
  const typed = entry?.typed?.trim();
  if (!typed) return { value: null };
  if (field.kind === "number") return readNumber(field, typed, entry.unit);
  if (field.kind === "yes_no") return { value: typed === "yes" };
  if (field.kind === "category") return { value: entry.typed };
  const word = typed.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  return { value: field.unknown_words.includes(word) ? null : typed };
}

function readNumber(field, typed, unitName) {
  if (!NUMBER.test(typed)) return { value: null, problem: "not a number" };
  const [own] = field.units;
  const unit = field.units.find(({ name }) => name === unitName) ?? own;
  const value = converted(Number(typed.replace(",", ".")), unit, own);
  const broken = field.impossible.find(({ side, low, high, of_decimals }) => {
    const tested = of_decimals ? value % 1 : value;
    return (low <= tested && tested <= high) === (side === "inside");
  });
  return broken ? { value: null, problem: broken.problem } : { value };
}

function converted(value, from, to) {
  if (from === to) return value;
  const exact = (value - from.zero) * (from.size / to.size) + to.zero;
  return Number(exact.toFixed(CONVERTED_DECIMALS));
}

// One row's `values` by column, and its `faults`.
function readEntries(fields, entries) {
  const values = {};
  const faults = [];
  for (const field of fields) {
    const entry = entries[field.name];
    const { value, problem } = readEntry(field, entry);
    values[field.name] = value;
    if (field.unobtainable_flag) values[field.unobtainable_flag] = Boolean(entry?.unobtainable);
    if (problem) faults.push(`${field.label} ${entryInWords(field, entry)} is ${problem}`);
  }
  return { values, faults };
}

function entryInWords(field, entry) {
  if (!entry) return "not entered";
  if (entry.unobtainable) return "cannot obtain";
  if (entry.unknown) return "unknown";
  const choice = field.choices.find(({ typed }) => typed === entry.typed);
  return choice?.words ?? `${entry.typed} ${unitInWords(field, entry)}`.trim();
}

function unitInWords(field, entry) {
  return field.units.find(({ name }) => name === entry.unit)?.words ?? "";
}
