// One question at a time: an artist, an album, a song or a group of like-sounding songs. Hear it, and decide.

import { query } from "../api.js";
import { addLabel, decide, whenUndone } from "../changes.js";
import { h } from "../dom.js";
import { guessList, stateOf } from "../guesses.js";
import {
  PLURAL, SINGULAR, anchor, button, byline, clock, count, cover, empty, failure, heading, hints, name, tabs,
  tempoAndKey, tools, waiting,
} from "../parts.js";
import { heard, play, preload } from "../player.js";
import { link } from "../routes.js";
import { songList, ticked, tickButton } from "../songs.js";
import { library, read, redraw } from "../store.js";
import { explanation } from "../why.js";

const BY = { artist: "Artists", song: "Songs", group: "Groups" };
const NOTES = {
  artist: "The artists and albums that put the most songs right come first.",
  song: "The songs that teach graphtag the most come first.",
  group: "Name a group's most typical songs, and graphtag guesses the rest.",
};
const queues = new Map();
const songsBefore = new WeakMap(); // by question, to show at once after an undo. They are too many to outlast a reload.
let sounded = null; // the ids of the question whose first song was started

const queueAt = (kind, path) => queues.get(path) ?? queues.set(path, new Queue(kind, path)).get(path);

whenUndone((question) => queueAt(question.kind, question.path).bringBack(question));

/**
 * The active question stays put while the library changes. The next ones wait with their sound and guesses.
 * A question's `ids` are fixed. Its `songs` are those of them that are open now, or were `answered` on its card.
 */
class Queue {
  active = null;
  ahead = [];
  skipped = [];

  constructor(kind, path) {
    Object.assign(this, { kind, path });
  }

  isOpen = (song) => !song.labels.some((label) => label.kind === this.kind && label.state === "known");

  /** Returns the reply that holds the next questions, and whether the active one is current. */
  update() {
    const settled = !this.active || this.#refresh(this.active);
    const next = read(this.path, [...this.skipped, ...(this.active?.ids ?? [])], settled);
    if (next.current && next.value && library.epoch > (this.leftAt ?? -1)) {
      const pinned = this.ahead.slice(0, 1).map((one) => next.value.find((fresh) => fresh.ids.join() === one.ids.join())).filter(Boolean);
      this.ahead = [...pinned, ...next.value.filter((one) => !pinned.includes(one))];
    }
    if (this.active || !this.ahead.length) return { next, settled };
    this.active = { answered: [], ...this.ahead.shift() };
    return this.update();
  }

  #refresh(active) {
    const [songs, joint] = [read("songs", active.ids), read(`guesses/${this.kind}`, active.ids)];
    if (songs.current && songs.value) {
      active.songs = songs.value.filter((song) => this.isOpen(song) || active.answered.includes(song.id));
      if (!active.songs.length) this.active = null; // They were labelled or removed elsewhere.
    }
    if (joint.current && joint.value) {
      // Once the owner has begun to answer, the guesses keep their order, so that each digit keeps its meaning.
      const rescored = (guess) => {
        const { score, answer } = joint.value.guesses.find((fresh) => fresh.name === guess.name) ?? guess;
        return { ...guess, score, answer: answer && guess.answer };
      };
      Object.assign(active, active.answered.length ? { guesses: active.guesses.map(rescored) } : joint.value);
    }
    return (songs.current && joint.current) || !this.active;
  }

  /** What an undo needs to put the active question back as it is now, even after a reload. */
  question({ songs, ...rest }) {
    const question = { ...rest, kind: this.kind, path: this.path };
    songsBefore.set(question, structuredClone(songs));
    return question;
  }

  leave(question, { skip = false } = {}) {
    if (skip) this.skipped.push(...question.ids);
    if (question !== this.active) return;
    // What was read before a decision may still list the songs that it decided.
    Object.assign(this, { active: null, leftAt: skip ? -1 : library.epoch });
    redraw();
  }

  bringBack(question) {
    const isOther = (one) => !one.ids.some((id) => question.ids.includes(id));
    this.ahead = [this.active, ...this.ahead].filter((one) => one?.songs && isOther(one));
    this.skipped = this.skipped.filter((id) => !question.ids.includes(id));
    this.active = { ...question, songs: songsBefore.get(question) };
  }
}

function about({ by, name: title, size, songs: [song], songs }, kind) {
  const lacking = `${count(songs.length, "song")} without a ${SINGULAR[kind]}`;
  const [what, headline, line] = {
    artist: ["Artist", title, lacking],
    album: ["Album", title, [song.artist, lacking].filter(Boolean).join(" · ")],
    group: ["Sounds alike", title, `The most typical of ${count(size ?? 0, "song")}`],
    song: ["Song", song.title, byline(song)],
  }[by];
  return h("div.title", {}, cover(song), h("div", {}, h("small", {}, what), h("h2", {}, name(headline)), h("p", {}, name(line))));
}

