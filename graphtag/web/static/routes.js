// A view's address is "#/view?name=value", so that reloading and going back work.

import { query } from "./api.js";

export const link = (view, values = {}) => `#/${view}?${query(values)}`.replace(/\?$/, "");

/** The view changes at once, so that the next key never reaches the one that is left. */
export function go(address, { replace = false } = {}) {
  if (location.hash === address) return;
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function here() {
  const [view, rest] = location.hash.slice(2).split("?");
  return { view, values: Object.fromEntries(new URLSearchParams(rest)) };
}
