// Asks every primary about its links, and waits for those that are not ready.

import { setTimeout } from "node:timers/promises";
import { classified, hasCode, ShortenError } from "./errors.js";
import { clusterOf, senderFor } from "./transport.js";

/** @import { Cluster, Send } from "./transport.js" */
/** @import { Client, Command, LinksOptions } from "./types.js" */

/**
 * In a cluster, `slots` is what `ownSlots` gave at the start.
 * @typedef {{ send: Send, slots?: string[] }} Primary
 */

/**
 * The command for the page after a cursor. A cursor is null before the first page and after the last.
 * @template T
 * @typedef {(cursor: string | null) => Command<[string | null, T]>} PageCommand
 */

const SLOTS = 16384;
const MAX_WAIT_MS = 60_000;
const RETRY_MS = 100;

const slotsAreMoving = () =>
  new ShortenError("TRYAGAIN the cluster's slots are moving, so links could be missed; retry when that is over");

export class Primaries {
  #client;
  #options;

  /**
   * @param {Client} client
   * @param {LinksOptions} options
   */
  constructor(client, options) {
    this.#client = client;
    this.#options = options;
  }

  /**
   * Pages through the answer of each primary, with a cursor for each.
   * @template T
   * @param {PageCommand<T>} command
   */
  async pager(command) {
    /** @type {Map<Primary, string | null>} Only the primaries that have more to give. */
    const cursors = new Map((await this.#find()).map((primary) => [primary, null]));

    /** One more page from each of these primaries, or from all that have more. */
    const next = async (primaries = [...cursors.keys()]) => {
      const replies = await this.#ask(primaries, (primary) => command(cursors.get(primary) ?? null));
      for (const [primary, [cursor]] of replies) {
        if (cursor === null) cursors.delete(primary);
        else cursors.set(primary, cursor);
      }
      return [...replies.values()].map(([, page]) => page);
    };
    return { cursors, next };
  }

  /**
   * Every page of every primary, in no order.
   * @template T
   * @param {PageCommand<T>} command
   */
  async *pages(command) {
    const { cursors, next } = await this.pager(command);
    while (cursors.size > 0) yield* await next();
  }

  /**
   * The server, or primaries that have all the slots between them.
   * @returns {Promise<Primary[]>}
   */
  async #find() {
    const cluster = clusterOf(this.#client);
    if (!cluster) return [{ send: senderFor(this.#client) }];
    return this.#retrying(() =>
      knownPrimaries(cluster).catch(async () => {
        // The client may not know of a new primary yet.
        await cluster.refresh();
        return knownPrimaries(cluster);
      }),
    );
  }

  /**
   * @template T
   * @param {Primary[]} primaries
   * @param {(primary: Primary) => Command<T>} commandFor
   */
  async #ask(primaries, commandFor) {
    const { namespace } = this.#options;
    /** @type {Map<Primary, T>} */
    const replies = new Map();
    const askOne = async (/** @type {Primary} */ primary) => {
      const { words, parse } = commandFor(primary);
      replies.set(primary, parse(await primary.send(namespace ? [...words, "NS", namespace] : words)));
    };
    await this.#retrying(async () => {
      const results = await Promise.allSettled(primaries.filter((it) => !replies.has(it)).map(askOne));
      for (const result of results) if (result.status === "rejected") throw result.reason;
    });
    // A link that moves between two primaries could be missed on both, or counted twice.
    const check = async (/** @type {Primary} */ { send, slots }) => {
      if (slots && String(slots) !== String(await ownSlots(send))) throw slotsAreMoving();
    };
    await Promise.all(primaries.map(check));
    return replies;
  }

  /**
   * @template T
   * @param {() => Promise<T>} attempt
   */
  async #retrying(attempt) {
    const { maxWait = MAX_WAIT_MS, onWait } = this.#options;
    const deadline = performance.now() + maxWait;
    for (;;) {
      try {
        return await attempt();
      } catch (cause) {
        const error = classified(cause);
        if (!hasCode(error, "TRYAGAIN") || performance.now() >= deadline) throw error;
        await onWait?.(error.message.replace("TRYAGAIN ", ""));
      }
      await setTimeout(RETRY_MS);
    }
  }
}

/** @param {Cluster} cluster */
async function knownPrimaries(cluster) {
  const senders = await cluster.primaries();
  const nodes = await Promise.all(senders.map(async (send) => ({ send, slots: await ownSlots(send) })));
  let covered = 0;
  for (const range of nodes.flatMap(({ slots }) => slots.slice(1))) {
    if (range.startsWith("[")) throw slotsAreMoving();
    const [first, last = first] = range.split("-").map(Number);
    covered += last - first + 1;
  }
  if (covered !== SLOTS) throw slotsAreMoving();
  return nodes.filter(({ slots }) => slots.length > 1);
}

/**
 * A primary's epoch, which shows even a move there and back, and then its ranges of slots. A slot that is on its way
 * is in brackets. A replica gives nothing.
 * @param {Send} send
 */
async function ownSlots(send) {
  const lines = String(await send(["CLUSTER", "NODES"])).split("\n");
  const fields = lines.find((line) => line.includes("myself,master"))?.split(" ");
  return fields ? [fields[6], ...fields.slice(8)] : [];
}
