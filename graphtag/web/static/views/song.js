// One song: what was said of it, and the evidence for its best genre and tag.

import { get } from "../api.js";
import { decide } from "../decisions.js";
import { button, byline, chip, clock, h, load, name, put } from "../dom.js";
import { play, playButton } from "../player.js";
import { link } from "../routes.js";
import { addLabel, rowKeys } from "../songs.js";
import { explanation } from "../why.js";

export default function songView(area, { id, kind, label }, signal) {
  const [about, evidence] = [h("div"), h("div")];
  const path = `songs/${encodeURIComponent(id)}`;
  let song;

  const add = async (of) => song && (await addLabel(of, [song])) && refresh();
  const remove = async (said) =>
    (await decide({ action: "remove", kind: said.kind, names: [said.name], songs: [song] })) && refresh();

  const labelChip = (said) =>
    chip(said,
      said.state !== "rejected" && h("a", { href: link("song", { id, kind: said.kind, label: said.name }), "aria-label": `Why ${said.name}` }, "why"),
      said.state !== "guessed" && h("button", { onclick: () => remove(said), "aria-label": `Remove ${said.name}` }, "✕"));

  function refresh() {
    load(about, !song && "Looking it up", async () => {
      const first = !song;
      song = await get(path, {}, signal);
      if (first) play(song);
      load(evidence, "Scoring it without its own labels", async () =>
        (await get(`${path}/why`, { kind, label }, signal)).reverse().map((why) => explanation(song, why)));
      return h("div.about", {},
        h("div.title", {}, playButton(song), h("div", {},
          h("h1", {}, name(song.title)),
          h("p", {}, name(byline(song))),
          h("small", {}, clock(song.duration), song.bpm && ` · ${Math.round(song.bpm)} BPM`, ` · ${song.id}`))),
        h("div.chips", {}, song.labels.map(labelChip)),
        h("div.tools", {}, button("Add genre", "G", () => add("genres")), button("Add tag", "T", () => add("tags"))));
    });
  }

  put(area, about, evidence);
  refresh();
  return { refresh, keys: { ...rowKeys, g: () => add("genres"), t: () => add("tags"), p: () => song && play(song) } };
}
