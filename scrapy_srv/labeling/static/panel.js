// Draws the open page's labels: the fields, the pictures, and their outlines on the page.

import { $, colourOf, fill, h, percent, plural, spelled } from "./dom.js";

const PICTURE_COLOUR = "#0f766e";
const LONG_WORDS = 6;
const tool = (action, text, key) => h("button", { class: "quiet", "data-action": action }, text, h("kbd", {}, key));

export function drawPanel(session, act, choose) {
  const { page, fields, overview } = session;
  const invitation = fields.length ? "Click another value" : "Click a value that you want";
  const intro = h("p", { class: "intro" }, h("b", {}, invitation), "or select part of a text. Then name its field.");
  const cards = page && fields.map((field, index) => fieldCard(session, field, index, act, choose));
  fill($("fields"), cards, page && !session.slot && session.picture === null && intro);
  fill($("pictures-switch"), overview.pictures ? "Turn off" : "Label pictures", h("kbd", {}, overview.pictures ? "Shift P" : "P"));
  fill($("pictures"), page && overview.pictures && pictureTiles(session, act));
  session.viewer.mark(page ? [...fieldMarks(session), ...rivalMarks(session), ...pictureMarks(session)] : []);
}

function fieldCard(session, field, index, act, choose) {
  const { draft } = session;
  const active = session.slot?.field.id === field.id;
  const rows = draft.rows(field) ?? [];
  const noun = field.parts.length ? "record" : "value";
  const kind = field.shape === "one" ? field.form : rows.length ? plural(rows.length, noun) : `list of ${noun}s`;
  const blank = field.shape === "one" ? !rows.length : active || !rows.length;
  const slot = active ? session.slot : field.shape === "one" && { field, row: 0, part: 0 };
  const options = slot && optionsOf(session, slot, choose);
  const guess = !rows.length && !options && session.guess(field)?.[0].find(Boolean);
  const onclick = (event) => !active && !event.target.closest(".cell, .row > button, .options") && act(() => session.select(field));
  return h(
    "section",
    { class: ["field", active ? "active" : field.shape === "one" && "brief"], colour: colourOf(index), "data-field": field.name, onclick },
    h("header", {}, h("kbd", {}, String(index + 1)), h("b", { class: "clip" }, field.name), h("small", { class: "muted" }, kind), badge(session, field)),
    h("div", { class: "rows" }, [...rows, ...(blank ? [null] : [])].map((cells, row) => rowOf(session, field, row, cells, act))),
    options,
    guess && h("button", { class: "quiet guess", "data-action": "takeGuess" }, h("span", { class: "clip" }, `Perhaps: ${spelled(guess.value)}`), h("kbd", {}, "G")),
    active && tools(field, String(rows[0]?.[0]?.value).split(" ").length > LONG_WORDS),
  );
}

// Rivals stay in view until they are settled. Other options show only for the selected field.
function optionsOf(session, slot, choose) {
  const options = session.options(slot);
  const [isActive, areRivals] = [session.isCurrent(slot), hasRivals(session, slot.field)];
  if (!options.length || !(isActive || areRivals)) return null;
  const button = (cell) => {
    const reveal = () => session.viewer.showMatch(areRivals ? { node: cell.shown, value: cell.value } : null);
    const properties = { "aria-pressed": cell.value === session.draft.cell(slot)?.value, title: spelled(cell.value).slice(0, 600) };
    const listeners = { onclick: () => choose(slot, cell), onmouseenter: reveal, onmouseleave: () => session.viewer.showMatch(null) };
    return h("button", { ...properties, ...listeners }, h("span", { class: "clip" }, spelled(cell.value)));
  };
  const question = areRivals && h("small", { class: "warn" }, "Your labels fit each of these. Which is it?");
  return h("div", { class: "options" }, question, options.map(button), isActive && h("kbd", { class: "muted" }, "Y"));
}

const hasRivals = ({ page, draft }, { id }) => Object.hasOwn(page.rivals, id) && !draft.saved && !draft.isTouched(id);

function badge({ draft, page }, field) {
  if (!draft.rows(field)) return null;
  if (!draft.isSuggested(field)) return h("span", { class: "badge muted" }, draft.isTouched(field.id) ? "yours" : "saved");
  if (!draft.rows(field).length) return h("span", { class: "badge warn" }, "not found");
  const confidence = page.confidence[field.id] ?? 0;
  return h("span", { class: ["badge", confidence >= 0.9 ? "good" : "warn"], title: "How sure the model is" }, percent(confidence));
}

