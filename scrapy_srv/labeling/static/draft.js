// The unsaved labels of one page, with undo.
//
// Whatever a field's shape, its answer is a table of cells ({value, node}): one row of one cell,
// a row per list entry, or a row per record. No rows means "not on this page"; no table, "not said".

const values = (rows) => JSON.stringify(rows?.map?.((row) => row.map((cell) => cell?.value ?? null)));
const pictures = ({ images, lead }) => JSON.stringify([images?.toSorted(), lead]);
export const widthOf = (field) => field.parts.length || 1;

export class Draft {
  #past = [];

  constructor(page) {
    this.suggestion = page.suggestion;
    this.saved = page.label;
    this.state = structuredClone(page.label ?? page.suggestion);
    this.suggestPictures(page.suggestion);
  }

  get edited() {
    return this.#past.length > 0;
  }

  rows(field) {
    return Object.hasOwn(this.state.answers, field.name) ? this.state.answers[field.name] : undefined;
  }

  cell({ field, row, part }) {
    return this.rows(field)?.[row]?.[part];
  }

  isSuggested(field) {
    const rows = this.rows(field);
    return !this.saved && rows !== undefined && values(rows) === values(this.suggestion.answers[field.name]);
  }

  // How many of the model's answers the person changed or had to supply.
  corrections(fields, withPictures) {
    const wrongPictures = withPictures && pictures(this.state) !== pictures(this.suggestion);
    return fields.filter((field) => this.rows(field) && !this.isSuggested(field)).length + Number(wrongPictures);
  }

  setRows(field, rows) {
    this.#edit((state) => (state.answers[field.name] = rows));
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
    this.#edit((state) => {
      const kept = state.images ?? [];
      state.images = kept.includes(url) ? kept.filter((other) => other !== url) : [...kept, url];
      if (state.lead === url) state.lead = null;
    });
  }

  toggleLead(url) {
    this.#edit((state) => {
      state.lead = state.lead === url ? null : url;
      state.images = [...new Set([...(state.images ?? []), url])];
    });
  }

  // Take a newer model's answers, and say whether any differs. Only for a page nobody has edited.
  resuggest(suggestion, fields) {
    const shown = (state) => pictures(state) + fields.map(({ name }) => values(state.answers[name]));
    const differs = shown(this.state) !== shown(suggestion);
    this.suggestion = suggestion;
    this.state = structuredClone(suggestion);
    return differs;
  }

  // For a page that says nothing of its pictures yet.
  suggestPictures({ images, lead }) {
    if (this.state.images !== null) return;
    for (const state of [this.state, this.suggestion, ...this.#past]) Object.assign(state, { images, lead });
  }

  renameField(name, newName) {
    for (const state of [this.state, this.suggestion, ...this.#past]) {
      state.answers[newName] = state.answers[name];
      delete state.answers[name];
    }
  }

  undo() {
    this.state = this.#past.pop() ?? this.state;
  }

  #edit(change) {
    this.#past.push(structuredClone(this.state));
    change(this.state);
  }
}
