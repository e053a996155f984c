// Groups of like-sounding songs, to hear and name: the way into a library that has no labels.

import { get } from "../api.js";
import { button, chip, count, empty, h, heading, hints, load, put } from "../dom.js";
import { tell } from "../messages.js";
import { link } from "../routes.js";
import { addLabel, currentRow, focusRow, rowKeys, songList, songRow, tickedSongs } from "../songs.js";

export default function groups(area, values, signal) {
  const grid = h("div.groups");
  const current = () => currentRow()?.closest(".group") ?? document.activeElement.closest(".group");
  const first = () => grid.querySelector(".group");
  const enter = (group) => focusRow(group?.querySelector(".song"));

  async function label(kind, group) {
    if (!group) return;
    const songs = tickedSongs(group);
    if (!songs.length) return tell(h("p", {}, "Tick the songs that belong together first."));
    const added = await addLabel(kind, songs);
    if (!added) return;
    for (const song of songs) song.labels.push(...added);
    showLabels(group);
    enter(group.nextElementSibling);
  }

  function showLabels(group) {
    const labels = [...group.querySelectorAll(".song")].flatMap((row) => row.song.labels);
    const known = new Map(labels.filter((one) => one.state === "known").map((one) => [one.kind + one.name, one]));
    put(group.querySelector(".chips"), [...known.values()].map((one) => chip(one)));
  }

  function groupCard({ size, songs }, index) {
    const group = h("section.group", {},
      h("header", {}, h("h2", {}, `Group ${index + 1}`), h("small", {}, count(size, "song"))),
      songList(songs.map((song) => songRow(song, { ticked: true, extra: "" }))),
      h("div.chips"),
      h("div.tools", {}, button("Add genre", "G", () => label("genres", group)), button("Add tag", "T", () => label("tags", group))));
    showLabels(group);
    return group;
  }

  const refresh = () =>
    load(grid, "Grouping songs by their sound", async () => {
      const found = await get("groups", {}, signal);
      return found.length ? found.map(groupCard) : empty("No songs to group", "Add music with `graphtag ingest FOLDER`.");
    });

  put(area,
    heading("Name what you hear",
      "Each group sounds alike, and these are its most typical songs. A name goes to the ticked ones only; graphtag guesses the rest.",
      h("a.primary", { href: link("review") }, "Review the guesses")),
    hints(["↑ ↓", "listen"], ["X", "tick or untick"], ["G", "genre"], ["T", "tag"], ["S", "next group"]),
    grid);
  refresh();
  return {
    refresh,
    keys: {
      ...rowKeys,
      g: () => label("genres", current() ?? first()),
      t: () => label("tags", current() ?? first()),
      s: () => enter(current() ? current().nextElementSibling : first()),
    },
  };
}
