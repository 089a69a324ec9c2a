// What a person can do to the labels of the open page.

import { post } from "./api.js";
import { askField, askText, confirm } from "./dialogs.js";
import { h, plural, toast } from "./dom.js";

export class Editor {
  #trail = []; // the last pick and its widenings, for going back
  #picked = null; // the slot that they went into

  constructor(session) {
    this.session = session;
  }

  async pick(pick, replacesLast = false) {
    const { session } = this;
    const wantsAddress = session.slot && this.#formOf(session.slot) === "url";
    if (pick.isImage && session.overview.pictures && !wantsAddress) return this.#pickPicture(pick.node);
    if (replacesLast && this.#isLastPickShown()) session.slot = this.#picked;
    if (session.picture !== null) return toast("Select a field first, or press N for a new one.");
    if (!session.slot && !(await this.newField())) return;
    await this.#put(session.slot, pick);
    this.#trail = [pick];
    this.#picked = { ...session.slot, page: session.page.id };
    this.#advance();
  }

  async widen() {
    const wider = this.#isLastPickShown() && this.session.viewer.wider(this.#trail.at(-1));
    if (!wider) return toast("Pick a value first, then widen it.");
    await this.#put(this.#picked, wider);
    this.#trail.push(wider);
  }

  async narrow() {
    if (!this.#isLastPickShown() || this.#trail.length < 2) return;
    this.#trail.pop();
    await this.#put(this.#picked, this.#trail.at(-1));
  }

  async type() {
    const { slot, draft, page } = this.session;
    const cell = draft.cell(slot);
    const hint = "Type it as it should come out, or choose from the page's meta tags and JSON-LD.";
    const typed = await askText(`Value of ${slot.field.name}`, hint, String(cell?.value ?? ""), page.hidden_values);
    if (typed !== null) await this.#put(slot, { node: cell?.node ?? null, typed });
  }

  async addSimilar() {
    const { slot, draft, page } = this.session;
    const rows = draft.rows(slot.field);
    if (slot.field.shape === "one" || !rows?.length) return toast("Pick one entry of a list, or one whole record, first.");
    const all = await post(`pages/${page.id}/similar`, { field: slot.field.name, rows });
    if (all.length <= rows.length) return toast("Nothing else on the page is built like that.");
    draft.setRows(slot.field, all);
    this.session.select(slot.field);
    toast(`Added ${plural(all.length - rows.length, slot.field.parts.length ? "record" : "value")}.`);
  }

  takeGuess() {
    const { slot, draft, page } = this.session;
    if (Object.hasOwn(page.guesses, slot.field.name)) draft.setRows(slot.field, page.guesses[slot.field.name]);
  }

  markAbsent() {
    const { slot, draft } = this.session;
    draft.setRows(slot.field, []);
    this.session.select(this.#nextUnset() ?? slot.field);
  }

  markAllAbsent() {
    for (const field of this.session.fields) this.session.draft.setRows(field, []);
  }

  clear() {
    this.session.draft.setCell(this.session.slot, null);
  }

  move(step) {
    const { session } = this;
    const slots = session.fields.flatMap((field) => session.slotsOf(field));
    if (!slots.length) return;
    session.picture = null;
    session.slot = slots.at((slots.findIndex((slot) => session.isCurrent(slot)) + step) % slots.length);
  }

  async newField() {
    const field = await askField();
    if (!field) return false;
    await post("fields", field);
    await this.session.refresh();
    this.session.select(this.session.fields.at(-1));
    return true;
  }

  async renameField() {
    const { name } = this.session.slot.field;
    const newName = (await askText(`Rename ${name}`, "It is renamed on every labelled page.", name))?.trim();
    if (!newName || newName === name) return;
    await post("fields/rename", { name, new_name: newName });
    this.session.renameField(name, newName);
    await this.session.refresh();
    this.session.select(this.session.fields.find((field) => field.name === newName));
  }

  async deleteField() {
    const { name } = this.session.slot.field;
    const warning = h("p", {}, "Its values are taken off every labelled page, and the model stops learning it.");
    if (!(await confirm(`Delete ${name}?`, warning, "Delete the field", { risky: true }))) return;
    await post("fields/delete", { name });
    await this.session.refresh();
  }

  #pickPicture(node) {
    const { session } = this;
    const index = session.page.pictures.findIndex((picture) => picture.nodes.includes(node));
    if (index < 0) return toast("That image is not one that a crawl could download.");
    session.draft.togglePicture(session.page.pictures[index].url);
  }

  #formOf({ field, part }) {
    return (field.parts[part] ?? field).form;
  }

  #isLastPickShown() {
    const { page, draft } = this.session;
    return this.#picked?.page === page.id && Boolean(draft.cell(this.#picked));
  }

  async #put(slot, pick) {
    const cell = await post(`pages/${this.session.page.id}/read`, { ...pick, form: this.#formOf(slot) });
    this.session.draft.setCell(slot, cell);
  }

  #nextUnset() {
    return this.session.fields.find((field) => !this.session.draft.rows(field));
  }

  #advance() {
    const { session } = this;
    const { field } = session.slot;
    // On a store's first page, a click after the last field starts a new one.
    if (field.shape === "one") return session.select(this.#nextUnset() ?? (session.overview.labelled ? field : null));
    const slots = session.slotsOf(field);
    const later = slots.slice(slots.findIndex((slot) => session.isCurrent(slot)) + 1);
    session.slot = later.find((slot) => !session.draft.cell(slot)) ?? session.slot;
  }
}
