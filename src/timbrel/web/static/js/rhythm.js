// A track's Rhythm Pattern as a picture.

import { h, hint } from "./dom.js";

const RAMP = [
  [16, 28, 38],
  [28, 74, 92],
  [52, 138, 130],
  [226, 178, 88],
  [255, 244, 214],
];
const TICKS = [60, 120, 240, 360, 480];

export function rhythmFigure({ bpm, bands }) {
  const image = new ImageData(bpm.length, bands.length);
  const values = bands.toReversed().flat();
  const top = Math.max(...values) || 1;
  values.forEach((value, at) => {
    const level = (value / top) * (RAMP.length - 1);
    const below = Math.min(Math.floor(level), RAMP.length - 2);
    const mixed = RAMP[below].map((low, c) => low + (level - below) * (RAMP[below + 1][c] - low));
    image.data.set([...mixed, 255], 4 * at);
  });
  const canvas = h("canvas", {
    width: image.width,
    height: image.height,
    role: "img",
    "aria-label": "Rhythm Pattern",
  });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const ticks = TICKS.map((tick) =>
    h("span", { "--share": (tick / bpm[0] - 0.5) / bpm.length }, `${tick}`),
  );
  return h(
    "figure.rhythm",
    {},
    canvas,
    h("div.ticks", {}, ticks),
    hint("Bright where the sound pulses: beats a minute across, bass to treble upwards."),
  );
}
