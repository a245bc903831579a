// The Node package's commands, as it is installed.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import net from "node:net";
import { pipeline } from "node:stream";
import { after, beforeEach, describe, test } from "node:test";
import { inspect } from "node:util";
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

/** @type {(links: shorten.Links, size: number, tag?: string) => Promise<string[]>} */
const campaign = (links, size, tag = "sms") =>
  links.bulk(Array.from({ length: size }, (_, n) => commands.create(`${tag}-${n}`, `${E}/${n}`, { tags: [tag] })));

/** @param {AsyncIterable<shorten.Link>} found */
async function all(found) {
  const links = [];
  for await (const link of found) links.push(link);
  return links;
}

/** @type {(matched: number, changed: number, cancelled?: boolean) => shorten.BulkResult} */
const outcome = (matched, changed, cancelled = false) => ({ matched, changed, refused: new Map(), cancelled });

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
      const { created } = link;
      const same = {
        ...{ code, visits: 0, shared: false, id: "order-é", created, creator: null, error: null },
        ...{ nocase: false, exact: false, password: false },
      };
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
        devices: [],
        targets: [],
      });
    });

    test("a path in any case, with a password and an exact URL", async () => {
      const code = await links.alias("Team/ÉTÉ", E, { nocase: true, exact: true, password: "sésame" });
      async function flags() {
        const link = (await links.info(code)) ?? assert.fail();
        assert.deepEqual(await all(links.list({ search: "team/" })), [link]);
        return [link.nocase, link.exact, link.password];
      }
      assert.deepEqual([code, await links.alias("Other", E, { nocase: false })], ["team/été", "Other"]);
      assert.deepEqual([await flags(), await links.expand(code), await links.visit(code)], [[true, true, true], null, null]);
      assert.equal((await links.redirect(code, { password: "guess" })).status, 403);
      assert.equal((await links.redirect(code, { password: "sésame", count: false })).outcome, "password");
      assert.equal((await links.redirect(code, { password: "sésame", query: "a=1" })).location, E);

      await links.edit(code, { exact: false, password: "new" });
      assert.deepEqual([await flags(), (await links.redirect(code, { password: "new" })).location], [[true, false, true], E]);
      await links.edit(code, { nocase: null, exact: true, password: null });
      assert.deepEqual([await flags(), await links.expand(code)], [[false, true, false], E]);
      assert.deepEqual([(await links.stats(code))?.visits, await links.delete(code)], [2, true]);
    });

    test("a split keeps its visitors, and counts its variants", async () => {
      const targets = { "share:50": `${E}/b` };
      const codes = await links.bulk([1, 2, 3, 4, 5, 6].map((n) => commands.alias(`ab/${n}`, E, { targets })));
      const visitors = codes.flatMap((code) => Array.from({ length: 40 }, (_, n) => [code, `${n}`]));
      const urls = await links.bulk(visitors.map(([code, visitor]) => commands.visit(code, { visitor, device: "linux" })));
      assert.deepEqual(await links.bulk(visitors.map(([code, visitor]) => commands.expand(code, { visitor }))), urls);
      for (const [stats, total] of /** @type {const} */ ([[await links.stats(codes[0]), 40], [await links.sumStats(), 240]])) {
        const rest = urls.slice(0, total).filter((url) => url === E).length;
        const variants = stats?.targets.map(Object.values).sort();
        assert.deepEqual(variants, [["default", rest], ["share:50", total - rest]]);
        assert.deepEqual(stats?.devices, [{ name: "linux", visits: total }]);
      }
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

      // In a pause, all that was sent piles up, to be read in a few pieces. It stays below 16 KB, because
      // Valkey 9.1 can leave the rest unanswered.
      await onEach("CONFIG", "RESETSTAT");
      await onEach("CLIENT", "PAUSE", "300", "ALL");
      await links.bulk(codes.slice(0, 200).map((code) => commands.expand(code)));
      const writes = String(await onEach("INFO", "stats")).matchAll(/total_writes_processed:(\d+)/g);
      assert.ok([...writes].reduce((sum, [, count]) => sum + Number(count), 0) < 100);
    });

    test("lists and sums are merged in the order of the module", async () => {
      const codes = await campaign(links, 500);
      const plain = await links.bulk([1, 2, 3, 4, 5, 6].map((n) => commands.shorten(`${E}/plain/${n}`)));
      await links.delete(String(codes.pop()));
      const visits = [...codes.slice(0, 400), ...codes.slice(0, 8)].map((code, n) =>
        commands.visit(code, { browser: ["b", "10", "9", "Z"][n % 4], country: n ? "fr" : "de" }),
      );
      await links.bulk([...visits, commands.visit(plain[0])]);

      const newest = await all(links.list());
      const listed = newest.map((link) => link.code);
      assert.deepEqual(listed.toSorted(), [...codes, ...plain].sort());
      assert.deepEqual(listed.slice(codes.length), plain.sort().reverse());
      assert.deepEqual(newest, newest.toSorted((one, other) => Number(other.created) - Number(one.created)));
      assert.deepEqual(newest[0], await links.info(listed[0]));
      const ranked = newest.toSorted((one, other) => other.visits - one.visits);
      assert.deepEqual(await all(links.list({ by: "visits" })), ranked);
      assert.deepEqual(await all(links.list({ by: "visits", limit: 10 })), ranked.slice(0, 10));
      const unvisited = newest.filter((link) => link.id && !link.visits);
      assert.deepEqual(await all(links.list({ tag: "sms", unvisited: true })), unvisited);
      const matches = newest.filter((link) => link.url.includes("com/1"));
      assert.deepEqual(await all(links.list({ search: "COM/1" })), matches);
      assert.deepEqual([await all(links.list({ tag: "other" })), await all(links.list({ limit: 0 }))], [[], []]);

      const { bytes, ...totals } = await links.totals({ tag: "sms" });
      assert.deepEqual(totals, { links: 499, visited: 400, visits: 408 });
      assert.ok(bytes > 0 && (await links.totals()).bytes > bytes);
      const stats = await links.sumStats({ tag: "sms", days: 2 });
      const byDay = stats.days.reduce((sum, day) => sum + day.visits, 0);
      assert.deepEqual([stats.visits, byDay, (await links.sumStats()).visits], [408, 408, 409]);
      assert.deepEqual(stats.browsers, ["10", "9", "Z", "b"].map((name) => ({ name, visits: 102 })));
      assert.deepEqual(stats.countries.map(Object.values), [["FR", 407], ["DE", 1]]);
    });

    test("a campaign is not changed by accident", async () => {
      await campaign(links, 5);
      for (const options of /** @type {any[]} */ ([
        { confirm: true },
        { tag: "", confirm: true },
        { tag: "sms" },
        { tag: "sms", confirm: () => "no" },
        { tag: "sms", confirm: true, unvisited: true },
      ])) {
        await assert.rejects(links.editAll({ title: "t", ...options }), TypeError);
        await assert.rejects(links.deleteAll(options), TypeError);
      }
      assert.deepEqual(await links.deleteAll({ tag: "sms", confirm: async () => false }), outcome(5, 0, true));
      const unasked = { tag: "sms", confirm: () => assert.fail() };
      await assert.rejects(links.editAll({ ...unasked, url: "no URL" }), shorten.BadUrlError);
      assert.deepEqual((await all(links.list())).map((link) => link.title), Array(5).fill(null));
    });

    test("a full server can be emptied", async (t) => {
      const links = createLinks(client, { namespace: randomUUID() });
      const [retired] = await campaign(links, 20);
      await campaign(links, 3, "mail");
      await links.delete(retired);
      await onEach("CONFIG", "SET", "maxmemory", "1");
      t.after(() => onEach("CONFIG", "SET", "maxmemory", "0"));
      await assert.rejects(links.totals(), { code: "OOM" });
      await assert.rejects(links.editAll({ tag: "sms", title: "t", confirm: () => assert.fail() }), { code: "OOM" });
      assert.deepEqual(await links.deleteAll({ tag: "sms", confirm: true }), outcome(19, 19));
      assert.deepEqual(await links.deleteAll({ tag: "sms", erase: true, confirm: true }), outcome(20, 20));
      assert.deepEqual(await links.deleteAll({ tag: "mail", purge: true, confirm: true }), outcome(3, 3));
    });

    // The rest take longer, and one client of each kind is enough for them.
    if (/Sentinel|buffers/.test(name)) return;

    test("a campaign is changed in steps, and can be changed again", async () => {
      const [gone, retired, kept] = await campaign(links, 1010);
      const shared = await links.shorten(E);
      await links.alias("other", E, { tags: ["mail"] });
      await links.edit(shared, { tags: ["sms"], force: true });
      await links.delete(retired);
      /** @type {unknown[]} */
      const calls = [];
      const { matched, changed, refused } = await links.editAll({
        tag: "sms",
        url: `${E}/new`,
        tags: ["sms", "moved"],
        confirm(count) {
          calls.push(count);
          return links.delete(gone, { purge: true });
        },
        progress: (...step) => calls.push(step),
      });
      assert.deepEqual(calls, [1010, [1000, 1010], [1010, 1010]]);
      assert.deepEqual([matched, changed, [...refused.keys()]], [1010, 1008, [shared]]);
      assert.ok(refused.get(shared) instanceof shorten.SharedError);
      assert.equal(await links.expand(kept), `${E}/new`);

      assert.deepEqual(await links.deleteAll({ tag: "moved", confirm: true }), outcome(1008, 1008));
      assert.deepEqual(await links.deleteAll({ tag: "moved", confirm: () => assert.fail() }), outcome(0, 0));
      assert.equal((await links.deleteAll({ tag: "sms", purge: true, force: true, confirm: true })).changed, 1010);
      assert.deepEqual([await links.info(retired), await links.expand("other")], [null, E]);
    });

    test("an index is waited for", async () => {
      const namespace = randomUUID();
      const impatient = createLinks(client, { namespace, maxWait: 0 });
      await campaign(impatient, 30);
      // The first node has the slot of {b}.
      await nodes[0].eval("for n = 1, 20000 do redis.call('SET', KEYS[1] .. n, '') end", 1, "{b}");
      await assert.rejects(impatient.totals(), { code: "TRYAGAIN" });
      let message = "";
      assert.equal((await createLinks(client, { namespace, onWait: (it) => (message = it) }).totals()).links, 30);
      assert.match(message, /^the index .*% is done/);
    });

    if (ports !== cluster) return;

    test("slots that move give no wrong answer", async (t) => {
      // A page has at most 256 KiB, so each node needs several.
      const title = "t".repeat(1000);
      await links.bulk(Array.from({ length: 600 }, (_, n) => commands.create(`${n}`, `${E}/${title}`, { title })));
      const found = links.list();
      await found.next();
      await nodes[0].cluster("SETSLOT", 0, "MIGRATING", await nodes[1].cluster("MYID"));
      const settle = () => nodes[0].cluster("SETSLOT", 0, "STABLE");
      t.after(settle);
      await assert.rejects(all(found), /slots are moving/);
      const impatient = createLinks(client, { namespace: "acme", maxWait: 0 });
      await assert.rejects(impatient.deleteAll({ tag: "sms", purge: true, confirm: true }), /slots are moving/);
      assert.equal((await createLinks(client, { namespace: "acme", onWait: settle }).totals()).links, 600);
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
  await links.alias("locked", E, { password: "sesame" });
  /** @type {string[]} */
  const logged = [];
  const handler = shorten.redirects(links, {
    render: (status, _, asksPassword) => (status === 410 ? assert.fail() : `our ${status} ${asksPassword}`),
    overrideQuery: true,
    lowercaseFallback: true,
    onClick: () => Promise.reject(new Error("the hook's own")),
    log: (message) => logged.push(message),
  });
  const port = await listen(t, createServer(handler));
  assert.equal((await get(port, "/PAY?to=b")).headers.get("location"), `${E}?to=b`);
  assert.equal(await (await get(port, "/other")).text(), "our 404 false");
  assert.equal(await (await get(port, "/locked")).text(), "our 200 true");
  assert.equal((await get(port, "/off")).status, 500);
  assert.deepEqual(logged, ["onClick failed", "Answering 500"]);
});

test("a password is in no error or log", async (t) => {
  const client = new Redis(url);
  t.after(() => client.disconnect());
  const links = createLinks(client);
  const isClean = (/** @type {unknown} */ it) => !inspect(it, { depth: null }).includes("sesame");
  // As on a server without the module.
  await assert.rejects(links.run({ words: ["ABSENT", "a", "PASSWORD", "sesame"], parse: String }), isClean);
  // @ts-expect-error
  await assert.rejects(links.alias("a", E, { password: ["sesame"] }), isClean);

  // ioredis does this to a command whose connection closes.
  links.run = (command) => Promise.reject(Object.assign(new Error("Command aborted"), { command }));
  /** @type {unknown[]} */
  const logged = [];
  const port = await listen(t, createServer(shorten.redirects(links, { log: (_, cause) => logged.push(cause) })));
  await fetch(`http://127.0.0.1:${port}/a`, { method: "POST", body: "password=sesame" });
  assert.deepEqual(logged.map(isClean), [true]);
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
