// Reads what the module needs from a request of Express or of plain `http`.

import { randomBytes } from "node:crypto";
import { unescape } from "node:querystring";

/** @typedef {import("node:http").IncomingMessage & { baseUrl?: string, ip?: string, body?: any }} Request */

const MAX_FORM_BYTES = 64 * 1024;

export const newToken = () => randomBytes(16).toString("hex");

/**
 * Null unless the request names exactly one, since the host can choose the namespace.
 * @param {Request} request
 */
export function hostOf({ rawHeaders }) {
  const host = rawHeaders.filter((_, n) => n % 2 === 1 && /^(host|:authority)$/i.test(rawHeaders[n - 1])).join();
  return /^[\w.:[\]-]+$/.test(host) ? host : null;
}

/**
 * The decoded path, and the query as it came. Node.js gives their bytes as Latin-1.
 * @param {Request} request
 */
export function targetOf({ url = "" }) {
  const end = url.includes("?") ? url.indexOf("?") : url.length;
  const query = Buffer.from(url.slice(end + 1), "latin1");
  return { path: unescape(Buffer.from(url.slice(0, end), "latin1").toString()), query: query.length ? query : null };
}

/**
 * A POST always gets a token. Null if its form is too long, or did not arrive whole.
 * @param {Request} request
 * @returns {Promise<{ token?: string, password?: string } | null>}
 */
export async function formOf(request) {
  if (request.method !== "POST") return {};
  // The app's body parser may have read it already.
  const form = request.readableEnded ? (request.body ?? "") : await readForm(request);
  if (form === null) return null;
  const isParsed = typeof form === "object" && !Buffer.isBuffer(form);
  const field = (/** @type {string} */ name) => {
    const values = isParsed ? [form[name]].flat() : new URLSearchParams(String(form)).getAll(name);
    return values.find((value) => value && typeof value === "string");
  };
  return { token: field("token") ?? newToken(), password: field("password") };
}

/** @param {Request} request */
async function readForm(request) {
  let form = Buffer.alloc(0);
  try {
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      form = Buffer.concat([form, Buffer.from(chunk)]);
      if (form.length > MAX_FORM_BYTES) return null;
    }
  } catch {
    return null;
  }
  return form;
}
