// Every song as a dot, with like-sounding songs together, coloured by genre or tag.

import { get } from "../api.js";
import { PLURAL, byline, chip, h, heading, hints, kbd, load, name, number, put } from "../dom.js";
import { freshness } from "../freshness.js";
import { complain } from "../messages.js";
import { play, playButton } from "../player.js";
import { Plot } from "../plot.js";
import { go, link } from "../routes.js";
import { addLabel } from "../songs.js";

const [ID_LENGTH, COLOURS] = [12, 8];
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const split = (ids) => Array.from({ length: ids.length / ID_LENGTH }, (_, row) => ids.substr(row * ID_LENGTH, ID_LENGTH));

/** For each label, the rows of the songs known and guessed to have it or one of its subgenres. */
function families({ tree, known, guessed }, rowOf) {
  const [parents, found] = [new Map(Object.entries(tree)), new Map()];
  for (const [state, members] of Object.entries({ known, guessed })) {
    for (const [label, ids] of members) {
      const rows = split(ids).map((id) => rowOf.get(id)).filter((row) => row !== undefined);
      const line = new Set([label]);
      for (const one of line) {
        const above = parents.get(one) ?? [];
        for (const parent of above) line.add(parent);
        if (!found.has(one)) found.set(one, { name: one, parents: above, known: new Set(), guessed: new Set() });
        for (const row of rows) found.get(one)[state].add(row);
      }
    }
  }
  return [...found.values()].sort((a, b) => size(b) - size(a));
}

const size = (label) => label.known.size + label.guessed.size;

/** The labels that get a colour: a `focus` and its subgenres; else all if they are few; else the top ones. */
function coloured(all, focus) {
  const under = (parent) => all.filter((label) => label.parents.includes(parent.name));
  const distinct = all.filter((label) => !under(label).some((child) => size(child) === size(label)));
  const top = all.filter((label) => !label.parents.length);
  const chosen = all.find((label) => label.name === focus);
  if (!chosen && distinct.length <= COLOURS) return distinct;
  const parent = chosen ?? (top.length === 1 && top[0]);
  return parent ? [parent, ...under(parent)] : top;
}

/** Each song once. A known label beats a guess, and a rarer label a commoner. */
function layers(labels, songs) {
  const kinds = [{ colour: "--unlabelled", rows: [] }];
  const layerOf = new Uint8Array(songs);
  for (const state of ["guessed", "known"]) {
    labels.forEach((label, index) => {
      for (const row of label[state]) layerOf[row] = kinds.length;
      kinds.push({ colour: `--series-${index}`, faint: state === "guessed", rows: [] });
    });
  }
  layerOf.forEach((layer, row) => kinds[layer].rows.push(row));
  return kinds;
}

export default function map(area, values, signal) {
  const kind = values.kind === "tags" ? "tags" : "genres";
  const canvas = h("canvas", { role: "img", "aria-label": "The map of songs. The arrow keys move between them." });
  const [holder, legend, picked] = [h("div.map"), h("div.legend"), h("div.picked", { "aria-live": "polite" })];
  const notice = freshness(signal, refresh);
  let plot, ids, song, dragged;

  async function select(row) {
    if (row < 0) return;
    plot.select(row);
    const found = await get(`songs/${ids[row]}`, {}, signal).catch((error) => !signal.aborted && complain("It cannot be played.", error));
    if (!found || row !== plot.selected) return;
    play((song = found));
    put(picked, playButton(song), h("div.names", {},
      h("a", { href: link("song", { id: song.id }) }, name(song.title)), h("small", {}, name(byline(song))),
      h("div.chips", {}, song.labels.map((label) => chip(label)))));
  }

  function colour(all, focus) {
    const labels = coloured(all, focus).slice(0, COLOURS);
    const swatch = (variable) => h("i.dot", { style: { background: `var(${variable})` } });
    const narrow = (label) => (colour(all, label), history.replaceState(null, "", link("map", { kind, label })));
    const options = all.map((label) => label.name).sort().map((one) => h("option", { value: one, selected: one === focus }, one));
    plot.layers = layers(labels, ids.length);
    plot.redraw();
    values.label = focus;
    const select = h("select", { "aria-label": "Colour by", onchange: () => (narrow(select.value), legend.firstChild.focus()) },
      h("option", { value: "" }, `All ${kind}`), options);
    put(legend, select,
      labels.map((label, index) =>
        h("button", { onclick: () => narrow(label.name === focus ? "" : label.name) }, swatch(`--series-${index}`), name(label.name), h("small", {}, number(size(label))))),
      plot.layers[0].rows.length > 0 && h("div", {}, swatch("--unlabelled"), labels.length ? "Other songs" : `No ${kind} yet`, h("small", {}, number(plot.layers[0].rows.length))),
      h("p.note", {}, "Solid dots are known. Pale ones are guessed."));
  }

  async function refresh() {
    await load(holder, !plot && "Laying out the songs", async () => {
      const [places, members] = await Promise.all([!plot && get("map", {}, signal), get(`map/${kind}`, {}, signal)]);
      if (places) [plot, ids] = [new Plot(canvas, places.x, places.y), split(places.ids)];
      colour(families(members, new Map(ids.map((id, row) => [id, row]))), values.label);
      return [h("div.plot", {}, canvas), h("aside", {}, legend, picked)];
    });
    notice.check();
  }

  async function add(of) {
    if (!song || !(await addLabel(of, [song]))) return;
    refresh();
    select(plot.selected);
  }

  const place = (event) => [event.offsetX, event.offsetY];
  canvas.addEventListener("pointerdown", (event) => ((dragged = 0), canvas.setPointerCapture(event.pointerId)));
  canvas.addEventListener("pointermove", (event) => {
    if (!event.buttons) return canvas.classList.toggle("near", plot.at(place(event)) >= 0);
    dragged += Math.hypot(event.movementX, event.movementY);
    plot.pan(event.movementX, event.movementY);
  });
  canvas.addEventListener("click", (event) => dragged < 5 && select(plot.at(place(event))));
  canvas.addEventListener("wheel", (event) => (event.preventDefault(), plot.zoom(Math.exp(-event.deltaY / 400), place(event))), { passive: false });
  new ResizeObserver(() => plot?.redraw()).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot?.redraw(), { signal });

  const tab = (of) => h("a", { href: link("map", { kind: of }), "aria-current": of === kind && "true" }, PLURAL[of]);
  put(area,
    heading("Map", "Songs that sound alike lie together. Click one to hear it.", h("div.tabs", {}, tab("genres"), tab("tags")), kbd("K")),
    notice, holder,
    hints(["← ↑ ↓ →", "move and listen"], ["+ −", "zoom"], ["G", "add genre"], ["T", "add tag"], ["W", "why"]));
  refresh();

  const moves = Object.entries(DIRECTIONS).map(([key, direction]) => [key, () => plot && select(plot.toward(...direction))]);
  return {
    refresh,
    keys: {
      ...Object.fromEntries(moves),
      "+": () => plot?.zoom(1.6),
      "=": () => plot?.zoom(1.6),
      "-": () => plot?.zoom(1 / 1.6),
      g: () => add("genres"),
      t: () => add("tags"),
      i: notice.update,
      w: () => song && go("song", { id: song.id }),
      k: () => go("map", { kind: kind === "tags" ? "genres" : "tags" }),
    },
  };
}
