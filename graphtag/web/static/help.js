// The list of keys.

import { button, h, kbd } from "./dom.js";
import { open } from "./naming.js";

const KEYS = {
  Review: [
    ["Enter", "Accept the suggestion and go on"],
    ["R", "Reject the suggestion"],
    ["1–9", "Accept one guess"],
    ["Shift 1–9", "Reject one guess"],
    ["S", "Skip"],
    ["A", "Decide the whole album"],
    ["K", "Switch between genres and tags"],
    ["P", "Back to this song's sound"],
  ],
  Anywhere: [
    ["Space", "Play or pause"],
    ["← →", "Ten seconds back or on"],
    ["↑ ↓", "Move through songs and hear them"],
    ["X", "Tick or untick"],
    ["G", "Add a genre"],
    ["T", "Add a tag"],
    ["W", "Why"],
    ["U", "Undo"],
  ],
};

export function help(views) {
  const sections = Object.entries({ ...KEYS, "Go to": views.map((view) => [view.key.replace("+", " "), view.title]) });
  const entry = ([keys, text]) => [h("dt", {}, keys.split(" ").map(kbd)), h("dd", {}, text)];
  const dialog = h("dialog.help", { "aria-label": "Keys" },
    h("header", {}, h("h2", {}, "Keys"), button("Close", "Esc", () => dialog.close())),
    h("div", {}, sections.map(([title, keys]) => h("section", {}, h("h3", {}, title), h("dl", {}, keys.map(entry))))));
  open(dialog);
}
