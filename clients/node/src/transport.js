// Sends a command through any of the supported clients, to the node of its first argument.

import { createRequire } from "node:module";

/** @typedef {(words: (string | Buffer)[]) => Promise<unknown>} Send */

/** Replies in their default types, whatever the client is set to. */
const PLAIN = { typeMapping: {} };

/** @type {(client: any) => Send} */
export function senderFor(client) {
  if (typeof client?.sendCommand !== "function") {
    throw new TypeError("createLinks takes a client of node-redis or ioredis; await a promise of one first");
  }
  if ("defineCommand" in client) return ioredisSender(client);
  if ("masters" in client) return (words) => client.sendCommand(words[1], false, words, PLAIN);
  if ("getMasterNode" in client) return (words) => client.sendCommand(false, words, PLAIN);
  return (words) => client.sendCommand(words, PLAIN);
}

/** @type {(client: any) => Send} */
function ioredisSender(client) {
  const { Command } = createRequire(import.meta.url)("ioredis");
  return ([name, ...args]) => {
    const command = new Command(name, args, { replyEncoding: "utf8" });
    // ioredis knows the keys only of the server's own commands.
    command.getKeys = () => [args[0]];
    client.sendCommand(command);
    return command.promise;
  };
}