function card(queue, settled) {
  const { active, kind } = queue;
  const list = `${kind} ${active.ids[0]} ${active.ids.length}`;
  const songs = ticked(list, active.songs);
  const whose = { artist: `by ${active.name}`, album: `on ${active.name}`, group: `of ${active.name}` }[active.by];
  const { guesses } = active;
  const answers = guesses.filter((guess) => stateOf(guess, kind, songs) === "answer").map((guess) => guess.name);
  const standing = guesses.filter((guess) => stateOf(guess, kind, songs) !== "rejected").map((guess) => guess.name);
  const explained = standing.includes(active.explained) ? active.explained : answers[0] ?? standing[0];
  // Why follows the song that is heard, and stays with it while a witness plays.
  const song = [heard()?.id, active.focus].map((id) => active.songs.find((one) => one.id === id)).find(Boolean) ?? active.songs[0];
  active.focus = song.id;

  /** A decision that `ends` the question can only be made once. */
  async function store(ends, make) {
    const question = queue.question(active);
    active.answered = [...new Set([...active.answered, ...songs.map((one) => one.id)])];
    const stored = await make({ whose, target: ends ? list : undefined, question });
    if (!stored) active.answered = question.answered;
    if (stored && ends) queue.leave(active);
    redraw();
  }
  const answer = (action, names, ends = action === "accept" && kind === "genres") =>
    store(ends, (more) => decide({ kind, steps: [[action, names]], songs, ...more }));
  const add = (of) => () => store(of === "genres" && of === kind, (more) => addLabel(of, songs, more));
  const isAnswered = !answers.length && active.songs.some((one) => !queue.isOpen(one));
  const decides = (action) => ({ decides: `${action} ${answers} ${list}`, disabled: !answers.length || !songs.length });

  return [
    h("article.card", { "data-key": list, "data-id": active.songs[0].id, "aria-busy": String(!settled) },
      h("div.about", {}, about(active, kind),
        songList(list, active.songs, {
          boxes: active.songs.length > 1 && songs,
          sub: active.by === "group" ? byline : (one) => [active.by === "artist" ? one.album : active.by === "album" && one.artist, clock(one.duration), tempoAndKey(one)].filter(Boolean).join(" · "),
        })),
      h("div.choices", {}, guesses.length
        ? guessList(active, { kind, songs, target: list, explained, keys: true, onDecide: answer, onExplain: (label) => ((active.explained = label), redraw()) })
        : empty(`No ${SINGULAR[kind]} to suggest yet`, `Add a ${SINGULAR[kind]}, and graphtag starts to guess for the next.`)),
      h("footer", {},
        tools(
          isAnswered
            ? button("Next", "Enter", () => queue.leave(active), { style: "primary" })
            : button(songs.length > 1 ? `Accept for ${songs.length}` : "Accept", "Enter", () => answer("accept", answers, true), { style: "primary", ...decides("accept") }),
          button("Reject", "R", () => answer("reject", answers), decides("reject")),
          button("Add genre", "G", add("genres"), { disabled: !songs.length }),
          button("Add tag", "T", add("tags"), { disabled: !songs.length }),
          button("Skip", "S", () => queue.leave(active, { skip: true })),
          active.songs.length > 1 && tickButton(list, active.songs, songs)),
        hints(["↑ ↓", "listen"], ...(active.songs.length > 1 ? [["X", "untick"]] : [])))),
    explained && explanation(song, kind, explained, { calibrated: active.calibrated, ofSeveral: active.songs.length > 1, when: settled }),
  ];
}

function finished(queue, by) {
  const again = () => ((queue.skipped = []), redraw());
  const [title, text] = by === "group"
    ? ["No group is left to name", "Each has a label among its most typical songs, or you skipped it."]
    : ["Nothing is left to decide", `Every song that can be played has a ${SINGULAR[queue.kind]}, or you skipped it.`];
  return empty(title, text,
    by === "group" ? anchor("Decide by artist", "Enter", link("decide", { kind: queue.kind }), "primary") : anchor("Write to the files", "Enter", link("write"), "primary"),
    queue.skipped.length > 0 && button("Look at the skipped ones again", "", again));
}

export default function decideView(values) {
  const kind = values.kind === "tags" ? "tags" : "genres";
  const by = Object.hasOwn(BY, values.by) ? values.by : kind === "tags" ? "song" : "artist";
  const path = `questions/${kind}?${query({ by, first: values.first })}`;
  const queue = queueAt(kind, path);
  const { next, settled } = queue.update();
  const active = queue.active?.songs && queue.active;
  if (active && active.ids.join() !== sounded) play(active.songs[0]);
  sounded = active?.ids.join();
  preload(queue.ahead[0]?.songs[0]);
  const isKnown = !queue.active && next.current && library.epoch > (queue.leftAt ?? -1);
  return [
    heading("Decide", NOTES[by], tabs("decide", { kind, by }, "by", BY, "B"), tabs("decide", { kind, by: values.by }, "kind", PLURAL, "K")),
    active ? card(queue, settled) : !isKnown ? waiting("Choosing what to ask") : next.error ? failure(next.error) : finished(queue, by),
  ];
}
