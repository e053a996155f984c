// What `graphtag fill` would do: how many songs have or get a genre, the way to the preview, and what is left.

import { perform } from "../changes.js";
import { coverage } from "../coverage.js";
import { h } from "../dom.js";
import { freshness } from "../jobs.js";
import { anchor, button, count, empty, folded, heading, name, note, number, panel, shown, tools } from "../parts.js";
import { link } from "../routes.js";
import { library, read, readInPlace } from "../store.js";
import { planOptions } from "./write.js";

const step = (key, title, text, ...actions) => h("li.step", { "data-key": key }, h("h2", {}, title), h("p", {}, text), tools(actions));

function lookupStep({ on, pending, notice }) {
  return step("lookup", "Look your artists up",
    `MusicBrainz can say what kind of music ${count(pending, "artist")} of yours ${pending === 1 ? "plays" : "play"}, which fills more genres. ${notice} Later scans then look up new artists.`,
    button("Look them up", "", () => perform("lookup/accept"), { disabled: library.busy }),
    button(on ? "Switch it off" : "No, thanks", "", () => perform("lookup/decline"), { style: "quiet" }));
}

/** The quickest way through what is left: by artist if that settles several songs at a time, or else by sound. */
function decideStep({ left, artists, by_artists: byArtists, first_answers: first }, groups, key) {
  const settled = first.reduce((sum, songs) => sum + songs, 0);
  const [text, values] = 2 * byArtists >= left && settled > first.length
    ? [`They are by ${count(artists, "artist")}${byArtists < left ? ", or name none" : ""}. ${count(first.length, "answer")} can settle ${number(settled)} of them.`, {}]
    : groups?.length ? ["Name a group that sounds alike by a few of its songs, and graphtag guesses the rest.", { by: "group" }]
    : ["The songs that teach graphtag the most come first.", { by: "song" }];
  return step("decide", `${count(left, "song")} left`, `No guess is good enough yet. ${text}`,
    anchor("Listen and decide", key, link("decide", values), key ? "primary" : "plain"));
}

const tidyStep = (proposals) =>
  step("tidy", "Tidy your genres", `${count(proposals.length, "proposal")} to merge, place or drop a name.`, anchor("Look them over", "", link("tidy")));

function groupTiles(found) {
  const tile = (group) =>
    h("a.tile", { href: link("decide", { by: "group", first: group.number }) },
      group.proposed ? h("b", {}, name(group.proposed), "?") : "No guess", h("small", {}, `${group.name} · ${count(group.size, "song")}`));
  return found?.length > 0 &&
    panel("Groups that sound alike and have no name", anchor("Name them", "N", link("decide", { by: "group" })), h("div.tiles", {}, found.map(tile)));
}

/** Advice is only given from replies that are current. The slower ones wait for the summary. */
function advice(summary, isCurrent) {
  const [lookup, proposals, groups] = ["lookup", "proposals", "groups/genres"].map((path) => {
    const entry = read(path, undefined, isCurrent);
    return entry.current ? entry.value : undefined;
  });
  const isOffered = lookup?.pending > 0 && !lookup.declined && summary.kept < summary.songs;
  return isCurrent && [
    h("ul.steps", {},
      summary.left > 0 && decideStep(summary, groups, summary.files ? "" : "Enter"),
      isOffered && lookupStep(lookup),
      proposals?.length > 0 && tidyStep(proposals)),
    summary.left > 0 && groupTiles(groups),
    lookup && !isOffered && (lookup.on || (lookup.declined && lookup.pending > 0)) && h("div.aside", {},
      note(`The look-up is ${lookup.on ? "on" : "off"}. ${lookup.notice}`),
      button(lookup.on ? "Switch it off" : "Switch it on", "", () => perform(lookup.on ? "lookup/decline" : "lookup/accept"), { style: "quiet" })),
  ];
}

function overview(status, ready) {
  const entry = readInPlace("write/summary", planOptions(), ready);
  const kept = read("playlists").value ?? [];
  const preview = ({ files, respelled }) => files
    ? tools(anchor(`Preview the changes to ${count(files, "file")}`, "Enter", link("write"), "primary"),
      respelled > 0 && note(`${number(respelled)} of them only get your commonest spelling.`))
    : note("There is nothing to write to the files.");
  return [
    h("section.panel.holdings", {}, shown(entry, "Working out what can be filled", (summary) => h("div.fill", {}, coverage(summary), preview(summary)))),
    entry.value && advice(entry.value, entry.current && ready),
    h("div.asides", {},
      folded(`${count(status.failed.length, "file")} could not be used`, status.failed),
      folded(`${count(kept.length, "playlist")} kept up to date by each scan`, kept.map((one) => `${one.path}: ${count(one.songs, "song")}`)),
      status.missing > 0 && note(`The files of ${count(status.missing, "song")} were not there at the last scan.`)),
  ];
}

const isScanning = () => library.busy && library.job.name === "scan";

/** What every view shows while the library has no songs. */
export const noSongs = () => isScanning()
  ? empty("Listening to your music", "The songs appear when the scan ends. You can stop it at any time, and the next scan carries on from there.")
  : [empty("No songs yet", "Name your music with `graphtag serve FOLDER`."), folded("Files that could not be used", read("status").value?.failed ?? [])];

export default function startView() {
  if (isScanning()) return noSongs();
  const { ready, notice } = freshness("fill");
  return shown(read("status"), "Opening the library", (status) => [
    heading(count(status.songs, "song"), name(status.folders.join(" · ")),
      status.labelled > 0 && anchor("Accuracy", "", link("report")),
      button("Scan again", "", () => perform("jobs/update"))),
    notice ?? overview(status, ready),
  ]);
}
