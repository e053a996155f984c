// The bar that plays one song. A second audio element holds the next song ready.

import { answer, embed } from "./api.js";
import { h, put } from "./dom.js";
import { complain } from "./messages.js";
import { byline, clock } from "./parts.js";
import { link } from "./routes.js";
import { redraw } from "./store.js";

const WHOLE_BELOW_SECONDS = 45;
const [toggleButton, now, elapsed, slider, length] = ["toggle", "now", "elapsed", "seek", "length"].map((id) =>
  document.getElementById(id),
);
let [active, spare] = document.querySelectorAll("audio");
let wanted = false; // whether the active song should be sounding
let following = []; // the rest of a playlist that is played through

/** A third of the way in, past any intro. */
const spot = (song) => (song.duration < WHOLE_BELOW_SECONDS ? 0 : Math.floor(song.duration / 3));

function cue(audio, song, decoded = false, from = spot(song)) {
  Object.assign(audio, { song, decoded, src: `${embed(`audio/${song.id}`, { decoded })}#t=${from}` });
}

export function preload(song) {
  if (song && song.id !== spare.song?.id && song.id !== active.song?.id) cue(spare, song);
}

/** The song that was last played, whether or not it sounds. */
export const heard = () => active.song;

/** Play songs one after another, each from its start. */
export function playThrough([song, ...rest]) {
  if (!song) return;
  play(song);
  active.currentTime = 0;
  following = rest;
  if (rest.length) cue(spare, rest[0], false, 0);
}

export function play(song) {
  if (song.id !== active.song?.id) {
    following = [];
    active.pause();
    [active, spare] = [spare, active];
  }
  if (song.id !== active.song?.id || active.error) cue(active, song);
  start();
}

export const sounds = (song) => song?.id === active.song?.id && !active.paused && !active.error;

/** Pause the song if it is the one that sounds, and else play it. */
export function toggle(song = active.song, begin = play) {
  if (sounds(song)) {
    wanted = false;
    active.pause();
  } else if (song) (song.id === active.song?.id ? play : begin)(song);
}

export function seek(seconds) {
  if (active.song) active.currentTime = Math.max(0, active.currentTime + seconds);
}

export const playButton = (song, begin, key) =>
  h(sounds(song) ? "button.play.sounding" : "button.play", {
    type: "button", "data-song": song.id, "aria-label": `${sounds(song) ? "Pause" : "Play"} ${song.title}`,
    "aria-keyshortcuts": key, onclick: () => toggle(song, begin),
  });

function start() {
  wanted = true;
  active.play().catch((error) => {
    // Browsers make no sound until the first key or click. Other failures reach `recover`.
    if (error.name === "NotAllowedError") now.lastChild.textContent = "Press Space to listen";
  });
  show();
}

/** A browser that cannot play the file as it is gets it decoded. */
async function recover(audio) {
  const { song } = audio;
  if (!audio.decoded) {
    cue(audio, song, true, audio.currentTime || (following.length ? 0 : spot(song)));
    if (audio === active && wanted) start();
  } else if (audio === active) {
    audio.pause();
    const reason = await answer(fetch(audio.src, { headers: { Range: "bytes=0-0" } })).catch((error) => error);
    complain(`${song.title} cannot be played.`, reason instanceof Error ? reason : new Error("Its sound is damaged."));
    playThrough(following);
  }
}

function show() {
  const { song } = active;
  if (!song) return;
  put(now, h("a", { href: link("song", { id: song.id }) }, song.title), h("span", {}, byline(song)));
  toggleButton.disabled = slider.disabled = false;
  toggleButton.classList.toggle("sounding", !active.paused);
  toggleButton.ariaLabel = active.paused ? "Play" : "Pause";
  tick();
  redraw();
}

function tick() {
  const duration = Number.isFinite(active.duration) ? active.duration : active.song.duration;
  Object.assign(slider, { max: duration, value: active.currentTime, ariaValueText: clock(active.currentTime) });
  slider.style.setProperty("--share", `${(100 * active.currentTime) / duration}%`);
  elapsed.textContent = clock(active.currentTime);
  length.textContent = clock(duration);
}

for (const audio of [active, spare]) {
  audio.addEventListener("error", () => recover(audio));
  audio.addEventListener("timeupdate", () => audio === active && tick());
  audio.addEventListener("ended", () => audio === active && playThrough(following));
  for (const type of ["play", "pause"]) audio.addEventListener(type, () => audio === active && show());
}
toggleButton.addEventListener("click", () => toggle());
slider.addEventListener("input", () => (active.currentTime = slider.valueAsNumber));
