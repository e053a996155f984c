// The evidence for a guess: the walk as a graph, the witnesses, and the route down the genre tree.

import { byline, h, meter, name, percent, svg } from "./dom.js";
import { toggle } from "./player.js";
import { songList, songRow } from "./songs.js";

const [WIDTH, ROW, WALKS, WITNESSES] = [640, 58, 4, 5];

/** Each song once, in the column of the first step that reaches it, and the steps between them. */
function layOut(song, paths) {
  const [nodes, edges, columns] = [new Map(), new Map(), []];
  const walks = paths.slice(0, WALKS).map((path) => [song, ...path]);
  for (let step = 0; walks.some((walk) => walk[step]); step += 1) {
    const column = [];
    for (const walk of walks.filter((one) => one[step])) {
      const [from, to] = [walk[step - 1], walk[step]];
      if (!nodes.has(to.id)) column.push(nodes.set(to.id, { song: to }).get(to.id));
      if (from && from.id !== to.id) edges.set([from.id, to.id].sort().join(), [nodes.get(from.id), nodes.get(to.id)]);
    }
    if (column.length) columns.push(column);
  }
  const height = ROW * Math.max(2, ...columns.map((column) => column.length));
  columns.forEach((column, index) =>
    column.forEach((node, place) => {
      node.x = (WIDTH * (index + 0.4)) / columns.length;
      node.y = height / 2 + ROW * (place - (column.length - 1) / 2) - 10;
    }),
  );
  return { nodes: [...nodes.values()], edges: [...edges.values()], height, room: WIDTH / columns.length };
}

function edge([from, to]) {
  const middle = from.x === to.x ? from.x + 110 + Math.abs(from.y - to.y) / 5 : (from.x + to.x) / 2;
  return svg("path", { d: `M${from.x} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}` });
}

function walkGraph(song, { paths, carriers }) {
  const { nodes, edges, height, room } = layOut(song, paths);
  const fits = Math.floor(room / 7.5);
  const short = (text) => ([...text].length > fits ? `${[...text].slice(0, fits - 1).join("").trim()}…` : text);
  const dot = ({ song: one, x, y }) =>
    svg("g", {
      class: one.id === song.id ? "start" : carriers.includes(one.id) ? "carrier" : "other",
      transform: `translate(${x} ${y})`, "data-song": one.id, role: "button", tabindex: 0,
      onclick: () => toggle(one),
      onkeydown: (event) => ["Enter", " "].includes(event.key) && toggle(one),
    },
    svg("title", {}, `Play ${one.title} (${byline(one)})`),
    svg("circle", { class: "halo", r: 16 }), svg("circle", { r: 9 }), svg("text", { y: 27 }, short(one.title)));
  return svg("svg", { class: "walk", viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": "The walk" },
    edges.map(edge), nodes.map(dot));
}

export function explanation(song, why) {
  const steps = why.route.length ? why.route : [why.label];
  const swatch = (style, ...text) => h("span", {}, h(`i.dot.${style}`), text);
  return h("section.why", {},
    h("header", {},
      h("h2", {}, "Why ", name(why.label.name), "?"),
      h("ol.route", {}, steps.map((step) => h("li", {}, name(step.name), h("b", {}, percent(step.score)))))),
    why.unsure && h("p.note", {}, "This song is unlike anything labelled so far, so the evidence is weak."),
    h("div.evidence", {},
      why.paths.length > 0 && h("figure", {},
        h("h3", {}, "The walk through like-sounding songs"),
        walkGraph(song, why),
        h("figcaption", {}, swatch("start", "this song"), swatch("carrier", "has ", name(why.label.name)), swatch("other", "has not"))),
      h("div", {},
        h("h3", {}, "The songs that speak for it"),
        songList(why.witnesses.slice(0, WITNESSES).map((one) =>
          songRow(one, { extra: h("span.score", { title: "Its share of the support" }, meter(one.share), percent(one.share)) }))))));
}
