// A view's address is "#/view?name=value", so that reloading and going back work.

import { query } from "./api.js";

export const link = (view, values = {}) => `#/${view}?${query(values)}`.replace(/\?$/, "");

export function go(view, values) {
  location.hash = link(view, values);
}

export function here() {
  const [view, rest] = location.hash.slice(2).split("?");
  return { view, values: Object.fromEntries(new URLSearchParams(rest)) };
}
