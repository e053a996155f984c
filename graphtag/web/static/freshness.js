// Says when stored guesses are missing or out of date, and offers to make them again.

import { get, post } from "./api.js";
import { button, h, put } from "./dom.js";
import { complain, dismiss } from "./messages.js";

/** The notice, which stays empty while all is current. Its `update` guesses, then calls `updated`. */
export function freshness(signal, updated) {
  const notice = h("div.notice");
  let working = false;

  async function check() {
    const { songs, tags, genres } = await get("coverage", {}, signal);
    const kinds = [tags, genres].filter((kind) => kind.labelled);
    const text = kinds.some((kind) => kind.stale)
      ? "Labels have changed since the last guesses, so those are not shown."
      : kinds.some((kind) => kind.labelled + kind.guessed < songs) && "Some songs have not been guessed yet.";
    if (!working) put(notice, text && [h("p", {}, text), button("Guess now", "I", update)]);
  }

  async function update() {
    if (working) return;
    working = true;
    put(notice, h("p.waiting", {}, "Guessing every unlabelled song"));
    try {
      await post("infer");
      dismiss();
      if (!signal.aborted) updated();
    } catch (error) {
      complain("No guesses were made.", error);
    }
    working = false;
    notice.check();
  }

  // The view's own requests report a failure.
  return Object.assign(notice, { update, check: () => check().catch(() => put(notice)) });
}
