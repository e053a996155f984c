// A view's address is "#/view?name=value", so that reloading and going back work.

import { query } from "./api.js";

export const link = (view, values = {}) => `#/${view}?${query(values)}`.replace(/\?$/, "");

/** The view changes at once, so that the next key never reaches the one that is left. */
export function go(view, values) {
  if (location.hash === link(view, values)) return;
  history.pushState(null, "", link(view, values));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function here() {
  const [view, rest] = location.hash.slice(2).split("?");
  return { view, values: Object.fromEntries(new URLSearchParams(rest)) };
}
