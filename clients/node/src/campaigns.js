// Changes all the links that have a tag.

import { commands } from "./commands.js";
import { hasCode } from "./errors.js";
import { list, scan } from "./queries.js";

/** @import { Primaries } from "./primaries.js" */
/** @import { BulkOptions, BulkResult, Command, Link, Links } from "./types.js" */

/** No link can have this code, so a command on it only has its options and permissions checked. */
const NO_CODE = ".";
const LINKS_IN_A_STEP = 1000;
/** Any other refusal is about the server or the user, so the other links would fare no better. */
const ABOUT_ONE_LINK = ["ERR", "BADURL", "DENIED", "QUOTA", "SHARED"];

/** @type {(links: Pick<Links, "run" | "bulk">, primaries: Primaries) => Pick<Links, "editAll" | "deleteAll">} */
export function campaigns(links, primaries) {
  /** @type {(command: Command<boolean>, options: BulkOptions, withRetired: boolean) => Promise<BulkResult>} */
  async function changeAll(command, { tag, confirm, progress }, withRetired) {
    if (!tag || typeof tag !== "string") throw new TypeError("tag must name the links to change");
    if (confirm !== true && typeof confirm !== "function") {
      throw new TypeError("confirm takes a function of the number of links, or true");
    }
    await links.run(command);

    // All are found first, so that no more links change than were agreed to.
    const codes = await findCodes(primaries, tag, withRetired);
    const result = { matched: codes.length, changed: 0, refused: new Map(), cancelled: false };
    if (codes.length > 0 && confirm !== true) {
      const answer = await confirm(codes.length);
      // The text "no" would pass for a yes.
      if (typeof answer !== "boolean") throw new TypeError(`confirm must return true or false, not ${answer}`);
      if (!answer) return { ...result, cancelled: true };
    }

    const [name, , ...options] = command.words;
    for (let start = 0; start < codes.length; start += LINKS_IN_A_STEP) {
      const step = codes.slice(start, start + LINKS_IN_A_STEP);
      const batch = step.map((code) => ({ ...command, words: [name, code, ...options] }));
      for (const [n, reply] of (await links.bulk(batch, { keepErrors: true })).entries()) {
        if (typeof reply === "boolean") result.changed += Number(reply);
        else if (ABOUT_ONE_LINK.includes(reply.code)) result.refused.set(step[n], reply);
        else throw reply;
      }
      await progress?.(start + step.length, codes.length);
    }
    return result;
  }

  return {
    editAll: async ({ tag, confirm, progress, ...changes }) =>
      changeAll(commands.edit(NO_CODE, changes), { tag, confirm, progress }, false),
    deleteAll: async ({ tag, confirm, progress, ...flags }) =>
      changeAll(commands.delete(NO_CODE, flags), { tag, confirm, progress }, Boolean(flags.erase || flags.purge)),
  };
}

/**
 * From the index, unless retired codes are wanted or the server has no room for one.
 * @type {(primaries: Primaries, tag: string, withRetired: boolean) => Promise<string[]>}
 */
async function findCodes(primaries, tag, withRetired) {
  /** @param {AsyncIterable<Link>} found */
  async function codesOf(found) {
    const codes = new Set();
    for await (const link of found) if (withRetired || link.status !== "deleted") codes.add(link.code);
    return [...codes];
  }

  try {
    if (!withRetired) return await codesOf(list(primaries, { tag }));
  } catch (error) {
    if (!hasCode(error, "OOM")) throw error;
  }
  return codesOf(scan(primaries, tag));
}
