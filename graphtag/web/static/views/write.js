// Every change that a write would make, by artist and album: to hear, to correct or to leave out.

import { request } from "../api.js";
import { decide, perform, replacing } from "../changes.js";
import { coverage } from "../coverage.js";
import { choose } from "../dialogs.js";
import { h } from "../dom.js";
import { fieldEdit } from "../edits.js";
import { freshness } from "../jobs.js";
import { complain } from "../messages.js";
import { askName } from "../naming.js";
import { pageOf, paged, pager } from "../paging.js";
import { anchor, button, count, empty, heading, hints, name, number, percent, prose, searchBox, shown, tools } from "../parts.js";
import { playButton } from "../player.js";
import { go, link } from "../routes.js";
import { remember, session } from "../session.js";
import { row, songNames, tickBox } from "../songs.js";
import { library, read, readInPlace, redraw } from "../store.js";

const SCORES = [0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0];
const CAUSES = { guess: "Guesses", owner: "Your labels", respelling: "Spellings", refused: "Cannot be written" };
const opened = new Set();
let sliding = null;

/** The options that the owner has chosen. Files can change while the library does not, so each visit asks again. */
export const planOptions = () => ({ ...session.write, visit: library.visit });

function set(values) {
  remember({ write: { ...session.write, ...values } });
  redraw();
}

function leaveOut(ids, isOut) {
  const these = new Set(ids);
  remember({ leftOut: [...session.leftOut.filter((id) => !these.has(id)), ...(isOut ? these : [])] });
  redraw();
}

function slider(confident) {
  const stops = [...new Set([...SCORES, confident])].sort((a, b) => b - a);
  const score = sliding ?? session.write.min_score ?? confident;
  const text = score ? `Guesses of ${percent(score)} or more${score === confident ? ", the confident ones" : ""}` : "Every guess";
  const at = ({ target }) => stops[target.valueAsNumber];
  return h("label.slider", {}, h("b", {}, text),
    h("input", {
      type: "range", min: 0, max: stops.length - 1, value: stops.indexOf(score), "aria-valuetext": text,
      oninput: (event) => ((sliding = at(event)), redraw()),
      onchange: (event) => ((sliding = null), set({ min_score: at(event) === confident ? null : at(event) })),
    }),
    h("small", {}, "More often right"), h("small", {}, "More songs filled"));
}

const option = (key, text) =>
  h("label.option", {}, h("input", { type: "checkbox", checked: session.write[key], onchange: ({ target }) => set({ [key]: target.checked }) }), text);

/** The totals, each of which narrows the list. */
function totals({ causes, genres }, values, actions) {
  const total = (parameter, value, text, size) =>
    h(parameter === "cause" ? `a.total.by-${value}` : "a.total", {
      href: link("write", { ...values, [parameter]: values[parameter] === value ? "" : value }),
      "data-key": `${parameter} ${value}`, "aria-current": values[parameter] === value && "true",
    }, name(text), h("b", {}, number(size)));
  return [
    h("div.totals.causes", {}, Object.keys(CAUSES).filter((cause) => cause in causes).map((cause) => total("cause", cause, CAUSES[cause], causes[cause])), tools(actions)),
    h("div.totals", {}, genres.map(([genre, size]) => total("genre", genre, genre, size))),
  ];
}

/** Give songs a genre of the owner's, in place of any that they have. The dialog opens at once, to take the typing. */
async function correct(ids, title, whose) {
  const reading = request("songs", ids).catch((error) => complain("Not saved.", error));
  const [chosen, songs] = [await askName(`The right genre for ${title}`, "genres", "Save"), await reading];
  if (!chosen || !songs?.length) return;
  const known = songs.flatMap((song) => song.labels).filter((one) => one.kind === "genres" && one.state === "known");
  decide({ kind: "genres", steps: replacing("remove", known.map((one) => one.name), chosen.name), songs, whose });
}

