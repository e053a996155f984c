// What would change in the files, with a slider that trades songs filled against share right.

import { undo } from "../changes.js";
import { choose } from "../dialogs.js";
import { h } from "../dom.js";
import { freshness, start } from "../jobs.js";
import { KINDS, PLURAL, button, count, empty, folded, heading, name, note, panel, shown } from "../parts.js";
import { library, read, redraw } from "../store.js";
import { coverage } from "./start.js";

const chosen = { min_score: null, genres: true, tags: null, own: true, numbers: false };
let sliding = false;

/** The lowest scores to choose from, by how many songs each fills. Null stands for the confident guesses. */
function stops(filling) {
  const filled = (score) => filling.filter((one) => one.min_score === score && chosen[one.kind]).reduce((sum, one) => sum + one.filled, 0);
  const scores = [...new Set(filling.map((one) => one.min_score))];
  const distinct = scores.filter((score, place) => score === chosen.min_score || scores.findIndex((other) => filled(other) === filled(score)) === place);
  return distinct.sort((a, b) => filled(a) - filled(b));
}

function slider(filling, songs) {
  const all = stops(filling);
  const text = chosen.min_score === null ? "Confident guesses" : chosen.min_score ? `Guesses that score ${chosen.min_score} or more` : "Every guess";
  const slide = (moving) => ({ target }) => {
    [chosen.min_score, sliding] = [all[target.valueAsNumber], moving];
    redraw();
  };
  return [
    h("label.slider", {}, h("b", {}, text),
      h("input", {
        type: "range", min: 0, max: all.length - 1, value: all.indexOf(chosen.min_score), disabled: all.length < 2,
        "aria-valuetext": text, oninput: slide(true), onchange: slide(false),
      }),
      h("small", {}, "More often right"), h("small", {}, "More songs filled")),
    KINDS.filter((kind) => chosen[kind]).map((kind) => coverage(kind, songs, filling.find((one) => one.kind === kind && one.min_score === chosen.min_score))),
  ];
}

const option = (key, text, disabled = false) =>
  h("label.option", {}, h("input", { type: "checkbox", checked: Boolean(chosen[key]), disabled, onchange: ({ target }) => ((chosen[key] = target.checked), redraw()) }), text);

function edits(plan) {
  const values = (style, some) => some.length > 0 && h(style, {}, name(some.join("; ")));
  const field = ({ field: title, before, after }) =>
    h("p", {}, h("small", {}, title), values("del", before.filter((one) => !after.includes(one))),
      values("span", before.filter((one) => after.includes(one))), values("ins", after.filter((one) => !before.includes(one))));
  const row = (edit) => h("li", {}, name(edit.path), h("div", {}, edit.edits.length ? edit.edits.map(field) : h("small", {}, "Only graphtag's note of what it guessed")));
  return [
    plan.files ? h("ul.edits", {}, plan.edits.map(row)) : empty("Nothing to write", "The files already say this."),
    plan.files > plan.edits.length && note(`And ${count(plan.files - plan.edits.length, "more file")}.`),
    folded(`${count(plan.refused, "file")} cannot be changed`, plan.problems),
  ];
}

async function apply(options, plan) {
  const files = count(plan.files, "file");
  const text = h("p", {}, "Only the fields in the list change, never the sound. History can undo it.");
  if ((await choose(`Change ${files}?`, text, `Write to ${files}`)) === 0) start("write/apply", { options, plan: plan.digest });
}

export default function write() {
  const [status, { ready, notice }] = [read("status"), freshness("write")];
  if (status.value) chosen.tags ??= status.value.tags.labelled > 0; // The starter's alone are not written unasked.
  const kinds = KINDS.filter((kind) => chosen[kind]);
  const options = { min_score: chosen.min_score, kind: kinds.length === 1 ? kinds[0] : null, own: chosen.own, numbers: chosen.numbers };
  const plan = read("write/plan", options, ready && !sliding);
  const run = read("history").value?.find((entry) => typeof entry.id === "string" && !entry.undone);
  return [
    heading("Write", "Put the labels where your players see them.",
      run && button(`Undo the last write, of ${count(run.songs, "file")}`, "", () => undo(run), { decides: `undo ${run.id}`, disabled: library.busy })),
    notice,
    h("section.panel.holdings", {},
      shown(read("write/filling?every=1", undefined, ready), "Counting", (filling) => slider(filling, status.value?.songs ?? 0)),
      h("div.options", {},
        KINDS.map((kind) => option(kind, PLURAL[kind], chosen[kind] && kinds.length === 1)),
        option("own", "My own labels too, as I spell them"), option("numbers", "Tempo and key, where empty"))),
    panel("What would change",
      plan.value?.files > 0 && button(`Write to ${count(plan.value.files, "file")}`, "Enter", () => apply(options, plan.value), { style: "primary", disabled: !plan.current || !ready }),
      shown(plan, "Working it out", edits)),
  ];
}
