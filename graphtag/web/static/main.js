// Shows the view that the address names, and hands it the keys.
//
// A view is a function (area, values, signal) that returns {keys, refresh}. The signal ends with the view.

import { takeToken } from "./api.js";
import { decisions, undo } from "./decisions.js";
import { h, load, put } from "./dom.js";
import { help } from "./help.js";
import { dismiss } from "./messages.js";
import { readLabels } from "./naming.js";
import { seek, toggle } from "./player.js";
import { go, here, link } from "./routes.js";
import groups from "./views/groups.js";
import labels from "./views/labels.js";
import map from "./views/map.js";
import report from "./views/report.js";
import review from "./views/review.js";
import search from "./views/search.js";
import song from "./views/song.js";
import suspects from "./views/suspects.js";

const TABS = [
  { name: "review", title: "Review", key: "Shift+R", show: review },
  { name: "groups", title: "Groups", key: "Shift+G", show: groups },
  { name: "labels", title: "Labels", key: "Shift+L", show: labels },
  { name: "map", title: "Map", key: "Shift+M", show: map },
  { name: "suspects", title: "Suspects", key: "Shift+S", show: suspects },
  { name: "report", title: "Accuracy", key: "Shift+A", show: report },
  { name: "search", title: "Search", key: "/", show: search },
];
const VIEWS = [...TABS, { name: "song", title: "Song", show: song }];
const KEYS = {
  ...Object.fromEntries(TABS.map((tab) => [tab.key, () => go(tab.name)])),
  " ": () => toggle(),
  ArrowLeft: () => seek(-10),
  ArrowRight: () => seek(10),
  u: undo,
  "?": () => help(TABS),
};
const [main, nav] = [document.querySelector("main"), document.querySelector("nav")];
let [current, leaving] = [null, new AbortController()];

/** A library with no labels starts at its groups, and any other at the review of what it has. */
function start(area, values, signal) {
  load(area, "Opening the library", async () => {
    const kinds = new Set((await readLabels(signal)).filter((label) => label.known).map((label) => label.kind));
    location.replace(kinds.size ? link("review", { kind: !kinds.has("genres") && "tags" }) : link("groups"));
  });
}

function route() {
  takeToken();
  const { view, values } = here();
  const found = VIEWS.find((one) => one.name === view);
  const area = h("div.view", { "data-view": found?.name });
  leaving.abort();
  leaving = new AbortController();
  document.title = found ? `${found.title} · graphtag` : "graphtag";
  put(nav, TABS.map((tab) => h("a", { href: link(tab.name), title: tab.key, "aria-current": tab === found && "page" }, tab.title)));
  put(main, area).scrollTo(0, 0);
  main.focus();
  current = (found?.show ?? start)(area, values, leaving.signal);
  return found;
}

/** "g", "Shift+G", "1", "Shift+1", "?" or "Enter", whatever the layout and Caps Lock. */
function keyName({ key, code, shiftKey }) {
  if (/^[a-z]$/i.test(key)) return shiftKey ? `Shift+${key.toUpperCase()}` : key.toLowerCase();
  return shiftKey && /^Digit\d$/.test(code) && !/[\d/?+=]/.test(key) ? `Shift+${code.at(-1)}` : key;
}

/** Whether the focused element has its own use for the key. */
function isTaken({ target, key }) {
  if (target.matches("select, input:not([type=checkbox], [type=range])")) return true;
  if (key === "Enter") return target.matches("a, button, [role=button]");
  return key === " " && target.matches("button, [role=button], [type=checkbox]");
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") return dismiss(), main.focus();
  const key = keyName(event);
  const action = current?.keys[key] ?? KEYS[key];
  if (!action || isTaken(event)) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action(); // A held key must not decide song after song.
});
// After a click, Enter and Space mean what the hints say, and do not press that button again.
document.addEventListener("click", (event) => {
  const clicked = event.detail && event.target.closest("a, button, [role=button], [type=checkbox]");
  if (clicked && clicked === document.activeElement) (clicked.closest(".song") ?? main).focus({ preventScroll: true });
});
document.getElementById("help").addEventListener("click", () => help(TABS));
decisions.addEventListener("undone", () => current?.refresh());
addEventListener("hashchange", route);
if (route()) readLabels().catch(() => {}); // for completion; the view reports a failure
