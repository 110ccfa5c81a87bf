// Every page works without this. It adds copy buttons, keys and live updates, and keeps what is typed.

import { enableSelection, keepDraft, keepFilters, keepNote, limitUpload } from "./forms.js";
import { keepFresh } from "./live.js";

const FEEDBACK_MS = 1200;

/** @param {HTMLButtonElement} button */
function enableCopy(button) {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copy ?? "");
    const text = source instanceof HTMLTextAreaElement ? source.value : (source?.textContent ?? "");
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      // Browsers give the clipboard only to HTTPS and loopback pages.
      source?.removeAttribute("hidden");
      if (source instanceof HTMLTextAreaElement) source.select();
      else if (source) getSelection()?.selectAllChildren(source);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = label), FEEDBACK_MS);
  });
}

function enableButtons(/** @type {ParentNode} */ root) {
  for (const button of root.querySelectorAll("button")) if (button.dataset.copy) enableCopy(button);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = [...document.querySelectorAll("a.title")];
  const current = rows.findIndex((row) => row === document.activeElement);
  const search = document.querySelector("input[type=search]");
  const next = { "/": search, j: rows[current + 1], k: rows[current - 1] }[event.key];
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
  }
}

/** Scrolls each long listing, but not the page, to its offending instruction. */
function revealMarks() {
  for (const mark of document.querySelectorAll("mark")) {
    const listing = mark.closest(".code");
    if (listing) listing.scrollTop = mark.offsetTop - listing.clientHeight / 2;
  }
}

enableButtons(document);
revealMarks();
keepFilters();
keepDraft();
keepNote();
enableSelection();
limitUpload();
// Back may bring a page out of the browser's memory, as it was before a change.
addEventListener("pageshow", (event) => event.persisted && location.reload());
document.addEventListener("keydown", onKey);
void keepFresh(enableButtons);
