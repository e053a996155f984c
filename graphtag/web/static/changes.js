// Every change goes through here: one at a time, and shown as done only in the server's words for its outcome.
//
// A request carries a ticket. If its reply has no outcome, as for a job, or never comes, the ticket fetches it.

import { request } from "./api.js";
import { choose, listDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { complain, dismiss } from "./messages.js";
import { askName } from "./naming.js";
import { SINGULAR, button, name, prose, titled } from "./parts.js";
import { remember, session } from "./session.js";
import { library, read, redraw, sync } from "./store.js";

const [KEPT, AWAITED] = [200, 5];
const underWay = new Set();
let turn = Promise.resolve();
let latest = null; // the outcome of the last request, or {} if it has none yet or failed
let onUndone = () => {};

const same = (one, other) => one?.id === other.id && one.summary === other.summary;

/** `listener` gets the question on which a decision was made, once that is undone. */
export const whenUndone = (listener) => (onUndone = listener);

/**
 * Do `work` after all that was asked for before it, and once for a `target`.
 * If it fails, the result is false, and the message starts with `headline`.
 */
function inTurn(target, headline, work) {
  if (underWay.has(target)) return false;
  library.saving = Boolean(underWay.add(target));
  redraw();
  const result = turn.then(() => work(headline)).catch((error) => (fail(error.status ? headline : "No reply came.", error), false));
  turn = result.then(async () => {
    await sync({ anew: true });
    underWay.delete(target);
    library.saving = underWay.size > 0;
    redraw();
  });
  return result;
}

function fail(headline, { message, blocker }) {
  complain(headline, { message }, blocker && (() => button("Undo that first", "F", () => undo(blocker), { style: "primary" })));
}

/** Send a request, and take in its outcome if the reply has one. */
async function submit(headline, path, body, question) {
  const awaited = { ticket: crypto.randomUUID(), headline, question };
  latest = {};
  remember({ awaited: [...session.awaited, awaited].slice(-AWAITED) });
  const reply = await request(path, { ...body, ticket: awaited.ticket }).catch((error) => {
    if (error.status) stopAwaiting(awaited);
    throw error;
  });
  dismiss();
  if (reply) receive(reply, awaited);
  return reply ?? true;
}

const stopAwaiting = ({ ticket }) => remember({ awaited: session.awaited.filter((one) => one.ticket !== ticket) });

function receive(outcome, awaited) {
  const { text, entry, undone, failure } = outcome;
  stopAwaiting(awaited);
  latest = failure ? {} : outcome;
  if (failure) return fail(awaited.headline, { message: failure.detail, blocker: failure.blocker });
  dismiss();
  if (entry) remember({ changes: [...session.changes, { ...entry, ...awaited, text }].slice(-KEPT) });
  if (undone) forget(undone);
}

function forget(entry) {
  const question = session.changes.find((one) => same(one, entry))?.question;
  remember({ changes: session.changes.filter((one) => !same(one, entry)) });
  if (same(latest?.entry, entry)) latest = null;
  if (question) onUndone(question);
}

/** Ask for a change to the labels. */
export const change = (path, body, target = path) => inTurn(target, "Not saved.", (headline) => submit(headline, path, body));

/** Ask for anything else, such as a job. */
export const perform = (path, body = {}) => inTurn(path, "Not done.", (headline) => submit(headline, path, body));

/**
 * Store `steps`, each [action, names], for these very songs as they are on show, or refuse if they have changed.
 * `whose` says whose songs they are. An undo brings the `question` back.
 */
export function decide({ kind, steps, songs, whose, overrule = false, target, question }) {
  async function store(headline, some, overruling) {
    const versions = Object.fromEntries(some.map((song) => [song.id, song.version]));
    const body = { kind, steps, songs: versions, whose, overrule: overruling };
    const reply = await submit(headline, "decide", body, question).catch((error) => (error.lost ? error : Promise.reject(error)));
    if (!reply.lost) {
      const byId = new Map(some.map((song) => [song.id, song]));
      for (const fresh of reply.songs) Object.assign(byId.get(fresh.id), fresh);
      return true;
    }
    const others = some.filter((song) => !reply.lost.some((label) => label.song === song.id));
    const choice = await askToOverrule(some, reply.lost, others.length);
    return choice !== undefined && (choice === 0 && others.length ? store(headline, others, false) : store(headline, some, true));
  }

  return inTurn(target ?? JSON.stringify([steps, songs.map((song) => song.id)]), "Not saved.", (headline) => store(headline, songs, overrule));
}

function askToOverrule(songs, lost, others) {
  const line = (label) => `${songs.find((song) => song.id === label.song).title}: ${label.rejected ? "you rejected" : "it has"} ${label.name}`;
  const list = h("ul.lines", { tabindex: 0 }, [...new Set(lost.map(line))].map((text) => h("li", {}, name(text))));
  return choose("This would replace labels or rejections", list, ...(others ? ["Leave those songs out"] : []), "Overrule");
}

/** Ask for a label, in a dialog that names the songs, and add it. */
export async function addLabel(kind, songs, more = {}) {
  const whose = more.whose && songs.length > 1 ? ` ${more.whose}` : "";
  const chosen = await askName(`Add a ${SINGULAR[kind]} to ${titled(songs)}${whose}`, kind);
  return Boolean(chosen) && decide({ kind, steps: [["add", [chosen.name]]], songs, ...more });
}

/** The steps that put a label in place of the `wrong` ones, which are removed or rejected as `action` says. */
export function replacing(action, wrong, label) {
  const others = [...new Set(wrong)].filter((one) => one !== label);
  return [...(others.length ? [[action, others]] : []), ["add", [label]]];
}

/** Whether this tab's last change is also the last thing that it did, leaving undos aside. Only then is U its key. */
const isLast = () => !latest || Boolean(latest.entry || (latest.undone && !latest.problems.length));

/** Undo an entry of the history, or else the last thing that this tab did, when its turn comes. */
export const undo = (named) =>
  inTurn(named?.id ?? Symbol(), "Not undone.", async (headline) => {
    const entry = named ?? (isLast() && session.changes.at(-1));
    return entry && submit(headline, "undo", { entry: { id: entry.id, summary: entry.summary } }).catch((error) => {
      if (error.status === 404) forget(entry);
      throw error;
    });
  });

/** Take in the outcomes that have come since, and drop what has been undone elsewhere. */
export function catchUp() {
  const ticket = library.job?.ticket;
  if (ticket?.startsWith("launch") && ticket !== session.launch) {
    remember({ launch: ticket, awaited: [...session.awaited, { ticket, headline: "The scan failed." }] });
  }
  for (const awaited of session.awaited) {
    const { value, current } = read(`outcomes/${awaited.ticket}`);
    if (current && value) receive(value, awaited);
  }
  const history = read("history", undefined, session.changes.length > 0);
  const undone = history.current && history.value ? history.value.filter((entry) => entry.undone) : [];
  for (const entry of session.changes.filter((one) => undone.some((other) => same(one, other)))) forget(entry);
}

/** What last happened here, and the Undo of this tab's last change, for as long as that stands. */
export function doneBar() {
  if (library.busy && session.awaited.some((one) => one.ticket === library.job.ticket)) return [];
  const last = session.changes.at(-1);
  const { text, problems = [] } = latest ?? (last ? { ...read(`outcomes/${last.ticket}`).value, text: last.text } : {});
  const isEarlier = last && latest && !same(latest.entry, last);
  return [
    text && h("p", { "data-key": `${text} ${last?.id}` }, name(text), problems.length === 1 && [" ", prose(problems[0])]),
    problems.length > 1 && button("Details", "D", () => listDialog(text, problems)),
    isEarlier && h("p.earlier", {}, "Before that: ", name(last.summary)),
    last && button("Undo", isLast() ? "U" : "", (event) => event.detail < 2 && undo(isLast() ? undefined : last), { "aria-label": `Undo: ${last.summary}` }),
  ];
}
