// The player, which stays while views change.

import { get, request } from "./api.js";
import { $, fill, h, icon, iconButton, toast } from "./dom.js";
import { artistOf, clock } from "./format.js";
import { sleeve } from "./map/sleeve.js";
import { announce, on, set, state } from "./state.js";

const audio = $("#player audio");
const heard = []; // what was played, for going back
let queue = null; // without one, the player wanders on to the nearest track not yet heard

export function play(track, { among = null, from = 0 } = {}) {
  queue = among;
  heard.push(track);
  audio.src = `api/tracks/${track.id}/audio`;
  audio.currentTime = from;
  set("playing", track);
  resume();
}

// A refusal to play arrives as the element's error event, or means that a later track took over.
const resume = () => audio.play().catch(() => {});

export function toggle() {
  if (!state.playing) return;
  if (audio.paused) resume();
  else audio.pause();
}

export function seekBy(seconds) {
  if (state.playing) audio.currentTime = Math.max(0, audio.currentTime + seconds);
}

export async function next() {
  const current = state.playing;
  if (!current) return;
  const isNew = (track) => !heard.some((old) => old.id === track.id);
  const following = queue
    ? queue[queue.findIndex((track) => track.id === current.id) + 1]
    : (await get(`tracks/${current.id}/similar`)).find(isNew);
  if (following && state.playing === current) play(following, { among: queue });
}

export function previous() {
  if (audio.currentTime > 3 || heard.length < 2) audio.currentTime = 0;
  else play(heard.splice(-2)[0], { among: queue });
}

const now = h("button.now", { onclick: () => announce("visit", state.playing) });
const main = iconButton("play", "Play", toggle);
const buttons = [
  iconButton("previous", "Previous", previous),
  main,
  iconButton("next", "Next", next),
];
const [elapsed, length] = [h("span.time"), h("span.time")];
const slider = (name, more) => h("input", { type: "range", "aria-label": name, min: 0, ...more });
const position = slider("Position", {
  step: "any",
  oninput: () => (audio.currentTime = position.value),
});
const volume = slider("Volume", { max: 100, value: 100, oninput: setVolume });

function setVolume() {
  audio.volume = (volume.value / 100) ** 2;
  volume.style.setProperty("--share", volume.value / 100);
}

function showTime() {
  const seconds = state.playing?.seconds ?? 0;
  position.max = seconds || 1;
  position.value = audio.currentTime;
  position.style.setProperty("--share", position.value / position.max);
  position.setAttribute("aria-valuetext", clock(audio.currentTime));
  elapsed.textContent = clock(audio.currentTime);
  length.textContent = clock(Math.round(seconds));
}

function showWhetherPlaying() {
  main.title = main.ariaLabel = audio.paused ? "Play" : "Pause";
  fill(main, icon(audio.paused ? "play" : "pause"));
  document.body.classList.toggle("sounding", !audio.paused);
}

function showTrack() {
  const track = state.playing;
  const [title, artist] = track
    ? [track.name, artistOf(track)]
    : ["Nothing playing", "Pick any dot on the map"];
  fill(now, sleeve(track), h("span.names", {}, h("strong", {}, title), h("span", {}, artist)));
  for (const control of [now, position, ...buttons]) control.disabled = !track;
  if (track)
    navigator.mediaSession.metadata = new MediaMetadata({
      title,
      artist,
      album: track.album ?? "",
    });
  showTime();
}

async function explainFailure() {
  audio.pause();
  await request(`tracks/${state.playing.id}/audio`, { headers: { Range: "bytes=0-0" } });
  toast("This track could not be played. Check its file, then run `timbrel scan`.");
}

export function mountPlayer() {
  main.classList.add("main");
  $("#player").append(
    now,
    h("div.transport", {}, buttons),
    h("div.timeline", {}, elapsed, position, length),
    h("div.volume", {}, icon("volume"), volume),
  );
  audio.ontimeupdate = audio.onseeking = showTime;
  audio.onplay = audio.onpause = audio.onemptied = showWhetherPlaying;
  audio.onended = next;
  audio.onerror = explainFailure;
  navigator.mediaSession.setActionHandler("nexttrack", next);
  navigator.mediaSession.setActionHandler("previoustrack", previous);
  for (const change of ["playing", "theme"]) on(change, showTrack);
  setVolume();
  showTrack();
}
