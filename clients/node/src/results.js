// What the commands reply, as objects.

/** @import { Link, Redirect, Stats, TopList, Totals } from "./types.js" */

/** @type {<T>(parse: (reply: any) => T) => (reply: any) => T | null} */
export const optional = (parse) => (reply) => (reply === null || reply === undefined ? null : parse(reply));

export const maybeText = optional(String);

/** @type {(one: string, other: string) => number} */
export const byBytes = (one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other));

/** @type {(reply: any) => Link} */
export const link = (reply) => linkOf(Object.fromEntries(entries(reply)));

/**
 * Where a link is in a list, which gives the largest first.
 * @typedef {{ visits: number, createdUs: number, code: string }} Place
 */

/** @type {(reply: any, byVisits: boolean) => { place: Place, link: Link }} */
export function placedLink(reply, byVisits) {
  const fields = Object.fromEntries(entries(reply));
  const visits = byVisits ? Number(fields.visits) : 0;
  return { place: { visits, createdUs: Number(fields.created_us ?? 0), code: fields.code }, link: linkOf(fields) };
}

/** @type {(cursor: string) => Place} */
export function place(cursor) {
  const [visits, createdUs, code] = cursor.split(":");
  return { visits: Number(visits), createdUs: Number(createdUs), code };
}

/** @type {(fields: Record<string, any>) => Link} */
function linkOf(fields) {
  const time = (/** @type {string} */ name, /** @type {number} */ ms) =>
    optional((value) => new Date(value * ms))(fields[name]);
  return {
    code: fields.code,
    url: fields.url,
    status: fields.status,
    visits: Number(fields.visits),
    shortUrl: maybeText(fields.short_url),
    shared: "shared" in fields,
    id: maybeText(fields.id),
    created: optional((us) => new Date(us / 1000))(fields.created_us),
    creator: maybeText(fields.creator),
    expires: time("expires_ms", 1),
    notBefore: time("notbefore", 1000),
    notAfter: time("notafter", 1000),
    maxVisits: optional(Number)(fields.maxvisits),
    fallback: maybeText(fields.fallback),
    targets: Object.fromEntries(entries(fields.targets ?? [])),
    title: maybeText(fields.title),
    tags: fields.tags ?? [],
    nocase: "nocase" in fields,
    exact: "exact" in fields,
    password: "password" in fields,
    error: maybeText(fields.error),
  };
}

/** @type {(reply: any) => Totals} */
export function totals(reply) {
  const { links, visited, visits, bytes } = Object.fromEntries(entries(reply));
  return { links: Number(links), visited: Number(visited), visits: Number(visits), bytes: Number(bytes) };
}

/** @type {(reply: any) => Stats} */
export function stats(reply) {
  const fields = Object.fromEntries(entries(reply));
  return {
    visits: Number(fields.visits),
    visitors: Number(fields.visitors),
    bots: Number(fields.bots),
    days: entries(fields.days).map(([day, visits]) => ({ day: new Date(day), visits: Number(visits) })),
    referrers: topList(fields.referrers),
    browsers: topList(fields.browsers),
    countries: topList(fields.countries),
    devices: topList(fields.devices),
    targets: topList(fields.targets),
  };
}

/** @type {(reply: any) => Redirect} */
export function redirect([status, location, outcome, id, nextCode, namespace]) {
  return { status: Number(status), location, outcome, id, nextCode, namespace };
}

/** @type {(one: TopList[number], other: TopList[number]) => number} */
export const topFirst = (one, other) => other.visits - one.visits || byBytes(one.name, other.name);

/**
 * Sorted again, because an object puts names that are numbers first.
 * @type {(reply: any) => TopList}
 */
function topList(reply) {
  const list = entries(reply).map(([name, visits]) => ({ name, visits: Number(visits) }));
  return list.sort(topFirst);
}

/**
 * RESP2 has no maps, so there it is a flat array.
 * @type {(reply: any) => [string, any][]}
 */
function entries(reply) {
  if (!Array.isArray(reply)) return Object.entries(reply);
  return Array.from({ length: reply.length / 2 }, (_, n) => [reply[2 * n], reply[2 * n + 1]]);
}
