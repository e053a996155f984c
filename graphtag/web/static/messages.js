// What went wrong. It stays until it is dismissed or something succeeds.

import { h } from "./dom.js";
import { button, prose } from "./parts.js";
import { library, redraw, sync } from "./store.js";

let problem = null;

export function dismiss() {
  problem = null;
  redraw();
}

/** `action` makes a button that leads on. */
export function complain(headline, error, action) {
  problem = { headline, error, action };
  redraw();
}

export function problemBar() {
  const { headline, error, action } = problem ?? { headline: "This may be out of date.", error: library.error };
  return error && [
    h("p", {}, h("strong", {}, headline), " ", prose(error.message)),
    action?.(),
    problem ? button("Dismiss", "Escape", dismiss) : button("Reconnect", "", () => sync()),
  ];
}
