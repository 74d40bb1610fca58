// Calls to the server. Addresses are relative, so each carries the token in the page's own.

/** A failure with a message meant for the user. */
export class Problem extends Error {}

export async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Problem("Timbrel is not running. Start it again with `timbrel serve`.");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Problem(isJson ? (await response.json()).error : await response.text());
}

export const send = (path, body) => request(path, { method: "POST", body: JSON.stringify(body) });
export const post = async (path, body) => (await send(path, body)).json();
export const get = async (path, query) =>
  (await request(query ? `${path}?${new URLSearchParams(query)}` : path)).json();

/** Gives a function that starts a turn and returns a test of whether it is still the latest. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
