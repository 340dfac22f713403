// What an analyst has typed and not yet sent. It can quote a case, so it is held in memory and never stored.
import { all, one } from "./dom.js";

const drafts = new Map();

const isChanged = (field) => field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
// A page has at most one form with a draft, which covers all the page's fields.
const draftName = () => one("form[data-draft]")?.dataset.draft;

export const forgetDraft = (form) => drafts.delete(form.dataset.draft);
export const forgetDrafts = () => drafts.clear();

export function saveDraft() {
  const changed = all("main :is(textarea, input)").filter(isChanged);
  if (changed.length === 0) drafts.delete(draftName());
  else drafts.set(draftName(), new Map(changed.map((field) => [field.id, field.type === "checkbox" ? field.checked : field.value])));
  showEdits();
}

export function restoreDraft() {
  for (const [id, value] of drafts.get(draftName()) ?? []) {
    const field = document.getElementById(id);
    if (field) field[field.type === "checkbox" ? "checked" : "value"] = value;
  }
  showEdits();
  for (const field of edits()) reveal(field);

  // A case that someone else has closed shows the note that was not sent, once.
  const unsent = one("[data-unsent]");
  const note = drafts.get(unsent?.dataset.unsent)?.get("note");
  if (note) {
    one(".text", unsent).textContent = note;
    unsent.hidden = false;
  }
  drafts.delete(unsent?.dataset.unsent);
}

export const edits = () => all("#editor textarea").filter(isChanged);

export function undoEdits() {
  for (const field of edits()) field.value = field.defaultValue;
  saveDraft();
}

export function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// showEdits says beside the buttons what Approve would send, whether or not the editor is in view.
function showEdits() {
  if (!one("#editor")) return;
  const edited = edits();
  one("#edited").hidden = edited.length === 0;
  one("#edited bdi").textContent = edited.map((field) => field.dataset.name).join(", ");
  one("#approve span").textContent = edited.length ? "Approve edited" : "Approve";
  // The values and the JSON are two views of one call, so only one of them can hold edits.
  const inJSON = edited.some((field) => field.name === "arguments");
  for (const field of all("#editor textarea")) field.disabled = edited.length > 0 && inJSON !== (field.name === "arguments");
}

addEventListener("input", () => {
  if (draftName()) saveDraft();
});

addEventListener("beforeunload", (event) => {
  if (drafts.size > 0) event.preventDefault();
});
