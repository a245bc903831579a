// The overview of a namespace, and a tag's page. Each test has a namespace of its own.
import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { E, codes, field, inspect, press, shows, visit } from "./browser.js";
import { pipe, range, redis, withPolicy } from "./redis.js";

const DAY = 86400;
const NOW = Math.floor(Date.now() / 1000);
const totals = (page) => page.locator(".totals strong").allInnerTexts();
const statusOf = (code, namespace) => redis("SHORTEN.INFO", code, "NS", namespace).match(/status\n(\w+)/)[1];

/** A shop's links, with a month of visits to the first. Returns the visits of each. */
function openShop() {
  const links = [
    ["spring-sale", "Spring sale, on posters", "spring", "print"], ["app", "Get the app", "product"],
    ["lookbook", "The spring lookbook", "spring", "newsletter"], ["returns", "How to return an order", "support"],
    ["partners/lyon", "Our shop in Lyon", "partners", "print"], ["gift-cards", "Gift cards", "newsletter"],
  ];
  const pick = (n, names) => names[Math.floor(names.length * (((n * 7919) % 241) / 241) ** 2)];
  const counts = links.map(([code, title, ...tags], place) => {
    redis("SHORTEN.RESTORE", code, `https://shop.example.com/${code}`, "TITLE", title, ...tags.flatMap((tag) => ["TAG", tag]),
      "CREATED", NOW - (40 - ((place * 5) % 6) * 7) * DAY, "NS", "store");
    const today = Math.floor(240 / (1 + place));
    pipe(range(today).map((n) => ["SHORTEN.VISIT", code, "NS", "store", "VISITOR", n % 190,
      "COUNTRY", pick(n, ["FR", "DE", "BE", "CA"]), "DEVICE", pick(n + 1, ["ios", "android", "windows", "macos"]),
      "REFERRER", pick(n + 2, ["news.example.org", "mail.example.net", "blog.example.com"]),
      "BROWSER", pick(n + 3, ["Chrome", "Safari", "Firefox", "Edge"])]));
    return today;
  });
  const earlier = range(29).map((age) => [Math.floor(NOW / DAY) - age, 180 + (30 - age) * 11 + ((age * 53) % 140)]);
  counts[0] += earlier.reduce((sum, [, visits]) => sum + visits, 0);
  const stats = "link:store:{spring-sale}:stats";
  redis("HSET", stats, ...earlier.flat(), "visits", `${counts[0]} ${Math.floor(NOW / DAY)} 240`);
  return counts;
}

test("the console opens on an overview, and a tag's page is the same for its links", async (t) => {
  withPolicy(t, "base-url", "store=https://go.example.com/");
  const counts = openShop();
  const sum = (...visits) => visits.reduce((a, b) => a + b).toLocaleString("en");
  const page = await visit(t, "/?ns=store");
  assert.deepEqual(await totals(page), ["6", "6", sum(...counts), sum(...counts)]);
  assert.equal(await page.locator(".chart rect").count(), 30);
  assert.deepEqual(await page.locator(".few a").allInnerTexts(), [
    "spring-sale", "app", "lookbook", "returns", "partners/lyon",
    "app", "lookbook", "returns", "partners/lyon", "gift-cards",
  ]);
  await shows(page, "France");
  await inspect(page, "overview");

  await press(page, "spring 2");
  assert.deepEqual((await totals(page)).slice(0, 3), ["2", "2", sum(counts[0], counts[2])]);
  await inspect(page, "tag");
  await press(page, "7 days");
  assert.equal(await page.locator(".chart rect").count(), 7);
  await press(page, "Most visited: see all");
  assert.deepEqual(await codes(page), ["spring-sale", "lookbook"]);
  await inspect(page, "list");
  await press(page, "spring-sale");
  assert.equal(await field(page, "Short link").inputValue(), "https://go.example.com/spring-sale");
  assert.equal(await page.locator(".chart rect[height='100']").count(), 1);
  await inspect(page, "link");
  await press(page, "Tags");
  await inspect(page, "tags");
  await press(page, "spring");
  await press(page, "New link");
  assert.equal(await field(page, "Tags").inputValue(), "spring");
  await page.goto("/?ns=store&tag=none");
  await shows(page, "No link has this tag");
  await inspect(page, "empty-tag");
});

