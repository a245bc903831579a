// Sends a command through any of the supported clients, to the node of its first argument.

import { createRequire } from "node:module";
import { setTimeout } from "node:timers/promises";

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