function rowOf(session, field, row, cells, act) {
  const active = session.slot?.field.id === field.id;
  const parts = field.parts.length && (cells || active) ? field.parts : [null];
  const onclick = () => act(() => (session.draft.removeRow(field, row), session.select(field)));
  return h(
    "div",
    { class: ["row", parts[0] && "record"] },
    h("div", {}, parts.map((spec, part) => cellOf(session, { field, row, part }, spec?.name, act))),
    cells && h("button", { class: "quiet", "aria-label": "Remove", onclick }, "×"),
  );
}

function cellOf(session, slot, partName, act) {
  const cell = session.draft.cell(slot);
  const current = session.isCurrent(slot);
  const absent = session.draft.rows(slot.field)?.length === 0 && slot.part === 0;
  const vacant = absent ? "Not on this page" : current ? "Click it on the page" : partName ? "–" : "Not set";
  const onclick = () => act(() => Object.assign(session, { slot, picture: null }));
  return h(
    "div",
    { class: ["cell", current && "current"], onclick },
    partName && h("small", { class: "muted clip" }, partName),
    h("span", cell ? { class: "value", title: spelled(cell.value).slice(0, 600) } : { class: "muted" }, cell ? spelled(cell.value) : vacant),
  );
}

function tools(field, isLong) {
  return h(
    "div",
    { class: "tools" },
    (field.shape !== "one" || isLong) && tool("addSimilar", "Add the rest", "A"),
    tool("markAbsent", "Absent", "X"),
    tool("type", "Type", "E"),
    tool("changeField", "Change", "R"),
    tool("deleteField", "Delete", "D"),
  );
}

function pictureTiles(session, act) {
  const { page, draft } = session;
  if (!page.pictures.length) return h("p", { class: "muted" }, "This page has no pictures.");
  const tiles = page.pictures.map(({ url, alt, score, thumbnail }, index) => {
    const kept = Boolean(draft.state.images?.includes(url));
    const lead = draft.state.lead === url;
    const on = (change) => () => act(() => (Object.assign(session, { slot: null, picture: index }), change()));
    return h(
      "div",
      { class: ["tile", kept && "kept", session.picture === index && "current"], title: url },
      h(
        "button",
        { class: "face", "aria-pressed": kept, onclick: on(() => draft.togglePicture(url)) },
        thumbnail && session.viewer.thumbnail(thumbnail),
        h("span", { class: "alt" }, alt || "No description"),
        h("small", {}, h("span", { class: "clip" }, url.split("?")[0].split("/").at(-1)), score !== null && percent(score)),
      ),
      h("button", { class: "star", "aria-label": "Lead picture", "aria-pressed": lead, onclick: on(() => draft.toggleLead(url)) }, lead ? "★" : "☆"),
    );
  });
  const summary = `${draft.state.images?.length ?? 0} of ${page.pictures.length} kept. Click to keep or drop; ★ is the lead.`;
  return [h("p", { class: "muted" }, summary), h("div", { class: "tiles" }, tiles)];
}

// Tags would hide the text of a dense page, so only the selected field has its name spelled out.
function fieldMarks({ fields, draft, slot }) {
  return fields.flatMap((field, index) => {
    const style = { colour: colourOf(index), kind: [draft.isSuggested(field) && "suggested", slot?.field.id === field.id && "selected"] };
    return (draft.rows(field) ?? []).flatMap((cells, row) =>
      cells.map((cell, part) => {
        const spec = field.parts[part] ?? field;
        const isNamed = slot?.field.id === field.id && (row === 0 || field.parts.length);
        const name = isNamed ? spec.name : part === 0 && String(index + 1);
        return cell && { ...style, name, node: cell.shown, value: cell.value, text: cell.text ?? (spec.form === "text" ? cell.value : undefined) };
      }),
    );
  }).filter(Boolean);
}

function rivalMarks(session) {
  return session.fields.flatMap((field, index) => {
    const chosen = session.draft.cell({ field, row: 0, part: 0 })?.value;
    const others = hasRivals(session, field) ? session.page.rivals[field.id].filter(({ value }) => value !== chosen) : [];
    return others.map(({ shown, value }) => ({ node: shown, value, colour: colourOf(index), kind: "rival", name: `${field.name}?` }));
  });
}

function pictureMarks({ page, draft, overview }) {
  const kept = overview.pictures ? page.pictures.filter(({ url }) => draft.state.images?.includes(url)) : [];
  return kept.flatMap(({ url, nodes }) =>
    nodes.map((node) => ({ node, colour: PICTURE_COLOUR, name: draft.state.lead === url ? "★ lead" : "✓" })),
  );
}
