// Shows a saved page in a frame that runs nothing, and turns clicks in it into picks.
//
// A pick is {node, text}: the server's number for an element and, if only part of it is meant, that text.
// Outlines are drawn outside the frame, where the page's own styles cannot reach them.

import { $, fill, h } from "./dom.js";

const MAX_MATCHES = 200;
const MAX_OUTLINES = 20;
const THUMBNAIL_PIXELS = 240;
const LINE_BREAKS = ":scope > :is(br, div, p, ul, ol, dl, table, hr, h1, h2, h3, h4)";
const numbered = (node) => (node?.nodeType === Node.TEXT_NODE ? node.parentElement : node)?.closest?.("[data-srv]");
const valueKey = (value) => (String(value).trim() && Number.isFinite(Number(String(value))) ? Number(value) : String(value));
const squeeze = (text) => text.replace(/\s+/g, "");

export class Viewer {
  #document = null;
  #elements = new Map();
  #values = null; // in a data tree, the elements that show each value
  #thumbnails = new Map();
  #marks = [];
  #hover = null;
  #match = null;

  constructor({ onPick, onKey }) {
    Object.assign(this, { onPick, onKey });
    new ResizeObserver(() => this.#draw()).observe($("stage"));
  }

  // Resolves once the markup is there. The load event would also wait for the site's images.
  async show(url, isData) {
    this.clear();
    const frame = h("iframe", { sandbox: "allow-same-origin", title: "The saved page", src: url });
    fill($("frame"), frame);
    const isParsed = (page) => page && page.URL !== "about:blank" && page.readyState !== "loading";
    let loaded = false;
    frame.addEventListener("load", () => ((loaded = true), this.#draw()));
    while (!loaded && !isParsed(frame.contentDocument)) await new Promise((wake) => setTimeout(wake, 4));
    if (!frame.contentDocument) throw new Error("The saved page could not be shown.");
    this.#attach(frame.contentDocument);
    if (isData) this.#values = Map.groupBy(this.#document.querySelectorAll("samp"), ({ textContent }) => valueKey(textContent));
    // Without its style sheets, a page can start with screens of menus.
    const headline = [...this.#document.querySelectorAll("h1")].find((element) => element.checkVisibility());
    if (headline && !this.#document.querySelector("link")) this.reveal({ node: Number(headline.dataset.srv) }, "start");
  }

  clear() {
    this.#document = this.#values = this.#hover = this.#match = null;
    this.#elements.clear();
    this.#thumbnails.clear();
    this.#marks = [];
    fill($("frame"));
    fill($("marks"));
  }

  mark(marks) {
    this.#marks = marks.flatMap((mark) => this.#targetsOf(mark).map((target) => ({ ...mark, target })));
    this.#draw();
  }

  reveal(pick, block = "center") {
    const [target] = this.#targetsOf(pick);
    const element = target && numbered(target.startContainer ?? target);
    if (!element) return;
    for (let fold = this.#values && element; (fold = fold?.parentElement?.closest("details")); ) fold.open = true;
    const box = target.getBoundingClientRect();
    if (box.top < 0 || box.bottom > $("stage").clientHeight) element.scrollIntoView({ block, behavior: "instant" });
    this.#draw();
  }

  showMatch(pick) {
    this.#match = pick && this.#targetsOf(pick)[0];
    if (pick) this.reveal(pick);
    this.#draw();
  }

  scroll(screens) {
    this.#document?.defaultView.scrollBy(0, screens * $("stage").clientHeight);
  }

  // The places that show this text, each as the pick a click would make and the exact text.
  find(query) {
    const pattern = new RegExp(query.trim().replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+"), "i");
    const matches = [];
    for (const node of this.#texts(this.#document.body)) {
      const [exact] = node.data.match(pattern) ?? [];
      if (exact && (this.#values || node.parentElement.checkVisibility())) matches.push({ pick: this.#pickOfText(node), exact });
      if (matches.length === MAX_MATCHES) break;
    }
    return matches;
  }

  // The next larger pick: the whole element, then the first ancestor with more text.
  wider(pick) {
    const element = this.#elements.get(pick.node);
    if (!element || this.#values) return null;
    const size = squeeze(pick.text ?? element.textContent).length;
    let outer = element;
    while (outer && squeeze(outer.textContent).length <= size) outer = numbered(outer.parentElement);
    return outer && { node: Number(outer.dataset.srv) };
  }

  holds(outer, inner) {
    return Boolean(this.#elements.get(outer)?.contains(this.#elements.get(inner) ?? null));
  }

  // Loaded by the frame, whose policy also decides where a redirect may lead.
  thumbnail(url) {
    if (!this.#document || this.#thumbnails.has(url)) return this.#thumbnails.get(url);
    const canvas = h("canvas");
    const image = this.#document.createElement("img");
    image.addEventListener("load", () => {
      const scale = THUMBNAIL_PIXELS / Math.max(image.width, image.height, THUMBNAIL_PIXELS);
      Object.assign(canvas, { width: image.width * scale, height: image.height * scale, className: "loaded" });
      canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    });
    new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && (image.src ||= url)).observe(canvas);
    this.#thumbnails.set(url, canvas);
    return canvas;
  }

  #attach(page) {
    this.#document = page;
    for (const element of page.querySelectorAll("[data-srv]")) {
      const node = Number(element.dataset.srv);
      if (!this.#elements.has(node)) this.#elements.set(node, element);
    }
    const listen = (type, listener) => page.addEventListener(type, listener, true);
    for (const type of ["click", "auxclick", "dragstart", "submit"]) listen(type, (event) => event.preventDefault());
    for (const type of ["scroll", "load"]) listen(type, () => this.#draw());
    listen("keydown", this.onKey);
    listen("mousemove", (event) => this.#setHover(event.buttons ? null : this.#pickAt(event)));
    page.documentElement.addEventListener("mouseleave", () => this.#setHover(null));
    // The browser's own Shift-click would select from the middle of the word that was clicked last.
    listen("mousedown", (event) => event.shiftKey && event.preventDefault());
    listen("mouseup", (event) => {
      const fold = this.#values && event.target.closest?.("summary")?.parentElement;
      if (fold) return fold.toggleAttribute("open"), this.#draw();
      const pick = event.button === 0 && event.detail < 3 && (this.#takeSelection() ?? this.#pickAt(event));
      if (pick) this.onPick(pick, { replacesLast: event.detail === 2, extendsLast: event.shiftKey });
    });
  }

  #takeSelection() {
    const selection = this.#document.getSelection();
    const range = selection.rangeCount ? selection.getRangeAt(0) : null;
    const element = range?.toString().trim() && numbered(range.commonAncestorContainer);
    if (!element) return null;
    const pick = { node: Number(element.dataset.srv), text: range.toString() };
    selection.removeAllRanges();
    return pick;
  }

  #pickAt({ clientX: x, clientY: y }) {
    // Looking through empty elements gets past the invisible links that cover many cards.
    const element = numbered(
      this.#document.elementsFromPoint(x, y).find((under) => under.matches("img, input") || under.textContent.trim()),
    );
    if (!element || element.matches("html, body") && !this.#textAt(element, x, y)) return null;
    const text = this.#textAt(element, x, y);
    return text ? this.#pickOfText(text) : { node: Number(element.dataset.srv), isImage: element.matches("img") };
  }

  #textAt(element, x, y) {
    const range = this.#document.createRange();
    const covers = (box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
    return [...element.childNodes].find((node) => {
      if (node.nodeType !== Node.TEXT_NODE || !node.data.trim()) return false;
      range.selectNodeContents(node);
      return [...range.getClientRects()].some(covers);
    });
  }

  // A paragraph is meant whole, but not an element of several lines or one that starts with a caption.
  #pickOfText(node) {
    const element = numbered(node);
    const standsAlone = element.querySelector(LINE_BREAKS) || /[:：]\s*$/.test(node.previousSibling?.textContent ?? "");
    return { node: Number(element.dataset.srv), text: standsAlone ? node.data : undefined };
  }

  *#texts(element) {
    const walker = this.#document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) yield walker.currentNode;
  }

  // A value from data has no position, so it is outlined wherever the tree has it.
  #targetsOf(pick) {
    const named = this.#values && !this.#elements.has(pick.node) && this.#values.get(valueKey(pick.value));
    const nodes = named ? named.slice(0, MAX_OUTLINES).map(({ dataset }) => Number(dataset.srv)) : [pick.node];
    return nodes.map((node) => this.#targetOf({ ...pick, node })).filter(Boolean);
  }

  // What to outline: the pick's text where the element has it, else all of the element's content.
  #targetOf({ node, text }) {
    const element = this.#elements.get(node);
    if (!element?.textContent.trim()) return element;
    const range = this.#document.createRange();
    range.selectNodeContents(element);
    const wanted = squeeze(String(text ?? ""));
    const start = wanted ? squeeze(element.textContent).indexOf(wanted) : -1;
    if (start < 0) return range;
    let seen = 0;
    for (const textNode of this.#texts(element)) {
      for (const { index } of textNode.data.matchAll(/\S/g)) {
        if (seen === start) range.setStart(textNode, index);
        if (++seen === start + wanted.length) return range.setEnd(textNode, index + 1), range;
      }
    }
    return range;
  }

  #setHover(pick) {
    if (JSON.stringify(pick) === JSON.stringify(this.#hover?.pick ?? null)) return;
    this.#hover = pick && { pick, target: this.#targetOf(pick) };
    this.#draw();
  }

  #draw() {
    const { clientHeight } = $("stage");
    const marks = [...this.#marks, { target: this.#hover?.target, kind: "hover" }, { target: this.#match, kind: "match" }];
    const boxes = marks.map(({ target, kind, colour, name }) => {
      const box = target?.getBoundingClientRect();
      if (!box?.width || box.bottom < 0 || box.top > clientHeight) return null;
      if (this.#values && !numbered(target.startContainer ?? target).checkVisibility()) return null;
      const element = h("div", { class: ["mark", kind].flat(), ...(colour && { colour }) }, name && h("span", {}, name));
      const sides = { left: box.left - 3, top: box.top - 2, width: box.width + 6, height: box.height + 4 };
      for (const [side, pixels] of Object.entries(sides)) element.style[side] = `${pixels}px`;
      return element;
    });
    fill($("marks"), boxes);
  }
}
