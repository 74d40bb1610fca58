// The panel beside the map: one track, or the tracks of a selected region.

import { get, pause, post, turns } from "./api.js";
import { $, bar, button, fill, h, hint, icon, iconButton, message, section } from "./dom.js";
import { artistOf, capital, clock, count, percent } from "./format.js";
import { chip, colourOf, inSteadyOrder, labelForm } from "./labels.js";
import { sleeve } from "./map/sleeve.js";
import { play } from "./player.js";
import { rhythmFigure } from "./rhythm.js";
import { savePlaylist } from "./save_playlist.js";
import { announce, on, select, state } from "./state.js";
import { trackList } from "./track_list.js";

const LISTED = 100;
const SCORES_SHOWN = 4;
const SOURCES = { user: "your label", tag: "from the tag", folder: "from the folder" };
const panel = $("#details");
const scores = h("div.scores");
const scoresTurn = turns();

/** A placeholder that is filled when its data comes, or with the reason why it did not. */
function later(promise, render) {
  const box = h("div", {}, h("div.loading"));
  promise.then(render, (error) => hint(message(error.message))).then((found) => fill(box, found));
  return box;
}

function facts(track) {
  const fact = (value, name) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return h(
    "dl.facts",
    {},
    fact(track.bpm?.toFixed(1), "BPM"),
    fact(track.key && `${track.key} · ${track.camelot}`, "Key"),
    fact(clock(Math.round(track.seconds)), "Length"),
  );
}

function fieldScores({ field, labels, source, scores, learning }) {
  const best = Object.entries(scores).sort((a, b) => b[1] - a[1]);
  inSteadyOrder(field, best);
  const given = labels.map((label) => chip(field, label));
  return section(
    capital(field),
    h("div.chips", {}, given, hint(SOURCES[source] ?? "No label yet")),
    best
      .slice(0, SCORES_SHOWN)
      .map(([label, p]) => bar(label, p, colourOf(field, label), percent(p))),
    !best.length &&
      (learning ? h("div.loading") : hint("Label more tracks in Review to get scores.")),
  );
}

async function showScores() {
  const [isLatest, track] = [scoresTurn(), state.track];
  while (track && isLatest()) {
    const fields = await get(`tracks/${track.id}/scores`);
    if (isLatest()) fill(scores, fields.map(fieldScores));
    if (!fields.some((field) => field.learning)) return;
    await pause(500);
  }
}

function trackDetails(track) {
  const names = [
    h("h2", {}, track.name),
    h("p", {}, artistOf(track)),
    track.album && hint(track.album),
  ];
  return [
    h("header.track-head", {}, sleeve(track), h("div", {}, names)),
    facts(track),
    h(
      "div.actions",
      {},
      button(".primary", () => play(track), icon("play"), "Play"),
      button("", () => announce("seed", track), icon("route"), "Start a playlist"),
    ),
    fill(scores),
    section("Rhythm Pattern", later(get(`tracks/${track.id}/rhythm`), rhythmFigure)),
    section(
      "Sounds like",
      later(get(`tracks/${track.id}/similar`), (near) => {
        if (state.track === track) announce("neighbours", near);
        return near.length
          ? trackList(near, (other) => announce("pick", other))
          : hint("No other track yet.");
      }),
    ),
    section("Give a label", labelForm([track.id])),
    h("details", {}, h("summary", {}, "File"), h("p.path", {}, track.path)),
  ];
}

function regionDetails(ids) {
  const first = post("tracks", { ids: ids.slice(0, LISTED) });
  const playFirst = () => first.then((among) => play(among[0], { among }));
  return [
    h("header", {}, h("h2", {}, count(ids.length, "track")), hint("Selected on the map")),
    h(
      "div.actions",
      {},
      button(".primary", playFirst, icon("play"), "Play"),
      button("", () => savePlaylist(ids, "Selection"), icon("save"), "Save as playlist"),
    ),
    section("Label them all", labelForm(ids)),
    section(
      ids.length > LISTED ? `The first ${LISTED}` : "Tracks",
      later(first, (among) => trackList(among, (track) => play(track, { among }))),
    ),
  ];
}

function show() {
  const { track, region, view } = state;
  const hadFocus = panel.contains(document.activeElement);
  panel.hidden = view === "review" || !(track || region);
  const close = h(
    "div.corner",
    {},
    iconButton("close", "Close details", () => select()),
  );
  fill(panel, !panel.hidden && [close, track ? trackDetails(track) : regionDetails(region)]);
  panel.scrollTop = 0;
  if (hadFocus) (panel.hidden ? $("#map canvas") : panel).focus();
  showScores();
}

export function mountDetails() {
  panel.tabIndex = -1;
  for (const change of ["selection", "view", "theme"]) on(change, show);
  on("labels", () => panel.hidden || showScores());
}
