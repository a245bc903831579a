// The server or the cluster that scripts/test-console has started.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

const { REDIS_CLI, REDIS_PORTS } = process.env;
export const PORTS = REDIS_PORTS.split(" ");
export const IS_CLUSTER = PORTS.length > 1;

export function on(port, ...words) {
  return execFileSync(REDIS_CLI, ["-e", "-c", "--raw", "-p", port, ...words.map(String)], { encoding: "utf8" }).trim();
}

export const redis = (...words) => on(PORTS[0], ...words);
export const everywhere = (...words) => PORTS.map((port) => on(port, ...words));

/** Each node gets all the commands, and refuses those of the others. */
export function pipe(commands) {
  const encode = (word) => `$${Buffer.byteLength(String(word))}\r\n${word}\r\n`;
  const input = commands.map((words) => `*${words.length}\r\n${words.map(encode).join("")}`).join("");
  for (const port of PORTS) {
    try {
      execFileSync(REDIS_CLI, ["-p", port, "--pipe"], { input, stdio: ["pipe", "ignore", "ignore"] });
    } catch (error) {
      if (!IS_CLUSTER) throw error;
    }
  }
}

export const range = (count) => Array.from({ length: count }, (_, index) => index + 1);

/** How many links the namespace has, with its retired codes. */
export function count(namespace) {
  const keys = everywhere("KEYS", `link:${namespace}:{*}`).join("\n");
  return keys.split("\n").filter(Boolean).length;
}

export function withPolicy(test, name, entry) {
  everywhere("SHORTEN.POLICY", "ADD", name, entry);
  test.after(() => everywhere("SHORTEN.POLICY", "REMOVE", name, entry));
}

/** With the commands that the manual names, and no others. */
export function addUser(name, keys) {
  const manual = readFileSync(new URL("../../docs/permissions.md", import.meta.url), "utf8");
  const commands = manual.match(/^ACL SETUSER app on >PASSWORD \S+ (.*)$/m)[1].split(" ");
  everywhere("ACL", "SETUSER", name, "on", ">secret", ...keys.split(" "), ...commands, "+cluster|slots", "+cluster|nodes", "+asking");
}

addUser("support", "~link:*");