test("a campaign downloads whole, and its text stays text", async (t) => {
  withPolicy(t, "base-url", "sheet=https://sheet.example/");
  const tag = 'été "26"/x';
  pipe(range(450).map((n) => ["SHORTEN.RESTORE", `c${n}`, `${E}/${n}`, "TAG", tag, "CREATED", 1750000000 + n, "NS", "sheet"]));
  redis("SHORTEN.EDIT", "c450", "TITLE", "=SUM(1,2)", "MAXVISITS", 5, "PASSWORD", "sesame", "NS", "sheet");
  redis("SHORTEN.ALIAS", "untagged", E, "NS", "sheet");
  const page = await visit(t, `/?ns=sheet&tag=${encodeURIComponent(tag)}`, { timezoneId: "Europe/Paris" });
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download CSV").click()]);
  assert.match(download.suggestedFilename(), /^été .26..x\.csv$/);
  const [header, first, ...rest] = (await text(await download.createReadStream())).trim().split("\n");
  assert.equal(header, "Short link,Code,Title,Destination,Status,Visits,Tags,Created,Created by,Id,Starts,Ends,Expires,Visit limit,Password");
  assert.equal(first, `https://sheet.example/c450,c450,"'=SUM(1,2)",${E}/450,active,0,"été ""26""/x",2025-06-15 17:14:10+02:00,,,,,,5,yes`);
  assert.deepEqual(rest.map((line) => line.split(",")[1]), range(449).map((n) => `c${450 - n}`));
});

test("a campaign is disabled, enabled and ended after a question", async (t) => {
  pipe(range(1200).map((n) => ["SHORTEN.ALIAS", `c${n}`, E, "TAG", "sms", "NS", "bulk"]));
  redis("SHORTEN.EDIT", "c2", "NOTAFTER", 1700000000, "NS", "bulk");
  redis("SHORTEN.ALIAS", "other", E, "TAG", "mail", "NS", "bulk");
  const statuses = () => ["c1", "c1200", "other"].map((code) => statusOf(code, "bulk")).join();
  const page = await visit(t, "/?ns=bulk&tag=sms");
  for (const [verb, status, done] of [["Disable", "disabled", "are disabled"], ["Enable", "active", "are enabled"], ["End", "ended", "have ended"]]) {
    const before = statuses();
    await press(page, `${verb} all`);
    await shows(page, `${verb} all 1,200 links with the tag “sms”?`);
    assert.equal(statuses(), before);
    if (verb === "End") await inspect(page, "end-all");
    await press(page, `${verb} them all`);
    await shows(page, `All links with this tag ${done}.`);
    assert.equal(statuses(), `${status},${status},active`);
  }
  assert.match(redis("SHORTEN.INFO", "c2", "NS", "bulk"), /notafter\n1700000000/);

  const shared = redis("SHORTEN", `${E}/shared`, "NS", "bulk");
  redis("SHORTEN.EDIT", shared, "TAG", "mail", "FORCE", "NS", "bulk");
  await page.goto("/tags/disable?ns=bulk&tag=mail");
  await press(page, "Disable them all");
  await shows(page, `${shared}\nIt is shared`);
  await inspect(page, "some-refused");
  assert.deepEqual([statusOf(shared, "bulk"), statusOf("other", "bulk")], ["active", "disabled"]);
});

test("titles, tags, URLs and referrers stay text, however long", async (t) => {
  const markup = `'"></textarea><img id=planted src=x onerror=alert(1)>`;
  const [url, code, namespace] = [`${E}/${markup}${"x".repeat(600)}`, "W".repeat(64), "n".repeat(64)];
  redis("SHORTEN.ALIAS", code, url, "TITLE", markup + " long".repeat(190), "TAG", markup, "TARGET", "country:FR", url, "NS", namespace);
  redis("SHORTEN.VISIT", code, "REFERRER", markup, "BROWSER", markup, "COUNTRY", "<b", "NS", namespace);
  redis("SET", `link:${namespace}:{raw}`, "javascript:alert(1)");
  const page = await visit(t, `/?ns=${namespace}`);
  const typed = encodeURIComponent(markup);
  for (const [name, path] of Object.entries({
    overview: "/?", tag: `/?tag=${typed}&`, tags: "/tags?", end: `/tags/end?tag=${typed}&`, search: `/links?q=${typed}&`,
    raw: "/links/raw?", edit: `/links/${code}/edit?`, delete: `/links/${code}/delete?`, link: `/links/${code}?`,
  })) {
    await page.goto(`${path}ns=${namespace}`);
    assert.equal(await page.locator("#planted, [href^=javascript]").count(), 0, path);
    await inspect(page, `long-${name}`);
  }
  assert.equal(await page.locator("main").getByText(markup, { exact: true }).count(), 3);
});
