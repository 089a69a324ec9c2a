// Adding, changing and deleting fields.

import { ask, confirm } from "./dialogs.js";
import { $, fill, h } from "./dom.js";

const form = $("field-dialog").querySelector("form");
const control = (name) => form.elements.namedItem(name);
const blank = () => ({ id: crypto.randomUUID(), name: "", shape: "one", form: "text", parts: [] });

export function addField(session, changes) {
  const texts = { title: "New field", action: "Add field", note: "" };
  return askField(session, blank(), texts, (field) => changes.editFields((fields) => [...fields, field]));
}

export function changeField(session, changes) {
  const old = session.slot.field;
  const texts = { title: `Change ${old.name}`, action: "Change field", note: "Every labelled page follows. Z undoes it." };
  return askField(session, old, texts, (field) => changes.editFields((fields) => fields.map((it) => (it.id === field.id ? field : it))));
}

export async function deleteField(session, changes) {
  const { id, name } = session.slot.field;
  const warning = h("p", {}, "Its values are taken off every labelled page, and the model stops learning it. Z undoes it.");
  if (await confirm(`Delete ${name}?`, warning, "Delete the field", { risky: true })) {
    await changes.editFields((fields) => fields.filter((field) => field.id !== id));
  }
}

// Asks until `apply` takes the answer, or the person gives up. Says which.
async function askField(session, field, { title, action, note }, apply) {
  show(field, session.overview.forms);
  $("field-title").textContent = title;
  $("field-ok").textContent = action;
  Object.assign($("field-note"), { textContent: note, className: "muted" });
  for (;;) {
    const answered = ask($("field-dialog"));
    control("name").select();
    if (!(await answered)) return false;
    try {
      await apply(read(field.id));
      session.select(session.fields.find(({ id }) => id === field.id));
      return true;
    } catch (error) {
      Object.assign($("field-note"), { textContent: error.message, className: "warn" });
    }
  }
}

function show(field, forms) {
  fill(control("form"), Object.entries(forms).map(([value, noun]) => h("option", { value }, noun)));
  for (const name of ["name", "shape", "form"]) control(name).value = field[name];
  // Values cannot become records, nor records values.
  for (const shape of control("shape")) shape.disabled = Boolean(field.name) && (shape.value === "records") !== (field.shape === "records");
  fill($("parts"));
  (field.parts.length ? field.parts : [blank(), blank(), blank()]).forEach(addPart);
  showShape();
}

function read(id) {
  const shape = control("shape").value;
  const rows = shape === "records" ? [...$("parts").children] : [];
  const parts = rows.map(({ dataset, children: [name, kind] }) => ({ id: dataset.id, name: name.value.trim(), form: kind.value }));
  return { id, name: control("name").value.trim(), shape, form: control("form").value, parts: parts.filter(({ name }) => name) };
}

function addPart(part) {
  const kind = Object.assign(control("form").cloneNode(true), { name: "partForm", ariaLabel: "Read the part as", value: part.form });
  const name = h("input", { name: "partName", value: part.name, placeholder: "part name", "aria-label": "Part name", autocomplete: "off" });
  const remove = h("button", { type: "button", class: "quiet", "aria-label": "Remove the part", onclick: () => row.remove() }, "×");
  const row = h("div", { "data-id": part.id }, name, kind, remove);
  $("parts").append(row);
  return name;
}

function showShape() {
  const records = control("shape").value === "records";
  $("parts-row").hidden = !records;
  $("form-row").hidden = records;
}

form.addEventListener("change", showShape);
$("add-part").addEventListener("click", () => addPart(blank()).focus());
