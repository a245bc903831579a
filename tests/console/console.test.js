// The console, as support staff use it. Each test has a namespace of its own.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { once } from "node:events";
import { test } from "node:test";

import { CONSOLE, GATEWAY, inspect, open, press, redis, shows, signIn } from "./browser.js";

const E = "https://example.com";
const codes = (page) => page.locator("tbody th").allInnerTexts();

redis("ACL", "SETUSER", "support", "on", ">secret", "~link:*", "+@all");

async function search(page, by, text, order = "Newest first") {
  await page.getByLabel("Search by").selectOption(by);
  await page.getByLabel("Search for").fill(text);
  await page.getByLabel("Order").selectOption(order);
  await press(page, "Search");
}

test("signing in leads back to the page that was asked for, and signing out ends it", async (t) => {
  const page = await open(t);
  await page.goto("/links?ns=empty&by=tag");
  await page.getByLabel("User").fill("support");
  await page.getByLabel("Password").fill("wrong");
  await press(page, "Sign in");
  await shows(page, "The user or the password is wrong.");
  await inspect(page, "sign-in");
  await page.getByLabel("Password").fill("secret");
  await press(page, "Sign in");
  assert.equal(page.url(), `${CONSOLE}/links?ns=empty&by=tag`);
  await shows(page, "No links here yet");
  await inspect(page, "empty");

  await page.goto("/links/nothing");
  await shows(page, "There is no link");
  await inspect(page, "not-found");
  const cookies = await page.context().cookies();
  await press(page, "Sign out");
  await page.context().addCookies(cookies);
  await page.goto("/links");
  await shows(page, "Use your Redis user");
});

