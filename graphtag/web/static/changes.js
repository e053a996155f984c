// Every change goes through here: one at a time, shown as done only once stored, and undone by the history.

import { request } from "./api.js";
import { choose } from "./dialogs.js";
import { h } from "./dom.js";
import { complain, dismiss } from "./messages.js";
import { askName } from "./naming.js";
import { SINGULAR, button, count, name, titled } from "./parts.js";
import { library, read, redraw, sync } from "./store.js";

const VERBS = { add: "Add", accept: "Accept", reject: "Reject", remove: "Remove" };
const [LISTED, KEPT] = [8, 200];
// The history's entries that this tab made, and a change whose reply never came. Both outlast a reload.
const mine = JSON.parse(sessionStorage.getItem("changes")) ?? { entries: [], unanswered: null };
const [underWay, onUndone] = [new Set(), new Map()];
let [turn, notice] = [Promise.resolve(), ""];

const same = (one, other) => one.id === other.id && one.summary === other.summary;

/** Do `work` after all that was asked for before it, and once for a `target`. False means that it failed. */
function inTurn(target, lead, work) {
  if (underWay.has(target)) return false;
  library.saving = Boolean(underWay.add(target));
  redraw();
  const result = turn.then(work).then(
    (value) => (dismiss(), value),
    (error) => (complain(error.status ? lead : "No reply came.", error), false),
  );
  turn = result.then(async () => {
    sessionStorage.setItem("changes", JSON.stringify({ ...mine, entries: mine.entries.slice(-KEPT) }));
    await sync({ anew: true });
    underWay.delete(target);
    library.saving = underWay.size > 0;
    redraw();
  });
  return result;
}

async function record(path, body, undone) {
  const after = Math.max(0, ...[...mine.entries, ...(read("history").value ?? [])].map((entry) => Number(entry.id) || 0));
  const reply = await request(path, body).catch((error) => {
    if (!error.status) mine.unanswered = { summary: body.summary, after };
    throw error;
  });
  if (mine.unanswered?.summary === body.summary && reply.entry) mine.unanswered = null;
  notice = reply.entry ? "" : `${body.summary}: ${"entry" in reply ? "it was so already" : "done"}.`;
  if (reply.entry) mine.entries.push(reply.entry);
  if (reply.entry && undone) onUndone.set(reply.entry.id, undone);
  return reply;
}

/** Send a change that has a `summary`, which is what the history will call it. */
export const change = (path, body, target = body.summary) => inTurn(target, "Not saved.", () => record(path, body));

/** Something else that is asked of the server. `tell` makes a notice of its reply. */
export const order = (path, body, tell = () => "") =>
  inTurn(path, "Not done.", async () => {
    notice = tell(await request(path, body));
    return true;
  });

/**
 * Store `steps`, each [action, names], for these very songs as they are on show, or refuse if they have changed.
 * `about` says whose songs they are. `undone` is called after an undo.
 */
export function decide({ kind, steps, songs, about, overrule = false, summary, target, undone }) {
  const [[action, names]] = steps;
  const whose = about && songs.length > 1 ? ` ${about}` : "";
  const words = (some) => (summary ?? `${VERBS[action]} ${names.join(", ")} ${action === "remove" ? "from" : "for"}`) + ` ${titled(some)}${whose}`;

  async function store(some, overruling) {
    const versions = Object.fromEntries(some.map((song) => [song.id, song.version]));
    const body = { kind, steps, songs: versions, overrule: overruling, summary: [...words(some)].slice(0, 200).join("") };
    const reply = await record("decide", body, undone).catch((error) => (error.lost ? error : Promise.reject(error)));
    if (!reply.lost) {
      for (const fresh of reply.songs) Object.assign(some.find((song) => song.id === fresh.id), fresh);
      if (reply.songs.length < some.length) notice = `${body.summary}, without ${count(some.length - reply.songs.length, "song")} that had left the library.`;
      return true;
    }
    const others = some.filter((song) => !reply.lost.some((said) => said.song === song.id));
    const choice = await askToOverrule(some, reply.lost, others.length);
    return choice !== undefined && (choice === 0 && others.length ? store(others, false) : store(some, true));
  }

  return inTurn(target ?? words(songs), "Not saved.", () => store(songs, overrule));
}

function askToOverrule(songs, lost, others) {
  const line = (said) => `${songs.find((song) => song.id === said.song).title}: ${said.rejected ? "you rejected" : "it has"} ${said.name}`;
  const lines = [...new Set(lost.map(line))];
  const list = h("ul", {}, lines.slice(0, LISTED).map((text) => h("li", {}, name(text))), lines.length > LISTED && h("li", {}, `and ${lines.length - LISTED} more`));
  return choose("This goes against what was said before", list, ...(others ? ["Leave those songs out"] : []), "Overrule");
}

/** Ask for a label, in a dialog that names the songs, and add it. */
export async function addLabel(kind, songs, more = {}) {
  const whose = more.about && songs.length > 1 ? ` ${more.about}` : "";
  const chosen = await askName(`Add a ${SINGULAR[kind]} to ${titled(songs)}${whose}`, kind);
  return Boolean(chosen) && decide({ kind, steps: [["add", [chosen.name]]], songs, ...more });
}

/** Undo an entry of the history, or else this tab's latest when its turn comes. */
export const undo = (named) =>
  inTurn(named?.id ?? Symbol(), "Not undone.", async () => {
    const entry = named ?? mine.entries.at(-1);
    if (!entry) return;
    const forget = () => (mine.entries = mine.entries.filter((one) => !same(one, entry)));
    await request("undo", { id: entry.id, summary: entry.summary }).catch((error) => {
      if (error.status === 404) forget();
      throw error;
    });
    forget();
    notice = `Undone: ${entry.summary}.`;
    onUndone.get(entry.id)?.();
  });

/** The history says whether a change without a reply was stored, and what has been undone elsewhere. */
function reconcile(history) {
  const { summary, after } = mine.unanswered ?? {};
  const stored = history.find((entry) => entry.id > after && entry.summary === summary);
  if (stored) {
    mine.entries.push({ id: stored.id, summary });
    [mine.unanswered, notice] = [null, ""];
    dismiss();
  }
  mine.entries = mine.entries.filter((entry) => !history.some((one) => one.undone && same(one, entry)));
}

/** The latest change, with its Undo, for as long as it stands. */
export function doneBar() {
  const history = read("history");
  if (history.current && history.value) reconcile(history.value);
  const last = mine.entries.at(-1);
  return [
    notice && h("p", { "data-key": notice }, name(notice)),
    last && h(notice ? "p.earlier" : "p", { "data-key": last.id }, h("span", {}, notice ? "Before that: " : "Saved: "), name(last.summary)),
    last && button("Undo", "U", (event) => event.detail < 2 && undo(), { "aria-label": `Undo: ${last.summary}` }),
  ];
}
