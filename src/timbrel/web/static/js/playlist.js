// The playlist view: wishes in, tracks out, with their route drawn on the map.

import { post, Problem, turns } from "./api.js";
import { $, button, fill, h, hint, icon, iconButton, labelled, message, options } from "./dom.js";
import { count } from "./format.js";
import { play } from "./player.js";
import { savePlaylist } from "./save_playlist.js";
import { searchBox } from "./search.js";
import { on, select, set, state } from "./state.js";
import { trackList } from "./track_list.js";

const ORDERS = [
  ["smooth", "Smooth"],
  ["nearest", "Nearest first"],
  ["dj", "DJ: key and tempo"],
];
const result = h("section.result");
const turn = turns();

/** A search box that collects tracks. */
function picker(label, placeholder, { most = Infinity } = {}) {
  const chips = h("div.chips");
  const self = { tracks: [], ids: () => self.tracks.map((track) => track.id), add };
  function hold(tracks) {
    self.tracks = tracks;
    const drop = (track) => () => hold(tracks.filter((other) => other !== track));
    const chip = (track) =>
      h(
        "span.chip",
        {},
        h("bdi", {}, track.name),
        iconButton("close", `Remove ${track.name}`, drop(track)),
      );
    fill(chips, tracks.map(chip));
    build();
  }
  function add(track) {
    hold([...self.tracks.filter((other) => other.id !== track.id), track].slice(-most));
  }
  self.element = h(
    "div.field",
    {},
    h("span", {}, label),
    chips,
    searchBox(label, add, placeholder),
  );
  return self;
}

const seeds = picker("Start from", "Search for a track");
const goal = picker("Travel to", "Optional: a track to end on", { most: 1 });
const avoided = picker("Steer away from", "Tracks you are not in the mood for");
const number = (more) => h("input", { type: "number", min: 1, onchange: build, ...more });
const length = number({ value: 20, "aria-label": "Length" });
const unit = h(
  "select",
  { "aria-label": "Unit", onchange: build },
  options([
    ["n", "tracks"],
    ["minutes", "minutes"],
  ]),
);
const order = h("select", { onchange: build }, options(ORDERS));
const [perArtist, perAlbum] = [
  number({ placeholder: "No limit" }),
  number({ placeholder: "No limit" }),
];
const filter = h("input", { placeholder: "genre=Rock; bpm=120..130", onchange: build });

function wishes() {
  const given = (input) => (input.value ? Number(input.value) : null);
  return {
    seeds: seeds.ids(),
    avoid: avoided.ids(),
    to: goal.ids()[0],
    [unit.value]: given(length),
    per_artist: given(perArtist),
    per_album: given(perAlbum),
    order: order.value,
    where: filter.value.split(";").filter((condition) => condition.trim()),
  };
}

async function build() {
  const isLatest = turn();
  result.ariaBusy = true;
  try {
    const tracks = seeds.tracks.length ? await post("playlist", wishes()) : [];
    if (isLatest()) set("route", tracks);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (!isLatest()) return;
    set("route", []);
    fill(result, h("p.problem", { role: "alert" }, message(error.message)));
  }
  if (isLatest()) result.ariaBusy = false;
}

function showRoute() {
  const among = state.route;
  if (!among.length) {
    return fill(
      result,
      hint("Choose a track to start from: search above, or click one on the map."),
    );
  }
  const minutes = among.reduce((sum, track) => sum + track.seconds, 0) / 60;
  const save = () =>
    savePlaylist(
      among.map((track) => track.id),
      seeds.tracks[0].name,
    );
  const leaveOut = (track) =>
    iconButton("close", `Leave out ${track.name}`, () =>
      set(
        "route",
        among.filter((other) => other !== track),
      ),
    );
  fill(
    result,
    h(
      "div.actions",
      {},
      h(
        "strong",
        { role: "status" },
        `${count(among.length, "track")} · ${Math.max(1, Math.round(minutes))} min`,
      ),
      button(".primary", () => play(among[0], { among }), icon("play"), "Play"),
      button("", save, icon("save"), "Save"),
    ),
    trackList(among, (track) => play(track, { among }), leaveOut),
  );
}

export function mountPlaylist() {
  fill(
    $("#playlist"),
    h("header", {}, h("h2", {}, "Make a playlist")),
    h(
      "div.stack",
      {},
      seeds.element,
      goal.element,
      h(
        "div.pair",
        {},
        h("div.field", {}, h("span", {}, "Length"), h("div.length", {}, length, unit)),
        labelled("Order", order),
      ),
      h(
        "details",
        {},
        h("summary", {}, "More wishes"),
        h(
          "div.stack",
          {},
          avoided.element,
          h(
            "div.pair",
            {},
            labelled("Most per artist", perArtist),
            labelled("Most per album", perAlbum),
          ),
          labelled("Only tracks where", filter),
        ),
      ),
    ),
    result,
  );
  on("route", showRoute);
  on("view", (view) => ($("#playlist").hidden = view !== "playlist"));
  on("seed", (track) => {
    select();
    location.hash = "playlist";
    seeds.add(track);
  });
  showRoute();
}
