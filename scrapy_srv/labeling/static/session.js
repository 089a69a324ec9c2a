// What is open and selected, and moving from page to page.

import { get, post } from "./api.js";
import { toast } from "./dom.js";
import { Draft, widthOf } from "./draft.js";

// A save this soon after the model changed its answers would confirm values that nobody saw.
const READING_MS = 600;

export class Session {
  overview = null;
  page = null;
  draft = null;
  slot = null; // {field, row, part}: where the next pick goes
  picture = null; // the index of the selected picture, in place of a slot
  plain = false;
  listing = { template: null, pages: [] };
  #unsaved = new Map();
  #done = [];
  #resuggestedAt = -Infinity;

  constructor(viewer) {
    this.viewer = viewer;
  }

  get fields() {
    return this.overview.fields;
  }

  get hasUnsaved() {
    return Boolean(this.draft?.edited) || this.#unsaved.size > 0;
  }

  async refresh() {
    this.overview = await get("overview");
    const field = this.fields.find(({ name }) => name === this.slot?.field.name);
    this.slot = field ? { ...this.slot, field } : null;
  }

  async list(template) {
    this.listing = { template, pages: template === null ? [] : await get(`templates/${template}`) };
  }

  async open(id, draft = this.#unsaved.get(id)) {
    const page = id === null ? null : await get(`pages/${id}`);
    if (this.draft?.edited) this.#unsaved.set(this.page.id, this.draft);
    this.#unsaved.delete(id);
    this.page = page;
    this.draft = page && (draft ?? new Draft(page));
    history.replaceState(null, "", page ? `#${id}` : "#");
    await Promise.all([this.showPage(), this.refresh(), this.list(page?.template ?? null)]);
    this.select(page && (this.fields.find((field) => !this.draft.rows(field)) ?? this.fields[0]));
  }

  async openNext() {
    await this.open((await get("next")).id);
  }

  async showPage() {
    if (this.page) await this.viewer.show(`pages/${this.page.id}${this.plain ? "?plain" : ""}`);
    else this.viewer.clear();
  }

  // Read the open page again, as after a retrain or a change of options.
  async reload() {
    this.page = await get(`pages/${this.page.id}`);
    if (this.draft.edited || this.draft.saved) return this.draft.suggestPictures(this.page.suggestion);
    if (this.draft.resuggest(this.page.suggestion, this.fields)) this.#resuggestedAt = performance.now();
    if (this.slot) this.select(this.slot.field);
  }

  async save(askedAt) {
    const { page, draft, fields, overview } = this;
    if (!draft.edited && askedAt - this.#resuggestedAt < READING_MS) {
      return toast("The model has just changed its answers. Check them, then save.");
    }
    const corrections = draft.saved ? null : draft.corrections(fields, overview.pictures);
    // Pictures that are not on show cannot have been checked.
    const { images, lead } = overview.pictures ? draft.state : (draft.saved ?? {});
    const { changed } = await post(`pages/${page.id}/label`, { answers: draft.state.answers, images, lead, corrections });
    await this.#leave(changed && "take-back");
  }

  async skip() {
    if (!this.draft.saved) await post(`pages/${this.page.id}/skip`);
    await this.#leave(!this.draft.saved && "unskip");
  }

  async undo() {
    if (this.draft?.edited) return this.draft.undo();
    if (!this.#done.length) return toast("Nothing to undo.");
    const { id, draft, reverse } = this.#done.at(-1);
    await post(`pages/${id}/${reverse}`);
    this.#done.pop();
    await this.open(id, draft);
    toast("That page is open again, as you left it.");
  }

  renameField(name, newName) {
    const drafts = [this.draft, ...this.#unsaved.values(), ...this.#done.map(({ draft }) => draft)];
    for (const draft of new Set(drafts)) draft.renameField(name, newName);
  }

  // A list or records are selected at their end, so that a click adds and does not overwrite.
  select(field) {
    this.picture = null;
    const row = field?.shape === "one" ? 0 : field && (this.draft.rows(field)?.length ?? 0);
    this.slot = field ? { field, row, part: 0 } : null;
  }

  slotsOf(field) {
    const count = field.shape === "one" ? 1 : (this.draft.rows(field)?.length ?? 0) + 1;
    const width = widthOf(field);
    return Array.from({ length: count * width }, (_, n) => ({ field, row: Math.floor(n / width), part: n % width }));
  }

  isCurrent({ field, row, part }) {
    return this.slot?.field.name === field.name && this.slot.row === row && this.slot.part === part;
  }

  async #leave(reverse) {
    if (reverse) this.#done.push({ id: this.page.id, draft: this.draft, reverse });
    this.page = this.draft = this.slot = null;
    await this.openNext();
  }
}
