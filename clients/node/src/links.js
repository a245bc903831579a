// The commands as methods, over the app's own client.

import { campaigns } from "./campaigns.js";
import { commands } from "./commands.js";
import { classified, ShortenError } from "./errors.js";
import { checked } from "./options.js";
import { Primaries } from "./primaries.js";
import { list, sumStats, totals } from "./queries.js";
import { senderFor } from "./transport.js";

/** @import * as Types from "./types.js" */

/** Longer pipelines are no faster, and keep the server's other clients waiting. */
const PIPELINE_LENGTH = 1000;

/** @type {typeof Types.createLinks} */
export function createLinks(client, options = {}) {
  const { namespace } = checked(options, ["namespace", "maxWait", "onWait"]);
  const send = senderFor(client);
  const primaries = new Primaries(client, { ...options });

  /** @type {Types.Links["run"]} */
  async function run({ words, parse }, { signal } = {}) {
    try {
      return parse(await send(namespace ? [...words, "NS", namespace] : words, signal));
    } catch (error) {
      throw classified(error);
    }
  }

  /** @type {(batch: Iterable<Types.Command<any>>, options?: { keepErrors?: boolean }) => Promise<any[]>} */
  async function bulk(batch, options = {}) {
    const { keepErrors } = checked(options, ["keepErrors"]);
    const all = [...batch];
    const results = [];
    for (let start = 0; start < all.length; start += PIPELINE_LENGTH) {
      // Commands that start together go out without waiting for each other's replies.
      const running = all.slice(start, start + PIPELINE_LENGTH).map((command) => run(command));
      for (const result of await Promise.allSettled(running)) {
        if (result.status === "fulfilled") results.push(result.value);
        else if (keepErrors && result.reason instanceof ShortenError) results.push(result.reason);
        else throw result.reason;
      }
    }
    return results;
  }

  const methods = Object.entries(commands).map(([name, build]) => [
    name,
    async (/** @type {unknown[]} */ ...args) => run(build(...args)),
  ]);
  return {
    ...Object.fromEntries(methods),
    ...campaigns({ run, bulk }, primaries),
    list: list.bind(null, primaries),
    totals: totals.bind(null, primaries),
    sumStats: sumStats.bind(null, primaries),
    namespace,
    run,
    bulk,
  };
}
