// Wires keys, buttons and clicks to actions, and runs the actions one at a time.

import { post } from "./api.js";
import { Changes } from "./changes.js";
import { drawCollection, drawHeader, drawProblems, drawQueue, drawToolbar } from "./chrome.js";
import { confirm } from "./dialogs.js";
import { $, h, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { addField, changeField, deleteField } from "./fields.js";
import { Finder } from "./finder.js";
import { drawPanel } from "./panel.js";
import { publish } from "./publish.js";
import { Results } from "./results.js";
import { Session } from "./session.js";
import { Viewer } from "./viewer.js";

const pick = (place, how) => actOnPage("page", () => editor.pick(place, how));
const viewer = new Viewer({ onPick: pick, onKey });
const session = new Session(viewer);
const changes = new Changes(session);
const editor = new Editor(session, () => addField(session, changes));
const results = new Results(act, correct);
const finder = new Finder(viewer, pick);

// Each action: its keys, what it needs to be open or selected, its line in the help, and its work.
const ACTIONS = {
  field: [[..."123456789"], "page", "Select a field", ({ key }) => session.select(session.fields[key - 1] ?? session.slot?.field)],
  move: [["ArrowDown", "ArrowUp"], "page", "Select the next or previous value", ({ key }) => editor.move(key === "ArrowUp" ? -1 : 1)],
  find: [["/"], "page", "Find text on the page and pick it", () => finder.open()],
  widen: [["]"], "page", "Widen the last pick", () => editor.widen()],
  narrow: [["["], "page", "Narrow it again", () => editor.narrow()],
  type: [["e"], "slot", "Type or edit the value", () => editor.type()],
  takeGuess: [["g"], "slot", "Take the model's unsure guess", () => editor.takeGuess()],
  chooseNext: [["y"], "slot", "Yes or no, the next choice, or the next rival", () => editor.chooseNext()],
  addSimilar: [["a"], "page", "Add the rest of a text, a list or records", () => editor.addSimilar()],
  clear: [["Delete", "Backspace"], "slot", "Clear the value", () => editor.clear()],
  markAbsent: [["x"], "slot", "The field is not on this page", () => editor.markAbsent()],
  markAllAbsent: [["X"], "page", "No field is on this page", () => editor.markAllAbsent()],
  newField: [["n"], "page", "New field", () => editor.newField()],
  changeField: [["r"], "slot", "Change the field's name, form or parts", () => changeField(session, changes)],
  deleteField: [["d"], "slot", "Delete the field", () => deleteField(session, changes)],
  undo: [["z"], null, "Undo an edit, a save or a change of fields", undo],
  pictures: [["p"], "page", "Go to the pictures", () => selectPicture(0)],
  movePicture: [["ArrowRight", "ArrowLeft"], "picture", "Next or previous picture", ({ key }) => selectPicture(session.picture + (key === "ArrowLeft" ? -1 : 1))],
  keep: [[" "], "picture", "Keep or drop the picture", () => session.draft.togglePicture(selectedPicture().url)],
  lead: [["l"], "picture", "Make it the lead picture", () => session.draft.toggleLead(selectedPicture().url)],
  togglePictures: [["P"], "page", "Turn picture labels on or off", () => setPictures(!session.overview.pictures)],
  save: [["Enter"], "page", "Save and open the next page", async ({ askedAt }) => (await changes.save(askedAt)) && moveOn()],
  skip: [["s"], "page", "Skip the page", () => changes.skip().then(moveOn)],
  unlabel: [["u"], "page", "Take the page's label off", () => changes.unlabel()],
  scroll: [["j", "k"], "page", "Scroll the page", ({ key }) => viewer.scroll(key === "j" ? 0.5 : -0.5)],
  queue: [["q"], null, "Go to the queue; Esc leaves it", () => ($("templates").querySelector("[aria-current=true]") ?? $("templates").firstChild)?.focus()],
  remote: [["i"], "page", "Load this site's images and styles", toggleRemote],
  plain: [["v"], "page", "Plain view, which hides nothing", () => toggleWay("plain")],
  data: [["o"], "page", "The page's meta tags, JSON-LD and script data", () => toggleWay("data")],
  publish: [["m"], null, "Retrain, and use the model", async () => (await changes.saveAll()) && publish()],
  results: [["t"], null, "The table of results, or the pages again", () => showResults(!results.shown)],
  pages: [[], null, "", () => showResults(false)],
  collect: [[], null, "", () => post("collect").then(() => session.refresh())],
  help: [["?"], null, "Show these keys", showHelp],
};

let queue = Promise.resolve();
let pending = 0;
let corrected = null; // the page that was opened from the results, to which saving it returns

// In order, so that a click followed at once by Enter is saved with the click.
function act(work) {
  document.body.ariaBusy = ++pending > 0;
  queue = queue
    .then(work)
    .catch((error) => toast(error.message, { isError: true }))
    .then(draw)
    .finally(() => (document.body.ariaBusy = --pending > 0));
}

// What was asked of one page, as by the second half of a double click, is not done to the next.
function actOnPage(needs, work) {
  const askedAt = performance.now();
  act(() => session[needs] !== null && !results.shown && askedAt >= session.shownAt && work(askedAt));
}

function run(name, key) {
  const [, needs, , work] = ACTIONS[name];
  if (needs) actOnPage(needs, (askedAt) => work({ key, askedAt }));
  else act(work);
}

async function moveOn() {
  const returns = corrected === Number(location.hash.slice(1));
  await session.openNext();
  if (returns) await results.show(true);
}

async function showResults(on) {
  corrected = null;
  if (!on || (await changes.saveAll())) await results.show(on);
}

async function correct(page, field) {
  await results.show(false);
  await session.open(page);
  corrected = page;
  if (field) session.select(session.fields.find(({ id }) => id === field.id));
}

async function undo() {
  await results.show(false);
  await changes.undo();
}

let revealed;
function draw() {
  if (!session.overview) return;
  drawHeader(session, results.shown);
  drawCollection(session);
  drawToolbar(session, corrected === session.page?.id);
  drawQueue(session, act);
  drawProblems(session, (page) => act(() => session.open(page)));
  drawPanel(session, act, (slot, cell) => actOnPage("page", () => editor.choose(slot, cell)));
  $("panel").querySelector(".current")?.scrollIntoView({ block: "nearest" });
  const place = selectedPlace();
  const identity = JSON.stringify([session.page?.id, session.way, session.page?.remote, place]);
  if (place && identity !== revealed) viewer.reveal(place);
  revealed = identity;
}

function selectedPlace() {
  if (!session.page) return null;
  if (session.picture !== null) return { node: selectedPicture().nodes[0] };
  const { slot, draft } = session;
  const cell = slot && (draft.cell(slot) ?? (!draft.edited && (draft.rows(slot.field) ?? session.guess(slot.field))?.[0]?.find(Boolean)));
  return cell && { node: cell.shown, value: cell.value };
}

const selectedPicture = () => session.page.pictures[session.picture];

async function selectPicture(index) {
  if (!session.overview.pictures) await setPictures(true);
  const count = session.page.pictures.length;
  if (count) Object.assign(session, { slot: null, picture: (index + count) % count });
}

async function setPictures(on) {
  await post("pictures", { on });
  session.picture = null;
  await session.refresh();
  await session.reload();
}

function toggleWay(way) {
  session.way = session.way === way ? "" : way;
  return session.showPage();
}

async function toggleRemote() {
  await post(`pages/${session.page.id}/remote`, { on: !session.page.remote });
  await Promise.all([session.reload(), session.showPage()]);
}

function showHelp() {
  const NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", " ": "Space", Delete: "Del", Backspace: "⌫" };
  const name = (key) => NAMES[key] ?? (key.length > 1 ? key : /[A-Z]/.test(key) ? `Shift ${key}` : key.toUpperCase());
  const line = ([keys, , text]) =>
    h("p", {}, h("span", {}, (keys.length > 2 ? ["1–9"] : keys).map((key) => h("kbd", {}, name(key)))), text);
  const extend = line([["Shift click"], null, "Extend the last pick to here"]);
  return confirm("Keys", h("div", { class: "keys" }, extend, Object.values(ACTIONS).filter(([keys]) => keys.length).map(line)));
}

function onKey(event) {
  const { key, target } = event;
  const isOurs = target.ownerDocument === document;
  if (isOurs && (target.closest("input[type=text], dialog") || onQueueKey(event))) return;
  if (isOurs && target.matches("button, input") && [" ", "Enter"].includes(key)) return;
  const isShortcut = (event.ctrlKey || event.metaKey) && key !== "z" && !event.altKey;
  const name = Object.keys(ACTIONS).find((action) => ACTIONS[action][0].includes(key));
  if (!name || isShortcut || (event.repeat && ["save", "skip"].includes(name))) return;
  event.preventDefault();
  run(name, key);
}

function onQueueKey(event) {
  const { key, target } = event;
  if (!target.closest("#queue") || !["ArrowDown", "ArrowUp", "Escape"].includes(key)) return false;
  if (key === "Escape") target.blur();
  else (key === "ArrowDown" ? target.nextSibling : target.previousSibling)?.focus();
  event.preventDefault();
  return true;
}

// Follows the retraining, and pages that a crawl adds meanwhile.
async function watch() {
  const shown = JSON.stringify(session.overview);
  if (!pending) await session.refresh().catch(() => {});
  if (!pending && results.shown) await results.refresh().catch(() => {});
  if (!pending && session.overview && (session.isStale || shown !== JSON.stringify(session.overview))) act(catchUp);
  setTimeout(watch, results.isReading ? 30 : pending || session.overview?.learner.busy ? 150 : 700);
}

async function catchUp() {
  if (session.isStale) await session.reload();
  else if (!session.page && session.overview.queued) await session.openNext();
  await session.list(session.listing.template);
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // After a click with the mouse, Enter should save, not press the same button again.
  if (event.detail && !button?.closest("dialog")) button?.blur();
  if (button?.dataset.action && !(event.detail > 1 && button.matches("#save, #skip, #unlabel"))) run(button.dataset.action);
});
addEventListener("beforeunload", (event) => session.unsavedPages.length > 0 && event.preventDefault());

const wanted = Number(location.hash.slice(1));
act(() => (wanted ? session.open(wanted).catch(() => session.openNext()) : session.openNext()));
watch();
