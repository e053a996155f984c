// What the library holds, how much can be filled and how surely, and the best next step.

import { h } from "../dom.js";
import { freshness, progress, start } from "../jobs.js";
import { KINDS, PLURAL, anchor, button, count, empty, folded, heading, name, note, number, panel, percent, shown } from "../parts.js";
import { link } from "../routes.js";
import { library, read } from "../store.js";

const FEW_LEFT = 0.1; // of the unlabelled songs

/** The songs with a label, with a confident guess, and with neither. */
export function coverage(kind, songs, { unlabelled, filled, by_starter: byStarter, right, low, high }) {
  const parts = [["labelled", songs - unlabelled, "labelled"], ["filled", filled, "can be filled"], ["open", unlabelled - filled, "open"]];
  const sureness = [
    right !== null && `About ${percent(Math.min(right, 0.99))} of the guesses should be right (between ${percent(low)} and ${percent(high)}).`,
    byStarter > 0 && `${count(byStarter, "song")} would get only labels that you have not used yet.`,
  ];
  return h("div.coverage", { "data-key": kind },
    h("h2", {}, PLURAL[kind]),
    h("div.bar", {}, parts.map(([style, size]) => size > 0 && h(`i.${style}`, { style: { flex: size } }))),
    h("p.legend", {}, parts.map(([style, size, text]) => h("span", {}, h(`i.dot.${style}`), h("b", {}, number(size)), ` ${text}`))),
    note(sureness.filter(Boolean).join(" ") || (unlabelled ? "No guess is sure enough yet." : "Every song has one.")));
}

function steps(status, filling, proposals) {
  const genres = filling?.find((one) => one.kind === "genres");
  const open = genres ? genres.unlabelled - genres.filled : status.songs - status.genres.labelled;
  const untidy = proposals?.length;
  const best = !filling || !proposals ? null : untidy ? "tidy" : open > FEW_LEFT * genres.unlabelled ? "decide" : "write";
  const step = (view, title, text, action) =>
    h(view === best ? "li.step.best" : "li.step", {}, h("h2", {}, title), h("p", {}, text),
      anchor(action, view === best ? "Enter" : "", link(view), view === best ? "primary" : "plain"));
  return h("ol.steps", {},
    step("tidy", "Tidy", !proposals ? "Looking over your genres…" : untidy ? `${count(untidy, "proposal")} for your genres: spellings, places and misfiled albums.` : "Your genres need no tidying.", "Look them over"),
    step("decide", "Decide", open ? `${count(open, "song")} without a genre or a sure guess. One answer settles a whole artist.` : "Every song has a genre or a sure guess.", "Listen and decide"),
    step("write", "Write", "Put your labels and the sure guesses in the files. You see it first, and can undo it.", "See what changes"));
}

function groups(found) {
  const tile = (group) =>
    h("a.tile", { href: link("decide", { by: "group", first: group.number }) },
      group.proposed ? h("b", {}, name(group.proposed), "?") : "No guess", h("small", {}, `${group.name} · ${count(group.size, "song")}`));
  return found?.length > 0 &&
    panel("Groups that sound alike and have no name", anchor("Name them", "N", link("decide", { by: "group" })), h("div.tiles", {}, found.map(tile)));
}

function overview(status, ready) {
  const filling = read("write/filling", undefined, ready);
  const proposals = read("proposals", undefined, filling.current && ready);
  const kept = read("playlists").value ?? [];
  return [
    h("section.panel.holdings", {}, shown(filling, "Counting", (all) => KINDS.map((kind) => coverage(kind, status.songs, all.find((one) => one.kind === kind))))),
    steps(status, filling.value, proposals.error ? [] : proposals.value),
    groups(read("groups/genres", undefined, proposals.current).value),
    h("div.asides", {},
      folded(`${count(status.failures, "file")} could not be used`, status.failed),
      folded(`${count(kept.length, "playlist")} kept up to date by each scan`, kept.map((one) => `${one.path}: ${count(one.songs, "song")}`)),
      status.missing > 0 && note(`The files of ${count(status.missing, "song")} were not there at the last scan.`)),
  ];
}

export default function startView() {
  if (library.busy && library.job.name === "scan") {
    return [heading("Listening to your music", "You can stop at any time. The next scan carries on from there."), progress("scan")];
  }
  const { ready, notice } = freshness("scan");
  return shown(read("status"), "Opening the library", (status) => [
    status.songs > 0 && heading(count(status.songs, "song"), name(status.folders.join(" · ")),
      status.genres.labelled + status.tags.labelled > 0 && anchor("Accuracy", "", link("report")),
      button("Scan again", "", () => start("jobs/update"), { disabled: library.busy })),
    notice,
    status.songs ? overview(status, ready) : [
      empty("No songs yet", "Name your music with `graphtag serve FOLDER`."),
      folded("Files that could not be used", status.failed),
    ],
  ]);
}
