// What went wrong. It stays until it is dismissed or something succeeds.

import { h } from "./dom.js";
import { button, prose } from "./parts.js";
import { library, redraw, sync } from "./store.js";

let problem = null;

export function dismiss() {
  problem = null;
  redraw();
}

export function complain(lead, error) {
  problem = { lead, error };
  redraw();
}

export function problemBar() {
  const { lead, error } = problem ?? { lead: "This may be out of date.", error: library.error };
  return error && [
    h("p", {}, h("strong", {}, lead), " ", prose(error.message)),
    problem ? button("Dismiss", "Escape", dismiss) : button("Reconnect", "", () => sync()),
  ];
}
