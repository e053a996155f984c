// The evaluation report, in a frame in which no script runs.

import { embed } from "../api.js";
import { h } from "../dom.js";
import { shown } from "../parts.js";
import { read } from "../store.js";

/** A click moves the focus into the frame, whose keys the page would not hear. */
function forwardKeys({ target }) {
  target.contentDocument.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow")) target.dispatchEvent(new KeyboardEvent("keydown", event));
  });
}

export default function report() {
  const entry = read("evaluate", {});
  return shown(entry, "Hiding your labels a fold at a time, and guessing them", () =>
    h("iframe", { "data-key": entry.epoch, src: embed("report"), title: "How often graphtag is right", onload: forwardKeys }));
}
