// Running a graph on one patient's rows: the twin of resus/model/compute.py.

// The steps of a saved graph, each with its arrays among its settings.
function unpack({ steps, arrays }) {
  return steps.map((step, position) => {
    const held = step.arrays.map((key) => [key, decoded(arrays[`${position}.${key}`])]);
    return { ...step, settings: { ...step.settings, ...Object.fromEntries(held) } };
  });
}

function decoded({ shape, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const numbers = Array.from(new Float64Array(bytes.buffer));
  if (shape.length === 1) return numbers;
  const [height, width] = shape;
  const rows = Array.from({ length: height }, (_, i) => numbers.slice(i * width, (i + 1) * width));
  return Object.assign(rows, { width });
}

// For each step, its value on each row.
function compute(steps, rows) {
  const values = [];
  for (const { op, inputs, settings } of steps) {
    const given = inputs.map((position) => values[position]);
    if (op in READERS) values.push(rows.map((row) => READERS[op](settings, row)));
    else if (op in OVER_TIME) values.push(OVER_TIME[op](settings, ...given));
    else values.push(rows.map((_, i) => ROW_BY_ROW[op](settings, ...given.map((v) => v[i]))));
  }
  return values;
}
