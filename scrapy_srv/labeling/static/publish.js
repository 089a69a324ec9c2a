// Turning the labels into the store's current model, and showing how to crawl with it.

import { post } from "./api.js";
import { confirm } from "./dialogs.js";
import { h, hideToast, percent, toast } from "./dom.js";

export async function publish(force = false) {
  toast("Training, and checking on pages held out…", { seconds: 3600 });
  const result = await post("publish", { force });
  hideToast();
  const body = [h("p", {}, result.message), weakFields(result.fields), fieldTable(result.fields)];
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

function weakFields(fields) {
  const names = fields.filter(({ weakness }) => weakness).map(({ name }) => name);
  const advice = " To find the pages to correct, open Results and click the field's heading.";
  return names.length > 0 && h("p", { id: "weak" }, h("b", { class: "warn" }, `Weak: ${names.join(", ")}.`), advice);
}

function fieldTable(fields) {
  const shown = (f1) => h("td", {}, (f1 ?? null) === null ? "–" : percent(f1));
  const rows = fields.map(({ name, score, weakness }) =>
    h("tr", {}, h("td", {}, name), shown(score?.current), shown(score?.candidate), h("td", { class: weakness ? "warn" : "muted" }, weakness || "No fault found.")),
  );
  const headings = ["F1 on pages held out", "Before", "New", ""].map((text) => h("th", {}, text));
  return rows.length > 0 && h("table", {}, h("tr", {}, headings), rows);
}
