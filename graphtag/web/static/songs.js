// Lists of songs. One row is in hand: the arrows move and play it, and the keys of its buttons work.

import { addLabel } from "./changes.js";
import { h } from "./dom.js";
import { anchor, button, byline, chip, name, tools } from "./parts.js";
import { heard, playButton } from "./player.js";
import { link } from "./routes.js";
import { redraw } from "./store.js";

let inHand = null;
const ticks = new Map(); // by list and song. They are the owner's, so they outlast views, refreshes and undo.

const rowKey = (list, song) => `${list} ${song.id}`;

/** A song's tick starts as `initially` when the list first has it, and from then on only the owner changes it. */
export function ticked(list, songs, initially = () => true) {
  for (const song of songs) if (!ticks.has(rowKey(list, song))) ticks.set(rowKey(list, song), initially(song));
  return songs.filter((song) => ticks.get(rowKey(list, song)));
}

export function tick(list, song, state) {
  ticks.set(rowKey(list, song), state);
  redraw();
}

export const songInHand = (list, songs) => songs.find((song) => rowKey(list, song) === inHand);

function take(key) {
  if (inHand !== key) redraw();
  inHand = key;
}

/**
 * `list` names the list, for its ticks and the row in hand. With `box` a row has a tick box, which `ticked` fills,
 * and with `labelling` buttons that label its song alone. With `guesses` it shows those too.
 * `extra` makes what stands at a row's end.
 */
export function songList(list, songs, { box, labelling, guesses, extra, play, sub = byline } = {}) {
  function row(song) {
    const [key, held] = [rowKey(list, song), rowKey(list, song) === inHand];
    const label = (kind) => async () => (await addLabel(kind, [song])) && box && tick(list, song, false);
    return h("li.song", { tabindex: -1, "data-key": key, "aria-current": held && "true", onclick: () => take(key), onkeyup: (event) => event.key === "Tab" && take(key) },
      box && h("input", {
        type: "checkbox", checked: ticks.get(key), "aria-label": `Include ${song.title}`, "aria-keyshortcuts": held && "X",
        onclick: () => tick(list, song, !ticks.get(key)),
      }),
      playButton(song, play),
      h("div.names", {}, h("a", { href: link("song", { id: song.id }), "aria-keyshortcuts": held && "O" }, name(song.title)), h("small", {}, name(sub(song)))),
      h("div.chips", {}, song.labels?.filter((one) => one.state !== "guessed" || guesses).map((one) => chip(one))),
      extra?.(song),
      labelling && held && tools(
        button("Genre", "G", label("genres")), button("Tag", "T", label("tags")),
        anchor("Why", "W", link("song", { id: song.id })), anchor("More like this", "M", link("mix", { start: song.id }))));
  }
  return h("ul.songs", {}, songs.map(row));
}

/** Ticks all of a list down to the row in hand, or else all or none. */
export function tickButton(list, songs) {
  const [place, all] = [songs.indexOf(songInHand(list, songs)) + 1, ticked(list, songs).length === songs.length];
  const end = place || (all ? 0 : songs.length);
  const label = place ? "Tick down to here" : all ? "Untick all" : "Tick all";
  return button(label, "A", () => songs.forEach((song, index) => tick(list, song, index < end)), { style: "quiet" });
}

/** Move on from the row in hand, or else from the song that was last heard. */
export function moveRow(step) {
  const rows = [...document.querySelectorAll("main .song")];
  const places = [(one) => one.dataset.key === inHand, (one) => one.dataset.key.endsWith(heard()?.id)].map((is) => rows.findIndex(is));
  const row = rows[Math.max(0, (places.find((place) => place >= 0) ?? -1) + step)];
  if (!row) return;
  row.focus();
  take(row.dataset.key);
  row.querySelector(".play:not(.sounding)")?.click();
}
