// Answers clicks.

import { recognise } from "./agents.js";
import { commands } from "./commands.js";
import { ShortenError } from "./errors.js";
import { checked } from "./options.js";
import { renderPage } from "./pages.js";
import { formOf, hostOf, newToken, targetOf } from "./request.js";

/** @import { ServerResponse } from "node:http" */
/** @import { Request } from "./request.js" */
/** @import * as Types from "./types.js" */

const LOG_PAUSE_MS = 10_000;
const OPTIONS = [
  ...["prefix", "timeout", "onClick", "log", "countryHeader", "clientIpHeader", "render"],
  ...["overrideQuery", "lowercaseFallback", "base32Fallback"],
];
/** @type {Record<number, Record<string, string>>} */
const HEADERS_BY_STATUS = {
  400: { Connection: "close" },
  405: { Allow: "GET, HEAD, POST" },
  429: { "Retry-After": "60" },
  503: { "Retry-After": "1" },
};

/** @type {typeof Types.redirects} */
export function redirects(links, options = {}) {
  const { timeout = 2000, onClick, render = renderPage } = checked(options, OPTIONS);
  const prefix = `/${options.prefix ?? ""}/`.replace(/\/+/g, "/");
  const log = throttled(options.log ?? console.warn);

  /** @type {(response: ServerResponse, status: number, token?: string | null, asksPassword?: boolean) => void} */
  function sendPage(response, status, token = null, asksPassword = false) {
    const page = render(status, token, asksPassword);
    response.writeHead(status, {
      "Content-Type": "text/html; charset=utf-8",
      "Content-Length": Buffer.byteLength(page),
      "Cache-Control": "no-store",
      "X-Frame-Options": "DENY",
      // This site would be counted as the visit's referrer, and named to the destination.
      "Referrer-Policy": "no-referrer",
      ...HEADERS_BY_STATUS[status],
    });
    response.end(page);
  }

  /** @type {(code: string, click: Types.RedirectOptions, signal: AbortSignal) => Promise<Types.Redirect & { code: string }>} */
  async function ask(code, click, signal) {
    try {
      const answer = await links.run(commands.redirect(code, click), { signal });
      return answer.nextCode ? ask(answer.nextCode, { typed: code, ...click }, signal) : { ...answer, code };
    } catch (error) {
      // A server that refuses writes may still answer a read.
      if (!(click.count && error instanceof ShortenError)) throw error;
      log("Cannot count visits", loggable(error, click));
      return ask(code, { ...click, count: false }, signal);
    }
  }

  /** @type {(request: Request, response: ServerResponse, next?: () => void) => Promise<void>} */
  async function handle(request, response, next) {
    const { method, headers } = request;
    const { path, query } = targetOf(request);
    const code = path.startsWith(prefix) && path.slice(prefix.length);
    if (!code && next) return next();
    const host = hostOf(request);
    const form = await formOf(request);
    if (!host || !form) return sendPage(response, 400);
    if (!["GET", "HEAD", "POST"].includes(method ?? "")) return sendPage(response, 405);
    if (!code) return sendPage(response, 404);

    const { token, password } = form;
    const header = (name = "") => headers[name.toLowerCase()]?.toString();
    const { bot, browser, device } = recognise(headers);
    const site = host + (request.baseUrl ?? "") + prefix;
    const click = {
      count: method !== "HEAD",
      token,
      password,
      site: links.namespace === undefined ? site : null,
      query,
      override: options.overrideQuery,
      lowercase: options.lowercaseFallback,
      base32: options.base32Fallback,
      address: header(options.clientIpHeader)?.split(",").at(-1) || (request.ip ?? request.socket.remoteAddress),
      agent: header("user-agent"),
      referer: header("referer"),
      languages: header("accept-language"),
      country: header(options.countryHeader),
      bot,
      browser,
      device,
    };
    const asking = within(timeout, (signal) => ask(code, click, signal));
    const answer = await asking.catch((error) => log("Answering 503", loggable(error, click)));
    // The app's own timeout may have answered by now.
    if (response.headersSent) return;
    if (!answer) return sendPage(response, 503, token, Boolean(password));

    const { status, location, outcome, id, namespace } = answer;
    if (namespace === null) log("Answering 404: no base-url is at", site);
    if (location) response.writeHead(status, { Location: location, "Cache-Control": "no-store", "Content-Length": 0 }).end();
    // A visit may have been spent on the token before the password was mistyped.
    else if (outcome === "password") sendPage(response, status, token ?? newToken(), true);
    else if (status === 200) sendPage(response, status, newToken());
    else if (status === 503) sendPage(response, status, token, Boolean(password));
    else sendPage(response, status);
    try {
      await onClick?.({ code: answer.code, namespace, id, outcome, status, location, browser, device, headers });
    } catch (error) {
      log("onClick failed", error);
    }
  }

  // Neither Express 4 nor `http` catches a rejection, which would end the process.
  return (request, response, next) =>
    handle(request, response, next).catch((error) => {
      if (next) return next(error);
      log("Answering 500", error);
      if (!response.headersSent) response.writeHead(500);
      response.end();
    });
}

/**
 * A client's error may hold the command, and with it the password.
 * @type {(error: any, click: Types.RedirectOptions) => unknown}
 */
const loggable = (error, { password }) => (password ? (error.code ?? error.name) : error);

/** @type {<T>(ms: number, work: (signal: AbortSignal) => Promise<T>) => Promise<T>} */
function within(ms, work) {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`Redis did not answer within ${ms} ms`));
      controller.abort();
    }, ms);
    work(controller.signal).then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/**
 * Every request may have the same trouble.
 * @type {(log: (message: string, cause: unknown) => void) => (message: string, cause: unknown) => undefined}
 */
function throttled(log) {
  const quietUntil = new Map();
  return (message, cause) => {
    if (Date.now() < quietUntil.get(message)) return;
    quietUntil.set(message, Date.now() + LOG_PAUSE_MS);
    log(message, cause);
  };
}
