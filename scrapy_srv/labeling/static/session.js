// What is open and selected, and moving from page to page.

import { get, post } from "./api.js";
import { $, same, toast } from "./dom.js";
import { Draft, rowsIn, said, widthOf } from "./draft.js";

export class Session {
  overview = null;
  page = null;
  draft = null;
  slot = null; // {field, row, part}: where the next pick goes
  picture = null; // the index of the selected picture, in place of a slot
  way = ""; // how pages are shown: as they are, "plain", or as their "data"
  listing = { template: null, pages: [] };
  unsaved = new Map(); // the edited drafts of other pages
  shownAt = 0; // when the page appeared
  answeredAt = 0; // when its answers last changed by themselves

  constructor(viewer) {
    this.viewer = viewer;
  }

  get fields() {
    return (this.draft ?? this.overview).fields;
  }

  get showsData() {
    return this.way === "data" || Boolean(this.page?.is_json);
  }

  get unsavedPages() {
    return [...(this.draft?.edited ? [this.page.id] : []), ...this.unsaved.keys()];
  }

  get isStale() {
    const { page, overview } = this;
    return Boolean(page) && (page.generation < overview.learner.generation || !same(page.fields, overview.fields));
  }

  async refresh() {
    this.overview = await get("overview");
  }

  async list(template) {
    this.listing = { template, pages: template === null ? [] : await get(`templates/${template}`) };
  }

  async open(id, draft = id === this.page?.id ? this.draft : this.unsaved.get(id)) {
    const page = id === null ? null : await get(`pages/${id}`);
    const current = page && (await upToDate(draft, page));
    if (this.draft?.edited) this.unsaved.set(this.page.id, this.draft);
    this.unsaved.delete(id);
    Object.assign(this, { page, draft: current, slot: null, picture: null });
    $("panel").scrollTop = 0;
    history.replaceState(null, "", page ? `#${id}` : "#");
    await Promise.all([this.showPage(), this.refresh(), this.list(page?.template ?? null)]);
    if (this.isStale) await this.reload();
    this.select(page && (this.fields.find((field) => !this.draft.rows(field)) ?? this.fields[0]));
    this.shownAt = this.answeredAt = performance.now();
  }

  async openNext() {
    await this.open(await get("next"));
  }

  async showPage() {
    if (this.page) await this.viewer.show(`pages/${this.page.id}?${this.way}`, this.showsData);
    else this.viewer.clear();
  }

  // Read the open page again, as after a retrain or a change of the fields.
  async reload() {
    const { draft, slot } = this;
    const shown = draft.keys.map((key) => said(draft.state, key));
    const rowCount = slot && draft.rows(slot.field)?.length;
    const page = await get(`pages/${this.page.id}`);
    Object.assign(this, { page, draft: await upToDate(draft, page) });
    if (!same(shown, draft.keys.map((key) => said(this.draft.state, key)))) {
      this.answeredAt = performance.now();
      if (draft.edited && same(draft.fields, page.fields)) toast("The model has changed answers that you had left alone.");
    }
    const field = this.fields.find(({ id }) => id === slot?.field.id);
    const isAsItWas = slot && same(field, slot.field) && rowCount === this.draft.rows(field)?.length;
    if (slot && !isAsItWas) this.select(field);
    if (this.picture >= page.pictures.length) this.picture = null;
  }

  // A list or records are selected at their end, so that a click adds and does not overwrite.
  select(field) {
    this.picture = null;
    const row = field?.shape === "one" ? 0 : field && (this.draft.rows(field)?.length ?? 0);
    this.slot = field ? { field, row, part: 0 } : null;
  }

  // What the model offers for a field that is not filled in.
  guess({ id }) {
    return [rowsIn({ answers: this.page.guesses }, id), rowsIn(this.draft.suggestion, id)].find((rows) => rows?.length);
  }

  // The cells that one click chooses between: yes or no, a choice's values, or rival places.
  options({ field, part }) {
    const [choices, rivals] = [this.page.choices, this.page.rivals].map((all) => new Map(Object.entries(all)));
    return choices.get((field.parts[part] ?? field).id)?.map((value) => ({ value })) ?? rivals.get(field.id) ?? [];
  }

  slotsOf(field) {
    const count = field.shape === "one" ? 1 : (this.draft.rows(field)?.length ?? 0) + 1;
    const width = widthOf(field);
    return Array.from({ length: count * width }, (_, n) => ({ field, row: Math.floor(n / width), part: n % width }));
  }

  isCurrent({ field, row, part }) {
    return this.slot?.field.id === field.id && this.slot.row === row && this.slot.part === part;
  }
}

// The person's edits, under the fields as they are now and with the newest answers for the rest.
export async function upToDate(draft, page) {
  if (!draft?.edited) return new Draft(page);
  if (same(draft.fields, page.fields)) return draft.resuggest(page.suggestion), draft;
  const conversion = { drafts: [draft.state, draft.saved], before: draft.fields, after: page.fields };
  const [state, label] = await post(`pages/${page.id}/convert`, conversion);
  return new Draft({ ...page, head: draft.head, label }, state, draft.state.touched);
}
