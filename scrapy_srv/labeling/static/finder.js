// Picking without a mouse: type some of the text, step through its places, take one.

import { $ } from "./dom.js";

export class Finder {
  #matches = [];
  #index = 0;

  constructor(viewer, onPick) {
    Object.assign(this, { viewer, onPick });
    $("query").addEventListener("input", () => this.#search());
    $("query").addEventListener("keydown", (event) => this.#onKey(event));
    $("query").addEventListener("blur", () => this.#close());
  }

  open() {
    $("finder").hidden = false;
    $("query").value = "";
    $("query").focus();
    this.#search();
  }

  #close() {
    $("finder").hidden = true;
    this.viewer.showMatch(null);
  }

  #search() {
    this.#matches = $("query").value.trim() ? this.viewer.find($("query").value) : [];
    this.#go(0);
  }

  #go(index) {
    const count = this.#matches.length;
    this.#index = count ? (index + count) % count : 0;
    $("matches").textContent = count ? `${this.#index + 1} of ${count}` : $("query").value && "No match";
    this.viewer.showMatch(this.#matches[this.#index]?.pick);
  }

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const match = this.#matches[this.#index];
    if (step) this.#go(this.#index + step);
    else if (event.key === "Escape") $("query").blur();
    else if (event.key === "Enter" && match) {
      $("query").blur();
      this.onPick(event.shiftKey ? { node: match.pick.node, text: match.exact } : match.pick);
    } else return;
    event.preventDefault();
  }
}
