// What changes the store: saves, skips and edits of the fields. Each can be undone, the newest first.

import { get, post } from "./api.js";
import { merge } from "./conflict.js";
import { confirm } from "./dialogs.js";
import { h, plural, toast } from "./dom.js";
import { PICTURES, copy } from "./draft.js";
import { upToDate } from "./session.js";

// A save this soon after the answers appeared would confirm values that nobody saw.
const READING_MS = 400;

export class Changes {
  #done = [];

  constructor(session) {
    this.session = session;
  }

  // Says whether the open page was saved.
  async save(askedAt) {
    const { session } = this;
    const { page, draft, answeredAt, shownAt } = session;
    const isUnseen = askedAt - answeredAt < READING_MS && !(draft.edited && answeredAt === shownAt);
    if (isUnseen) return toast("These answers have only just appeared. Check them, then save."), false;
    if (!(await this.#write(page.id, draft))) return false;
    this.#forgetDraft();
    return true;
  }

  // For what is made from the labels, which should not lack the newest. Says whether to go on.
  async saveAll() {
    const { session } = this;
    const pages = session.unsavedPages;
    if (!pages.length) return true;
    const question = h("p", {}, `You have edited ${plural(pages.length, "page")} without saving. Only what is saved counts.`);
    if (!(await confirm("Save your edits first?", question, "Save and go on"))) return false;
    for (const id of pages) {
      const isOpen = id === session.page?.id;
      if (!(await this.#write(id, isOpen ? session.draft : session.unsaved.get(id)))) return false;
      if (isOpen) await session.open(id, (session.draft = null));
      session.unsaved.delete(id);
    }
    return true;
  }

  async skip() {
    const { page, draft } = this.session;
    if (draft.saved) return;
    await post(`pages/${page.id}/skip`, { on: true });
    this.#note(page.id, draft, "the skip", () => post(`pages/${page.id}/skip`, { on: page.state === "skipped" }));
    this.#forgetDraft();
  }

  async unlabel() {
    const { session } = this;
    const { page, draft } = session;
    if (!draft.saved) return toast("This page has no label.");
    const revision = await post(`pages/${page.id}/unlabel`, { head: draft.head });
    this.#note(page.id, draft, "the unlabelling", () => post(`pages/${page.id}/take-back`, revision));
    await session.open(page.id, (session.draft = null));
    toast("The page is unlabelled, and back in the queue. Z undoes that.");
  }

  // `change` makes the new list of fields from the present one.
  async editFields(change) {
    const { session } = this;
    const { page, draft } = session;
    const before = (await get("overview")).fields;
    const { fields, saved, unread } = await post("fields", { before, after: change(before) });
    this.#note(page.id, draft, "the change of the fields", () => post("fields", { before: fields, after: before, restoring: saved }));
    await Promise.all([session.refresh(), session.reload()]);
    if (unread) toast(`${plural(unread, "saved value")} cannot be read that way, and no longer count. Z undoes that.`, { isError: true });
  }

  async undo() {
    const { session } = this;
    if (session.draft?.canUndo) return session.draft.undo(), session.slot && session.select(session.slot.field);
    if (!this.#done.length) return toast("Nothing to undo.");
    // Later edits of that page come first.
    if (session.unsaved.get(this.#done.at(-1).id)?.canUndo) return session.open(this.#done.at(-1).id);
    const { id, draft, what, reverse } = this.#done.at(-1);
    await reverse().catch((error) => {
      if (error.isConflict) this.#done.pop();
      throw error;
    });
    this.#done.pop();
    await session.open(id, draft);
    toast(`Undid ${what}.`);
  }

  #note(id, draft, what, reverse) {
    this.#done.push({ id, draft, what, reverse });
  }

  #forgetDraft() {
    Object.assign(this.session, { page: null, draft: null, slot: null, picture: null });
  }

  async #write(id, draft) {
    const label = structuredClone(draft.state);
    // Pictures that are not on show cannot have been checked.
    if (!this.session.overview.pictures) copy(PICTURES, draft.saved, label);
    const body = { draft: label, fields: draft.fields, head: draft.head, corrections: draft.saved ? null : draft.corrections };
    try {
      const revision = await post(`pages/${id}/label`, body);
      if (revision.head !== draft.head) this.#note(id, draft, "the save", () => post(`pages/${id}/take-back`, revision));
      return true;
    } catch (error) {
      if (!error.isConflict) throw error;
    }
    const page = await get(`pages/${id}`);
    const merged = await merge(await upToDate(draft, page), page);
    return Boolean(merged) && this.#write(id, merged);
  }
}
