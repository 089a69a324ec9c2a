// The table of results over all pages. A click on a cell opens its page, to correct that field.

import { post } from "./api.js";
import { $, fill, h, percent, plural, same, spelled } from "./dom.js";

const SURE = 0.9;
const isEmpty = (value) => (value ?? null) === null || value.length === 0;

export class Results {
  #query = { sort: null, descending: false, with_empty: false, start: 0 };
  #table = null;
  #wanted = null; // the kind of file to download, once every page is read

  constructor(act, onCorrect) {
    Object.assign(this, { act, onCorrect });
    $("with-empty").addEventListener("change", ({ target }) => this.#ask({ with_empty: target.checked }));
    $("earlier").addEventListener("click", () => this.#ask({ start: this.#table.start - this.#table.step }));
    $("later").addEventListener("click", () => this.#ask({ start: this.#table.start + this.#table.step }));
    for (const button of document.querySelectorAll("[data-download]")) {
      button.addEventListener("click", () => act(() => ((this.#wanted = button.dataset.download), this.refresh())));
    }
  }

  get shown() {
    return !$("results").hidden;
  }

  get isReading() {
    return this.shown && Boolean(this.#table?.left || this.#table?.learning);
  }

  async show(on) {
    if (on) await this.refresh();
    else this.#wanted = null;
    $("results").hidden = !on;
    for (const covered of document.querySelectorAll("body > :is(nav, main, aside)")) covered.inert = on;
  }

  async refresh() {
    const query = this.#query;
    const table = await post("results", query);
    if (query !== this.#query) return;
    const isDrawn = same([table.fields, table.rows], [this.#table?.fields, this.#table?.rows]);
    this.#table = table;
    if (this.#wanted && !table.left && !table.learning) {
      h("a", { href: `results.${this.#wanted}`, download: "" }).click();
      this.#wanted = null;
    }
    this.#drawBar(table);
    if (!isDrawn) this.#drawTable(table);
  }

  #ask(change) {
    this.act(async () => {
      this.#query = { ...this.#query, start: 0, ...change };
      await this.refresh();
      this.#drawTable(this.#table);
      $("results-scroll").scrollTop = 0;
    });
  }

  #drawBar({ total, empty, left, learning, start, step, rows }) {
    const work = learning ? "Learning…" : left && `Reading ${plural(left, "more page")}…`;
    const status = work ? `${work}${this.#wanted ? " Then the download starts." : ""}` : "Click a cell to correct it, or a heading to sort by confidence.";
    Object.assign($("results-status"), { textContent: status, className: `muted clip ${work ? "busy" : ""}` });
    $("results-count").textContent = plural(total, "page");
    $("empty-count").textContent = `Show ${plural(empty, "page")} without values`;
    $("with-empty").parentElement.hidden = !empty;
    $("results-range").textContent = `${(start + 1).toLocaleString()}–${(start + rows.length).toLocaleString()}`;
    $("earlier").hidden = $("later").hidden = $("results-range").hidden = total <= step;
    $("earlier").disabled = start === 0;
    $("later").disabled = start + step >= total;
  }

  #drawTable({ fields, rows }) {
    const { sort, descending } = this.#query;
    const heading = (id, text) => {
      const onclick = () => this.#ask({ sort: id, descending: id === sort && !descending });
      return h("th", { "aria-sort": id === sort ? (descending ? "descending" : "ascending") : null }, h("button", { onclick }, text));
    };
    const withImages = rows.some(({ images }) => images);
    const line = (row) =>
      h(
        "tr",
        {},
        this.#cell(row, null, row.url.replace(/^https?:\/\/[^/]+/, ""), row.url),
        fields.map((field) => this.#valueCell(row, field)),
        withImages && this.#cell(row, null, plural(row.images?.length ?? 0, "picture"), row.images?.join("\n") ?? ""),
      );
    const headings = [heading(null, "Page, by its least sure value"), fields.map(({ id, name }) => heading(id, name))];
    const pictures = withImages && h("th", {}, h("button", { disabled: "" }, "Pictures"));
    fill($("results").querySelector("table"), h("thead", {}, h("tr", {}, headings, pictures)), h("tbody", {}, rows.map(line)));
  }

  #valueCell(row, field) {
    const value = Object.hasOwn(row.values, field.id) ? row.values[field.id] : null;
    const entries = isEmpty(value) ? [] : [value].flat();
    const text = entries.map((entry) => (field.parts.length ? Object.values(entry).filter((part) => part !== null).map(spelled).join(", ") : spelled(entry).replace(/\n+/g, " · "))).join(" · ");
    const confidence = row.confidence[field.id];
    const isLabel = typeof confidence !== "number";
    const isUnsure = !isLabel && entries.length > 0 && confidence < SURE;
    const mark = isLabel ? h("small", { class: "good", title: "Labelled" }, "✓") : h("small", { class: isUnsure ? "warn" : "muted" }, percent(confidence));
    const cell = this.#cell(row, field, text.slice(0, 200) || "–", text.slice(0, 600), entries.length > 0 && mark);
    cell.classList.toggle("unsure", isUnsure);
    return cell;
  }

  #cell({ page }, field, text, title, mark) {
    const onclick = () => this.act(() => this.onCorrect(page, field));
    return h("td", { "data-column": field?.name ?? null }, h("button", { title, onclick }, h("span", { class: "clip" }, text), mark));
  }
}
