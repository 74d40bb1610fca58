// A track's sleeve: the piece of the map on which it lies.

import { h } from "../dom.js";
import { on, state } from "../state.js";

const PIXELS = 288;
const CELLS = 96;

function paint(canvas) {
  const { atlas, theme } = state;
  const row = atlas?.rowOf(Number(canvas.dataset.id)) ?? -1;
  if (row < 0) return;
  const context = canvas.getContext("2d");
  const { ground, halo, labels } = atlas.palettes[theme];
  const scale = PIXELS / CELLS;
  context.fillStyle = ground[0];
  context.fillRect(0, 0, PIXELS, PIXELS);
  const [left, top] = [PIXELS / 2 - scale * atlas.x[row], PIXELS / 2 - scale * atlas.y[row]];
  context.drawImage(atlas.overview(theme), left, top, scale * atlas.width, scale * atlas.height);
  for (const [radius, colour] of [
    [40, `${labels[0]}38`],
    [19, halo],
    [13, labels[0]],
  ]) {
    context.beginPath();
    context.arc(PIXELS / 2, PIXELS / 2, radius, 0, 2 * Math.PI);
    context.fillStyle = colour;
    context.fill();
  }
}

export function sleeve(track) {
  const canvas = h("canvas.sleeve", {
    width: PIXELS,
    height: PIXELS,
    "data-id": track?.id,
    "aria-hidden": true,
  });
  paint(canvas);
  return canvas;
}

on("theme", () => document.querySelectorAll("canvas.sleeve").forEach(paint));
