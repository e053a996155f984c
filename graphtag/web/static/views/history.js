// Every change to the labels and the files, from the page or from a command, with its undo.

import { undo } from "../changes.js";
import { h } from "../dom.js";
import { button, count, empty, heading, name, shown } from "../parts.js";
import { read } from "../store.js";

const WHEN = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

const row = (entry) =>
  h(entry.undone ? "li.change.undone" : "li.change", { "data-key": entry.id },
    h("div", {}, name(entry.summary),
      h("small", {}, [WHEN.format(new Date(entry.time)), entry.songs && count(entry.songs, typeof entry.id === "string" ? "file" : "song"), `change ${entry.id}`].filter(Boolean).join(" · "))),
    entry.undone ? h("small", {}, "undone") : button("Undo", "", () => undo(entry), { decides: `undo ${entry.id}`, "aria-label": `Undo: ${entry.summary}` }));

export default () => [
  heading("History", "What you and your commands changed, newest first. Any change can be undone unless a later one builds on it."),
  h("section.panel", {}, shown(read("history"), "Reading", (all) => (all.length ? h("ol", {}, all.map(row)) : empty("No changes yet", "Your decisions and writes will be listed here.")))),
];
