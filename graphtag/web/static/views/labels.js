// The genre tree and the tags with their counts, and for one label its songs and best candidates.

import { get } from "../api.js";
import { decide, decisions } from "../decisions.js";
import { PLURAL, button, count, empty, h, heading, hints, load, meter, name, number, percent, put } from "../dom.js";
import { freshness } from "../freshness.js";
import { readLabels } from "../naming.js";
import { link } from "../routes.js";
import { currentRow, rowKeys, songList, songRow, tickedSongs } from "../songs.js";
import { listing } from "./search.js";

export default function labels(area, values, signal) {
  const [index, detail, notice] = [h("div.index.panel"), h("div.detail"), freshness(signal, refresh)];
  let chosen = values.name && { kind: values.kind, name: values.name };
  let [candidates, tools] = [h("div"), h("div")];

  function branch(label, all, depth) {
    const { kind, known, guessed } = label;
    const below = all.filter((one) => one.parents.includes(label.name));
    const onclick = (event) => (event.preventDefault(), choose(label));
    const row = h("a.row", { href: link("labels", { kind, name: label.name }), style: { "--depth": depth }, onclick },
      name(label.name), h("span", {}, number(known)), h("span", {}, guessed ? number(guessed) : "–"));
    return h("li", {}, Object.assign(row, { label }), below.length > 0 && h("ul", {}, below.map((one) => branch(one, all, depth + 1))));
  }

  function table(kind, found) {
    const all = found.filter((label) => label.kind === kind && label.known + label.guessed > 0).sort((a, b) => b.known - a.known);
    return all.length > 0 && [
      h("div.row.head", {}, h("h2", {}, PLURAL[kind]), h("span", {}, "known"), h("span", {}, "guessed")),
      h("ul", {}, all.filter((label) => !label.parents.length).map((label) => branch(label, all, 0))),
    ];
  }

  const rows = () => [...index.querySelectorAll("a.row")];
  const isChosen = (row) => row.label.kind === chosen?.kind && row.label.name === chosen.name;

  function step(by) {
    const row = rows()[rows().findIndex(isChosen) + by];
    row?.scrollIntoView({ block: "nearest" });
    row?.click();
  }

  async function decideTicked(action) {
    const songs = tickedSongs(candidates);
    if (!songs.length || decisions.saving) return;
    if (!(await decide({ action, kind: chosen.kind, names: [chosen.name], songs }))) return;
    put(candidates);
    refresh();
  }

  /** The list is best first, so the owner listens down it and ticks all as far as it is right. */
  function tickAll() {
    const all = [...candidates.querySelectorAll(".song")];
    const end = all.indexOf(currentRow()) + 1 || (tickedSongs(candidates).length < all.length ? all.length : 0);
    all.forEach((row, place) => (row.querySelector("[type=checkbox]").checked = place < end));
    showTools();
  }

  function showTools() {
    const ticked = tickedSongs(candidates).length;
    put(tools,
      button(ticked ? `Accept ${count(ticked, "song")}` : "Accept", "Enter", () => decideTicked("accept"), "primary", { disabled: !ticked }),
      button("Reject", "R", () => decideTicked("reject"), "plain", { disabled: !ticked }),
      button("Tick all", "", tickAll));
  }

  async function choose(label) {
    chosen = label;
    history.replaceState(null, "", link("labels", { kind: label.kind, name: label.name }));
    for (const row of rows()) row.ariaCurrent = isChosen(row) ? "true" : null;
    const [mine, known] = [h("div", { onchange: showTools }), h("div")];
    [candidates, tools] = [mine, h("div.tools")];
    put(detail,
      h("section.panel", {}, h("header", {}, h("h2", {}, "Candidates for ", name(label.name)), tools), mine),
      h("section.panel", {}, h("header", {}, h("h2", {}, "Known as ", name(label.name))), known));
    await load(mine, "Scoring the likeliest songs", async () => {
      const found = await get(`candidates/${label.kind}`, { name: label.name }, signal);
      const row = (song) => songRow(song, { ticked: song.confident, extra: h("span.score", {}, meter(song.score), percent(song.score)) });
      return found.length
        ? songList(found.map(row))
        : empty("No candidates", "They are drawn from the stored guesses for unlabelled songs.", button("Guess now", "I", notice.update));
    });
    if (mine !== candidates) return;
    if (mine.querySelector(".song")) showTools();
    load(known, "Listing", async () => listing(await get("songs", { kind: label.kind, name: label.name }, signal)));
  }

  async function refresh() {
    await load(index, !index.firstChild && "Counting", async () => {
      const found = await readLabels(signal);
      if (found.some((label) => label.known)) return [table("genres", found), table("tags", found)];
      return empty("No labels yet", "Name a few groups of songs by ear, and they appear here.", h("a.primary", { href: link("groups") }, "Name groups"));
    });
    const row = rows().find(isChosen) ?? rows()[0];
    if (signal.aborted) return;
    if (row) await choose(row.label);
    else put(detail);
    notice.check();
  }

  put(area,
    heading("Labels", "Your genre tree and tags. Candidates that graphtag is confident of come ticked."),
    notice,
    hints(["J K", "next and previous label"], ["↑ ↓", "listen"], ["X", "tick or untick"], ["A", "tick down to here"], ["W", "why"]),
    h("div.split", {}, index, detail));
  refresh();
  return {
    refresh,
    keys: {
      ...rowKeys,
      j: () => step(1),
      k: () => step(-1),
      a: tickAll,
      i: notice.update,
      Enter: () => decideTicked("accept"),
      r: () => decideTicked("reject"),
    },
  };
}
