// Wires keys, buttons and clicks to actions, and runs the actions one at a time.

import { post } from "./api.js";
import { drawHeader, drawProblems, drawQueue, drawToolbar } from "./chrome.js";
import { confirm } from "./dialogs.js";
import { $, h, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { Finder } from "./finder.js";
import { drawPanel } from "./panel.js";
import { publish } from "./publish.js";
import { Session } from "./session.js";
import { Viewer } from "./viewer.js";

const pick = (place, replacesLast) => act(() => editor.pick(place, replacesLast));
const viewer = new Viewer({ onPick: pick, onKey });
const session = new Session(viewer);
const editor = new Editor(session);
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
  addSimilar: [["a"], "slot", "Add the rest of a list or of records", () => editor.addSimilar()],
  clear: [["Delete", "Backspace"], "slot", "Clear the value", () => editor.clear()],
  markAbsent: [["x"], "slot", "The field is not on this page", () => editor.markAbsent()],
  markAllAbsent: [["X"], "page", "No field is on this page", () => editor.markAllAbsent()],
  newField: [["n"], "page", "New field", () => editor.newField()],
  renameField: [["r"], "slot", "Rename the field", () => editor.renameField()],
  deleteField: [["d"], "slot", "Delete the field", () => editor.deleteField()],
  undo: [["z"], null, "Undo, a save or a skip too", () => session.undo()],
  pictures: [["p"], "page", "Go to the pictures", () => selectPicture(0)],
  movePicture: [["ArrowRight", "ArrowLeft"], "picture", "Next or previous picture", ({ key }) => selectPicture(session.picture + (key === "ArrowLeft" ? -1 : 1))],
  keep: [[" "], "picture", "Keep or drop the picture", () => session.draft.togglePicture(selectedPicture().url)],
  lead: [["l"], "picture", "Make it the lead picture", () => session.draft.toggleLead(selectedPicture().url)],
  togglePictures: [["P"], "page", "Turn picture labels on or off", () => setPictures(!session.overview.pictures)],
  save: [["Enter"], "page", "Save and open the next page", ({ askedAt }) => session.save(askedAt)],
  skip: [["s"], "page", "Skip the page", () => session.skip()],
  scroll: [["j", "k"], "page", "Scroll the page", ({ key }) => viewer.scroll(key === "j" ? 0.5 : -0.5)],
  queue: [["q"], null, "Go to the queue; Esc leaves it", () => ($("templates").querySelector("[aria-current=true]") ?? $("templates").firstChild)?.focus()],
  remote: [["i"], "page", "Load this site's images and styles", toggleRemote],
  plain: [["v"], "page", "Plain view, which hides nothing", () => ((session.plain = !session.plain), session.showPage())],
  publish: [["m"], null, "Retrain, and use the model", () => publish()],
  help: [["?"], null, "Show these keys", showHelp],
};

let queue = Promise.resolve();
let pending = 0;

// In order, so that a click followed at once by Enter is saved with the click.
function act(work) {
  document.body.ariaBusy = ++pending > 0;
  queue = queue
    .then(work)
    .catch((error) => toast(error.message, { isError: true }))
    .then(draw)
    .finally(() => (document.body.ariaBusy = --pending > 0));
}

function run(name, key) {
  const [, needs, , work] = ACTIONS[name];
  const askedAt = performance.now();
  act(() => (needs === null || session[needs] !== null) && work({ key, askedAt }));
}

let revealed;
function draw() {
  if (!session.overview) return;
  drawHeader(session);
  drawToolbar(session);
  drawQueue(session, act);
  drawProblems(session, (page) => act(() => session.open(page)));
  drawPanel(session, act);
  $("panel").querySelector(".current")?.scrollIntoView({ block: "nearest" });
  const place = selectedPlace();
  const identity = JSON.stringify([session.page?.id, session.plain, session.page?.remote, place]);
  if (place && identity !== revealed) viewer.reveal(place);
  revealed = identity;
}

function selectedPlace() {
  if (!session.page) return null;
  if (session.picture !== null) return { node: selectedPicture().nodes[0] };
  const { slot, draft } = session;
  const cell = slot && (draft.cell(slot) ?? (!draft.edited && draft.rows(slot.field)?.[0]?.find(Boolean)));
  return cell && { node: cell.shown };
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

async function toggleRemote() {
  await post(`pages/${session.page.id}/remote`, { on: !session.page.remote });
  await Promise.all([session.reload(), session.showPage()]);
}

function showHelp() {
  const NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", " ": "Space", Delete: "Del", Backspace: "⌫" };
  const name = (key) => NAMES[key] ?? (key.length > 1 ? key : /[A-Z]/.test(key) ? `Shift ${key}` : key.toUpperCase());
  const line = ([keys, , text]) =>
    h("p", {}, h("span", {}, (keys.length > 2 ? ["1–9"] : keys).map((key) => h("kbd", {}, name(key)))), text);
  return confirm("Keys", h("div", { class: "keys" }, Object.values(ACTIONS).map(line)));
}

function onKey(event) {
  const { key, target } = event;
  const isOurs = target.ownerDocument === document;
  if (isOurs && (target.closest("input, dialog") || onQueueKey(event))) return;
  if (isOurs && target.matches("button") && [" ", "Enter"].includes(key)) return;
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
  const isStale = () => session.page && session.page.generation < session.overview.learner.generation;
  if (!pending && (isStale() || shown !== JSON.stringify(session.overview))) {
    act(() => (session.page ? isStale() && session.reload() : session.overview.queued && session.openNext()));
  }
  setTimeout(watch, pending || session.overview?.learner.busy ? 150 : 700);
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // After a click with the mouse, Enter should save, not press the same button again.
  if (event.detail && !button?.closest("dialog")) button?.blur();
  if (button?.dataset.action) run(button.dataset.action);
});
addEventListener("beforeunload", (event) => session.hasUnsaved && event.preventDefault());

const wanted = Number(location.hash.slice(1));
act(() => (wanted ? session.open(wanted).catch(() => session.openNext()) : session.openNext()));
watch();
