// Words and small parts that all views use.

import { embed } from "./api.js";
import { h } from "./dom.js";
import { go, link } from "./routes.js";
import { sync } from "./store.js";

export const SINGULAR = { genres: "genre", tags: "tag" };
export const PLURAL = { genres: "Genres", tags: "Tags" };
export const KINDS = ["genres", "tags"];

const TYPING_MS = 200;
let typing;

export const kbd = (key) => h("kbd", { "aria-hidden": "true" }, key.replace("Escape", "Esc"));
export const name = (text) => h("bdi", {}, text);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const byline = (song) => [song.artist, song.album].filter(Boolean).join(" · ") || song.folder;
export const titled = (songs) => (songs.length === 1 ? songs[0].title : count(songs.length, "song"));

/** A score is only shown as a percentage if it is one. */
export const figure = (value, calibrated = true) => (calibrated ? percent(value) : value.toFixed(2));
export const score = (value, calibrated) =>
  h("span.score", {}, h("span.meter", { style: { "--share": percent(value) } }), figure(value, calibrated));

export function clock(seconds) {
  const whole = Math.floor(seconds || 0);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** Tempo and key. graphtag's own estimates are marked. */
export function tempoAndKey(song) {
  const about = (what) => (song.estimated.includes(what) ? "~" : "");
  const parts = [song.bpm && `${about("bpm")}${Math.round(song.bpm)} BPM`, song.key && `${about("key")}${song.key} (${song.camelot})`];
  return parts.filter(Boolean).join(" · ");
}

/**
 * A key does nothing but press the button or link that has it, so both act on what is on show.
 * A button that `decides` names its target there, and ignores presses for a moment whenever that is a new one.
 */
export const button = (label, key, onclick, { style = "plain", decides, ...attributes } = {}) =>
  h(`button.${style}`, { type: "button", onclick, "aria-keyshortcuts": key || null, "data-key": decides, "data-decides": Boolean(decides), ...attributes },
    label, key && kbd(key));

export const anchor = (label, key, href, style = "plain") =>
  h(`a.${style}`, { href, "aria-keyshortcuts": key || null }, label, key && kbd(key));

/** Links to a view with other values of one parameter. The key leads to the next. */
export function tabs(view, values, parameter, choices, key) {
  const all = Object.keys(choices);
  const next = all[(all.indexOf(values[parameter]) + 1) % all.length];
  const tab = (value) =>
    h("a", { href: link(view, { ...values, [parameter]: value }), "aria-current": value === values[parameter] && "true", "aria-keyshortcuts": value === next && key },
      choices[value]);
  return h("div.tabs", {}, all.map(tab), kbd(key));
}

/** A box whose words go into the address, beside the view's other `values`. */
export function searchBox(view, values, placeholder) {
  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => target.isConnected && go(link(view, { ...values, words: target.value.trim() }), { replace: true }), TYPING_MS);
  };
  return h("input.search", { type: "search", placeholder, "aria-label": placeholder, value: values.words ?? "", oninput });
}

/** The picture lies over a tint that stands in where there is none. */
export function cover(song) {
  const hue = [...(song.album ?? song.artist ?? song.title)].reduce((sum, letter) => sum * 31 % 360 + letter.codePointAt(0), 0);
  return h("span.cover", { style: { "--hue": hue }, "aria-hidden": "true", "data-key": song.id },
    [...(song.artist ?? song.title).replace(/^the /i, "")][0], h("i", { style: { "background-image": `url("${embed(`cover/${song.id}`)}")` } }));
}

/** A message in which each `graphtag command` is set as code. Any other backtick may be part of a file's name. */
export const prose = (text) => text.split(/`(graphtag [^`]*)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));

export const tools = (...buttons) => h("div.tools", {}, buttons);

export const heading = (title, note, ...more) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p", {}, note)), tools(more));

export const panel = (title, actions, ...content) =>
  h("section.panel", {}, h("header", {}, h("h2", {}, title), tools(actions)), content);

export const empty = (title, note, ...actions) => h("div.empty", {}, h("h2", {}, title), h("p", {}, prose(note)), tools(actions));

export const waiting = (text) => h("p.waiting", {}, text);

export const note = (...text) => h("p.note", {}, text);

export const hints = (...pairs) =>
  h("p.hints", {}, pairs.map(([keys, text]) => h("span", {}, keys.split(" ").map(kbd), ` ${text}`)));

export const chip = (label, ...more) =>
  h(`span.chip.${label.state}.${label.kind}`, { title: `${label.state} ${SINGULAR[label.kind]}` },
    name(label.name), label.state === "guessed" && "?", more);

export const folded = (summary, lines) =>
  lines.length > 0 && h("details", {}, h("summary", {}, summary), h("ul.lines", { tabindex: 0 }, lines.map((line) => h("li", {}, prose(line)))));

export const failure = (error) =>
  error.status === 409
    ? empty("Not enough to go on yet", error.message)
    : empty("That did not work", error.message, button("Try again", "", () => sync({ anew: true })));

/** What `draw` makes of something read from the store, or else why there is nothing yet. */
export function shown(entry, doing, draw) {
  if (entry.value === undefined) return entry.error && entry.current ? failure(entry.error) : waiting(doing);
  return h("div.shown", { "aria-busy": String(!entry.current) }, draw(entry.value));
}
