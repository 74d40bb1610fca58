// What the parts of the page share, and how they tell each other of a change.

export const state = {
  library: null,
  view: "map",
  theme: "light",
  atlas: null, // the map, once it is loaded
  track: null, // the one whose details are shown
  region: null, // ids selected on the map
  route: [], // the playlist's tracks
  playing: null,
};

const bus = new EventTarget();
export const on = (name, listener) => bus.addEventListener(name, (event) => listener(event.detail));
export const announce = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));

export function set(name, value) {
  state[name] = value;
  announce(name, value);
}

/** Show one track, a region or (with neither) nothing beside the map. */
export function select({ track = null, region = null } = {}) {
  Object.assign(state, { track, region });
  announce("selection");
}
