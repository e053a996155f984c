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
  let turn = Promise.resolve();

  const isLabelled = (song) => song.labels.some((label) => label.kind === kind && label.state === "known");
  const stateOf = (guess) => visit.song.labels.find((one) => one.kind === kind && one.name === guess.name)?.state;
  const isDecided = (guess) => ["known", "rejected"].includes(stateOf(guess));
  const answers = (shown) => (shown?.guesses ?? []).filter((one) => one.answer && !isDecided(one)).map((one) => one.name);

  /** Quick keys wait for the one before. They act on the guesses that were on show, and lapse with the song. */
  const inTurn = (act) => () => {
    const [asked, shown] = [visit, visit?.guess];
    turn = turn.then(() => asked && asked === visit && act(shown));
  };

  function update() {
    const song = queue.songs[0];
    if (song !== visit?.song) {
      visit?.asking.abort();
      visit = song && { song, guess: null, album: null, asking: new AbortController() };
      load(evidence, "", async () => null);
      if (song) play(song);
    }
    if (visit && !visit.guess) {
      // A song that is partly labelled gets no new guesses, so it keeps those that it had.
      visit.guess = song.guess = (isLabelled(song) && song.guess) || queue.guessesFor(song);
      if (visit.guess) explain();
    }
    preload(queue.songs[1]);
    draw();
  }

  function refresh() {
    if (signal.aborted) return;
    update();
    queue.fill();
  }

  function next() {
    queue.advance(visit.labelled);
    refresh();
  }

  async function store(asked, action, of, wanted, thenNext) {
    const { song } = asked;
    const [songs, before] = [asked.album ?? [song], song.labels];
    const undone = () => {
      song.labels = before;
      queue.putBack(song, songs);
    };
    const names = await decide({ action, kind: of, names: wanted, songs }, { undone });
    if (!names) return;
    const state = action === "reject" ? "rejected" : "known";
    const others = before.filter((label) => label.kind !== of || !names.includes(label.name));
    song.labels = [...others, ...names.map((one) => ({ kind: of, name: one, state }))];
    if (state === "known" && of === kind) asked.labelled = songs;
    if (thenNext && asked === visit) next();
    else refresh();
  }

  const skip = inTurn(next);
  const reject = inTurn((shown) => answers(shown).length && store(visit, "reject", kind, answers(shown), false));
  const accept = inTurn((shown) =>
    answers(shown).length ? store(visit, "accept", kind, answers(shown), true) : isLabelled(visit.song) && next());
  const pick = (action, index) =>
    inTurn((shown) => {
      const guess = shown?.guesses[index];
      return guess && store(visit, action, kind, [guess.name], action === "accept" && kind === "genres");
    });

  function add(of) {
    const asked = visit;
    if (!asked) return;
    const chosen = askName(of, asked.album ?? [asked.song]);
    turn = turn.then(async () => (await chosen) && store(asked, "add", of, [await chosen], of === "genres" && of === kind));
  }

  const toggleAlbum = inTurn(async () => {
    const asked = visit;
    if (!asked.song.album) return tell(h("p", {}, "This song's file names no album."));
    try {
      asked.album = asked.album ? null : await get(`songs/${asked.song.id}/album`);
    } catch (error) {
      complain("The album was not found.", error);
    }
    draw();
  });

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
      h("button.pick", { onclick: pick("accept", index), title: "Accept" },
        kbd(index < 9 ? String(index + 1) : "·"),
        h("span.label", {}, h("b", {}, name(guess.name)), guess.parents.length > 0 && h("small", {}, " in ", name(guess.parents.join(", ")))),
        h("span.badge", {}, badge),
        h("span.score", {}, meter(guess.score), visit.guess.odds ? percent(guess.score) : guess.score.toFixed(2))),
      h("button.quiet", { onclick: pick("reject", index), "aria-label": `Reject ${guess.name}`, title: "Reject" }, "✕"));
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
    const following = !album && queue.songs[1];
    const said = song.labels.filter((label) => label.state !== "guessed");
    const [open, labelled] = [answers(visit.guess).length > 0, isLabelled(song)];
    return h("article.card", { "data-id": song.id },
      h("div.about", {},
        h("div.title", {}, playButton(song), h("div", {},
          h("h2", {}, h("a", { href: link("song", { id: song.id }) }, name(song.title))),
          h("p", {}, name(byline(song))),
          h("small", {}, clock(song.duration), song.bpm && ` · ${Math.round(song.bpm)} BPM`))),
        h("div.chips", {}, said.map((label) => chip(label))),
        album && h("p.album", {}, h("strong", {}, `Deciding ${count(album.length, "song")}: `), name(album.map((one) => one.title).join(" · "))),
        following && h("p.next", {}, "Next: ", name(following.title), " · ", name(following.artist ?? following.folder)),
        h("div.tools", {},
          button("Whole album", "A", toggleAlbum, "plain", { "aria-pressed": String(Boolean(album)), disabled: !song.album }),
          button("Why", "W", toggleWhy, "plain", { "aria-pressed": String(showWhy) }))),
      h("div.choices", {}, guessList()),
      h("footer", {},
        h("div.tools", {},
          button(open || !labelled ? "Accept" : "Next", "Enter", accept, "primary", { disabled: !open && !labelled }),
          button("Reject", "R", reject, "plain", { disabled: !open }),
          button("Add genre", "G", () => add("genres")),
          button("Add tag", "T", () => add("tags")),
          button("Skip", "S", skip)),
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
    [`${index + 1}`, pick("accept", index)],
    [`Shift+${index + 1}`, pick("reject", index)],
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
      s: skip,
      a: toggleAlbum,
      w: toggleWhy,
      p: () => visit && play(visit.song),
      k: () => go("review", { kind: kind === "tags" ? "genres" : "tags" }),
      ArrowDown: () => moveRow(1),
      ArrowUp: () => moveRow(-1),
    },
  };
}
