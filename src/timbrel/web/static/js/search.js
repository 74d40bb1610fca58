// A box that finds tracks as one types.

import { get, turns } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { trackNames } from "./track_list.js";

let boxes = 0;

export function searchBox(label, onpick, placeholder = label) {
  const list = h("ul.results", {
    id: `results-${++boxes}`,
    role: "listbox",
    "aria-label": label,
    hidden: true,
  });
  const input = h("input", {
    type: "search",
    placeholder,
    autocomplete: "off",
    spellcheck: false,
    role: "combobox",
    "aria-label": label,
    "aria-controls": list.id,
    "aria-expanded": false,
    oninput: () => (searching = find()),
    onblur: close,
    onkeydown,
  });
  const turn = turns();
  let [found, active, searching] = [[], 0, null];

  async function find() {
    const isLatest = turn();
    if (!input.value.trim()) return close();
    const tracks = await get("search", { q: input.value });
    if (!isLatest()) return tracks;
    found = tracks;
    const rows = found.map((track, at) =>
      h(
        "li",
        { id: `${list.id}-${at}`, role: "option", onclick: () => pick(track) },
        trackNames(track),
      ),
    );
    fill(
      list,
      rows.length
        ? rows
        : h("li.hint", {}, "Nothing matches. Try fewer words from a title, artist or album."),
    );
    list.hidden = false;
    input.ariaExpanded = true;
    activate(0);
    return tracks;
  }

  function activate(at) {
    if (!found.length) return;
    active = (at + found.length) % found.length;
    [...list.children].forEach((row, place) => (row.ariaSelected = place === active));
    input.setAttribute("aria-activedescendant", list.children[active].id);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  function close() {
    turn();
    found = [];
    list.hidden = true;
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
  }

  function pick(track) {
    input.value = "";
    close();
    onpick(track);
  }

  async function onkeydown(event) {
    if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
    event.preventDefault();
    // A quick Enter is meant for what was typed, even if the box is left before the answer comes.
    const tracks = await searching;
    const chosen = found[active] ?? (input.value.trim() && tracks?.[0]);
    if (event.key !== "Enter") activate(active + (event.key === "ArrowDown" ? 1 : -1));
    else if (chosen) pick(chosen);
  }

  list.onmousedown = (event) => event.preventDefault(); // or the box would close before the click
  return h("div.search", {}, icon("search"), input, list);
}
