// The unsaved labels of one page, with undo.
//
// Whatever a field's shape, its answer is a table of cells ({value, node}): one row of one cell,
// a row per list entry, or a row per record. No rows means "not on this page"; no table, "not said".
// Answers go by the field's id, and the pictures by PICTURES.

import { same } from "./dom.js";

export const PICTURES = "";
export const widthOf = (field) => field.parts.length || 1;
export const rowsIn = (label, id) => (label && Object.hasOwn(label.answers, id) ? label.answers[id] : undefined);

// What a label says under a key, without the places that it was picked from.
export function said(label, key) {
  if (key === PICTURES) return label?.images ? [label.images.toSorted(), label.lead] : undefined;
  return rowsIn(label, key)?.map((row) => row.map((cell) => cell?.value ?? null));
}

export function copy(key, from, to) {
  if (key === PICTURES) Object.assign(to, { images: from?.images ?? null, lead: from?.lead ?? null });
  else to.answers[key] = rowsIn(from, key);
}

export class Draft {
  #past = [];

  // `saved` and `head` are the label that the draft began from. `fields` are those that it is written in.
  constructor({ fields, head, label, suggestion }, state = label ?? suggestion, touched = []) {
    Object.assign(this, { fields, head, saved: label, suggestion });
    this.state = { ...structuredClone(state), touched };
    this.resuggest(suggestion);
  }

  get edited() {
    return this.state.touched.length > 0;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get keys() {
    return [...this.fields.map(({ id }) => id), PICTURES];
  }

  rows(field) {
    return rowsIn(this.state, field.id);
  }

  cell({ field, row, part }) {
    return this.rows(field)?.[row]?.[part];
  }

  isTouched(key) {
    return this.state.touched.includes(key);
  }

  isSuggested(field) {
    return !this.saved && this.rows(field) !== undefined && this.#agrees(field.id);
  }

  // How many of the model's answers the person changed or had to supply.
  get corrections() {
    return this.keys.filter((key) => said(this.state, key) && !this.#agrees(key)).length;
  }

  setRows(field, rows) {
    this.#edit(field.id, (state) => (state.answers[field.id] = rows));
  }

  setCell({ field, row, part }, cell) {
    const rows = structuredClone(this.rows(field) ?? []);
    (rows[Math.min(row, rows.length)] ??= Array(widthOf(field)).fill(null))[part] = cell;
    const kept = rows.filter((cells) => cells.some(Boolean));
    this.setRows(field, kept.length ? kept : undefined);
  }

  removeRow(field, row) {
    const kept = this.rows(field).toSpliced(row, 1);
    this.setRows(field, kept.length ? kept : undefined);
  }

  togglePicture(url) {
    this.#edit(PICTURES, (state) => {
      const kept = state.images ?? [];
      state.images = kept.includes(url) ? kept.filter((other) => other !== url) : [...kept, url];
      if (state.lead === url) state.lead = null;
    });
  }

  toggleLead(url) {
    this.#edit(PICTURES, (state) => {
      state.lead = state.lead === url ? null : url;
      state.images = [...new Set([...(state.images ?? []), url])];
    });
  }

  // Take a newer model's answers wherever the person has given none.
  resuggest(suggestion) {
    this.suggestion = suggestion;
    const open = this.saved ? (this.saved.images ? [] : [PICTURES]) : this.keys;
    for (const state of [this.state, ...this.#past]) {
      for (const key of open) if (!state.touched.includes(key)) copy(key, suggestion, state);
    }
  }

  undo() {
    this.state = this.#past.pop() ?? this.state;
  }

  #agrees(key) {
    return same(said(this.state, key), said(this.suggestion, key));
  }

  // Each edit makes a new state, so whoever remembers a state can tell that nothing has happened since.
  #edit(key, change) {
    this.#past.push(this.state);
    this.state = structuredClone(this.state);
    this.state.touched.push(key);
    change(this.state);
  }
}
