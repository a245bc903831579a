// Lists and the search box. Each test has namespaces of its own.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CONSOLE, E, GATEWAY, codes, field, inspect, press, shows, visit } from "./browser.js";
import { IS_CLUSTER, PORTS, on, pipe, range, redis, withPolicy } from "./redis.js";

async function search(page, text) {
  await page.getByLabel("Search for").fill(text);
  await press(page, "Search");
}

test("lists are whole and ordered, a page at a time", async (t) => {
  const visits = (n) => (n * 37) % 101;
  pipe(range(100).map((n) => ["SHORTEN.RESTORE", `page-${n}`, `${E}/pages/${n}`, "NS", "many",
    "CREATED", 1750000000 + n * 86400, "VISITS", visits(n), "TITLE", `Page ${n}`, "TAG", `t${n}`, "TAG", `u${n}`]));
  redis("SHORTEN.EDIT", "page-98", "DISABLE", "NS", "many");
  const page = await visit(t, "/links?ns=many");
  await shows(page, "100 in all");
  for (const [order, rank] of [["Newest", (n) => n], ["Most visited", visits]]) {
    await press(page, order);
    const first = await codes(page);
    await press(page, "Next page");
    const sorted = range(100).sort((a, b) => rank(b) - rank(a));
    assert.deepEqual([...first, ...(await codes(page))], sorted.map((n) => `page-${n}`));
    assert.equal(await page.getByText("Next page").count(), 0);
  }

  await search(page, "page-9");
  assert.deepEqual((await codes(page)).slice(0, 3), ["page-9", "page-99", "page-98"]);
  await inspect(page, "search");
  await press(page, "Tags");
  await press(page, "Next page");
  assert.deepEqual(await page.locator("tbody th").allInnerTexts(), range(100).map((n) => `u${n}`).sort());
});

test("words are found in a title or a destination, in any order and case", async (t) => {
  redis("SHORTEN.ALIAS", "a", `${E}/shoes`, "TITLE", "Große Frühjahrs-Aktion", "TAG", "shoes", "NS", "words");
  redis("SHORTEN.ALIAS", "b", `https://shop.example/shoes?${"x".repeat(400)}`, "NS", "words");
  const page = await visit(t, "/?ns=words");
  for (const [text, found] of [
    ["AKTION", ["a"]], ["shoes", ["b", "a"]], ["shoes  große", ["a"]], ["shop.example", ["b"]],
    [`https://shop.example/shoes?${"x".repeat(400)}`, ["b"]], ["shoes boots", []],
  ]) {
    await search(page, text);
    assert.deepEqual(await codes(page), found, text);
  }
  await shows(page, "No link matches");
  await inspect(page, "no-match");
  await search(page, "Shoe");
  await press(page, "shoes 1");
  assert.equal(page.url(), `${CONSOLE}/?ns=words&tag=shoes`);
});

test("a short URL of any of our domains leads to its own link", async (t) => {
  withPolicy(t, "base-url", "first=https://go.example.com/");
  withPolicy(t, "base-url", "second=https://links.example.org/to/");
  for (const namespace of ["first", "second", "flagged"]) {
    for (const code of ["sale", "v2.", "v2", "partners/sale"]) redis("SHORTEN.ALIAS", code, `${E}/${namespace}/${code}`, "NS", namespace);
  }
  redis("SHORTEN.ALIAS", "café", `${E}/second/café`, "NOCASE", "NS", "second");
  const page = await visit(t, "/?ns=first");
  for (const [text, wanted] of [
    ["https://links.example.org/to/sale", "second/sale"],
    ["https://go.example.com/sale.", "first/sale"],
    ["(LINKS.example.org/to/sale).", "second/sale"],
    ["http://go.example.com/v2.", "first/v2."],
    ["https://go.example.com/partners/sale/?utm_source=mail", "first/partners/sale"],
    ["https://links.example.org/to/CAF%C3%89", "second/café"],
    ["https://go.example.com./sale", "first/sale"],
    ["links.example.org/to/sale?u=https://x.example/", "second/sale"],
    ["Get 20% off, 24/7: https://go.example.com/sale thanks", "first/sale"],
    ["https://go.example.com/sale/forwarded", "first/sale"],
    ["https://flag.example/sale", "flagged/sale"],
  ]) {
    await page.goto("/?ns=first");
    await search(page, text);
    assert.equal(await page.locator("dd").first().innerText(), `${E}/${wanted}`, text);
  }
  await page.goto("/?ns=first");
  for (const text of ["https://other.example/sale", "https://links.example.org/sale", "https://go.example.com/SALE"]) {
    await search(page, text);
    await shows(page, "No link matches");
  }
});

test("the gateway's own address stands in for a base URL until a tenant's has closed it", async (t) => {
  redis("SHORTEN.ALIAS", "local", E);
  const page = await visit(t, "/?ns=elsewhere");
  await search(page, `${GATEWAY}/local`);
  assert.equal(await field(page, "Short link").inputValue(), `${GATEWAY}/local`);
  withPolicy(t, "base-url", "tenant=https://tenant.example/");
  assert.equal((await fetch(`${GATEWAY}/local`, { redirect: "manual" })).status, 404);
  await page.reload();
  assert.equal(await field(page, "Code").inputValue(), "local");
});

test("among many links the leader comes first, and the chart follows the page", async (t) => {
  pipe(range(40000).map((n) => ["SHORTEN.RESTORE", n, `${E}/${n}`, "VISITS", (n * 7919) % 40001, "NS", "large"]));
  redis("SHORTEN.VISIT", "7", "COUNTRY", "NO", "NS", "large");
  const leader = String(range(40000).find((n) => (n * 7919) % 40001 === 40000));
  const page = await visit(t, "/?ns=large");
  await page.locator("#sources").getByText("Norway").waitFor();
  assert.equal(await page.locator(".chart rect").count(), 30);
  assert.equal(await page.locator(".few a").first().innerText(), leader);
  assert.match(await (await page.request.get("/?ns=large")).text(), /Show the chart/);
  await search(page, "com/39999");
  assert.deepEqual(await codes(page), ["39999"]);
});

test("a page that must wait says so, and fills in by itself", { skip: !IS_CLUSTER }, async (t) => {
  redis("SHORTEN.ALIAS", "patient", E, "NS", "waiting");
  on(PORTS[0], "CLUSTER", "SETSLOT", 0, "MIGRATING", on(PORTS[1], "CLUSTER", "MYID"));
  const settle = () => on(PORTS[0], "CLUSTER", "SETSLOT", 0, "STABLE");
  t.after(settle);
  const page = await visit(t, "/?ns=waiting");
  await shows(page, "The links are being counted.");
  await inspect(page, "waiting");
  await field(page, "URL to shorten").fill("half typed");
  settle();
  await page.getByRole("link", { name: "patient" }).waitFor();
  assert.equal(await field(page, "URL to shorten").inputValue(), "half typed");
});
