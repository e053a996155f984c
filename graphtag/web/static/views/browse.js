// The genre tree and the tags, songs by label or by words, and a label's best candidates.

import { query } from "../api.js";
import { change, decide } from "../changes.js";
import { h } from "../dom.js";
import { askName, spelling } from "../naming.js";
import { KINDS, PLURAL, anchor, button, count, empty, heading, hints, name, note, number, panel, score, shown, tools } from "../parts.js";
import { go, link } from "../routes.js";
import { songList, ticked, tickButton } from "../songs.js";
import { read } from "../store.js";

const TYPING_MS = 200;
let typing;

/** A box whose words go into the address, beside the view's other `values`. */
export function searchBox(view, values, placeholder) {
  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => target.isConnected && go(link(view, { ...values, words: target.value.trim() }), { replace: true }), TYPING_MS);
  };
  return h("input.search", { type: "search", placeholder, "aria-label": placeholder, value: values.words ?? "", oninput });
}

/** The labels in the order of the tree, each with its depth. */
function outline(labels, kind) {
  const all = labels.filter((label) => label.kind === kind && label.known).sort((a, b) => b.known - a.known);
  const branch = (label, depth) => [{ ...label, depth }, ...all.filter((one) => one.parents.includes(label.name)).flatMap((one) => branch(one, depth + 1))];
  return all.filter((label) => !label.parents.length).flatMap((label) => branch(label, 0));
}

function index(labels, chosen) {
  const rows = KINDS.flatMap((kind) => outline(labels, kind));
  const isChosen = (label) => label.kind === chosen?.kind && label.name === chosen.name;
  const next = rows.slice(rows.findLastIndex(isChosen) + 1)[0];
  const row = (label) =>
    h("a.row", { href: link("browse", { kind: label.kind, name: label.name }), style: { "--depth": label.depth }, "aria-current": isChosen(label) && "true", "aria-keyshortcuts": label === next && "S" },
      name(label.name), h("span", {}, number(label.known)));
  return [
    h("a.row", { href: link("browse"), "aria-current": !chosen && "true" }, "All songs"),
    KINDS.map((kind) => rows.some((label) => label.kind === kind) && [h("h3", {}, PLURAL[kind]), rows.filter((label) => label.kind === kind).map(row)]),
  ];
}

async function rename({ kind, name: from }) {
  const chosen = await askName(`Rename ${from}, or merge it into another`, kind, "Save");
  if (!chosen) return;
  const isMerge = !chosen.isNew && spelling(chosen.name) !== spelling(from);
  const to = isMerge ? chosen.name : chosen.typed || chosen.name;
  const edit = isMerge ? { action: "merge", summary: `Merge ${from} into ${to}` } : { action: "rename", summary: `Rename ${from} to ${to}` };
  await change("labels/edit", { ...edit, kind, name: from, to });
}

async function move({ kind, name: genre }) {
  const chosen = await askName(`Put ${genre} under`, kind, "Save");
  if (chosen) await change("labels/edit", { action: "move", summary: `Put ${genre} under ${chosen.name}`, kind, name: genre, to: chosen.name });
}

function candidates({ kind, name: label }) {
  const [entry, list] = [read(`candidates/${kind}?${query({ name: label })}`), `${kind} ${label}`];
  const all = (entry.value ?? []).filter((song) => !song.labels.some((one) => one.kind === kind && one.name === label && one.state !== "guessed"));
  const songs = ticked(list, all, (song) => song.confident && !song.labels.some((one) => one.kind === kind && one.state === "known"));
  const action = (text, key, verb, style) =>
    button(text, key, () => decide({ kind, steps: [[verb, [label]]], songs, target: list }), { style, decides: `${verb} ${list} ${all.map((song) => song.id)}`, disabled: !songs.length });
  return h("div.candidates", {}, panel(["What else could be ", name(label), "?"],
    all.length > 0 && [tickButton(list, all), action(songs.length ? `Accept ${count(songs.length, "song")}` : "Accept", "Enter", "accept", "primary"), action("Reject", "R", "reject")],
    shown(entry, "Ranking the library", () =>
      all.length ? songList(list, all, { box: true, labelling: true, extra: (song) => score(song.score, false) }) : note("Every other song has it, or was denied it."))));
}

const listing = (values) =>
  shown(read(`songs?${query(values)}`), "Searching", ({ songs, more }) => songs.length
    ? [songList("found", songs, { labelling: true, guesses: true }), note(more ? `The first ${songs.length} of more. Search to narrow them down.` : count(songs.length, "song"))]
    : empty("No song matches", "Every word must be in the artist, title or album."));

export default function browse({ kind, name: asked, words }) {
  const labels = read("labels");
  // The address may have the name from before a rename or a merge.
  const chosen = labels.value?.find((label) => label.kind === kind && [label.name, ...label.merged].some((one) => spelling(one) === spelling(asked ?? "")));
  const values = chosen ? { kind, name: chosen.name, words } : { words };
  const edits = chosen && [button("Rename or merge", "", () => rename(chosen)), kind === "genres" && button("Move", "", () => move(chosen))];
  return [
    heading("Browse", "Solid labels are what people said. Dashed ones are confident guesses.",
      searchBox("browse", values, "Artist, title or album"), anchor("Map", "", link("map"))),
    h("div.split", {},
      h("nav.index.panel", { "aria-label": "Labels" }, shown(labels, "Counting", (all) => index(all, chosen))),
      (!asked || labels.value) && h("div.detail", { "data-key": chosen?.name },
        chosen && h("header.heading", {}, h("h2", {}, name(chosen.name), " ", h("small", {}, count(chosen.known, "song"))), tools(edits)),
        chosen && !words && candidates(chosen),
        panel(chosen ? ["Labelled ", name(chosen.name)] : "Songs", hints(["↑ ↓", "listen"], ["S", "next label"]), listing(values)))),
  ];
}
