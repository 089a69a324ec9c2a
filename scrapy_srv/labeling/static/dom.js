// Building elements. Text from saved pages only ever becomes text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name === "colour") element.style.setProperty("--colour", value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null) element.setAttribute(name, Array.isArray(value) ? value.filter(Boolean).join(" ") : value);
  }
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

export const same = (first, second) => JSON.stringify(first) === JSON.stringify(second);
export function spelled(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value !== "object") return String(value);
  return Object.entries(value).map((pair) => pair.join(": ")).join("\n");
}
export const percent = (share) => `${Math.floor(share * 100)}%`;
export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

const COLOURS = ["#2563eb", "#c2410c", "#7c3aed", "#be185d", "#0e7490", "#4d7c0f", "#a16207", "#4338ca"];
export const colourOf = (index) => COLOURS[index % COLOURS.length];

export const hideToast = () => ($("toast").hidden = true);

let toastTimer;
export function toast(message, { isError = false, seconds = isError ? 8 : 2.5 } = {}) {
  Object.assign($("toast"), { textContent: message, hidden: false, className: isError ? "error" : "" });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, seconds * 1000);
}
