// Every page works without this. It adds copy buttons, keys and live updates.

const REFRESH_MS = 2000;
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

/** Replaces the live part of the page when it changes, unless someone is using it. */
async function keepFresh() {
  let shown = document.getElementById("live")?.outerHTML;
  for (let live; (live = document.querySelector("#live:not([data-final])")); ) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    const page = await fetch(location.href).then((response) => response.text(), () => "");
    const fresh = new DOMParser().parseFromString(page, "text/html").getElementById("live");
    const inUse = live.querySelector(":focus-visible") || getSelection()?.toString();
    if (fresh && fresh.outerHTML !== shown && !inUse) {
      shown = fresh.outerHTML;
      live.replaceWith(fresh);
      enableButtons(fresh);
    }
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
document.addEventListener("keydown", onKey);
void keepFresh();
