// The evaluation report, in a frame in which no script runs.

import { embed, post } from "../api.js";
import { h, load, put } from "../dom.js";

export default function report(area, values, signal) {
  const holder = h("div.report");
  const refresh = () =>
    load(holder, "Hiding your labels a fold at a time, and guessing them", async () => {
      await post("evaluate", {}, signal);
      return h("iframe", { src: embed("report"), title: "How often graphtag is right" });
    });
  const scroll = (top) => () => holder.querySelector("iframe")?.contentWindow.scrollBy({ top });
  put(area, holder);
  refresh();
  return { refresh, keys: { ArrowDown: scroll(120), ArrowUp: scroll(-120) } };
}
