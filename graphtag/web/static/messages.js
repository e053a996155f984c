// What has just been stored, and what went wrong. A problem stays until something succeeds.

import { button, h, prose, put } from "./dom.js";

const [problem, done] = ["problem", "done"].map((id) => document.getElementById(id));
let fading;

export function dismiss() {
  put(problem);
}

export function complain(lead, error) {
  put(done);
  put(problem, h("p", {}, h("strong", {}, lead), " ", prose(error.message)), button("Dismiss", "Esc", dismiss));
}

export function tell(...content) {
  dismiss();
  put(done, content);
  clearTimeout(fading);
  fading = setTimeout(() => put(done), 6000);
}
