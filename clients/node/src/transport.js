// Sends a command through any of the supported clients, to the node of its first argument or to one primary.

import { createRequire } from "node:module";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

/**
 * `signal` withdraws a command that is still waiting for a connection.
 * @typedef {(words: (string | Buffer)[], signal?: AbortSignal) => Promise<unknown>} Send
 */

/**
 * Replies come in their default types, whatever the client is set to.
 * @param {AbortSignal} [signal]
 */
const optionsFor = (signal) => ({ typeMapping: {}, ...(signal && { abortSignal: signal }) });

/** @type {(client: any) => Send} */
export function senderFor(client) {
  if (typeof client?.sendCommand !== "function") {
    throw new TypeError("createLinks takes a client of node-redis or ioredis; await a promise of one first");
  }
  if ("defineCommand" in client) return ioredisSender(client);
  if ("masters" in client) return (words, signal) => client.sendCommand(words[1], false, words, optionsFor(signal));
  if ("getMasterNode" in client) return (words, signal) => client.sendCommand(false, words, optionsFor(signal));
  return (words, signal) => client.sendCommand(words, optionsFor(signal));
}

/**
 * `primaries` has a sender for each one that the client knows, and `refresh` has it look for them again.
 * @typedef {{ primaries(): Promise<Send[]>, refresh(): Promise<unknown> }} Cluster
 */

/** @type {(client: any) => Cluster | null} */
export function clusterOf(client) {
  if (client.isCluster && "defineCommand" in client) {
    return {
      async primaries() {
        // Until it has connected, it knows only the nodes that it was given.
        if (client.status !== "ready") await client.ping();
        return client.nodes("master").map(senderFor);
      },
      refresh: promisify(client.refreshSlotsCache.bind(client)),
    };
  }
  if (!("masters" in client)) return null;
  const connections = () => client.masters.map((/** @type {unknown} */ node) => client.nodeClient(node));
  return {
    primaries: async () => (await Promise.all(connections())).map(senderFor),
    // node-redis has no public way. Without this one, it looks again at its next MOVED.
    refresh: async () => client._slots?.rediscover(await Promise.any(connections())),
  };
}

/** @type {(client: any) => Send} */
function ioredisSender(client) {
  const { Command } = createRequire(import.meta.url)("ioredis");
  return async ([name, ...args], signal) => {
    // Nothing can be taken out of ioredis's own queue.
    while (signal && !["ready", "wait", "end"].includes(client.status)) await setTimeout(10, null, { signal });
    const command = new Command(name, args, { replyEncoding: "utf8" });
    // ioredis knows the keys only of the server's own commands.
    command.getKeys = () => [args[0]];
    client.sendCommand(command);
    return command.promise;
  };
}
