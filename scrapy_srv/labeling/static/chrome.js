// Draws what surrounds the page: the header, the queue and the toolbar.

import { $, fill, h, plural } from "./dom.js";

const STREAK_LENGTH = 10;
const STATE_SIGNS = { labelled: "✓", queued: "○", skipped: "–" };
const ORIGINS = { person: "labelled", import: "imported", model: "model-labelled" };

export function drawHeader({ overview }, showsResults) {
  const { learner, progress } = overview;
  $("to-pages").ariaPressed = !showsResults;
  $("to-results").ariaPressed = showsResults;
  $("store").textContent = $("store").title = overview.store;
  const recent = progress.corrections.slice(-STREAK_LENGTH);
  const bar = (count) =>
    h("i", count === undefined ? {} : { class: count ? "warn" : "good", title: plural(count, "correction") });
  fill($("streak"), Array.from({ length: STREAK_LENGTH }, (_, index) => bar(recent[index])));
  Object.assign($("advice"), { textContent: progress.advice, title: progress.advice, className: `clip ${progress.enough ? "good" : ""}` });
  const learned = learner.pages ? `Learned from ${plural(learner.pages, "page")}` : (learner.prefill ?? "");
  Object.assign($("learner"), { textContent: learner.busy ? "Learning…" : learned, className: `muted ${learner.busy ? "busy" : ""}` });
  $("publish").classList.toggle("primary", progress.enough);
}

export function drawProblems({ overview: { learner } }, open) {
  const problems = learner.problems.map(({ page, text }) => h("button", { class: "quiet", onclick: () => page && open(page) }, text));
  fill($("problems"), problems.length > 0 && h("h2", {}, "Labels to check"), problems);
}

export function drawCollection({ overview: { collection, collect_command, queued, labelled }, page }) {
  const running = Boolean(collection?.running);
  $("empty").hidden = Boolean(page);
  const idle = collection && !queued && !labelled ? "No page could be collected" : "No page is waiting";
  $("empty-title").textContent = running ? "Collecting pages…" : idle;
  const more = "See the results with T, use the model with M, or gather more pages:";
  $("empty-text").textContent = running ? "The first one opens in a moment." : labelled ? more : collection?.warning || "Gather some:";
  Object.assign($("collect"), { textContent: collect_command, hidden: running });
  Object.assign($("collect-more"), { hidden: !collection, disabled: running, textContent: running ? "Collecting…" : "Collect more pages" });
  $("collect-more").classList.toggle("busy", running);
}

export function drawToolbar({ page, way, showsData, draft }, returnsToResults) {
  $("url").textContent = $("url").title = page?.url ?? "";
  $("state").textContent = page ? (ORIGINS[page.origin] ?? (page.state === "skipped" ? "skipped" : page.reason)) : "";
  $("state").className = `badge ${page?.origin ? "good" : "muted"}`;
  $("data").ariaPressed = showsData;
  $("plain").ariaPressed = way === "plain";
  $("plain").hidden = $("remote").hidden = Boolean(page?.is_json);
  $("remote").ariaPressed = Boolean(page?.remote);
  $("unstyled").hidden = !page?.has_style_sheets || page.remote || Boolean(way);
  $("save").disabled = !page;
  $("save").firstChild.data = returnsToResults ? "Save and return " : "Save and next ";
  $("skip").hidden = Boolean(draft?.saved);
  $("unlabel").hidden = !draft?.saved;
}

export function drawQueue(session, act) {
  const { overview, listing, page } = session;
  const focused = [...$("templates").children].indexOf(document.activeElement);
  $("counts").textContent = `${overview.labelled.toLocaleString()} of ${(overview.labelled + overview.queued).toLocaleString()} done`;
  const pageButton = ({ id, title, url, state }) =>
    h(
      "button",
      { class: ["page", state], title: url, "aria-current": id === page?.id, onclick: () => act(() => session.open(id)) },
      h("i", {}, STATE_SIGNS[state]),
      h("span", { class: "clip" }, title || url),
    );
  const templateButtons = (template) => {
    const expanded = template.id === listing.template;
    const onclick = () => act(() => session.list(expanded ? null : template.id));
    const button = h(
      "button",
      { class: "template", "aria-expanded": expanded, onclick },
      h("b", { class: "clip" }, template.url_shape),
      h("span", { class: ["badge", template.labelled ? "good" : "muted"] }, `${template.labelled}/${template.labelled + template.queued}`),
      h("small", { class: "muted clip" }, `${plural(template.seen, "page")} on ${template.site || "disk"}`),
    );
    return [button, expanded && listing.pages.map(pageButton)];
  };
  fill($("templates"), overview.templates.map(templateButtons));
  if (focused >= 0) $("templates").children[focused]?.focus();
}