test("a URL is shortened, copied and followed by keyboard alone", async (t) => {
  const page = await open(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await signIn(page, "");
  await inspect(page, "new");
  await page.keyboard.type(`${E}/p`);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  await shows(page, "Your short link is ready.");
  for (let tabs = 0; (await page.evaluate("document.activeElement.innerText")) !== "Copy"; tabs++) {
    assert.ok(tabs < 20);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await page.getByText("Copied").waitFor();
  const copied = await page.evaluate("navigator.clipboard.readText()");
  assert.equal(copied, `${GATEWAY}/TlvtlK8`);
  assert.ok(await page.getByAltText("QR code").evaluate((image) => image.naturalWidth > 0));
  await shows(page, "No visits in the last 30 days.");
  await inspect(page, "created");
  assert.equal((await fetch(copied, { redirect: "manual" })).headers.get("location"), `${E}/p`);
});

test("a refusal appears beside its field, and keeps what was typed", async (t) => {
  redis("SHORTEN.ALIAS", "taken", E, "NS", "refusals");
  const page = await open(t);
  await signIn(page, "refusals");
  await page.getByText("Title, tags and rules").click();
  const good = {
    "Destination URL": `${E}/offer`,
    Alias: "offer",
    Title: 'The "spring" offer',
    Tags: "spring, mail",
    Ends: "2099-01-02T03:04",
    Expires: "",
    "Visit limit": "500",
    "Fallback URL": `${E}/over`,
    Targets: `device:ios ${E}/ios\nlanguage:fr ${E}/fr`,
  };
  for (const [label, bad, cause] of [
    ["Destination URL", "example.com/offer", "The scheme is missing"],
    ["Expires", "2001-01-01T00:00", "Expires is in the past"],
    ["Alias", "taken", "is in use"],
    ["Visit limit", "many", "Visit limit takes an integer"],
    ["Targets", `device:tv ${E}`, "Targets takes device:ios"],
    ["Fallback URL", "javascript:void(0)", "runs code in a browser"],
  ]) {
    const typed = Object.entries({ ...good, [label]: bad });
    for (const [name, text] of typed) await page.getByLabel(name, { exact: true }).fill(text);
    await press(page, "Shorten");
    const refused = page.locator(".field", { has: page.locator("[aria-invalid]:focus") });
    assert.match(await refused.innerText(), new RegExp(`^${label}[^]*${cause}`));
    for (const [name, text] of typed) assert.equal(await page.getByLabel(name, { exact: true }).inputValue(), text);
  }
  await inspect(page, "refusal");
  await page.getByLabel("Fallback URL").fill(`${E}/over`);
  await press(page, "Shorten");
  assert.equal(redis("EXPAND", "offer", "NS", "refusals"), "");
  assert.equal(redis("SHORTEN.VISIT", "offer", "NS", "refusals", "LANGUAGE", "fr"), `${E}/fr`);
  assert.ok(redis("SHORTEN.INFO", "offer", "NS", "refusals").includes(`notafter\n${Date.UTC(2099, 0, 2, 3, 4) / 1000}\n`));
});

test("links are found by code, short URL, tag or host, in either order, a page at a time", async (t) => {
  const script = `for n = 1, 60 do
    redis.call('SHORTEN.RESTORE', 'page-' .. n, 'https://' .. (n % 2 == 0 and 'docs' or 'shop') .. '.example.com/pages/' .. n,
      'NS', 'many', 'CREATED', 1750000000 + n * 86400, 'VISITS', (n * 37) % 61 * 120, 'TAG', 'group-' .. n % 20, 'TITLE', 'Page ' .. n)
  end`;
  redis("EVAL", script, 0);
  redis("SHORTEN.EDIT", "page-58", "DISABLE", "NS", "many");
  const page = await open(t);
  await signIn(page, "");
  await page.getByLabel("Namespace").fill("many");
  await press(page, "Switch");
  await press(page, "Find links");
  const first = await codes(page);
  await press(page, "Next page");
  assert.deepEqual([...first, ...(await codes(page))], Array.from({ length: 60 }, (_, n) => `page-${60 - n}`));

  await search(page, "Code or short URL", "page-5");
  assert.deepEqual((await codes(page)).slice(0, 3), ["page-5", "page-59", "page-58"]);
  await inspect(page, "find");
  await search(page, "Code or short URL", "https://s.example.com/page-7?utm_source=mail");
  assert.deepEqual(await codes(page), ["page-7"]);
  await search(page, "Tag", "group-1", "Most visited first");
  assert.deepEqual(await codes(page), ["page-41", "page-21", "page-1"]);
  await search(page, "Host", "docs.example.com");
  assert.equal((await codes(page)).length, 30);
  await search(page, "Tag", "none");
  await shows(page, "No link matches");
  await inspect(page, "no-match");
});

test("a link's page draws its visits, and an edit changes only what was typed over", async (t) => {
  redis("SHORTEN.POLICY", "ADD", "base-url", "spring=https://go.example.com/");
  t.after(() => redis("SHORTEN.POLICY", "REMOVE", "base-url", "spring"));
  const inSpring = (...words) => redis(...words, "NS", "spring");
  inSpring("SHORTEN.ALIAS", "sale", `${E}/spring-sale?utm_source=poster`, "TITLE", "Spring sale", "TAG", "print",
    "TAG", "Paris, Lyon", "NOTAFTER", 4102444800, "PXAT", 4200000000123, "TARGET", "language:fr", `${E}/fr/soldes`);
  redis("EVAL", `for n = 1, 240 do
    local pick = function(names) return names[1 + math.floor(#names * ((n * 7919 % 240) / 240) ^ 2)] end
    redis.call('SHORTEN.VISIT', 'sale', 'NS', 'spring', 'VISITOR', n % 190, 'COUNTRY', pick{'FR', 'DE', 'BE', 'CA'},
      'REFERRER', pick{'news.example.org', 'mail.example.net', 'blog.example.com'}, 'BROWSER', pick{'Chrome', 'Safari', 'Firefox', 'Edge'})
  end
  local today, total = math.floor(redis.call('TIME')[1] / 86400), 240
  for age = 1, 29 do
    local visits = 60 + (30 - age) * 5 + age * 53 % 70
    total = total + redis.call('HINCRBY', KEYS[1], today - age, visits)
  end
  redis.call('HSET', KEYS[1], 'visits', total .. ' ' .. today .. ' 240')`, 1, "link:spring:{sale}:stats");
  const page = await open(t);
  await signIn(page, "spring");
  await page.goto("/links/sale?ns=spring");
  assert.equal(await page.getByLabel("Short link", { exact: true }).inputValue(), "https://go.example.com/sale");
  assert.equal(await page.locator(".chart rect").count(), 30);
  assert.equal(await page.locator(".chart rect[height='100']").count(), 1);
  await shows(page, "news.example.org");
  await inspect(page, "link");
  await page.goto(`/links?ns=spring&q=https://other.example.com/sale`);
  await shows(page, "switch the namespace");
  await search(page, "Code or short URL", "go.example.com/sale");
  await press(page, "sale");
  await press(page, "7 days");
  assert.equal(await page.locator(".chart rect").count(), 7);

  await press(page, "Edit");
  await inspect(page, "edit");
  inSpring("SHORTEN.EDIT", "sale", "URL", `${E}/changed-meanwhile`);
  await page.getByLabel("Title").fill("Last days");
  await page.getByLabel("Ends").fill("");
  await press(page, "Save");
  await shows(page, "Your changes are saved.");
  const stored = redis("SHORTEN.INFO", "sale", "NS", "spring");
  assert.ok(stored.includes(`url\n${E}/changed-meanwhile\n`) && !stored.includes("notafter"), stored);
  assert.ok(stored.includes("title\nLast days\ntags\nprint\nParis, Lyon\n"), stored);
  assert.equal(redis("PEXPIRETIME", "link:spring:{sale}"), "4200000000123");

  await press(page, "Disable");
  assert.equal(inSpring("EXPAND", "sale"), "");
  await press(page, "Enable");
  await press(page, "Delete");
  await inspect(page, "delete");
  assert.notEqual(inSpring("EXPAND", "sale"), "");
  await press(page, "Delete for good");
  assert.match(redis("SHORTEN.INFO", "sale", "NS", "spring"), /status\ndeleted/);
  await inspect(page, "deleted");
});

test("a shared link is explained before it is changed", async (t) => {
  const [edited, disabled] = ["a", "b"].map((path) => redis("SHORTEN", `${E}/${path}`, "NS", "shared"));
  const page = await open(t);
  await signIn(page, "shared");
  await page.goto(`/links/${edited}/edit?ns=shared`);
  await shows(page, "This link is shared.");
  await page.getByLabel("Destination URL").fill(`${E}/new`);
  await page.locator("main form").evaluate((form) => (form.noValidate = true));
  await press(page, "Save");
  await inspect(page, "shared");
  assert.equal(redis("EXPAND", edited, "NS", "shared"), `${E}/a`);
  await page.getByLabel("Change it for everyone").check();
  await press(page, "Save");
  assert.equal(redis("EXPAND", edited, "NS", "shared"), `${E}/new`);

  await page.goto(`/links/${disabled}?ns=shared`);
  await press(page, "Disable");
  await inspect(page, "disable");
  assert.equal(redis("EXPAND", disabled, "NS", "shared"), `${E}/b`);
  await press(page, "Disable it for everyone");
  assert.equal(redis("EXPAND", disabled, "NS", "shared"), "");
});

test("titles, tags, URLs and referrers stay text", async (t) => {
  const markup = `'"></textarea><img id=planted src=x onerror=alert(1)>`;
  const url = `${E}/${markup}${"x".repeat(600)}`;
  redis("SHORTEN.ALIAS", "odd", url, "TITLE", markup, "TAG", markup, "TARGET", "country:FR", url, "NS", "text");
  redis("SHORTEN.VISIT", "odd", "REFERRER", markup, "BROWSER", markup, "NS", "text");
  redis("SET", "link:text:{raw}", "javascript:alert(1)");
  const page = await open(t);
  await signIn(page, "text");
  for (const path of ["", "/raw", "/odd/edit", "/odd/delete", `/${encodeURIComponent(markup)}`, "/odd"]) {
    await page.goto(`/links${path}?ns=text`);
    assert.equal(await page.locator("#planted, [href^=javascript]").count(), 0, path);
  }
  assert.equal(await page.locator("main").getByText(markup, { exact: true }).count(), 4);
  await inspect(page, "text");
  await press(page, markup);
  assert.deepEqual(await codes(page), ["odd"]);
});

test("a tenant is told what it may not do, and is signed out when its password changes", async (t) => {
  redis("ACL", "SETUSER", "acme", "on", ">secret", "~link:acme:*", "+@all");
  const page = await open(t);
  await signIn(page, "other", "acme");
  await page.getByLabel("Destination URL").fill(E);
  await press(page, "Shorten");
  assert.match(await page.getByRole("alert").innerText(), /no permissions/i);
  await inspect(page, "forbidden");
  redis("ACL", "SETUSER", "acme", "resetpass", ">other");
  while (!page.url().includes("/sign-in")) await page.goto("/links?ns=acme");
});

test("another site's form changes nothing, although the browser sends its cookie", async (t) => {
  redis("SHORTEN.ALIAS", "kept", E, "NS", "forged");
  const form = `<form method="post" action="${CONSOLE}/links/kept/delete?ns=forged"><button>Go</button></form>`;
  // On another port of the same host, which cookies do not tell apart.
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end(form));
  t.after(() => site.close().closeAllConnections());
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = await open(t);
  await signIn(page, "forged");
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  const [answer] = await Promise.all([page.waitForResponse(/delete/), page.getByText("Go").click()]);
  assert.match((await answer.request().allHeaders()).cookie, /shorten_session/);
  assert.equal(answer.status(), 403);
  assert.equal(redis("EXPAND", "kept", "NS", "forged"), E);
});

test("a list that was cut short says so, and goes on to the true top", async (t) => {
  for (let batch = 0; batch < 8; batch++) {
    redis("EVAL", `for n = ARGV[1], ARGV[1] + 24999 do
      redis.call('SHORTEN.RESTORE', n, 'https://example.com/' .. n, 'VISITS', n, 'NS', 'large')
    end`, 0, batch * 25000);
  }
  const page = await open(t);
  await signIn(page, "large");
  await page.goto("/links?ns=large&sort=visits");
  await shows(page, "This list is partial.");
  await inspect(page, "partial");
  const deleted = (await codes(page))[0];
  redis("SHORTEN.DEL", deleted, "FORCE", "NS", "large");
  while (await page.getByText("Keep looking").count()) await press(page, "Keep looking");
  const top = Array.from({ length: 51 }, (_, n) => String(199999 - n)).filter((code) => code !== deleted);
  assert.deepEqual(await codes(page), top.slice(0, 50));
  await shows(page, "Next page");
});

test("the gateway's own address is not shown once a tenant's base URL has closed it", async (t) => {
  redis("SHORTEN.ALIAS", "local", E);
  redis("SHORTEN.POLICY", "ADD", "base-url", "tenant=https://tenant.example/");
  t.after(() => redis("SHORTEN.POLICY", "REMOVE", "base-url", "tenant"));
  assert.equal((await fetch(`${GATEWAY}/local`, { redirect: "manual" })).status, 404);
  const page = await open(t);
  await signIn(page, "");
  await page.goto("/links/local");
  assert.equal(await page.getByLabel("Code", { exact: true }).inputValue(), "local");
});

test("a one-time link opens after a double click, and after the page that says to try again", async (t) => {
  redis("SHORTEN.ALIAS", "ticket", `${GATEWAY}/robots.txt`, "MAXVISITS", 1);
  const page = await open(t);
  await page.goto(`${GATEWAY}/ticket`);
  await inspect(page, "gateway-confirm");
  redis("CLIENT", "PAUSE", 60000, "WRITE");
  await press(page, "Open the link").finally(() => redis("CLIENT", "UNPAUSE"));
  await inspect(page, "gateway-retry");
  await page.getByRole("button", { name: "Try again" }).dblclick();
  await page.waitForURL(`${GATEWAY}/robots.txt`);
  assert.match(redis("SHORTEN.INFO", "ticket"), /\nvisits\n1\n/);
});
