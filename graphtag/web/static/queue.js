// The songs to review for one kind of label, with their guesses.
//
// The next song is fixed and its sound loaded before it is needed. Guesses and the rest of the queue are
// fetched behind it, one request at a time, and guesses made before the latest decision are never shown.

import { post } from "./api.js";
import { decisions } from "./decisions.js";

const GUESSED_AHEAD = 3;

export class Queue {
  songs = []; // the first is on show
  seen = new Set();
  error = null;
  exhausted = false;
  onchange = () => {};
  #guesses = new Map();
  #orderedAt = -1;
  #working = false;

  constructor(kind) {
    this.kind = kind;
  }

  /** The song's guesses, if they have learned from every decision. */
  guessesFor(song) {
    const held = this.#guesses.get(song.id);
    return held?.madeAt === decisions.changes ? held : undefined;
  }

  /** Leave the song on show, and the `others` that were decided with it. */
  advance(others = []) {
    for (const song of [this.songs[0], ...others]) this.seen.add(song.id);
    this.songs = this.songs.filter((song) => !this.seen.has(song.id));
  }

  /** Show a song again, and let the `others` come up again. */
  putBack(song, others = []) {
    for (const one of [song, ...others]) this.seen.delete(one.id);
    this.songs = [song, ...this.songs.filter((one) => one.id !== song.id)];
    this.exhausted = false;
  }

  /** Start again from what the library holds now, and with `skipped` from the songs passed over too. */
  restart(skipped) {
    if (skipped) this.seen.clear();
    Object.assign(this, { songs: [], exhausted: false });
  }

  async fill() {
    if (this.#working) return;
    [this.#working, this.error] = [true, null];
    try {
      for (let step; (step = this.#nextStep()); this.onchange()) await step();
    } catch (error) {
      this.error = error;
      this.onchange();
    } finally {
      this.#working = false;
    }
  }

  #nextStep() {
    const soon = this.songs.slice(0, GUESSED_AHEAD);
    const short = this.songs.length < GUESSED_AHEAD && !this.exhausted;
    if (soon.slice(0, 2).some((song) => !this.guessesFor(song))) return () => this.#guess(soon);
    if (short || this.#orderedAt !== decisions.changes) return () => this.#order();
  }

  async #guess(songs) {
    const madeAt = decisions.changes;
    const found = await post(`guesses/${this.kind}`, songs.map((song) => song.id));
    this.#guesses = new Map(songs.map((song) => [song.id, { ...found[song.id], madeAt }]));
  }

  async #order() {
    const [madeAt, fixed] = [decisions.changes, this.songs.slice(0, 2).map((song) => song.id)];
    const found = await post(`queue/${this.kind}`, [...this.seen, ...fixed]);
    const kept = this.songs.slice(0, 2);
    const fresh = found.filter((song) => !this.seen.has(song.id) && !kept.some((one) => one.id === song.id));
    this.songs = [...kept, ...fresh];
    [this.#orderedAt, this.exhausted] = [madeAt, !found.length];
  }
}
