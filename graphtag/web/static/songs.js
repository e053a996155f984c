// Lists of songs. The arrow keys move through all the rows of a view and play them.

import { decide } from "./decisions.js";
import { byline, chip, clock, h, name } from "./dom.js";
import { askName } from "./naming.js";
import { play, playButton } from "./player.js";
import { go, link } from "./routes.js";

/** With `ticked` true or false the row has a tick box. `extra` stands in place of the song's labels. */
export function songRow(song, { ticked, extra } = {}) {
  const row = h("li.song", { tabindex: -1 },
    ticked !== undefined && h("input", { type: "checkbox", checked: ticked, "aria-label": `Include ${song.title}` }),
    playButton(song),
    h("div.names", {}, h("a", { href: link("song", { id: song.id }) }, name(song.title)), h("small", {}, name(byline(song)))),
    extra ?? [h("div.chips", {}, song.labels?.map((label) => chip(label))), h("time", {}, clock(song.duration))]);
  return Object.assign(row, { song });
}

export const songList = (rows) => h("ul.songs", {}, rows);

export const tickedSongs = (area) => [...area.querySelectorAll(".song:has(:checked)")].map((row) => row.song);

export const currentRow = () => document.activeElement.closest(".song");

export function focusRow(row) {
  if (!row) return;
  row.focus();
  play(row.song);
}

export function moveRow(step) {
  const rows = [...document.querySelectorAll("main .song")];
  focusRow(rows[Math.max(0, rows.indexOf(currentRow()) + step)]);
}

/** Ask for a label and add it. Returns what was stored, as chips take it, if anything was. */
export async function addLabel(kind, songs) {
  const chosen = await askName(kind, songs);
  const names = chosen && (await decide({ action: "add", kind, names: [chosen], songs }));
  return names && names.map((one) => ({ kind, name: one, state: "known" }));
}

async function labelRow(kind) {
  const row = currentRow();
  const added = row && (await addLabel(kind, [row.song]));
  if (added) row.querySelector(".chips")?.append(...added.map((label) => chip(label)));
}

export const rowKeys = {
  ArrowDown: () => moveRow(1),
  ArrowUp: () => moveRow(-1),
  x: () => currentRow()?.querySelector("[type=checkbox]")?.click(),
  w: () => currentRow() && go("song", { id: currentRow().song.id }),
  g: () => labelRow("genres"),
  t: () => labelRow("tags"),
};
