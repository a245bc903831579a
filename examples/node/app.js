// An app that shortens URLs and redirects to them by itself.
import express from "express";
import { createClient, createCluster, RedisClient } from "redis";
import { BadUrlError, createLinks, DeniedError, redirects } from "redis-shorten";

const links = createLinks(await connect(process.env.REDIS_URL ?? "redis://127.0.0.1:6379"));
const app = express();

app.use("/s", redirects(links));

app.post("/links", express.raw({ type: () => true }), async (request, response) => {
  try {
    response.status(201).json({ code: await links.shorten(request.body ?? "") });
  } catch (error) {
    if (!(error instanceof BadUrlError || error instanceof DeniedError)) throw error;
    response.status(400).json({ detail: error.message });
  }
});

app.listen(Number(process.env.PORT ?? 8000), "127.0.0.1");

/** @param {string} url that of a standalone server, or of any node of a cluster */
async function connect(url) {
  const server = await createClient({ url }).on("error", console.error).connect();
  if (!String(await server.info("cluster")).includes("cluster_enabled:1")) return server;
  await server.close();
  // The nodes that the URL does not name need its credentials and its choice of TLS too.
  const { username, password } = RedisClient.parseURL(url);
  const socket = url.startsWith("rediss:") ? { tls: /** @type {const} */ (true) } : {};
  const cluster = createCluster({ rootNodes: [{ url }], defaults: { username, password, socket } });
  return cluster.on("error", console.error).connect();
}
