// Labels that the sound contradicts.

import { get } from "../api.js";
import { decide, decisions } from "../decisions.js";
import { button, chip, empty, h, heading, hints, load, percent, put } from "../dom.js";
import { currentRow, focusRow, rowKeys, songList, songRow } from "../songs.js";

export default function suspects(area, values, signal) {
  const list = h("div.panel");

  async function settle(row, replace) {
    const { kind, name, likelier } = row?.song ?? {};
    if (!row || decisions.saving || row.matches(".settled") || (replace && !likelier)) return;
    const wish = { kind, songs: [row.song] };
    if (replace && !(await decide({ ...wish, action: "accept", names: [likelier] }))) return;
    if (!(await decide({ ...wish, action: "reject", names: [name] }, { joined: replace }))) return;
    row.classList.add("settled");
    put(row.querySelector(".verdict"), chip({ kind, name, state: "rejected" }), replace && chip({ kind, name: likelier, state: "known" }));
    put(row.querySelector(".tools"));
    focusRow(row.nextElementSibling);
  }

  function suspect(song) {
    const { kind, name, score, likelier } = song;
    const row = songRow(song, {
      extra: [
        h("div.verdict", {},
          chip({ kind, name, state: "known" }), h("small", {}, `scores ${percent(score)}`),
          likelier && [h("small", {}, "· likelier"), chip({ kind, name: likelier, state: "guessed" })]),
        h("div.tools", {}, likelier && button("Change", "", () => settle(row, true)), button("Reject", "", () => settle(row, false))),
      ],
    });
    return row;
  }

  const refresh = () =>
    load(list, "Scoring each labelled song without its own labels", async () => {
      const found = await get("suspects", {}, signal);
      return found.length
        ? songList(found.map(suspect))
        : empty("No label looks wrong", "Either the sound agrees with every label, or too few songs are labelled to tell.");
    });

  put(area,
    heading("Suspect labels", "These songs do not sound like the others with the label. Listen, and leave those that are right."),
    hints(["↑ ↓", "listen"], ["R", "reject the label"], ["C", "change to the likelier"], ["W", "why"]),
    list);
  refresh();
  return { refresh, keys: { ...rowKeys, r: () => settle(currentRow(), false), c: () => settle(currentRow(), true) } };
}