/** The button that corrects an album's or an artist's songs, as far as they are ticked. */
function correctButton(ids, out, whose, key, attributes) {
  const ticked = [...new Set(ids)].filter((id) => !out.has(id));
  return button("Correct", key, () => correct(ticked, `${count(ticked.length, "song")} ${whose}`, whose), { ...attributes, disabled: !ticked.length });
}

/** A tick box for some songs. It is half ticked if only some of them are left out. */
function box(ids, out, label, key) {
  const missing = ids.filter((id) => out.has(id)).length;
  return tickBox(!missing, `Write ${label}`, key, () => leaveOut(ids, !missing), missing > 0 && missing < ids.length);
}

/** A field that has a genre gets no other unless the owner asks, so a correction would not show. */
const isCorrectable = ({ edits }) => edits.some((edit) => edit.field === "genre" && (session.write.own || edit.cause !== "respelling"));

function fileList(list, group, out) {
  const [files, buttons] = paged(list, group.files);
  const songs = new Map(read("songs", files.map((file) => file.id)).value?.map((song) => [song.id, song]));
  const line = ({ id, name: file, problem }) => songs.has(id) && row(`${list} ${file}`, { id }, (isSelected) => [
    !problem && box([id], out, songs.get(id).title, isSelected && "X"),
    playButton(songs.get(id)),
    songNames(songs.get(id), isSelected, file),
    tools(isCorrectable(group) && button("Correct", isSelected && "G", () => correct([id], songs.get(id).title))),
    problem && h("p.problem", {}, prose(problem)),
  ]);
  return h("li.files", { "data-key": list }, h("ul.songs", {}, files.map(line)), buttons);
}

function groupRows(artist, group, out) {
  const { song, files, edits, guessed, score } = group;
  const [ids, title] = [files.map((file) => file.id), files.length > 1 ? song.album ?? song.folder : song.title];
  const list = `files ${files[0].name} ${song.id}`;
  const isOpen = files.length > 1 && opened.has(list) !== artist.refused;
  const toggle = () => (opened.delete(list) || opened.add(list), redraw());
  const isOut = !artist.refused && ids.every((id) => out.has(id));
  const header = row(`group ${list}`, song, (isSelected) => [
    !artist.refused && box(ids, out, title, isSelected && "X"),
    playButton(song),
    files.length > 1
      ? h("button.names.opens", { type: "button", onclick: toggle, "aria-expanded": String(isOpen), "aria-keyshortcuts": isSelected && "O" },
        h("b", {}, name(title)), h("small", {}, count(files.length, "file")))
      : songNames(song, isSelected, [song.album, files[0].name].filter(Boolean).join(" · ")),
    tools(
      isCorrectable(group) && (files.length > 1
        ? correctButton(ids, out, `on ${title}`, isSelected && "G")
        : button("Correct", isSelected && "G", () => correct(ids, title))),
      score && anchor("Why", isSelected && "W", link("song", { id: song.id, kind: "genres", label: guessed.at(-1) }))),
    artist.refused ? files.length === 1 && h("p.problem", {}, prose(files[0].problem))
      : h(isOut ? "div.edits.out" : "div.edits", {}, edits.length ? edits.map((edit) => fieldEdit(edit, score)) : h("small", {}, "No longer marked as a guess")),
  ]);
  return [header, isOpen && fileList(list, group, out)];
}

function artistRows(artist, out) {
  const { ids, refused, groups } = artist;
  const title = artist.name ?? "No artist";
  const isWhole = groups.reduce((sum, group) => sum + group.files.length, 0) >= ids.length;
  const correctable = isWhole && artist.name ? groups.filter(isCorrectable).flatMap((group) => group.files.map((file) => file.id)) : [];
  return h(refused ? "li.credit.refused" : "li.credit", { "data-key": `${refused} ${ids[0]}` },
    h("header", {},
      !refused && box(ids, out, `all by ${title}`),
      h("h3", {}, name(title)), h("small", {}, count(ids.length, "song"), refused && " that cannot be written"),
      correctable.length > 0 && correctButton(correctable, out, `by ${title}`, "", { style: "quiet", "aria-label": `Correct ${title}` })),
    h("ul.songs", {}, groups.map((group) => groupRows(artist, group, out))));
}

