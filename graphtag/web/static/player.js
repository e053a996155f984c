// The bar that plays one song. A second audio element holds the next song ready.

import { answer, embed } from "./api.js";
import { byline, clock, h, put } from "./dom.js";
import { complain } from "./messages.js";

const WHOLE_BELOW_SECONDS = 45;
const [toggleButton, now, elapsed, slider, length] = ["toggle", "now", "elapsed", "seek", "length"].map((id) =>
  document.getElementById(id),
);
let [active, spare] = document.querySelectorAll("audio");
let wanted = false; // whether the active song should be sounding

/** A third of the way in, past any intro. */
const spot = (song) => (song.duration < WHOLE_BELOW_SECONDS ? 0 : Math.floor(song.duration / 3));

function cue(audio, song, decoded = false, from = spot(song)) {
  Object.assign(audio, { song, decoded, src: `${embed(`audio/${song.id}`, { decoded })}#t=${from}` });
}

export function preload(song) {
  if (song && song.id !== spare.song?.id && song.id !== active.song?.id) cue(spare, song);
}

export function play(song) {
  if (song.id !== active.song?.id) {
    active.pause();
    [active, spare] = [spare, active];
  }
  if (song.id !== active.song?.id || active.error) cue(active, song);
  start();
}

/** Pause the song if it is the one that sounds, and else play it. */
export function toggle(song = active.song) {
  if (song?.id === active.song?.id && !active.paused && !active.error) {
    wanted = false;
    active.pause();
  } else if (song) play(song);
}

export function seek(seconds) {
  if (active.song) active.currentTime = Math.max(0, active.currentTime + seconds);
}

export const playButton = (song) =>
  h("button.play", { type: "button", "data-song": song.id, "aria-label": `Play ${song.title}`, onclick: () => toggle(song) });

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
    cue(audio, song, true, audio.currentTime || spot(song));
    if (audio === active && wanted) start();
  } else if (audio === active) {
    audio.pause();
    const reason = await answer(fetch(audio.src, { headers: { Range: "bytes=0-0" } })).catch((error) => error);
    complain(`${song.title} cannot be played.`, reason.name === "Error" ? reason : new Error("Its sound is damaged."));
  }
}

function show() {
  const { song } = active;
  if (!song) return;
  put(now, h("strong", {}, song.title), h("span", {}, byline(song)));
  toggleButton.disabled = slider.disabled = false;
  toggleButton.dataset.song = song.id;
  toggleButton.ariaLabel = active.paused ? "Play" : "Pause";
  mark();
  tick();
}

function mark() {
  for (const element of document.querySelectorAll("[data-song]")) {
    element.classList.toggle("sounding", element.dataset.song === active.song?.id && !active.paused);
  }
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
  for (const type of ["play", "pause"]) audio.addEventListener(type, () => audio === active && show());
}
toggleButton.addEventListener("click", () => toggle());
slider.addEventListener("input", () => (active.currentTime = slider.valueAsNumber));
new MutationObserver(mark).observe(document.querySelector("main"), { childList: true, subtree: true });
