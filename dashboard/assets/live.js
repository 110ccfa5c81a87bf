// Keeps the live part of a page current, and says so when it cannot.

const REFRESH_MS = 2000;
const PATIENCE_MS = 10000;
const REFUSED = "The server no longer accepts your token. Reload the page to give another.";
const FOCUSABLE = "a, button, [tabindex]";

/** The live part as the server has it now, or else why it does not give it. */
async function fetchLive() {
  try {
    const response = await fetch(location.origin + location.pathname + location.search, {
      headers: { "X-Live-Update": "1" },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.status === 401) return REFUSED;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return page.getElementById("live") ?? `The server answers with status ${response.status}.`;
  } catch {
    return "The server does not answer.";
  }
}

/** @param {string} reason why the page is not current, or nothing if it is */
function announce(reason) {
  const notice = document.getElementById("paused");
  if (!notice || notice.textContent === reason) return;
  notice.textContent = reason;
  notice.hidden = !reason;
}

/**
 * The focus moves to the same link in the new part, or else to what has taken its place.
 * @param {Element} live
 * @param {Element} fresh
 */
function replace(live, fresh) {
  const [before, after] = [live, fresh].map((part) => [...part.querySelectorAll(FOCUSABLE)]);
  const index = before.findIndex((element) => element === document.activeElement);
  const identity = (/** @type {Element} */ element) => `${element.className} ${element.getAttribute("href")}`;
  const scrolls = [...live.querySelectorAll("pre, .scroll")].map((box) => [box.scrollLeft, box.scrollTop]);
  live.replaceWith(fresh);
  fresh.querySelectorAll("pre, .scroll").forEach((box, at) => scrolls[at] && box.scrollTo(scrolls[at][0], scrolls[at][1]));
  if (index < 0) return;
  const isSame = (/** @type {Element | undefined} */ element) => element && identity(element) === identity(before[index]);
  const heir = [after[index], ...after].find(isSame) ?? after[index] ?? after.at(-1);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {(part: Element) => void} enable is given each new part */
export async function keepFresh(enable) {
  let shown = document.getElementById("live")?.outerHTML;
  let answered = new Date();
  for (let live; (live = document.querySelector("#live:not([data-final])")); ) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden) continue;
    const fresh = await fetchLive();
    if (typeof fresh === "string") {
      announce(`${fresh} This is how things stood at ${answered.toLocaleTimeString()}.`);
      for (const status of live.querySelectorAll(".status.running")) {
        status.classList.replace("running", "unknown");
        status.textContent = "unknown";
      }
      shown = undefined;
      continue;
    }
    answered = new Date();
    const selection = getSelection();
    const isSelected = selection?.toString() && selection.containsNode(live, true);
    // The notice moves the page, so it waits until the button of the mouse is up.
    if (isSelected && live.matches(":active")) continue;
    const hasChanged = fresh.outerHTML !== shown;
    announce(hasChanged && isSelected ? "Updates wait while text is selected." : "");
    if (hasChanged && !isSelected) {
      shown = fresh.outerHTML;
      replace(live, fresh);
      enable(fresh);
    }
  }
}
