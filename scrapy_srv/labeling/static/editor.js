// What a person can do to the labels of the open page.

import { post } from "./api.js";
import { askText } from "./dialogs.js";
import { plural, same, spelled, toast } from "./dom.js";

const LONG_FORMS = ["paragraphs", "markdown", "html", "pairs"];
const HINTS = { choice: "Your own word for what this page shows.", pairs: "One on each line, as in Colour: Black" };

export class Editor {
  // The last pick and its widenings, the slot that they went into, and the state that they left.
  // Any other edit may move the rows, and so ends it.
  #last = null;

  constructor(session, newField) {
    Object.assign(this, { session, newField });
  }

  async pick(pick, { replacesLast, extendsLast } = {}) {
    const { session } = this;
    const wantsAddress = session.slot && formOf(session.slot) === "url";
    if (pick.isImage && session.overview.pictures && !wantsAddress) return this.#pickPicture(pick.node);
    if (extendsLast && this.#trail) return this.#repick([...this.#trail, { node: this.#trail[0].node, until: pick.node }]);
    if (replacesLast && this.#trail) return this.#repick([pick]);
    if (session.picture !== null) return toast("Select a field first, or press N for a new one.");
    if (!session.slot && !(await this.newField())) return;
    const { field, row, part } = session.slot;
    const slot = { field, row: Math.min(row, session.draft.rows(field)?.length ?? 0), part };
    await this.#put(slot, pick);
    this.#last = { slot, trail: [pick], state: session.draft.state };
    this.#advance(slot);
  }

  async widen() {
    const { viewer, draft } = this.session;
    const cell = this.#trail && draft.cell(this.#last.slot);
    const wider = cell && viewer.wider({ node: this.#trail.at(-1).until ? cell.node : this.#trail.at(-1).node, text: cell.text ?? undefined });
    if (!wider) return toast("Pick a value on the page first, then widen it.");
    const { field, row } = this.#last.slot;
    const others = draft.rows(field).toSpliced(row, 1).flat();
    if (others.some((other) => other && viewer.holds(wider.node, other.node))) return toast("Any wider would take in another entry.");
    await this.#repick([...this.#trail, wider]);
  }

  async narrow() {
    if (this.#trail?.length > 1) await this.#repick(this.#trail.slice(0, -1));
  }

  async type() {
    const { slot, draft } = this.session;
    const [cell, form] = [draft.cell(slot), formOf(slot)];
    const initial = spelled(cell?.value ?? "");
    const hint = HINTS[form] ?? "Type it as it should come out.";
    const typed = await askText(`Value of ${slot.field.name}`, hint, initial, LONG_FORMS.includes(form) || initial.includes("\n"));
    if (typed !== null) await this.#put(slot, { node: cell?.node ?? null, typed });
  }

  async addSimilar() {
    const { session } = this;
    const { draft, page } = session;
    // A single value hands the selection on as soon as it is picked.
    const { field } = this.#trail && !(session.slot && draft.rows(session.slot.field)) ? this.#last.slot : (session.slot ?? {});
    const rows = field && draft.rows(field);
    if (!rows?.length) return toast("Pick one paragraph, one entry of a list, or one whole record, first.");
    const all = await post(`pages/${page.id}/similar`, { field, rows });
    const values = (table) => table.flat().map((cell) => cell?.value);
    if (same(values(all), values(rows))) return toast("Nothing else is built like that. Pick one that is missing, and try again.");
    draft.setRows(field, all);
    session.select(field);
    const added = all.length - rows.length;
    toast(added ? `Added ${plural(added, field.parts.length ? "record" : "value")}.` : "Filled in the rest.");
  }

  takeGuess() {
    const { slot, draft } = this.session;
    const rows = this.session.guess(slot.field);
    if (rows) draft.setRows(slot.field, rows);
  }

  choose(slot, cell) {
    this.session.draft.setCell(slot, cell);
    Object.assign(this.session, { slot, picture: null });
  }

  chooseNext() {
    const { slot, draft } = this.session;
    const options = this.session.options(slot);
    const index = options.findIndex(({ value }) => value === draft.cell(slot)?.value);
    if (options.length) this.choose(slot, options[(index + 1) % options.length]);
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
    const { session } = this;
    const { slot, draft } = session;
    const count = draft.rows(slot.field)?.length;
    draft.setCell(slot, null);
    // The next record has moved up into this row, and a click must not overwrite it.
    if (draft.rows(slot.field)?.length !== count) session.select(slot.field);
  }

  move(step) {
    const { session } = this;
    const slots = session.fields.flatMap((field) => session.slotsOf(field));
    if (!slots.length) return;
    session.picture = null;
    session.slot = slots.at((slots.findIndex((slot) => session.isCurrent(slot)) + step) % slots.length);
  }

  get #trail() {
    return this.#last?.state === this.session.draft.state ? this.#last.trail : null;
  }

  async #repick(trail) {
    await this.#put(this.#last.slot, trail.at(-1));
    Object.assign(this.#last, { trail, state: this.session.draft.state });
  }

  #pickPicture(node) {
    const { session } = this;
    const index = session.page.pictures.findIndex((picture) => picture.nodes.includes(node));
    if (index < 0) return toast("That image is not one that a crawl could download.");
    session.draft.togglePicture(session.page.pictures[index].url);
  }

  async #put(slot, pick) {
    const cell = await post(`pages/${this.session.page.id}/read`, { ...pick, form: formOf(slot) });
    this.session.draft.setCell(slot, cell);
  }

  #nextUnset() {
    return this.session.fields.find((field) => !this.session.draft.rows(field));
  }

  #advance({ field, row, part }) {
    const { session } = this;
    // On a store's first page, a click after the last field starts a new one.
    if (field.shape === "one") return session.select(this.#nextUnset() ?? (session.overview.labelled ? field : null));
    const next = session.draft.rows(field)[row].indexOf(null, part);
    if (next < 0) session.select(field);
    else session.slot = { field, row, part: next };
  }
}

const formOf = ({ field, part }) => (field.parts[part] ?? field).form;
