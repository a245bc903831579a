// Who sent a request: a bot or a person, and with which browser and device.

import { isbot } from "isbot";

const MAX_AGENT_LENGTH = 512;
/** How browsers say that they fetch ahead, without having been asked to open the link. */
const PREFETCH_HEADERS = ["sec-purpose", "purpose", "x-purpose", "x-moz"];
/** The list has these as bots, but someone runs them to open the link. */
const GENERAL_CLIENT =
  /^(curl|wget|httpie|python-\w+|go-http-client|okhttp|axios|node|node-fetch|undici|java|ruby)(\/\S+)?$/i;
/** The first match wins, because most browsers also name the ones that they descend from. */
const BROWSERS = {
  Edge: /Edg/,
  Opera: /OPR\//,
  "Samsung Internet": /SamsungBrowser\//,
  Firefox: /Firefox\/|FxiOS\//,
  Chrome: /Chrome\/|CriOS\//,
  Safari: /Safari\//,
  curl: /curl\//,
  Wget: /Wget\//,
};
const DEVICES = {
  android: /Android/,
  ios: /iPhone|iPad|iPod/,
  windows: /Windows NT/,
  macos: /Macintosh/,
  // Televisions name only Linux, and ChromeOS and the BSDs only X11.
  linux: /X11.*Linux|Linux.*X11/,
  desktop: /X11/,
};

/** @param {import("node:http").IncomingHttpHeaders} headers */
export function recognise(headers) {
  const text = (headers["user-agent"] ?? "").slice(0, MAX_AGENT_LENGTH);
  const firstIn = (/** @type {Record<string, RegExp>} */ table) =>
    Object.keys(table).find((name) => table[name].test(text));
  // Headless Chrome is what an app's own tests open its links with.
  const isListed = !GENERAL_CLIENT.test(text) && isbot(text.replace("HeadlessChrome", "Chrome"));
  return {
    bot: !text || isListed || PREFETCH_HEADERS.some((name) => name in headers),
    browser: firstIn(BROWSERS) ?? "Other",
    device: firstIn(DEVICES) ?? null,
  };
}
