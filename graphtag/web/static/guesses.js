// A list of guesses for some songs, each to accept, reject or have explained.

import { h } from "./dom.js";
import { kbd, name, note, score } from "./parts.js";

/** "known" or "rejected" if all the songs agree on that, else "answer" or "open". */
export function stateOf(guess, kind, songs) {
  const all = (state) =>
    songs.length && songs.every((song) => song.labels.some((one) => one.kind === kind && one.name === guess.name && one.state === state));
  return ["known", "rejected"].find(all) ?? (guess.answer ? "answer" : "open");
}

/** `target` names the songs. With `keys`, the digits accept, with Shift reject, and W explains the next guess. */
export function guessList({ guesses, calibrated, unsure }, { kind, songs, target, explained, keys, onDecide, onExplain }) {
  const standing = guesses.filter((guess) => stateOf(guess, kind, songs) !== "rejected");
  const next = standing[(standing.findIndex((guess) => guess.name === explained) + 1) % standing.length];

  function row(guess, index) {
    const [state, digit] = [stateOf(guess, kind, songs), keys && index < 9 && String(index + 1)];
    const badge = { known: "accepted", rejected: "rejected", answer: "suggested" }[state];
    const deciding = (action, key) => ({
      type: "button", disabled: !songs.length, onclick: () => onDecide(action, [guess.name]), "aria-keyshortcuts": key,
      "data-key": `${action} ${index} ${guess.name} ${target}`, "data-decides": true,
    });
    return h(`li.guess.${state}`, {},
      h("button.pick", { ...deciding("accept", digit), title: `Accept ${guess.name}` },
        digit && kbd(digit),
        h("span.label", {}, h("b", {}, name(guess.name)), guess.parents.length > 0 && h("small", {}, " in ", name(guess.parents.join(", ")))),
        h("span.badge", {}, badge), score(guess.score, calibrated)),
      h("button.quiet.explain", {
        type: "button", onclick: () => onExplain(guess.name), disabled: state === "rejected", "aria-label": `Why ${guess.name}`,
        "aria-pressed": String(guess.name === explained), "aria-keyshortcuts": keys && guess === next && "W",
      }, "why"),
      h("button.quiet", { ...deciding("reject", digit && `Shift+${digit}`), "aria-label": `Reject ${guess.name}`, title: "Reject" }, "✕"));
  }

  const caveat = guesses.every((guess) => guess.method === "starter") ? "These come from the pretrained model, and owe nothing to your labels."
    : !calibrated ? "With so few labels, the scores cannot be checked yet."
    : unsure && "This is unlike anything labelled so far, so your answer teaches a lot.";
  const words = [!guesses.some((guess) => guess.answer) && "None is likely enough to suggest: pick one, or add your own.", caveat];
  return [h("ol.guesses", {}, guesses.map(row)), words.some(Boolean) && note(words.filter(Boolean).join(" "))];
}
