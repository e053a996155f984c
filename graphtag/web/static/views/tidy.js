// Proposals for the genres, and labels that the sound contradicts: each to hear, and to accept or reject.

import { query } from "../api.js";
import { addLabel, change, decide, replacing } from "../changes.js";
import { h } from "../dom.js";
import { askName } from "../naming.js";
import { paged, turnToItem } from "../paging.js";
import { PLURAL, SINGULAR, anchor, button, chip, count, empty, failure, heading, hints, name, note, panel, percent, shown, titled, tools, waiting } from "../parts.js";
import { link } from "../routes.js";
import { songList, ticked } from "../songs.js";
import { library, read, redraw } from "../store.js";

const HEARD = 4;
const settled = new Map(); // the epoch in which an item was decided: lists from then or before still have it
let chosen = null;

const label = (text, state = "known", kind = "genres") => chip({ kind, name: text, state });

// An item's `open` is only called while it is the active one. It returns its songs, and what its buttons do.

function proposalItem(proposal) {
  const { id, action, name: from, to } = proposal;
  const title = {
    merge: ["Merge ", label(from), " into ", label(to)],
    parent: ["Put ", label(from), " under ", label(to)],
    junk: ["Drop ", label(from)],
  }[action];
  const some = (found) => [
    songList(id, found.songs.slice(0, HEARD)),
    found.total > HEARD && tools(anchor(`All ${count(found.total, "song")}`, "", link("browse", { kind: "genres", name: from }), "quiet")),
  ];
  const open = () => ({
    songs: shown(read(`songs?${query({ name: from })}`), "Listing", some),
    accept: () => change("proposals/accept", { proposals: [proposal] }, id),
    reject: () => change("proposals/refuse", { proposals: [proposal] }, id),
  });
  return { key: id, title, size: proposal.songs, reason: proposal.reason, no: "Reject", open };
}

function suspectItem({ kind, name: from, likelier, score, title, album, ids }) {
  const key = `${kind} ${from} ${likelier} ${ids[0]}`;
  const store = (songs, ...steps) => decide({ kind, steps, songs, overrule: true, whose: `on ${album}`, target: key });
  async function correct(of, songs) {
    if (of !== kind) return addLabel(of, songs);
    const right = await askName(`In place of ${from}, for ${titled(songs)}`, kind, "Save");
    return Boolean(right) && store(songs, ...replacing("reject", [from], right.name));
  }
  function open() {
    const entry = read("songs", ids);
    const songs = ticked(key, entry.value ?? []);
    return {
      songs: shown(entry, "Listing", (all) => songList(key, all, { boxes: all.length > 1 && songs, labelling: correct })),
      disabled: !songs.length,
      accept: () => store(songs, ["reject", [from]], ...(likelier ? [["accept", [likelier]]] : [])),
      reject: () => store(songs, ["add", [from]], ["accept", [from]]),
      other: [`Another ${SINGULAR[kind]}`, kind === "genres" ? "G" : "T", () => correct(kind, songs)],
    };
  }
  const whose = [" for ", name(ids.length > 1 ? album : title)];
  return {
    key, size: ids.length, no: `Keep ${SINGULAR[kind]}`, open,
    title: likelier ? ["Change ", label(from, "known", kind), " to ", label(likelier, "guessed", kind), whose] : ["Reject ", label(from, "known", kind), whose],
    reason: `Judged by the other songs alone, ${from} scores ${percent(score)}`,
  };
}

function itemRow(item, active, items) {
  const next = items.length > 1 && items[(items.indexOf(active) + 1) % items.length];
  const take = (one) => () => {
    chosen = one?.key;
    if (one) turnToItem(one.list, items.filter((other) => other.list === one.list && !settled.has(other.key)).indexOf(one));
    redraw();
    queueMicrotask(() => document.querySelector(".item.open")?.scrollIntoView({ block: "nearest" }));
  };
  const settle = (store) => async () => {
    if (!(await store())) return;
    settled.set(item.key, library.epoch);
    take(next)();
  };
  const head = [h("span.what", {}, item.title), h("small", {}, count(item.size, "song"))];
  if (item !== active) return h("li.item", { "data-key": item.key }, h("button.head", { type: "button", onclick: take(item) }, head));
  const [{ key }, { songs, disabled, accept, reject, other }] = [item, item.open()];
  return h("li.item.open", { "data-key": key },
    h("div.head", {}, head), h("p.reason", {}, name(item.reason)), songs,
    h("footer", {},
      tools(
        button("Accept", "Enter", settle(accept), { style: "primary", decides: `accept ${key}`, disabled }),
        button(item.no, "R", settle(reject), { decides: `reject ${key}`, disabled }),
        other && button(other[0], other[1], settle(other[2]), { disabled }),
        next && button("Skip", "S", take(next))),
      hints(["↑ ↓", "listen"])));
}

/** Drop the items that were decided since the list was read. One that a later list has is open again. */
function stillOpen(entry, items) {
  for (const { key } of items) if (settled.get(key) < entry.epoch) settled.delete(key);
  return items.filter(({ key }) => !settled.has(key));
}

/** One of the lists: the reply that it is from, its open items, and the page of them that is on show. */
function section(list, title, entry, items) {
  const open = stillOpen(entry, items).map((item) => ({ ...item, list }));
  const [onShow, buttons] = paged(list, open, list === "genres");
  return { list, title, entry, open, onShow, buttons };
}

export default function tidy() {
  const proposals = read("proposals");
  const genres = read("suspects/genres", undefined, proposals.current);
  const tags = read("suspects/tags", undefined, genres.current);
  const suspects = (kind, entry) => section(kind, `${PLURAL[kind]} that look wrong`, entry, (entry.value?.suspects ?? []).map(suspectItem));
  const sections = [section("proposals", "Names and places", proposals, (proposals.value ?? []).map(proposalItem)), suspects("genres", genres), suspects("tags", tags)];
  const [items, onShow] = ["open", "onShow"].map((part) => sections.flatMap((one) => one[part]));
  const active = onShow.find((item) => item.key === chosen) ?? onShow[0];
  chosen = active?.key;
  const all = proposals.value?.filter((one) => !settled.has(one.id)) ?? [];
  const acceptAll = all.length > 1 &&
    button(`Accept all ${all.length}`, "", () => change("proposals/accept", { proposals: all }), { decides: `all ${all.map((one) => one.id)}` });
  const draw = ({ list, title, entry, open, onShow: some, buttons }) => open.length > 0 &&
    h(entry === proposals ? "div.proposals" : "div.suspects", { "data-key": list }, panel(title, entry === proposals && acceptAll,
      h("ul.items", { "aria-busy": String(!entry.current) }, some.map((item) => itemRow(item, active, items))), buttons));
  const pending = [proposals, genres, tags].find((entry) => entry.value === undefined);
  return [
    heading("Tidy", "Changes to the labels that you have. What you turn down is not proposed again."),
    sections.map(draw),
    pending
      ? (pending.error ? failure(pending.error) : waiting("Judging each label by the other songs"))
      : !items.length && empty("Nothing to tidy", "No genre is doubled or out of place, and no label was found to be wrong.", anchor("Decide the rest", "", link("decide"), "primary")),
    genres.value?.notices.map((text) => note(text)),
  ];
}
