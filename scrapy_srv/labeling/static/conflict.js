// A page was saved elsewhere while it was open here: the person chooses between the two, field by field.

import { confirm } from "./dialogs.js";
import { h, same, spelled } from "./dom.js";
import { Draft, PICTURES, copy, said } from "./draft.js";

// Resolves to a draft that starts from the page's present label, or to null if the person backs out.
export async function merge(draft, page) {
  const state = structuredClone(draft.state);
  const differs = (key, label) => !same(said(page.label, key), said(label, key));
  const disputed = draft.keys.filter((key) => differs(key, draft.saved) && differs(key, state));
  if (disputed.length) {
    const option = (key, label, checked) =>
      h("td", {}, h("label", {}, h("input", { type: "radio", name: `choice ${key}`, checked: checked ? "" : null }), summary(label, key)));
    const name = (key) => draft.fields.find(({ id }) => id === key)?.name ?? "Pictures";
    const rows = disputed.map((key) =>
      h("tr", {}, h("th", {}, name(key)), option(key, page.label, !draft.isTouched(key)), option(key, state, draft.isTouched(key))),
    );
    const body = [
      h("p", {}, `${page.url} was saved in another tab, or by another program, since you opened it. Choose what to keep.`),
      h("table", { id: "conflict" }, h("tr", {}, h("th"), h("th", {}, "Saved elsewhere"), h("th", {}, "Yours")), rows),
    ];
    if (!(await confirm("This page has another label", body, "Save these", { risky: true }))) return null;
    disputed.forEach((key, index) => rows[index].querySelector("input").checked && copy(key, page.label, state));
  }
  return new Draft(page, state, draft.keys);
}

function summary(label, key) {
  const value = said(label, key);
  if (!value) return "Not set";
  if (key === PICTURES) return `${label.images.length} kept; the lead is ${label.lead?.split("/").at(-1) ?? "not set"}`;
  const text = value.map((row) => row.map((cell) => spelled(cell ?? "–")).join(", ")).join(" · ");
  return text.length > 300 ? `${text.slice(0, 200)} … ${text.slice(-100)}` : text || "Not on this page";
}
