// The model that was written into this page.

const saved = JSON.parse(document.getElementById("model").textContent);
const model = { ...saved, steps: unpack(saved) };