function changes(plan, values, body, list) {
  const [out, isNarrowed] = [new Set(session.leftOut), values.words || values.genre || values.cause];
  const all = (isOut) => () => request("write/matches", body).then((ids) => leaveOut(ids, isOut), (error) => complain("Not done.", error));
  const actions = [
    isNarrowed && plan.total > 0 && values.cause !== "refused" && [button("Leave these out", "", all(true)), button("Put these back", "", all(false))],
    isNarrowed && anchor("Show all", "", link("write"), "quiet"),
    plan.causes.refused > 0 && button("Check the files again", "", () => ((library.visit += 1), redraw()), { style: "quiet" }),
    plan.left_out > 0 && button(`Put back the ${number(plan.left_out)} left out`, "", () => leaveOut(session.leftOut, false), { style: "quiet" }),
  ];
  return [
    totals(plan, values, actions),
    plan.total ? h("ul.credits", {}, plan.artists.map((artist) => artistRows(artist, out)))
      : isNarrowed ? empty("No change matches", "Every word must be in the artist, title or album.")
      : empty("Nothing to write", "The files already say all that is chosen here.", anchor("Back to Start", "", link("start"))),
    pager(list, plan, true),
  ];
}

async function apply(plan) {
  const [files, without] = [count(plan.files, "file"), session.leftOut];
  const parts = Object.keys(CAUSES).filter((cause) => plan.causes[cause]).map((cause) => `${CAUSES[cause]}: ${number(plan.causes[cause])}`);
  const text = [
    h("ul", {}, [...parts, plan.left_out > 0 && `Left out: ${number(plan.left_out)}`].map((part) => part && h("li", {}, part))),
    h("p", {}, "Only the fields in the list change, never the sound. Undo gives the files their old bytes back."),
  ];
  if ((await choose(`Change ${files}?`, text, `Write to ${files}`)) !== 0) return;
  if (await perform("write/apply", { plan: plan.plan, without })) go(link("write"), { replace: true });
}

export default function write({ words, genre, cause }) {
  const [values, { ready, notice }] = [{ words, genre, cause }, freshness(session.write.own ? "all" : "fill")];
  const list = link("write", values);
  const body = { ...planOptions(), ...values, page: pageOf(list), without: session.leftOut };
  const plan = readInPlace("write/preview", body, ready);
  const summary = readInPlace("write/summary", planOptions(), ready && plan.current);
  const [files, differing] = [plan.value?.files, summary.value?.differing];
  return [
    heading("Write", "Put the genres where your players see them. Nothing changes until you say so."),
    notice,
    h("section.panel.holdings", {},
      !notice && shown(summary, "Counting", (value) => [coverage(value), slider(value.min_score)]),
      h("div.options", {},
        option("own", [
          "Also change filled fields, as write --own does: add my labels and guessed subgenres, and take out junk and what I rejected or removed",
          differing > 0 && `. The genre differs from my labels for ${count(differing, "song")}`,
        ]),
        option("tags", session.write.own ? "Tags" : "Moods, where empty"),
        option("numbers", "Tempo and key, where empty"))),
    !notice && h("section.panel.plan", {},
      h("header", {},
        h("h2", {}, "What would change"),
        tools(searchBox("write", values, "Artist, title or album"),
          files > 0 && button(`Write to ${count(files, "file")}`, "Enter", () => apply(plan.value), { style: "primary", disabled: !plan.current || !ready }))),
      shown(plan, "Working it out", (value) => changes(value, values, body, list)),
      files > 0 && hints(["↑ ↓", "listen"], ["X", "leave out"], ["O", "open"], ["G", "correct"])),
  ];
}
