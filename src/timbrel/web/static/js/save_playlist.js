// Saving tracks as a playlist file, through the browser's own download.

import { send } from "./api.js";
import { fill, h, hint, labelled, options, showDialog } from "./dom.js";
import { count } from "./format.js";
import { state } from "./state.js";

export function savePlaylist(ids, suggestedName) {
  const name = h("input", { value: suggestedName, required: true });
  const format = h(
    "select",
    {},
    options([
      ["m3u8", "M3U8"],
      ["xspf", "XSPF"],
    ]),
  );
  const paths = h(
    "select",
    {},
    options([
      ["absolute", "Absolute"],
      ["relative", "Relative"],
    ]),
  );
  const folder = h("input", { value: state.library.folders[0] ?? "" });
  const folderField = labelled("The folder that you will keep it in", folder);
  const problem = h("p.problem", { role: "alert" });
  paths.onchange = () => (folderField.hidden = paths.value === "absolute");
  paths.onchange();

  async function download() {
    const relative_to = folderField.hidden ? null : folder.value;
    const file = await (
      await send("playlist/file", { ids, format: format.value, relative_to })
    ).blob();
    const link = h("a", {
      href: URL.createObjectURL(file),
      download: `${name.value}.${format.value}`,
    });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    dialog.close();
  }
  function onsubmit(event) {
    event.preventDefault();
    download().catch((error) => fill(problem, error.message));
  }
  const dialog = showDialog(
    "Save the playlist",
    hint(count(ids.length, "track")),
    h(
      "form.stack",
      { onsubmit },
      labelled("Name", name),
      h("div.pair", {}, labelled("Format", format), labelled("Paths", paths)),
      folderField,
      problem,
      h("button.primary", {}, "Save"),
    ),
  );
}
