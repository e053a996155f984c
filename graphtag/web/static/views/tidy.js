// Proposals for the genres, and labels that the sound contradicts: each to hear, and to accept or reject.

import { query } from "../api.js";
import { change, decide } from "../changes.js";
import { h } from "../dom.js";
import { SINGULAR, anchor, button, chip, count, empty, failure, heading, hints, name, panel, percent, shown, titled, tools, waiting } from "../parts.js";
import { link } from "../routes.js";
import { songList, ticked } from "../songs.js";
import { library, read, redraw } from "../store.js";

const HEARD = 4;
const settled = new Map(); // the epoch in which an item was decided: lists from then or before still have it
let chosen = null;

const label = (text, state = "known", kind = "genres") => chip({ kind, name: text, state });

function proposalItem(proposal) {
  const { id, action, name: from, to } = proposal;
  const [summary, title] = {
    merge: [`Merge ${from} into ${to}`, ["Merge ", label(from), " into ", label(to)]],
    parent: [`Put ${from} under ${to}`, ["Put ", label(from), " under ", label(to)]],
    junk: [`Drop the genre ${from}`, ["Drop ", label(from)]],
  }[action];
  const songs = () => shown(read(`songs?${query({ name: from })}`), "Listing", (found) => songList(id, found.songs.slice(0, HEARD)));
  return {
    key: id, title, size: proposal.songs, reason: proposal.reason, songs, no: "Reject",
    accept: () => change("proposals/accept", { summary, proposals: [id] }, id),
    reject: () => change("proposals/refuse", { summary: `Never propose again “${summary}”`, proposals: [id] }, id),
  };
}

function suspectItem({ kind, name: from, likelier, score, songs: all }) {
  const key = `${kind} ${from} ${likelier} ${all[0].id}`;
  const songs = ticked(key, all);
  const store = (summary, ...steps) => decide({ kind, steps, songs, summary, overrule: true, target: key });
  const whose = [" for ", name(all.length > 1 ? all[0].album : titled(all))];
  return {
    key, size: all.length, no: `Keep ${SINGULAR[kind]}`, disabled: !songs.length,
    title: likelier ? ["Change ", label(from, "known", kind), " to ", label(likelier, "guessed", kind), whose] : ["Reject ", label(from, "known", kind), whose],
    reason: `Judged by the other songs alone, ${from} scores ${percent(score)}`,
    songs: () => songList(key, all, { box: all.length > 1, labelling: true }),
    accept: () => likelier
      ? store(`Change ${from} to ${likelier} for`, ["reject", [from]], ["accept", [likelier]])
      : store(`Reject ${from} for`, ["reject", [from]]),
    reject: () => store(`Confirm ${from} for`, ["add", [from]], ["accept", [from]]),
  };
}

function itemRow(item, hand, next) {
  const take = (one) => () => {
    chosen = one?.key;
    redraw();
    queueMicrotask(() => document.querySelector(".item.open")?.scrollIntoView({ block: "nearest" }));
  };
  const settle = (store) => async () => {
    if (!(await store())) return;
    settled.set(item.key, library.epoch);
    take(next)();
  };
  const head = [h("span.what", {}, item.title), h("small", {}, count(item.size, "song"))];
  if (item !== hand) return h("li.item", { "data-key": item.key }, h("button.head", { type: "button", onclick: take(item) }, head));
  const { key, disabled } = item;
  return h("li.item.open", { "data-key": key },
    h("div.head", {}, head), h("p.reason", {}, name(item.reason)), item.songs(),
    h("footer", {},
      tools(
        button("Accept", "Enter", settle(item.accept), { style: "primary", decides: `accept ${key}`, disabled }),
        button(item.no, "R", settle(item.reject), { decides: `reject ${key}`, disabled }),
        next && button("Skip", "S", take(next))),
      hints(["↑ ↓", "listen"])));
}

export default function tidy() {
  const proposals = read("proposals");
  const suspects = read("suspects", undefined, proposals.current);
  const open = (entry, all) => all.filter((item) => !(settled.get(item.key) >= entry.epoch));
  const proposed = new Set(proposals.value?.flatMap((one) => one.ids));
  const doubts = (suspects.value ?? []).filter((one) => one.kind === "tags" || !one.songs.every((song) => proposed.has(song.id)));
  const [first, second] = [open(proposals, (proposals.value ?? []).map(proposalItem)), open(suspects, doubts.map(suspectItem))];
  const items = [...first, ...second];
  const hand = items.find((item) => item.key === chosen) ?? items[0];
  const next = items.length > 1 && items[(items.indexOf(hand) + 1) % items.length];
  chosen = hand?.key;
  const list = (entry, some) => h("ul.items", { "aria-busy": String(!entry.current) }, some.map((item) => itemRow(item, hand, next)));
  const all = first.map((item) => item.key);
  const acceptAll = () => change("proposals/accept", { summary: `Tidy genres: ${count(all.length, "change")}`, proposals: all });
  const pending = [proposals, suspects].find((entry) => entry.value === undefined);
  return [
    heading("Tidy", "Changes to the labels that you have. What you turn down is not proposed again."),
    first.length > 0 && panel("Genres", all.length > 1 && button(`Accept all ${all.length}`, "", acceptAll, { decides: `all ${all}` }), list(proposals, first)),
    second.length > 0 && h("div.suspects", {}, panel("Labels that look wrong", null, list(suspects, second))),
    pending
      ? (pending.error ? failure(pending.error) : waiting("Judging each label by the other songs"))
      : !items.length && empty("Nothing to tidy", "No genre is doubled or out of place, and no label looks wrong.", anchor("Decide the rest", "", link("decide"), "primary")),
  ];
}
