// Keeps what a person has entered in step with the page.

/** The controls describe the list that is shown, and a tab or a column takes along any new choices. */
export function keepFilters() {
  const form = document.querySelector("form.filters");
  if (!(form instanceof HTMLFormElement)) return;
  // Back brings a page out of the cache with the controls as they were left.
  addEventListener("pageshow", (event) => event.persisted && form.reset());
  form.addEventListener("input", () => {
    for (const link of document.querySelectorAll("a")) {
      const name = link.dataset.sets;
      if (!name) continue;
      link.dataset.original ??= link.href;
      const query = new URLSearchParams();
      new FormData(form).forEach((value, key) => value && query.set(key, String(value)));
      query.set(name, new URL(link.dataset.original).searchParams.get(name) ?? "");
      link.search = query.toString();
    }
  });
  form.addEventListener("reset", () => {
    for (const link of document.querySelectorAll("a")) if (link.dataset.original) link.href = link.dataset.original;
  });
}

/** Edits to the draft of a report last as long as the tab. */
export function keepDraft() {
  const draft = document.getElementById("draft");
  const discard = document.getElementById("discard");
  if (!(draft instanceof HTMLTextAreaElement) || !discard) return;
  const key = `draft-${draft.dataset.keep}`;
  const edited = sessionStorage.getItem(key);
  if (edited !== null) {
    draft.value = edited;
    draft.closest("details")?.setAttribute("open", "");
    discard.hidden = false;
  }
  draft.addEventListener("input", () => {
    sessionStorage.setItem(key, draft.value);
    discard.hidden = false;
  });
  discard.addEventListener("click", () => {
    sessionStorage.removeItem(key);
    draft.value = draft.defaultValue;
    discard.hidden = true;
  });
}

/** A browser shows no answer that comes before it has sent the whole file. */
export function limitUpload() {
  const input = document.querySelector("input[type=file]");
  if (!(input instanceof HTMLInputElement)) return;
  input.addEventListener("change", () => {
    const file = input.files?.[0];
    const isTooLarge = file && file.size > Number(input.dataset.mostBytes);
    input.setCustomValidity(isTooLarge ? `${file.name} is over the limit of ${input.dataset.limit}.` : "");
    input.reportValidity();
  });
}
