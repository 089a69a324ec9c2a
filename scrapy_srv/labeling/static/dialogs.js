// Questions to the person. Each resolves to the answer, or to null if the dialog is dismissed.

import { $, fill, h } from "./dom.js";

for (const button of document.querySelectorAll("[data-close]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}

function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "ok"), { once: true });
  });
}

export async function askText(title, hint, initial = "", choices = []) {
  const input = $("text-dialog").querySelector("input");
  $("text-title").textContent = title;
  $("text-hint").textContent = hint;
  fill($("choices"), choices.map(([label, value]) => h("option", { value, label })));
  input.value = initial;
  const answered = ask($("text-dialog"));
  input.select();
  return (await answered) ? input.value : null;
}

// With no `action`, the dialog only tells. A risky action does not get the focus.
export function confirm(title, body, action = "", { risky = false } = {}) {
  $("confirm-title").textContent = title;
  fill($("confirm-body"), body);
  Object.assign($("confirm-ok"), { textContent: action, hidden: !action });
  const answered = ask($("confirm-dialog"));
  if (action && !risky) $("confirm-ok").focus();
  return answered;
}

const form = $("field-dialog").querySelector("form");
const control = (name) => form.elements.namedItem(name);

function addPart() {
  const kind = control("form").cloneNode(true);
  kind.name = "partForm";
  kind.ariaLabel = "Read the part as";
  const name = h("input", { name: "partName", placeholder: "part name", "aria-label": "Part name", autocomplete: "off" });
  $("parts").append(name, kind);
  return name;
}

function showShape() {
  const records = control("shape").value === "records";
  $("parts-row").hidden = !records;
  $("form-row").hidden = records;
  $("parts").firstChild.required = records;
}

form.addEventListener("change", showShape);
$("add-part").addEventListener("click", () => addPart().focus());

export async function askField() {
  form.reset();
  fill($("parts"));
  for (let count = 0; count < 3; count++) addPart();
  showShape();
  if (!(await ask($("field-dialog")))) return null;
  const data = new FormData(form);
  const parts = data.getAll("partName").map((name, index) => ({ name, form: data.getAll("partForm")[index] }));
  const shape = data.get("shape");
  const named = shape === "records" ? parts.filter((part) => part.name.trim()) : [];
  return { name: data.get("name"), shape, form: data.get("form"), parts: named };
}
