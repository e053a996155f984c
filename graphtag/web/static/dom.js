// Elements and small parts. Strings only ever become text nodes or attribute values, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replace an element's children. Lists are flattened, and false, null and "" left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** An element from "tag.class.class". */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag), attributes, children);
  element.classList.add(...classes);
  return element;
}

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const SINGULAR = { genres: "genre", tags: "tag" };
export const PLURAL = { genres: "Genres", tags: "Tags" };

export const kbd = (key) => h("kbd", {}, key);
export const name = (text) => h("bdi", {}, text);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const byline = (song) => [song.artist, song.album].filter(Boolean).join(" · ") || song.folder;
export const meter = (share) => h("span.meter", { style: { "--share": percent(share) } });

export function clock(seconds) {
  const whole = Math.floor(seconds || 0);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (value) => String(value).padStart(2, "0");
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const button = (label, key, onclick, style = "plain", attributes = {}) =>
  h(`button.${style}`, { type: "button", onclick, ...attributes }, label, key && kbd(key));

/** A message of graphtag's, in which `commands` are set as code. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

export const heading = (title, note, ...tools) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p", {}, note)), h("div.tools", {}, tools));

export const empty = (title, note, ...actions) =>
  h("div.empty", {}, h("h2", {}, title), h("p", {}, prose(note)), h("div.tools", {}, actions));

export const waiting = (text) => h("p.waiting", {}, text);

export const hints = (...pairs) =>
  h("p.hints", {}, pairs.map(([keys, text]) => h("span", {}, keys.split(" ").map(kbd), ` ${text}`)));

export const chip = (label, ...more) =>
  h(`span.chip.${label.state}.${label.kind}`, { title: `${label.state} ${SINGULAR[label.kind]}` },
    name(label.name), label.state === "guessed" && "?", more);

export const failure = (error, retry) =>
  error.status === 409
    ? empty("Not enough to go on yet", error.message)
    : empty("That did not work", error.message, button("Try again", "", retry));

/** Show `note` in `area` until `make` gives its content, or else the reason that it failed. */
export async function load(area, note, make) {
  const turn = (area.turn = Symbol());
  if (note) put(area, waiting(note));
  const content = await make().catch(
    (error) => error.name !== "AbortError" && failure(error, () => load(area, note, make)),
  );
  if (area.turn === turn) put(area, content);
}
