// The plain text that a crew reads aloud or copies. It is also the record for any later inquiry.

function showHandover({ begun }, lines) {
  const text = [
    `${model.title}, first entry ${dayOf(begun ?? Date.now())} ${timeOfDay(begun ?? Date.now())}`,
    ...lines,
    `Model ${model.identity}: ${model.use}`,
  ].join("\n");
  if (text !== byId("handover").textContent) setText("copied", "");
  setText("handover", text);
}

async function copyHandover() {
  try {
    await navigator.clipboard.writeText(byId("handover").textContent);
    setText("copied", "Copied");
  } catch {
    getSelection().selectAllChildren(byId("handover"));
    setText("copied", "Selected: now use the device's Copy");
  }
}
