// The options of the commands, and the words that they are sent as.

export const RULES = [
  ...["expires", "notBefore", "notAfter", "maxVisits", "fallback", "targets", "title", "tags"],
  ...["nocase", "exact", "password"],
];

const FLAGS = new Set(
  "base32 bot dedupe disabled erase exact force fresh full lowercase nocase nx override purge unvisited".split(" "),
);

/** @type {Record<string, string>} */
const KEYWORDS = { expires: "PXAT", tags: "TAG", targets: "TARGET" };

/**
 * Refuses an option that is not `allowed`: a misspelt rule must not make an open link.
 * @type {<T extends object>(options: T, allowed: string[]) => T}
 */
export function checked(options, allowed) {
  if (typeof options !== "object") throw new TypeError(`options are an object with ${allowed.join(", ")}`);
  const unknown = Object.keys(options).find((name) => !allowed.includes(name));
  if (unknown) throw new TypeError(`unknown option "${unknown}"; use ${allowed.join(", ")}`);
  return options;
}

/** @type {(options: object, allowed: string[]) => (string | Buffer)[]} */
export const words = (options, allowed) =>
  Object.entries(checked(options, allowed)).flatMap(([name, value]) => option(name, value));

/**
 * Like `words`, but a rule that is null, false or empty is removed.
 * @param {object} options
 */
export function changes(options) {
  return Object.entries(options).flatMap(([name, value]) => {
    const given = words({ [name]: value }, [...RULES, "url", "force"]);
    return given.length === 0 && value !== undefined && RULES.includes(name) ? ["CLEAR", keyword(name)] : given;
  });
}

/**
 * Refuses what would be sent as "undefined" or "[object Object]".
 * The error leaves out the value, which may be a password.
 * @param {unknown} value
 * @param {string} name
 */
export function word(value, name) {
  if (typeof value === "string" || Buffer.isBuffer(value)) return value;
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  throw new TypeError(`${name} takes a string or a number, not ${value === null ? null : typeof value}`);
}

/** @param {string} name */
const keyword = (name) => KEYWORDS[name] ?? name.toUpperCase();

/** @type {(name: string, value: any) => (string | Buffer)[]} */
function option(name, value) {
  const one = (/** @type {unknown[]} */ ...values) => [keyword(name), ...values.map((it) => word(it, name))];
  if (FLAGS.has(name)) return value ? one() : [];
  if (value === undefined || value === null) return [];
  if (name === "tags") return (typeof value === "string" ? [value] : [...value]).flatMap((tag) => one(tag));
  if (name === "targets") {
    return (value instanceof Map ? [...value] : Object.entries(value)).flatMap((target) => one(...target));
  }
  // A larger number is a Unix time, which must come as a Date.
  if (name === "expires" && typeof value === "number" && value < 1e9) return ["PX", String(Math.round(value * 1000))];
  if (["expires", "notBefore", "notAfter"].includes(name)) {
    if (!(value instanceof Date) || isNaN(+value)) throw new TypeError(`${name} takes a Date, not ${value}`);
    return one(name === "expires" ? +value : Math.floor(+value / 1000));
  }
  return one(value);
}
