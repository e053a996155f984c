// Asks for a tag or a genre, completing from those that the library has.

import { get } from "./api.js";
import { decisions } from "./decisions.js";
import { SINGULAR, count, h, hints, name, put } from "./dom.js";

const OFFERED = 7;
let vocabulary = [];

/** Every label with its counts. Completion uses the last that were read. */
export async function readLabels(signal) {
  vocabulary = await get("labels", {}, signal);
  return vocabulary;
}

const key = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, "");

decisions.addEventListener("stored", ({ detail: { kind, names } }) => {
  const fresh = names.filter((one) => !vocabulary.some((label) => label.kind === kind && key(label.name) === key(one)));
  vocabulary = [...vocabulary, ...fresh.map((one) => ({ kind, name: one, known: 1, parents: [] }))];
});

/** The same name first, then those that start so, then the text as a new label, then other matches. */
function completions(kind, text) {
  const typed = key(text);
  const rank = (label) => (key(label.name) === typed ? 0 : key(label.name).startsWith(typed) ? 1 : 3);
  const found = vocabulary
    .filter((label) => label.kind === kind && key(label.name).includes(typed))
    .map((label) => ({ ...label, rank: rank(label) }))
    .sort((a, b) => a.rank - b.rank || b.known - a.known)
    .slice(0, OFFERED);
  if (typed && found[0]?.rank !== 0) found.push({ name: text.trim(), rank: 2, fresh: true });
  return found.sort((a, b) => a.rank - b.rank);
}

/** The label that the owner chooses for `songs`, or undefined. */
export function askName(kind, songs) {
  const title = `Add a ${SINGULAR[kind]}`;
  const list = h("ul", { id: "completions", role: "listbox" });
  const input = h("input", {
    role: "combobox", "aria-label": title, "aria-controls": "completions", "aria-expanded": "true",
    placeholder: `Type a ${SINGULAR[kind]}`, maxlength: 200, autocomplete: "off", spellcheck: "false",
  });
  const dialog = h("dialog.naming", { "aria-label": title },
    h("h2", {}, `${title} to `, songs.length === 1 ? name(songs[0].title) : count(songs.length, "song")),
    input, list, hints(["↑ ↓", "choose"], ["Enter", "add"], ["Esc", "cancel"]));
  let [offered, at] = [[], -1];

  function show() {
    put(list, offered.map((label, index) =>
      h("li", { id: `completion-${index}`, role: "option", "aria-selected": String(index === at), onclick: () => dialog.close(label.name) },
        name(label.name),
        h("small", {}, label.fresh ? `new ${SINGULAR[kind]}` : name(label.parents.join(", "))),
        label.known > 0 && h("small.end", {}, count(label.known, "song")))));
    input.setAttribute("aria-activedescendant", at < 0 ? "" : `completion-${at}`);
  }

  function complete() {
    offered = completions(kind, input.value);
    at = key(input.value) ? 0 : -1;
    show();
  }

  input.addEventListener("input", complete);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    event.stopPropagation();
    if (step) {
      at = Math.max(0, Math.min(at + step, offered.length - 1));
      show();
    } else if (offered[at]) dialog.close(offered[at].name);
  });
  complete();
  return open(dialog);
}

/** Show a dialog until it closes, and return its value. */
export function open(dialog) {
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue || undefined);
    }),
  );
}
