// Every change to the labels and the files, from the page or from a command: what it changed, and its undo.

import { query } from "../api.js";
import { undo } from "../changes.js";
import { h } from "../dom.js";
import { fieldEdit } from "../edits.js";
import { pageOf, paged, pager } from "../paging.js";
import { button, byline, count, empty, heading, hints, name, number, shown } from "../parts.js";
import { playButton } from "../player.js";
import { go, link } from "../routes.js";
import { row, songNames } from "../songs.js";
import { library, read, readInPlace } from "../store.js";

const WHEN = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

const open = (entry) => go(link("history", { open: entry?.id }), { replace: true });

function songRow({ song, file, edits, restored }, entry) {
  const changed = [h("div.edits", {}, edits.map((edit) => fieldEdit(edit))), restored && !entry.undone && h("small", {}, "restored")];
  return song
    ? row(`change ${entry.id} ${file}`, song, (isSelected) => [playButton(song), songNames(song, isSelected, [byline(song), file].filter(Boolean).join(" · ")), changed])
    : h("li.gone", {}, h("small", {}, name(file ?? "A song that has left the library")), changed);
}

function contents(entry) {
  const list = `change ${entry.id}`;
  return shown(readInPlace(`history/${entry.id}?${query({ page: pageOf(list) })}`), "Reading", (found) => [
    h("ul.rules", {}, found.rules.map((rule) => h("li", {}, name(rule)))),
    found.total > 1 && h("div.totals", {}, found.totals.map((edit) => h("div.total", {}, fieldEdit(edit), h("b", {}, number(edit.count))))),
    h("ul.songs", {}, found.rows.map((one) => songRow(one, entry))),
    pager(list, found, true),
  ]);
}

function entryRow(entry, isOpen, isNext) {
  const size = entry.songs && count(entry.songs, typeof entry.id === "string" ? "file" : "song");
  const isPartly = entry.standing > 0 && entry.standing < entry.songs;
  const facts = [WHEN.format(new Date(entry.time)), size, isPartly && `${number(entry.standing)} not undone`, `change ${entry.id}`];
  return h(entry.undone ? "li.change.undone" : "li.change", { "data-key": entry.id },
    h("header", {},
      h("button.names.opens", { type: "button", onclick: () => open(isOpen ? null : entry), "aria-expanded": String(isOpen), "aria-keyshortcuts": isNext && "S" },
        h("b", {}, name(entry.summary)), h("small", {}, facts.filter(Boolean).join(" · "))),
      entry.undone ? h("small", {}, "undone") : button(isPartly ? "Undo the rest" : "Undo", isOpen && "Z", () => undo(entry), {
        decides: `undo ${entry.id} ${isOpen}`, "aria-label": `Undo: ${entry.summary}`, disabled: library.busy && typeof entry.id === "string",
      })),
    isOpen && contents(entry));
}

function entries(all, openId) {
  const [some, buttons] = paged("history", all, !openId);
  const place = some.findIndex((entry) => String(entry.id) === openId);
  return [h("ol", {}, some.map((entry, index) => entryRow(entry, index === place, index === (place + 1) % some.length))), buttons, hints(["S", "open the next"])];
}

export default (values) => [
  heading("History", "What you and your commands changed, newest first. Open an entry to see what it changed."),
  h("section.panel", {}, shown(read("history"), "Reading", (all) =>
    all.length ? entries(all, values.open) : empty("No changes yet", "Your decisions and writes will be listed here."))),
];
