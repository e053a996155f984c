// Draws the view that the address names, and turns keys into presses of its buttons.
//
// A view is a function from the address's values to elements. It is called again after every change.

import { takeToken } from "./api.js";
import { catchUp, doneBar } from "./changes.js";
import { h, put } from "./dom.js";
import { help } from "./help.js";
import { jobBar } from "./jobs.js";
import { problemBar } from "./messages.js";
import { button } from "./parts.js";
import { seek, toggle } from "./player.js";
import { go, here, link } from "./routes.js";
import { moveRow } from "./songs.js";
import { library, onDraw, redraw, sync } from "./store.js";
import browse from "./views/browse.js";
import decide from "./views/decide.js";
import history from "./views/history.js";
import map, { mapKeys } from "./views/map.js";
import mix from "./views/mix.js";
import report from "./views/report.js";
import song from "./views/song.js";
import start, { noSongs } from "./views/start.js";
import tidy from "./views/tidy.js";
import write from "./views/write.js";

// A button that decides ignores presses for this long after it first shows, so that a double press is one decision.
const DOUBLE_PRESS_MS = 450;
const TABS = [
  { name: "start", title: "Start", key: "Shift+S", draw: start },
  { name: "tidy", title: "Tidy", key: "Shift+T", draw: tidy },
  { name: "decide", title: "Decide", key: "Shift+D", draw: decide },
  { name: "write", title: "Write", key: "Shift+W", draw: write },
  { name: "browse", title: "Browse", key: "Shift+B", draw: browse },
  { name: "history", title: "History", key: "Shift+H", draw: history },
];
const MAP = { name: "map", title: "Map", key: "Shift+M", under: "browse", draw: map, keys: mapKeys };
const VIEWS = [
  ...TABS, MAP,
  { name: "song", title: "Song", under: "browse", draw: song },
  { name: "mix", title: "More like this", under: "browse", draw: mix },
  { name: "report", title: "Accuracy", under: "start", draw: report },
];
const KEYS = {
  " ": () => toggle(),
  ArrowLeft: () => seek(-10),
  ArrowRight: () => seek(10),
  ArrowDown: () => moveRow(1),
  ArrowUp: () => moveRow(-1),
  [MAP.key]: () => go(link("map")),
  "/": search,
};
const [top, main, job, problem, done] = ["#top", "main", "#job", "#problem", "#done"].map((selector) => document.querySelector(selector));
let view;

function search() {
  if (!main.querySelector("[type=search]")) go(link("browse"));
  queueMicrotask(() => {
    const box = main.querySelector("[type=search]");
    box?.focus();
    box?.select();
  });
}

function draw() {
  const { view: named, values } = here();
  const before = view;
  view = VIEWS.find((one) => one.name === named) ?? TABS[0];
  if (view !== before) library.visit += 1;
  catchUp();
  document.title = `${view.title} · graphtag`;
  const tab = ({ name, title, key }) =>
    h("a", { href: link(name), title: key, "aria-keyshortcuts": key, "aria-current": name === (view.under ?? view.name) && "page" }, title);
  put(top,
    h("span.brand", {}, h("img", { src: "/static/icon.svg", alt: "", width: 24, height: 24 }), "graphtag"),
    h("nav", { "aria-label": "Views" }, TABS.map(tab)),
    button("Keys", "?", () => help([...TABS, MAP]), { style: "quiet", id: "help" }));
  const key = [view.name, values.id, values.start].join();
  const isNew = main.firstElementChild?.dataset.key !== key;
  const isEmpty = library.songs === 0 && view.name !== "history";
  put(main, h("div.view", { "data-key": key, "data-view": view.name }, isEmpty ? noSongs() : view.draw(values)));
  if (isNew && before) (main.scrollTo(0, 0), main.focus());
  document.body.classList.toggle("saving", library.saving);
  put(job, jobBar());
  put(done, doneBar());
  put(problem, problemBar());
}

/** "G", "Shift+G", "1", "Shift+1", "?" or "Enter", whatever the layout and Caps Lock. */
function keyName({ key, code, shiftKey }) {
  if (/^[a-z]$/i.test(key)) return (shiftKey ? "Shift+" : "") + key.toUpperCase();
  return shiftKey && /^Digit\d$/.test(code) && !/[\d/?+=]/.test(key) ? `Shift+${code.at(-1)}` : key;
}

/** Whether the focused element has its own use for the key. */
function isTaken({ target, key }) {
  if (target.matches("[type=search]")) return key !== "ArrowDown" && key !== "Escape";
  if (target.matches("select")) return key !== "Escape";
  if (key.startsWith("Arrow")) return target.matches("main [type=range]");
  if (key === "Enter") return target.matches("a, button, summary, [role=button]");
  return key === " " && target.matches("button, summary, [role=button], [type=checkbox]");
}

/** This goes by when the press was made, since a busy page gets the event late. */
const isDoublePress = (control, event) => control?.matches("[data-decides]") && (event.detail > 1 || event.timeStamp - control.since < DOUBLE_PRESS_MS);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]") || isTaken(event)) return;
  const key = keyName(event);
  if (key === "Escape") main.focus();
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.getAttribute("aria-keyshortcuts") === key);
  const action = view.keys?.[key] ?? (control ? () => isDoublePress(control, event) || control.click() : KEYS[key]);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action(); // A held key must not decide song after song.
});
document.addEventListener("click", (event) => {
  if (isDoublePress(event.target.closest("[data-decides]"), event)) return event.stopPropagation();
  const address = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (address && !(event.ctrlKey || event.metaKey || event.shiftKey)) (event.preventDefault(), go(address));
  // After a click, Enter and Space mean what the hints say, and do not press that button again.
  const clicked = event.detail && event.target.closest("a, button, summary, [role=button], [type=checkbox]");
  if (clicked && clicked === document.activeElement && !clicked.closest("dialog")) main.focus({ preventScroll: true });
}, { capture: true });

function route() {
  const isLaunch = location.hash.startsWith("#token=");
  takeToken();
  if (isLaunch || !view) sync({ anew: true });
  redraw();
}

onDraw(draw);
addEventListener("hashchange", route);
route();
