// Turning the labels into the store's current model, and showing how to crawl with it.

import { post } from "./api.js";
import { confirm } from "./dialogs.js";
import { h, hideToast, percent, toast } from "./dom.js";

export async function publish(force = false) {
  toast("Training, and checking on pages held out…", { seconds: 3600 });
  const result = await post("publish", { force });
  hideToast();
  const body = [h("p", {}, result.message), scoreTable(result.scores)];
  if (!result.current) {
    if (await confirm("The model was not replaced", body, "Use it anyway", { risky: true })) await publish(true);
    return;
  }
  body.push(h("p", {}, "Paste this into your project's settings.py:"), h("pre", { id: "settings" }, result.settings));
  if (await confirm(`Version ${result.number} is ready`, body, "Copy the settings")) {
    await navigator.clipboard.writeText(result.settings);
    toast("Copied.");
  }
}

function scoreTable(scores) {
  const line = (tag, texts) => h("tr", {}, texts.map((text) => h(tag, {}, text)));
  const shown = (score) => (score === null ? "–" : percent(score));
  const rows = scores.map(({ field, current, candidate }) => line("td", [field, shown(current), shown(candidate)]));
  return rows.length > 0 && h("table", {}, line("th", ["On pages held out", "Before", "New"]), rows);
}
