// Calls to the labelling server. Paths are relative, so each carries the secret in the page's address.

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The labelling server does not answer. Is `scrapy srv label` still running?");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { isConflict: response.status === 409 });
  return response.json();
}

export const get = (path) => call(path);
export const post = (path, body = {}) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
