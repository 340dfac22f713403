// The keyboard. Only Ctrl+Enter (or Cmd+Enter) on a decision's button decides, so no ordinary typing can.
import { all, focusItem, itemIndex, one } from "./dom.js";
import { saveDraft } from "./drafts.js";

const isDecision = (element) => element.matches("[data-decision]");
const pressesButton = (event) => event.key === "Enter" || event.key === " ";

// choice is the letter that has just moved the focus to a decision.
let choice = "";

addEventListener("keydown", (event) => {
  const { key, target } = event;
  const letterBefore = choice;
  if (!["Control", "Meta", "Shift"].includes(key)) choice = "";
  if (key === "Escape") return target.blur();
  if (key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
  if (isDecision(target) && pressesButton(event)) {
    event.preventDefault();
    if (key === " ") typeInNote(letterBefore + key);
    else if (event.ctrlKey || event.metaKey) target.click();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || key?.length !== 1) return;
  if (target.matches("input:not([type=checkbox]), textarea, select") || key === " ") return;

  event.preventDefault();
  const note = one("#note");
  // Where there is a note to write, the letters that lead to other sections belong to it.
  const shortcut = all("[data-key]").find((element) => element.dataset.key === key && !(note && element.matches("[data-aside]")));
  if (note && (isDecision(target) || !shortcut)) typeInNote(letterBefore + key);
  else if (key === "j" || key === "k") focusItem(itemIndex() + (key === "j" ? 1 : -1));
  else if (shortcut) use(shortcut, key);
});

// Some browsers press a button when Space comes up, whatever became of it going down.
addEventListener("keyup", (event) => {
  if (isDecision(event.target) && pressesButton(event)) event.preventDefault();
});

function use(shortcut, key) {
  if (isDecision(shortcut)) choice = key;
  if (shortcut.matches("[type=search], textarea, summary, [data-decision]")) shortcut.focus();
  if (!shortcut.matches("[type=search], textarea, [data-decision]")) shortcut.click();
}

function typeInNote(text) {
  const note = one("#note");
  note.focus();
  note.setRangeText(text, note.value.length, note.value.length, "end");
  saveDraft();
}

// A filter applies when a choice is made. Keys that only move through the choices change it too, so they wait for Enter.
let browsing = false;
addEventListener("keydown", (event) => {
  if (!event.target.matches("select")) return;
  browsing = event.key !== "Enter";
  if (!browsing) event.target.form.requestSubmit();
});
for (const type of ["keyup", "pointerdown"]) addEventListener(type, () => browsing = false);
addEventListener("change", ({ target }) => {
  if (target.matches("select") && !browsing) target.form.requestSubmit();
});
