// More like one song, or a path from it to another: to play through, and to keep as a playlist.

import { query, send } from "../api.js";
import { perform } from "../changes.js";
import { h } from "../dom.js";
import { complain } from "../messages.js";
import { askName } from "../naming.js";
import { anchor, button, byline, clock, count, cover, empty, name, note, panel, prose, searchBox, shown, tempoAndKey, tools } from "../parts.js";
import { playThrough } from "../player.js";
import { go, link } from "../routes.js";
import { selectedSong, songList } from "../songs.js";
import { read } from "../store.js";

const [LENGTHS, FOUND] = [[5, 10, 20, 50, 100], 6];

async function keep(mix) {
  const chosen = await askName("Keep as a playlist that each scan brings up to date", null, "Keep");
  if (chosen) perform("playlists", { mix, name: chosen.name });
}

async function download(songs, title) {
  try {
    const href = URL.createObjectURL(await (await send("playlists/download", songs.map((song) => song.id))).blob());
    h("a", { href, download: `${title}.m3u8` }).click();
  } catch (error) {
    complain("No playlist was made.", error);
  }
}

function destinations(values) {
  const list = ({ songs, total }) => {
    const some = songs.filter((song) => song.id !== values.start).slice(0, FOUND);
    const endLink = (song) => anchor("Lead here", song === selectedSong("ends", some) ? "Enter" : "", link("mix", { ...values, words: "", end: song.id }));
    return some.length ? [songList("ends", some, { extra: endLink }), total > FOUND + 1 && note("More songs match. Type more words to narrow them down.")] : note("No song matches.");
  };
  return h("div.ends", {}, panel("Where should the path end?", null, shown(read(`songs?${query({ words: values.words })}`), "Searching", list)));
}

function playlist(mix, title) {
  const entry = read("mix", mix);
  const { songs = [], notices = [] } = entry.value ?? {};
  const seconds = songs.reduce((sum, song) => sum + song.duration, 0);
  return panel(songs.length ? `${count(songs.length, "song")}, ${clock(seconds)}` : "Songs",
    songs.length > 0 && [
      button("Play through", "P", () => playThrough(songs), { style: "primary" }),
      button("Keep as playlist", "L", () => keep(mix)), button("Download", "", () => download(songs, title)),
    ],
    shown(entry, "Listening for them", () => songs.length
      ? [notices.map((text) => h("p.notice", {}, prose(text))), songList("mix", songs, { labelling: true, play: (song) => playThrough(songs.slice(songs.indexOf(song))), extra: (song) => h("small.numbers", {}, tempoAndKey(song)) }),
        songs.some((song) => song.estimated.length) && note("A tempo or key with ~ is graphtag's estimate.")]
      : note("No other song is like it.")));
}

export default function mixView(values) {
  const mix = { start: values.start ?? "", end: values.end, blend: Boolean(values.blend), count: Number(values.count) || 10 };
  const set = (more) => go(link("mix", { ...values, ...more }), { replace: true });
  return shown(read("songs", [mix.start, mix.end].filter(Boolean)), "Looking it up", ([start, end]) => {
    if (start?.id !== mix.start) return empty("No such song", "It is not in the library.");
    const title = end ? `From ${start.title} to ${end.title}` : `More like ${start.title}`;
    return [
      h("div.title", {}, cover(start), end && cover(end), h("div", {}, h("h1", {}, name(title)), h("p", {}, name([start, end].filter(Boolean).map(byline).join(" → "))))),
      tools(
        searchBox("mix", values, "Make a path to another song"),
        mix.end && button("No path", "", () => set({ end: "" })),
        h("select", { "aria-label": "Length", value: mix.count, onchange: ({ target }) => set({ count: target.value }) },
          LENGTHS.map((length) => h("option", { value: length, selected: length === mix.count }, count(length, "song")))),
        h("label.option", {}, h("input", { type: "checkbox", checked: mix.blend, onchange: ({ target }) => set({ blend: target.checked && "1" }) }), "Match tempo and key")),
      values.words && destinations(values),
      playlist(mix, title),
    ];
  });
}
