// Each command's words and the reader of its reply. types.d.ts says what they do.

import { changes, RULES, word, words } from "./options.js";
import { link, maybeText, optional, redirect, stats } from "./results.js";

/** @import { Command, Commands } from "./types.js" */

const CODE = ["length", "encoding"];
const AUDIENCE = ["device", "language", "country", "visitor"];
const REQUEST = [
  ...["site", "query", "override", "path", "typed", "lowercase", "base32"],
  ...["address", "agent", "referer", "languages", "country", "browser", "device", "bot"],
];

/** @type {<T>(name: string, positionals: unknown[], options: (string | Buffer)[], parse: (reply: any) => T) => Command<T>} */
const command = (name, positionals, options, parse) => ({
  words: [name, ...positionals.map((value) => word(value, name)), ...options],
  parse,
});

/** @param {unknown} reply */
const isOne = (reply) => Number(reply) === 1;

/** @type {Commands} */
export const commands = {
  shorten: (url, options = {}) =>
    command("SHORTEN", [url], words(options, [...RULES, ...CODE, "full", "using", "fresh", "dedupe"]), String),
  create: (id, url, options = {}) =>
    command("SHORTEN.CREATE", [id, url], words(options, [...RULES, ...CODE, "full"]), String),
  alias(code, url, options = {}) {
    const given = words(options, [...RULES, "full", "nx", "disabled"]);
    return command("SHORTEN.ALIAS", [options.nocase ? code.toLowerCase() : code, url], given, String);
  },
  expand: (code, audience = {}) => command("EXPAND", [code], words(audience, AUDIENCE), maybeText),
  lookup: (url, options = {}) => command("SHORTEN.LOOKUP", [url], words(options, [...CODE, "using"]), maybeText),
  find: (id, options = {}) => command("SHORTEN.FIND", [id], words(options, ["full"]), maybeText),
  info: (code) => command("SHORTEN.INFO", [code], ["FULL"], optional(link)),
  stats: (code, options = {}) => command("SHORTEN.STATS", [code], words(options, ["days"]), optional(stats)),
  edit(code, { disabled, ...options }) {
    const state = disabled === undefined || disabled === null ? [] : [disabled ? "DISABLE" : "ENABLE"];
    return command("SHORTEN.EDIT", [code], [...state, ...changes(options)], isOne);
  },
  delete: (code, options = {}) => command("SHORTEN.DEL", [code], words(options, ["erase", "purge", "force"]), isOne),
  visit: (code, options = {}) =>
    command("SHORTEN.VISIT", [code], words(options, [...AUDIENCE, "referrer", "browser", "bot"]), maybeText),
  redirect(code, { token, password, count = true, ...options } = {}) {
    const name = count ? "SHORTEN.REDIRECT" : "SHORTEN.REDIRECT_RO";
    const form = count ? { confirm: token, password } : { token };
    const given = [...words(options, REQUEST), ...words(form, Object.keys(form))];
    return command(name, [code], [...given, "VERBOSE"], redirect);
  },
};
