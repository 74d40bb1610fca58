// Starts the page: theme, views, and the library's first load.

import { get, Problem } from "./api.js";
import { mountDetails } from "./details.js";
import { $, button, fill, h, hint, iconButton, message, notice, toast } from "./dom.js";
import { count } from "./format.js";
import { mountKeys, showKeys } from "./keys.js";
import { loadMap, mountMap } from "./map/view.js";
import { mountPlayer, play } from "./player.js";
import { mountPlaylist } from "./playlist.js";
import { mountReview } from "./review.js";
import { searchBox } from "./search.js";
import { announce, on, select, set, state } from "./state.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const theme = localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  set("theme", theme);
}

function switchTheme() {
  localStorage.setItem("theme", state.theme === "dark" ? "light" : "dark");
  applyTheme();
}

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "page" : null;
  document.body.dataset.view = current.hash.slice(1);
  if (state.atlas) set("view", current.hash.slice(1));
}

function showNotice(title, ...content) {
  fill($("#notice"), notice(title, content, button(".primary", load, "Look again"))).hidden = false;
}

function showEmpty({ refused, missing }) {
  const command = (text) => [
    h("pre", {}, text),
    hint(`This page shows the library in ${state.library.library}.`),
  ];
  if (missing) {
    const cause = `${count(missing, "track")} could not be found at the last scan.`;
    showNotice(
      "Your music is out of reach",
      h("p", {}, `${cause} Connect the drive, then run:`),
      command("timbrel scan"),
    );
  } else if (refused) {
    const cause = `${count(refused, "file")} could not be used.`;
    showNotice(
      "Nothing to map yet",
      h("p", {}, `${cause} To see why, run:`),
      command("timbrel tracks --where status=refused"),
    );
  } else {
    showNotice(
      "Nothing but open sea",
      h("p", {}, "Islands rise once Timbrel has heard your music. In a terminal, run:"),
      command("timbrel organise ~/Music"),
    );
  }
}

let shownRevision = null;

async function load() {
  try {
    set("library", await get("library"));
    const { tracks, revision } = state.library;
    if (!tracks.analysed) return showEmpty(tracks);
    if (revision === shownRevision) announce("labels");
    else {
      const isFirst = !state.atlas;
      await loadMap();
      shownRevision = revision;
      if (isFirst) showView();
    }
    $("#notice").hidden = true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    showNotice("The map cannot be shown", h("p", {}, message(error.message)));
  }
}

on("visit", (track) => {
  if (state.view === "review") {
    location.hash = "map";
    showView();
  }
  select({ track });
  announce("reveal", track);
});
on("pick", (track) => {
  announce("visit", track);
  play(track);
});

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Problem) event.preventDefault();
  toast(event.reason.message);
});
addEventListener("hashchange", showView);
// A command may have changed the library while the user was in another window.
addEventListener("focus", () => (state.atlas || !state.library?.tracks.analysed) && load());
prefersDark.addEventListener("change", applyTheme);

function pickFromSearch(track) {
  document.activeElement.blur();
  announce("pick", track);
}

applyTheme();
fill($("#search"), searchBox("Search", pickFromSearch, "Search titles, artists, albums"));
fill(
  $("#settings"),
  iconButton("keys", "Keys", showKeys),
  iconButton("theme", "Light or dark", switchTheme),
);
for (const mount of [mountPlayer, mountMap, mountDetails, mountPlaylist, mountReview, mountKeys])
  mount();
showView();
load();
