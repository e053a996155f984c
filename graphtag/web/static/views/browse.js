// The genre tree and the tags, songs by label or by words, and a label's best candidates.

import { query } from "../api.js";
import { change, decide } from "../changes.js";
import { choose } from "../dialogs.js";
import { h } from "../dom.js";
import { freshness } from "../jobs.js";
import { askName, spelling } from "../naming.js";
import { pageOf, pager } from "../paging.js";
import { KINDS, PLURAL, SINGULAR, anchor, button, chip, count, empty, heading, hints, name, note, number, panel, score, searchBox, shown, tools } from "../parts.js";
import { link } from "../routes.js";
import { songList, ticked, tickButton } from "../songs.js";
import { read, readInPlace } from "../store.js";

/** The labels in the order of the tree, each with its depth. A genre with two parents is under both. */
function outline(labels, kind, chosen) {
  const all = labels.filter((label) => label.kind === kind && (label.known || label.guessed || label === chosen));
  all.sort((a, b) => b.known - a.known || b.guessed - a.guessed);
  const branch = (label, depth) => [{ label, depth }, ...all.filter((one) => one.parents.includes(label.name)).flatMap((one) => branch(one, depth + 1))];
  return all.filter((label) => !all.some((one) => label.parents.includes(one.name))).flatMap((label) => branch(label, 0));
}

function index(labels, chosen) {
  const rows = KINDS.flatMap((kind) => outline(labels, kind, chosen));
  const inOrder = [...new Set(rows.map(({ label }) => label))];
  const next = inOrder[inOrder.indexOf(chosen) + 1];
  const row = ({ label, depth }) =>
    h("a.row", { href: link("browse", { kind: label.kind, name: label.name }), style: { "--depth": depth }, "aria-current": label === chosen && "true", "aria-keyshortcuts": label === next && "S" },
      name(label.name), h("span", {}, label.known ? number(label.known) : label.guessed > 0 && `${number(label.guessed)}?`));
  const section = (kind, some) => some.length > 0 && [h("h3", {}, PLURAL[kind]), some.map(row)];
  return [
    h("a.row", { href: link("browse"), "aria-current": !chosen && "true" }, "All songs"),
    KINDS.map((kind) => section(kind, rows.filter(({ label }) => label.kind === kind))),
  ];
}

async function rename({ kind, name: from }) {
  const chosen = await askName(`Rename ${from}, or merge it into another`, kind, "Save");
  if (chosen) await change("labels/rename", { kind, name: from, to: (chosen.name === from && chosen.typed) || chosen.name });
}

/** A genre's parents, each to remove, and the buttons that move it or give it another. */
function place({ name: genre, parents }) {
  const put = (under) => change("labels/move", { genre, parents: under });
  const without = (parent) => parents.filter((one) => one !== parent);
  async function putUnder(kept, title) {
    const chosen = await askName(title, "genres", "Save");
    if (chosen) await put([...kept, chosen.name]);
  }
  async function move() {
    const left = parents.length < 2 ? 0 : await choose(`Move ${genre} out of which?`, h("p", {}, "It stays under the rest."), ...parents);
    if (left !== undefined) await putUnder(without(parents[left]), `Put ${genre} under`);
  }
  const parent = (one) =>
    chip({ kind: "genres", name: one, state: "known" }, button("✕", "", () => put(without(one)), { style: "remove", decides: `${genre} ${one}`, "aria-label": `Take out of ${one}` }));
  return h("div.tools.place", {},
    h("small", {}, parents.length ? "Under" : "At the top of the tree"), parents.map(parent),
    button("Move", "", move, { style: "quiet" }),
    parents.length > 0 && [
      button("Add a parent", "", () => putUnder(parents, `Also put ${genre} under`), { style: "quiet" }),
      button("To the top", "", () => put([]), { style: "quiet", decides: `top ${genre}` }),
    ]);
}

function candidates({ kind, name: label }) {
  const list = `${kind} ${label}`;
  const entry = readInPlace(`candidates/${kind}?${query({ name: label, page: pageOf(list) })}`, undefined, true, list);
  const all = (entry.value?.songs ?? []).filter((song) => !song.labels.some((one) => one.kind === kind && one.name === label && one.state !== "guessed"));
  const songs = ticked(list, all, (song) => song.confident && !song.labels.some((one) => one.kind === kind && one.state === "known"));
  const action = (text, key, verb, style) =>
    button(text, key, () => decide({ kind, steps: [[verb, [label]]], songs, target: list }), { style, decides: `${verb} ${list} ${all.map((song) => song.id)}`, disabled: !songs.length });
  return h("div.candidates", {}, panel(["What else could be ", name(label), "?"],
    all.length > 0 && [tickButton(list, all, songs), action(songs.length ? `Accept ${count(songs.length, "song")}` : "Accept", "Enter", "accept", "primary"), action("Reject", "R", "reject")],
    shown(entry, "Ranking the library", (found) => all.length
      ? [songList(list, all, { boxes: songs, labelling: true, extra: (song) => score(song.score, false) }), pager(list, found)]
      : note("No song is left to suggest. Each has this label already, or you have rejected it for that song."))));
}

/** A label that no song has from a person lists the songs for which it is guessed. */
function listing(label, words) {
  const values = { kind: label?.kind, name: label?.name, words, only: label && !label.known && "guessed" };
  const list = link("songs", values);
  const none = () => !label ? empty("No song matches", "Every word must be in the artist, title or album.")
    : words ? empty(["None in ", name(label.name), " matches"], "Every word must be in the artist, title or album.", anchor("Search all songs", "", link("browse", { words })))
    : empty(["No song has ", name(label.name)], "");
  return panel(label ? [values.only ? "Guessed " : "Labelled ", name(label.name)] : "Songs", hints(["↑ ↓", "listen"], ["S", "next label"]),
    shown(readInPlace(`songs?${query({ ...values, page: pageOf(list) })}`, undefined, true, list), "Searching", (found) => found.total
      ? [songList("found", found.songs, { labelling: true, guesses: true }), pager(list, found, true) || note(count(found.total, "song"))]
      : none()));
}

const detail = (label, words) => [
  h("header.heading", {},
    h("h2", {}, name(label.name), " ", h("small", {}, label.known ? count(label.known, "song") : "only guessed")),
    tools(button("Rename or merge", "", () => rename(label)))),
  label.kind === "genres" && place(label),
  !words && candidates(label),
  listing(label, words),
];

export default function browse({ kind, name: asked, words }) {
  const labels = read("labels");
  // The address may have the name from before a rename or a merge.
  const chosen = labels.value?.find((label) => label.kind === kind && [label.name, ...label.merged].some((one) => spelling(one) === spelling(asked ?? "")));
  const unknown = () => labels.current && empty([`There is no ${SINGULAR[kind] ?? "label"} `, name(asked)], "No song has it, or is guessed to.");
  return [
    heading("Browse", "Solid labels are what people said. Dashed ones are confident guesses.",
      searchBox("browse", { kind: chosen?.kind, name: chosen?.name, words }, chosen ? `Search in ${chosen.name}` : "Artist, title or album"), anchor("Map", "", link("map"))),
    h("div.split", {},
      h("nav.index.panel", { "aria-label": "Labels" }, shown(labels, "Counting", (all) => index(all, chosen))),
      h("div.detail", { "data-key": chosen?.name }, chosen ? detail(chosen, words) : asked ? unknown() : listing(null, words))),
    freshness("all").notice,
  ];
}
