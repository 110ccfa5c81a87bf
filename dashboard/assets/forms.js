// Keeps what a person has entered in step with the page.

/** The controls describe the list that is shown, and a tab or a column takes along any new choices. */
export function keepFilters() {
  const form = document.querySelector("form.filters");
  if (!(form instanceof HTMLFormElement)) return;
  form.addEventListener("input", () => {
    for (const link of document.querySelectorAll("a")) {
      const name = link.dataset.sets;
      if (!name) continue;
      const query = new URLSearchParams();
      new FormData(form).forEach((value, key) => value && query.set(key, String(value)));
      query.set(name, new URL(link.href).searchParams.get(name) ?? "");
      link.search = query.toString();
    }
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

/** A note lasts until it is saved, also when its page is left, and follows a split to the new finding. */
export function keepNote() {
  const note = document.querySelector("textarea[name=note]");
  if (!(note instanceof HTMLTextAreaElement)) return;
  const [key, carried] = [`note-${note.dataset.keep}`, "note-across-split"];
  const keep = () => sessionStorage.setItem(key, note.value);
  note.value ||= sessionStorage.getItem(carried) || sessionStorage.getItem(key) || "";
  sessionStorage.removeItem(carried);
  keep();
  note.addEventListener("input", keep);
  // A form that is refused comes back with the note in it.
  note.form?.addEventListener("submit", () => sessionStorage.removeItem(key));
  document.querySelector("[name=split]")?.closest("form")?.addEventListener("submit", () => sessionStorage.setItem(carried, note.value));
}

/** One box ticks the whole page, and the form under the list counts what is ticked. */
export function enableSelection() {
  const all = document.getElementById("tick-all");
  const count = document.querySelector("#bulk output");
  if (!(all instanceof HTMLInputElement) || !count) return;
  const boxes = [...document.querySelectorAll("input")].filter((input) => input.name === "finding");
  const update = () => {
    const ticked = boxes.filter((box) => box.checked).length;
    count.textContent = `${ticked} selected`;
    all.checked = ticked === boxes.length;
    all.indeterminate = ticked > 0 && !all.checked;
  };
  all.hidden = false;
  all.addEventListener("change", () => boxes.forEach((box) => (box.checked = all.checked)));
  document.addEventListener("change", update);
  update();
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
