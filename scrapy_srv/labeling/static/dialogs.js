// Questions to the person. Each resolves to the answer, or to null if the dialog is dismissed.

import { $, fill } from "./dom.js";

for (const button of document.querySelectorAll("[data-close]")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}

export function ask(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "ok"), { once: true });
  });
}

export async function askText(title, hint, initial, isLong) {
  const [input, unused] = isLong ? [$("long-text"), $("short-text")] : [$("short-text"), $("long-text")];
  input.hidden = input.disabled = false;
  unused.hidden = unused.disabled = true;
  $("text-title").textContent = title;
  $("text-hint").textContent = hint;
  input.value = initial;
  const answered = ask($("text-dialog"));
  input.select();
  return (await answered) ? input.value : null;
}

// With no `action`, the dialog only tells. A risky action does not get the focus.
export function confirm(title, body, action = "", { risky = false } = {}) {
  $("confirm-title").textContent = title;
  fill($("confirm-body"), body);
  Object.assign($("confirm-ok"), { textContent: action, hidden: !action });
  const answered = ask($("confirm-dialog"));
  if (action && !risky) $("confirm-ok").focus();
  return answered;
}
