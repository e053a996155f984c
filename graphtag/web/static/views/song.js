// One song: its labels, what graphtag would say without knowing them, and why.

import { addLabel, decide } from "../changes.js";
import { h } from "../dom.js";
import { guessList, stateOf } from "../guesses.js";
import { KINDS, PLURAL, anchor, button, byline, chip, clock, count, cover, empty, name, note, panel, shown, tempoAndKey, tools } from "../parts.js";
import { playButton } from "../player.js";
import { go, link } from "../routes.js";
import { songList, ticked, tickButton } from "../songs.js";
import { read } from "../store.js";
import { explanation } from "../why.js";

function header(song) {
  const remove = (label) => () => decide({ kind: label.kind, steps: [["remove", [label.name]]], songs: [song] });
  const labelChip = (label) =>
    chip(label,
      label.state === "known" && h("a", { href: link("song", { id: song.id, kind: label.kind, label: label.name }), "aria-label": `Why ${label.name}` }, "why"),
      button("✕", "", remove(label), { style: "remove", decides: `remove ${label.kind} ${label.name}`, "aria-label": `Remove ${label.name}` }));
  return h("div.about", {},
    h("div.title", {}, cover(song), h("div", {},
      h("h1", {}, name(song.title)), h("p", {}, name(byline(song))),
      h("small", {}, [song.year, clock(song.duration), tempoAndKey(song), song.id].filter(Boolean).join(" · ")))),
    h("div.chips", {}, song.labels.filter((label) => label.state !== "guessed").map(labelChip)),
    tools(playButton(song, undefined, "P"),
      button("Add genre", "G", () => addLabel("genres", [song])), button("Add tag", "T", () => addLabel("tags", [song])),
      anchor("More like this", "M", link("mix", { start: song.id }))));
}

function album(song) {
  const [all, list] = [read(`songs/${song.id}/album`).value ?? [], `album ${song.album}`];
  const songs = ticked(list, all);
  const add = (kind, text) => button(text, "", () => addLabel(kind, songs, { whose: `on ${song.album}` }), { disabled: !songs.length });
  return all.length > 1 && panel(name(song.album ?? song.folder),
    [tickButton(list, all, songs), add("genres", `Add genre to ${count(songs.length, "song")}`), add("tags", "Add tag")],
    songList(list, all, { boxes: songs, sub: tempoAndKey }));
}

function guesses(song, values) {
  const found = Object.fromEntries(KINDS.map((kind) => [kind, read(`guesses/${kind}`, [song.id])]));
  const kind = KINDS.includes(values.kind) ? values.kind : KINDS.find((one) => found[one].value?.guesses.length) ?? KINDS[0];
  const isStanding = (label) => label && stateOf({ name: label }, kind, [song]) !== "rejected";
  const explained = [values.label, ...(found[kind].value?.guesses ?? []).map((guess) => guess.name)].find(isStanding);
  const list = (of) =>
    panel(PLURAL[of], null, shown(found[of], "Scoring it without its own labels", (joint) => joint.guesses.length
      ? guessList(joint, {
        kind: of, songs: [song], target: song.id, explained: of === kind && explained, keys: of === kind,
        onDecide: (action, names) => decide({ kind: of, steps: [[action, names]], songs: [song] }),
        onExplain: (label) => go(link("song", { id: song.id, kind: of, label }), { replace: true }),
      })
      : note("There is nothing to guess from yet.")));
  return [h("div.pair", {}, KINDS.map(list)), explained && found[kind].value && explanation(song, kind, explained, found[kind].value)];
}

export default (values) =>
  shown(read("songs", [values.id ?? ""]), "Looking it up", ([song]) =>
    song ? [header(song), guesses(song, values), album(song)] : empty("No such song", "It is not in the library."));
