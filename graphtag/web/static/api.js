// Requests to graphtag. The token moves from the launch link to this origin's storage, so a reload works.

export function takeToken() {
  const given = /^#token=([\w-]+)$/.exec(location.hash);
  if (!given) return;
  localStorage.setItem("token", given[1]);
  history.replaceState(null, "", "/");
}

const token = () => localStorage.getItem("token") ?? "";

/** Parameters as a query string, without those that have no value. */
export const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();

/** The address of audio or of a frame, which cannot send the token in a header. */
export const embed = (path, values = {}) => `/embed/${path}?${query({ ...values, token: token() })}`;

export const get = (path, values = {}, signal) => request(`${path}?${query(values)}`, { signal });

export const post = (path, body = {}, signal) =>
  request(path, { method: "POST", body: JSON.stringify(body), signal });

async function request(path, options) {
  const headers = { Authorization: `Bearer ${token()}`, "Content-Type": "application/json" };
  return answer(fetch(`/api/${path}`, { ...options, headers }));
}

/** The JSON of a reply. A failure becomes an Error with the server's words and the `status`. */
export async function answer(pending) {
  const reply = await pending.catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("graphtag does not answer. Run `graphtag serve` again and open the new link.");
  });
  if (reply.ok) return reply.json();
  const { detail } = await reply.json().catch(() => ({}));
  const message = detail ?? "graphtag failed. The terminal that runs `graphtag serve` says why.";
  throw Object.assign(new Error(message), { status: reply.status });
}
