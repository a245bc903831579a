// Lists and sums of many links, merged from the answers of all primaries.

import { checked, words } from "./options.js";
import * as results from "./results.js";

/** @import { PageCommand, Primaries } from "./primaries.js" */
/** @import { Place } from "./results.js" */
/** @import { Link, ListOptions, Stats, TopList, Totals } from "./types.js" */

/** The module also ends a page after about a millisecond. */
const PAGE_LENGTH = 1000;
const KEYS_TO_SCAN = "100000";
const SELECTION = ["tag", "search", "unvisited", "by"];

/** @type {<T>(start: (string | Buffer)[], parse: (page: any) => T) => PageCommand<T>} */
const paged = (start, parse) => (cursor) => ({
  words: cursor === null ? start : [...start, "AFTER", cursor],
  parse: ([next, page]) => [next, parse(page)],
});

/**
 * @param {Primaries} primaries
 * @param {ListOptions} options
 */
export async function* list(primaries, options = {}) {
  const { limit, ...selection } = checked(options, [...SELECTION, "limit"]);
  const { by = "created" } = selection;
  if (by !== "created" && by !== "visits") throw new TypeError(`by takes "created" or "visits", not ${by}`);
  let left = limit ?? Infinity;
  if (left === 0) return;
  const count = String(Math.min(left, PAGE_LENGTH));
  const parse = (/** @type {unknown[]} */ page) => page.map((it) => results.placedLink(it, by === "visits"));
  const command = paged(["SHORTEN.LIST", ...words(selection, SELECTION), "COUNT", count], parse);
  const seen = new Set();
  for await (const link of merged(primaries, command)) {
    // A link that loses its statistics falls in the ranking, and comes up again.
    if (seen.has(link.code)) continue;
    if (by === "visits") seen.add(link.code);
    yield link;
    if (--left <= 0) return;
  }
}

/** @type {(one: { place: Place }, other: { place: Place }) => number} */
const largestFirst = ({ place: one }, { place: other }) =>
  other.visits - one.visits || other.createdUs - one.createdUs || results.byBytes(other.code, one.code);

/**
 * All that a primary has yet to give is below its cursor, so a link above every cursor is next.
 * @param {Primaries} primaries
 * @param {PageCommand<{ place: Place, link: Link }[]>} command
 */
async function* merged(primaries, command) {
  const { cursors, next } = await primaries.pager(command);
  const waiting = (await next()).flat();
  for (;;) {
    const places = [...cursors].map(([primary, cursor]) => ({ primary, place: results.place(String(cursor)) }));
    const highest = places.sort(largestFirst).at(0);
    const ready = waiting.sort(largestFirst).filter((entry) => !highest || largestFirst(entry, highest) <= 0);
    for (const { link } of waiting.splice(0, ready.length)) yield link;
    if (!highest) return;
    waiting.push(...(await next([highest.primary])).flat());
  }
}

/**
 * With the retired codes, in no order, and some perhaps twice. It needs no index.
 * @param {Primaries} primaries
 * @param {string} tag
 */
export async function* scan(primaries, tag) {
  /** @type {PageCommand<Link[]>} */
  const command = (cursor) => ({
    words: ["SHORTEN.SCAN", cursor ?? "0", "TAG", tag, "WITHINFO", "COUNT", KEYS_TO_SCAN],
    parse: ([next, page]) => [next === "0" ? null : next, page.map(results.link)],
  });
  for await (const page of primaries.pages(command)) yield* page;
}

/** @type {(primaries: Primaries, options?: object) => Promise<Totals>} */
export async function totals(primaries, options = {}) {
  const command = ["SHORTEN.TOTALS", ...words(options, ["tag"])];
  const { next } = await primaries.pager(() => ({ words: command, parse: (reply) => [null, results.totals(reply)] }));
  const parts = await next();
  const sum = (/** @type {keyof Totals} */ name) => parts.reduce((total, part) => total + part[name], 0);
  return { links: sum("links"), visited: sum("visited"), visits: sum("visits"), bytes: sum("bytes") };
}

/** @type {(primaries: Primaries, options?: object) => Promise<Stats>} */
export async function sumStats(primaries, options = {}) {
  const command = paged(["SHORTEN.SUMSTATS", ...words(options, ["tag", "days"])], results.stats);
  /** @type {Stats[]} */
  const pages = [];
  for await (const page of primaries.pages(command)) pages.push(page);
  const days = sumBy(pages.flatMap((page) => page.days), ({ day }) => +day);
  /** @param {"visits" | "visitors" | "bots"} name */
  const sum = (name) => pages.reduce((total, page) => total + page[name], 0);
  /** @type {(name: "referrers" | "browsers" | "countries" | "devices" | "targets") => TopList} */
  const top = (name) => sumBy(pages.flatMap((page) => page[name]), (entry) => entry.name).sort(results.topFirst);
  return {
    visits: sum("visits"),
    visitors: sum("visitors"),
    bots: sum("bots"),
    days: days.sort((one, other) => +one.day - +other.day),
    referrers: top("referrers"),
    browsers: top("browsers"),
    countries: top("countries"),
    devices: top("devices"),
    targets: top("targets"),
  };
}

/**
 * Makes one entry of those that have the same key.
 * @type {<T extends { visits: number }>(entries: T[], keyOf: (entry: T) => unknown) => T[]}
 */
function sumBy(entries, keyOf) {
  const sums = new Map();
  for (const entry of entries) {
    const key = keyOf(entry);
    sums.set(key, { ...entry, visits: entry.visits + (sums.get(key)?.visits ?? 0) });
  }
  return [...sums.values()];
}
