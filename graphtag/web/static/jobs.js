// The server's long work: its progress, and keeping the stored guesses current.

import { request } from "./api.js";
import { order } from "./changes.js";
import { h } from "./dom.js";
import { button, folded, number, prose } from "./parts.js";
import { library, read, redraw, sync } from "./store.js";

const UNASKED_SONGS = 5000; // More take long enough to be asked about.
let guessed = {};

export const start = (path, body = {}) => order(path, body);

/** The job that is running, or how the last one ended if it has this name or has failed. */
export function progress(name) {
  const { job, busy } = library;
  if (busy) {
    const counted = job.total > 1;
    return h("div.notice.job", {},
      h("p", {}, job.step, counted && h("small", {}, ` ${number(job.done)} of ${number(job.total)}`)),
      h("progress", counted ? { max: job.total, value: job.done, "aria-label": job.step } : { "aria-label": job.step }),
      button("Stop", "", () => start("jobs/stop")));
  }
  return job?.outcome && (job.name === name || (job.failed && job.name === "guess")) &&
    h(job.failed ? "div.notice.failed" : "div.notice", {}, h("div", {}, h("p", {}, prose(job.outcome)), folded("Details", job.problems)));
}

/**
 * For views that show stored guesses, which are left out once they are outdated. A small library's are then made again.
 * Returns a `notice`, and whether the view is `ready` to ask for what depends on them.
 */
export function freshness(name) {
  const { value: status, current } = read("status");
  if (!current || library.busy || !status?.outdated) return { ready: current && !library.busy, notice: progress(name) };
  if (status.songs <= UNASKED_SONGS && guessed.version !== library.version) {
    const attempt = (guessed = { version: library.version, starting: true });
    // The job's own outcome, or else the notice below, says if it did not work.
    request("jobs/guess", {}).catch(() => {}).then(() => sync()).then(() => ((attempt.starting = false), redraw()));
  }
  const offer = h("div.notice.outdated", {}, h("p", {}, "The guesses have not caught up with your labels, so they are left out here."),
    button("Guess again", "I", () => start("jobs/guess")));
  return { ready: !guessed.starting, notice: [progress(name), !guessed.starting && offer] };
}
