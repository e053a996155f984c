// Every change of labels goes through here: one at a time, shown as done only once stored, and undoable.

import { post } from "./api.js";
import { button, count, h, name } from "./dom.js";
import { complain, tell } from "./messages.js";

const VERBS = { add: "Added", accept: "Accepted", reject: "Rejected", remove: "Removed" };
const history = [];
let turn = Promise.resolve();

/** `changes` counts what has been stored, so that a view can tell that its guesses are out of date. */
export const decisions = Object.assign(new EventTarget(), { changes: 0, saving: false });

/** Do `work` after all that was asked for before it, and return its result, or false if it failed. */
function store(lead, work) {
  turn = turn.then(async () => {
    decisions.saving = document.body.classList.toggle("saving", true);
    try {
      return await work();
    } catch (error) {
      complain(lead, error);
      return false;
    } finally {
      decisions.saving = document.body.classList.toggle("saving", false);
    }
  });
  return turn;
}

/**
 * Store {action, kind, names, songs}, and return the names as stored, or false.
 * `undone` is called after an undo. A decision that is `joined` to the one before is undone with it.
 */
export function decide(wish, { undone, joined = false } = {}) {
  return store("Not saved.", async () => {
    const { songs, ...what } = wish;
    const { number, names } = await post("decisions", { ...what, songs: songs.map((song) => song.id) });
    const words = () => [
      `${VERBS[wish.action]} `,
      h("strong", {}, name(names.join(", "))),
      wish.action === "remove" ? " from " : " for ",
      songs.length === 1 ? name(songs[0].title) : count(songs.length, "song"),
    ];
    history.push({ number, words, undone, joined });
    decisions.changes += 1;
    decisions.dispatchEvent(new CustomEvent("stored", { detail: { kind: wish.kind, names } }));
    tell(h("p", {}, words()), button("Undo", "U", undo));
    return names;
  });
}

export function undo() {
  return store("Not undone.", async () => {
    let last = history.at(-1);
    if (!last) return tell(h("p", {}, "There is nothing to undo."));
    do {
      await post(`decisions/${history.at(-1).number}/undo`);
      last = history.pop();
      decisions.changes += 1;
      last.undone?.();
    } while (last.joined);
    tell(h("p", {}, "Undone: ", last.words()));
    decisions.dispatchEvent(new Event("undone"));
  });
}
