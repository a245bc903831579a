// The Node package's commands, as it is installed.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import net from "node:net";
import { pipeline } from "node:stream";
import { after, beforeEach, describe, test } from "node:test";
import { Cluster, Redis } from "ioredis";
import { createClient, createCluster, createSentinel, RESP_TYPES } from "redis";
import * as shorten from "redis-shorten";

const { commands, createLinks } = shorten;
const E = "https://example.com";
const END = new Date("2099-01-02T03:04:05Z");
const standalone = [Number(process.env.STANDALONE_PORT)];
const cluster = String(process.env.CLUSTER_PORTS).split(" ").map(Number);
const [url, nodeUrl] = [standalone, cluster].map(([port]) => `redis://127.0.0.1:${port}`);
const sentinels = [{ host: "127.0.0.1", port: Number(process.env.SENTINEL_PORT) }];
const asBuffers = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } };

const setups = [
  { name: "node-redis, RESP2", ports: standalone, connect: () => createClient({ url, RESP: 2 }).connect() },
  {
    name: "node-redis, RESP3 and buffers",
    ports: standalone,
    connect: () => createClient({ url, RESP: 3, commandOptions: asBuffers }).connect(),
  },
  {
    name: "node-redis on a cluster",
    ports: cluster,
    connect: () => createCluster({ rootNodes: [{ url: nodeUrl }] }).connect(),
  },
  {
    name: "node-redis behind Sentinel",
    ports: standalone,
    connect: () => createSentinel({ name: "links", sentinelRootNodes: sentinels, reserveClient: true }).connect(),
  },
  { name: "ioredis", ports: standalone, connect: () => new Redis(url, { keyPrefix: "app:" }) },
  { name: "ioredis on a cluster", ports: cluster, connect: () => new Cluster([nodeUrl], { enableAutoPipelining: true }) },
  { name: "ioredis behind Sentinel", ports: standalone, connect: () => new Redis({ name: "links", sentinels }) },
];

for (const { name, ports, connect } of setups) {
  const client = await connect();
  const links = createLinks(client, { namespace: "acme" });
  const nodes = ports.map((port) => new Redis(port, "127.0.0.1"));
  const onEach = (/** @type {string} */ name, /** @type {string[]} */ ...words) =>
    Promise.all(nodes.map((node) => node.call(name, ...words)));

  await describe(name, () => {
    beforeEach(async () => {
      for (const list of ["base-url", "deny-hosts"]) await onEach("SHORTEN.POLICY", "SET", list, "");
      await onEach("FLUSHALL");
      await onEach("CONFIG", "RESETSTAT");
    });
    after(() => Promise.all([client, ...nodes].map((it) => ("destroy" in it ? it.destroy() : it.disconnect()))));

    test("a link comes back with all that it was given", async () => {
      await onEach("SHORTEN.POLICY", "ADD", "base-url", "acme=https://go.example/");
      const rules = {
        expires: new Date(+END + 1007),
        notBefore: new Date(+END - 5000),
        notAfter: END,
        maxVisits: 3,
        fallback: `${E}/over`,
        targets: { "language:fr": `${E}/fr`, "device:ios": `${E}/ios` },
        title: "Grüße",
        tags: ["a", "b"],
      };
      const code = await links.create("order-é", `${E}/é`, { length: 16, ...rules });
      const link = await links.info(code);
      assert.ok(link?.created && Math.abs(+link.created - Date.now()) < 300_000);
      const same = { code, visits: 0, shared: false, id: "order-é", created: link.created, creator: null };
      const shortUrl = `https://go.example/${code}`;
      assert.deepEqual(link, { ...same, shortUrl, url: `${E}/é`, status: "pending", ...rules });
      assert.deepEqual([code.length, await links.find("order-é", { full: true })], [16, shortUrl]);

      const none = Object.fromEntries(Object.keys(rules).map((rule) => [rule, null]));
      assert.ok(await links.edit(code, { ...none, url: E, disabled: true, tags: [], title: undefined }));
      const cleared = { ...none, targets: {}, tags: [], title: "Grüße" };
      assert.deepEqual(await links.info(code), { ...same, shortUrl, url: E, status: "disabled", ...cleared });
      await links.edit(code, { disabled: false, expires: 3600 });
      assert.equal(Math.round((Number((await links.info(code))?.expires) - Date.now()) / 600_000), 6);
      assert.deepEqual([await links.delete(code), await links.delete(code)], [true, false]);
      assert.ok(await links.delete(code, { purge: true }));
      assert.deepEqual([await links.info(code), await links.stats(code), await links.find("x")], [null, null, null]);
    });

    test("visits are counted and reported", async () => {
      const code = await links.shorten(E);
      assert.deepEqual([await links.lookup(E), await links.expand(code), await links.expand("x")], [code, E, null]);
      assert.equal(await links.visit(code, { visitor: "ann", referrer: "a.example", browser: "9", country: "fr" }), E);
      await links.visit(code, { bot: true });
      await links.visit(code, { browser: "Firefox" });
      assert.deepEqual(await links.redirect(code, { query: "a=1", browser: "Firefox" }), {
        ...{ status: 302, location: `${E}?a=1`, outcome: "counted" },
        ...{ id: null, nextCode: null, namespace: "acme" },
      });
      const { days, ...counts } = (await links.stats(code, { days: 2 })) ?? assert.fail();
      assert.ok(days.length > 0 && days.every(({ day }) => Date.now() - +day < 2 * 86_400_000));
      assert.deepEqual(counts, {
        ...{ visits: 3, visitors: 1, bots: 1 },
        referrers: [{ name: "a.example", visits: 1 }],
        browsers: [
          { name: "Firefox", visits: 2 },
          { name: "9", visits: 1 },
        ],
        countries: [{ name: "FR", visits: 1 }],
      });
    });

    test("each refusal has its class", async () => {
      await links.alias("docs", E);
      await onEach("SHORTEN.POLICY", "ADD", "deny-hosts", "bad.example");
      for (const [kind, code, command] of /** @type {const} */ ([
        [shorten.BadUrlError, "BADURL", commands.shorten("example.com")],
        [shorten.BadCodeError, "BADCODE", commands.alias("a b", E)],
        [shorten.DeniedError, "DENIED", commands.shorten("https://bad.example/")],
        [shorten.TakenError, "TAKEN", commands.alias("docs", E, { nx: true })],
        [shorten.SharedError, "SHARED", commands.delete(await links.shorten(E))],
        [shorten.ShortenError, "ERR", commands.shorten(E, { maxVisits: 0 })],
      ])) {
        const batch = [command];
        await assert.rejects(links.bulk(batch), { name: kind.name, code });
        assert.ok((await links.bulk(batch, { keepErrors: true }))[0] instanceof kind);
      }
    });

    test("a mistaken option sends nothing", async () => {
      // @ts-expect-error
      await assert.rejects(links.shorten(E, { maxvisits: 1 }), /maxVisits/);
      // @ts-expect-error
      await assert.rejects(links.alias("a", E, { notAfter: "2099-01-01" }), /takes a Date/);
      // @ts-expect-error
      await assert.rejects(links.create(undefined, E), TypeError);
      await assert.rejects(links.shorten(E, { expires: Date.now() / 1000 }), /takes a Date/);
      // @ts-expect-error
      assert.throws(() => createLinks(client, "acme"), /namespace/);
      assert.deepEqual(new Set(await onEach("DBSIZE")), new Set([0]));
    });

    test("bulk calls go to the right nodes without waiting, and keep their order", async () => {
      const urls = Array.from({ length: 1600 }, (_, n) => `${E}/${n}`);
      const codes = await links.bulk(urls.map((url) => commands.create(url, url)));
      assert.deepEqual(await links.bulk(codes.map((code) => commands.expand(code))), urls);
      assert.doesNotMatch(String(await onEach("INFO", "errorstats")), /MOVED/);

      // In a pause, all that was sent piles up, to be read in a few pieces.
      await onEach("CONFIG", "RESETSTAT");
      await onEach("CLIENT", "PAUSE", "300", "ALL");
      await links.bulk(codes.slice(0, 900).map((code) => commands.expand(code)));
      const writes = String(await onEach("INFO", "stats")).matchAll(/total_writes_processed:(\d+)/g);
      assert.ok([...writes].reduce((sum, [, count]) => sum + Number(count), 0) < 450);
    });
  });
}

