// One song at a time: hear it, see the guesses, decide with a key.

import { get } from "../api.js";
import { decide, decisions } from "../decisions.js";
import {
  PLURAL, SINGULAR, button, byline, chip, clock, count, empty, failure, h, heading, hints, kbd, load, meter,
  name, percent, put, waiting,
} from "../dom.js";
import { complain, tell } from "../messages.js";
import { askName } from "../naming.js";
import { play, playButton, preload } from "../player.js";
import { Queue } from "../queue.js";
import { go, link } from "../routes.js";
import { moveRow } from "../songs.js";
import { explanation } from "../why.js";

const queues = { genres: new Queue("genres"), tags: new Queue("tags") };
let showWhy = true;

export default function review(area, values, signal) {
  const kind = values.kind === "tags" ? "tags" : "genres";
  const [queue, card, evidence] = [queues[kind], h("div.stage"), h("div")];
  // The song on show. Its guesses stand still while the owner decides, so a key means what it showed.
  let visit = null;

  function update() {
    const song = queue.songs[0];
    if (song !== visit?.song) {
      visit = song && { song, guess: null, album: null, asking: new AbortController() };
      load(evidence, "", async () => null);
      if (song) play(song);
    }
    if (visit && !visit.guess && (visit.guess = queue.guessesFor(song))) explain();
    preload(queue.songs[1]);
    draw();
  }

  function refresh() {
    if (signal.aborted) return;
    update();
    queue.fill();
  }

  function next(others) {
    if (!visit || decisions.saving) return;
    visit.asking.abort();
    queue.advance(others);
    refresh();
  }

  const stateOf = (guess) => visit.song.labels.find((one) => one.kind === kind && one.name === guess.name)?.state;
  const answers = () => (visit?.guess?.guesses ?? []).filter((guess) => guess.answer && !isDecided(guess));
  const isDecided = (guess) => ["known", "rejected"].includes(stateOf(guess));

  async function store(action, of, names, thenNext) {
    if (!visit || visit.finding) return;
    const { song } = visit;
    const [songs, before] = [visit.album ?? [song], song.labels];
    const undone = () => {
      song.labels = before;
      queue.putBack(song, songs);
    };
    if (!(await decide({ action, kind: of, names, songs }, { undone }))) return;
    const state = action === "reject" ? "rejected" : "known";
    const others = before.filter((label) => label.kind !== of || !names.includes(label.name));
    song.labels = [...others, ...names.map((one) => ({ kind: of, name: one, state }))];
    if (state === "known" && of === kind) visit.labelled = songs;
    if (thenNext) next(songs);
    else refresh();
  }

  function pick(action, index) {
    const guess = visit?.guess?.guesses[index];
    if (guess) store(action, kind, [guess.name], action === "accept" && kind === "genres");
  }

  function accept() {
    if (answers().length) store("accept", kind, answers().map((guess) => guess.name), true);
    else if (visit?.labelled) next(visit.labelled);
  }

  function reject() {
    if (answers().length) store("reject", kind, answers().map((guess) => guess.name), false);
  }

  async function add(of) {
    const asked = visit;
    const chosen = asked && !decisions.saving && (await askName(of, asked.album ?? [asked.song]));
    if (chosen && asked === visit) store("add", of, [chosen], of === "genres" && kind === "genres");
  }

  async function toggleAlbum() {
    const asked = visit;
    if (!asked || asked.finding) return;
    if (!asked.song.album) return tell(h("p", {}, "This song's file names no album."));
    asked.finding = true;
    try {
      asked.album = asked.album ? null : await get(`songs/${asked.song.id}/album`);
    } catch (error) {
      complain("The album was not found.", error);
    }
    asked.finding = false;
    draw();
  }

  function explain() {
    const { song, guess, asking } = visit ?? {};
    const label = guess?.guesses[0]?.name;
    load(evidence, "", async () => {
      if (!showWhy || !label) return null;
      const [why] = await get(`songs/${song.id}/why`, { kind, label }, asking.signal);
      return explanation(song, why);
    });
  }

  function toggleWhy() {
    showWhy = !showWhy;
    explain();
    draw();
  }

  function guessRow(guess, index) {
    const state = isDecided(guess) ? stateOf(guess) : guess.answer ? "answer" : "open";
    const badge = { known: "accepted", rejected: "rejected", answer: "suggested" }[state];
    return h(`li.guess.${state}`, {},
      h("button.pick", { onclick: () => pick("accept", index), title: "Accept" },
        kbd(index < 9 ? String(index + 1) : "·"),
        h("span.label", {}, h("b", {}, name(guess.name)), guess.parents.length > 0 && h("small", {}, "in ", name(guess.parents.join(", ")))),
        h("span.badge", {}, badge),
        h("span.score", {}, meter(guess.score), visit.guess.odds ? percent(guess.score) : guess.score.toFixed(2))),
      h("button.quiet", { onclick: () => pick("reject", index), "aria-label": `Reject ${guess.name}`, title: "Reject" }, "✕"));
  }

  function guessList() {
    const { guess } = visit;
    if (!guess) return queue.error ? failure(queue.error, refresh) : waiting("Learning from your decisions");
    if (!guess.guesses.length) {
      return empty(`No ${SINGULAR[kind]} to suggest yet`, `Give this song a ${SINGULAR[kind]}, and graphtag starts to guess for the next.`);
    }
    const note = guess.unsure
      ? "This song is unlike anything labelled so far, so your answer teaches a lot."
      : !guess.odds && "With so few labels, the scores rank the guesses but are not yet odds.";
    return [h("ol.guesses", {}, guess.guesses.map(guessRow)), note && h("p.note", {}, note)];
  }

  function songCard() {
    const { song, album } = visit;
    const said = song.labels.filter((label) => label.state !== "guessed");
    const open = answers().length > 0;
    return h("article.card", { "data-id": song.id },
      h("div.about", {},
        h("div.title", {}, playButton(song), h("div", {},
          h("h2", {}, h("a", { href: link("song", { id: song.id }) }, name(song.title))),
          h("p", {}, name(byline(song))),
          h("small", {}, clock(song.duration), song.bpm && ` · ${Math.round(song.bpm)} BPM`))),
        h("div.chips", {}, said.map((label) => chip(label))),
        album && h("p.album", {}, h("strong", {}, `Deciding ${count(album.length, "song")}: `), name(album.map((one) => one.title).join(" · "))),
        h("div.tools", {},
          button("Whole album", "A", toggleAlbum, "plain", { "aria-pressed": String(Boolean(album)), disabled: !song.album }),
          button("Why", "W", toggleWhy, "plain", { "aria-pressed": String(showWhy) }))),
      h("div.choices", {}, guessList()),
      h("footer", {},
        h("div.tools", {},
          button(open || !visit.labelled ? "Accept" : "Next", "Enter", accept, "primary", { disabled: !open && !visit.labelled }),
          button("Reject", "R", reject, "plain", { disabled: !open }),
          button("Add genre", "G", () => add("genres")),
          button("Add tag", "T", () => add("tags")),
          button("Skip", "S", () => next(visit.labelled))),
        hints(["1–9", "accept one"], ["Shift 1–9", "reject one"], ["U", "undo"])));
  }

  function finished() {
    const again = () => (queue.restart(true), refresh());
    return empty("Nothing left to review",
      `Every song that can be played has a ${SINGULAR[kind]}, or you skipped it. \`graphtag ingest\` adds new music.`,
      queue.seen.size > 0 && button("Look at skipped songs again", "", again),
      h("a.plain", { href: link("suspects") }, "Check suspect labels"));
  }

  function draw() {
    const focused = [...card.querySelectorAll("button")].indexOf(document.activeElement);
    const byKeys = document.activeElement.matches(":focus-visible");
    put(card, visit ? songCard() : queue.error ? failure(queue.error, refresh) : queue.exhausted ? finished() : waiting("Choosing the songs that teach the most"));
    if (byKeys) card.querySelectorAll("button")[focused]?.focus();
  }

  const tab = (of) => h("a", { href: link("review", { kind: of }), "aria-current": of === kind && "true" }, PLURAL[of]);
  put(area,
    heading("Review", "The songs that teach graphtag the most come first.", h("div.tabs", {}, tab("genres"), tab("tags")), kbd("K")),
    card, evidence);
  if (queue.leftAt !== decisions.changes) queue.restart(false); // Its songs may have been labelled elsewhere.
  queue.onchange = update;
  signal.addEventListener("abort", () => Object.assign(queue, { onchange: () => {}, leftAt: decisions.changes }));
  refresh();

  const digits = [...Array(9).keys()].flatMap((index) => [
    [`${index + 1}`, () => pick("accept", index)],
    [`Shift+${index + 1}`, () => pick("reject", index)],
  ]);
  return {
    refresh() {
      visit = null;
      refresh();
    },
    keys: {
      ...Object.fromEntries(digits),
      Enter: accept,
      r: reject,
      g: () => add("genres"),
      t: () => add("tags"),
      s: () => next(visit?.labelled),
      a: toggleAlbum,
      w: toggleWhy,
      p: () => visit && play(visit.song),
      k: () => go("review", { kind: kind === "tags" ? "genres" : "tags" }),
      ArrowDown: () => moveRow(1),
      ArrowUp: () => moveRow(-1),
    },
  };
}
