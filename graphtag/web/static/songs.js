// Lists of songs. One row is selected: the arrows move and play it, and the keys of its buttons work.

import { addLabel } from "./changes.js";
import { h } from "./dom.js";
import { anchor, button, byline, chip, name, tools } from "./parts.js";
import { heard, play, playButton } from "./player.js";
import { link } from "./routes.js";
import { redraw } from "./store.js";

let selectedKey = null;
const ticks = new Map(); // by list and song, with the song's version at the time. They outlast views, refreshes and undo.

const rowKey = (list, song) => `${list} ${song.id}`;

/**
 * The ticked songs. A tick starts as `initially` when the list first has the song, and then the owner changes it.
 * A tick was for the song as it was, so once its labels have changed, `initially` must agree with it.
 */
export function ticked(list, songs, initially = () => true) {
  return songs.filter((song) => {
    if (!ticks.has(rowKey(list, song))) ticks.set(rowKey(list, song), { state: initially(song), version: song.version });
    const { state, version } = ticks.get(rowKey(list, song));
    return state && (version === song.version || initially(song));
  });
}

function tick(list, song, state) {
  ticks.set(rowKey(list, song), { state, version: song.version });
  redraw();
}

export const selectedSong = (list, songs) => songs.find((song) => rowKey(list, song) === selectedKey);

function select(key) {
  if (selectedKey !== key) redraw();
  selectedKey = key;
}

/** Play a song, and let the arrows go on from its row. */
export const returnTo = (song) => (select(null), play(song));

/** A row that can be selected. `content` is told whether it is. */
export function row(list, song, content) {
  const key = rowKey(list, song);
  return h("li.song", { tabindex: -1, "data-key": key, "aria-current": key === selectedKey && "true", onclick: () => select(key), onkeyup: (event) => event.key === "Tab" && select(key) },
    content(key === selectedKey));
}

export const tickBox = (checked, label, key, onclick, indeterminate = false) =>
  h("input", { type: "checkbox", checked, indeterminate, "aria-label": label, "aria-keyshortcuts": key, onclick });

export const songNames = (song, isSelected, sub) =>
  h("div.names", {}, h("a", { href: link("song", { id: song.id }), "aria-keyshortcuts": isSelected && "O" }, name(song.title)), h("small", {}, name(sub)));

/**
 * `list` names the list, for its ticks and the selected row. With `boxes`, the songs that `ticked` returned, a row has a
 * tick box. With `labelling` it has buttons that label its song alone, by default with `addLabel`.
 * With `guesses` it shows those too. `extra` makes what stands at a row's end.
 */
export function songList(list, songs, { boxes, labelling, guesses, extra, play: begin, sub = byline } = {}) {
  const label = (kind, song) => () => (labelling === true ? addLabel : labelling)(kind, [song]);
  return h("ul.songs", {}, songs.map((song) => row(list, song, (isSelected) => [
    boxes && tickBox(boxes.includes(song), `Include ${song.title}`, isSelected && "X", () => tick(list, song, !boxes.includes(song))),
    playButton(song, begin),
    songNames(song, isSelected, sub(song)),
    h("div.chips", {}, song.labels?.filter((one) => one.state !== "guessed" || guesses).map((one) => chip(one))),
    extra?.(song),
    labelling && isSelected && tools(
      button("Genre", "G", label("genres", song)), button("Tag", "T", label("tags", song)),
      anchor("Why", "W", link("song", { id: song.id })), anchor("More like this", "M", link("mix", { start: song.id }))),
  ])));
}

/** Ticks all of a list down to the selected row, or else all or none. `boxes` are the songs that are ticked now. */
export function tickButton(list, songs, boxes) {
  const [place, all] = [songs.indexOf(selectedSong(list, songs)) + 1, boxes.length === songs.length];
  const end = place || (all ? 0 : songs.length);
  const label = place ? "Tick down to here" : all ? "Untick all" : "Tick all";
  return button(label, "A", () => songs.forEach((song, index) => tick(list, song, index < end)), { style: "quiet" });
}

/** Move on from the selected row, or else from the song that was last heard. */
export function moveRow(step) {
  const rows = [...document.querySelectorAll("main .song")];
  const places = [(one) => one.dataset.key === selectedKey, (one) => one.dataset.key.endsWith(heard()?.id)].map((is) => rows.findIndex(is));
  const next = rows[Math.max(0, (places.find((place) => place >= 0) ?? -1) + step)];
  if (!next) return;
  next.focus();
  select(next.dataset.key);
  next.querySelector(".play:not(.sounding)")?.click();
}