/** @type {(t: import("node:test").TestContext, server: import("node:net").Server, port?: number) => Promise<number>} */
async function listen(t, server, port = 0) {
  await once(server.listen(port, "127.0.0.1"), "listening");
  t.after(() => void server.close());
  return /** @type {import("node:net").AddressInfo} */ (server.address()).port;
}

/** @type {(port: number, target: string) => Promise<Response>} */
const get = (port, target) => fetch(`http://127.0.0.1:${port}${target}`, { redirect: "manual" });

test("a handler takes its own pages and flags, and outlives their mistakes", async (t) => {
  const client = new Redis(url);
  t.after(() => client.disconnect());
  const links = createLinks(client, { namespace: "" });
  await links.bulk([commands.alias("pay", `${E}?to=acme`), commands.alias("off", E, { disabled: true })]);
  /** @type {string[]} */
  const logged = [];
  const handler = shorten.redirects(links, {
    render: (status) => (status === 404 ? "our 404" : assert.fail()),
    overrideQuery: true,
    lowercaseFallback: true,
    onClick: () => Promise.reject(new Error("the hook's own")),
    log: (message) => logged.push(message),
  });
  const port = await listen(t, createServer(handler));
  assert.equal((await get(port, "/PAY?to=b")).headers.get("location"), `${E}?to=b`);
  assert.equal(await (await get(port, "/other")).text(), "our 404");
  assert.equal((await get(port, "/off")).status, 500);
  assert.deepEqual(logged, ["onClick failed", "Answering 500"]);
});

for (const kind of ["node-redis", "ioredis"]) {
  test(`${kind}: a click that timed out while Redis was away does not run when it is back`, async (t) => {
    const relay = net.createServer((socket) => {
      pipeline(socket, net.connect(standalone[0], "127.0.0.1"), socket, () => {});
    });
    const relayPort = await listen(t, relay);
    await once(relay.close(), "close");
    const away = `redis://127.0.0.1:${relayPort}`;
    const client = kind === "ioredis" ? new Redis(away, { maxRetriesPerRequest: null }) : createClient({ url: away });
    const events = /** @type {import("node:events").EventEmitter} */ (client).on("error", () => {});
    const ready = new Promise((resolve) => events.once("ready", resolve));
    if ("destroy" in client) client.connect();
    t.after(() => ("destroy" in client ? client.destroy() : client.disconnect()));
    const direct = new Redis(url);
    t.after(() => direct.disconnect());
    await createLinks(direct).alias(kind, E);

    const links = createLinks(client, { namespace: "" });
    const port = await listen(t, createServer(shorten.redirects(links, { timeout: 50, log() {} })));
    assert.equal((await get(port, `/${kind}`)).status, 503);
    await listen(t, relay, relayPort);
    await ready;
    assert.equal((await links.info(kind))?.visits, 0);
  });
}
