// Songs by words from their artist, title and album.

import { get } from "../api.js";
import { count, empty, h, heading, hints, load, put } from "../dom.js";
import { link } from "../routes.js";
import { moveRow, rowKeys, songList, songRow } from "../songs.js";

const TYPING_MS = 150;

/** The answer to a request for songs, as a list. */
export const listing = ({ songs, more }) => [
  songList(songs.map((song) => songRow(song))),
  h("p.note", {}, more ? `The first ${songs.length} of more. Search to narrow them down.` : count(songs.length, "song")),
];

export default function search(area, values, signal) {
  const results = h("div.panel");
  const input = h("input.search", { type: "search", placeholder: "Artist, title or album", "aria-label": "Search", value: values.words });
  let typing;

  function refresh() {
    const words = input.value.trim();
    history.replaceState(null, "", link("search", { words }));
    load(results, !results.firstChild && "Searching", async () => {
      const found = await get("songs", { words }, signal);
      if (found.songs.length) return listing(found);
      return words
        ? empty("No song matches", "Every word must be in the artist, title or album. Try fewer.")
        : empty("No songs yet", "Add music with `graphtag ingest FOLDER`.");
    });
  }

  input.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_MS);
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    moveRow(1);
  });
  signal.addEventListener("abort", () => clearTimeout(typing));
  put(area,
    heading("Search", "Solid labels are what people said. Dashed ones are graphtag's guesses.", input),
    hints(["↑ ↓", "listen"], ["G", "add genre"], ["T", "add tag"], ["W", "why"]),
    results);
  input.focus();
  refresh();
  return { refresh, keys: { ...rowKeys, "/": () => input.select() } };
}
