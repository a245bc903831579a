// Creating and editing a link. Each test has a namespace of its own.
import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";

import { E, GATEWAY, field, fill, holds, inspect, press, shows, visit } from "./browser.js";
import { count, everywhere, redis, withPolicy } from "./redis.js";

const LOS_ANGELES = { timezoneId: "America/Los_Angeles" };
const refusals = (page) => page.locator(".refusal").allInnerTexts();

async function setTargets(page, rows) {
  while (await page.locator(".target").count()) await page.getByRole("button", { name: "Remove" }).first().click();
  for (const [kind, value, url] of rows) {
    await page.getByText("Add a target").click();
    const row = page.locator(".target").last();
    await row.getByLabel("Visitors").selectOption(kind);
    if (value) await row.getByLabel("Which").fill(value);
    await row.getByLabel("Their URL").fill(url);
  }
}

test("a pasted URL becomes the user's own link, to copy by keyboard or take as a picture", async (t) => {
  const shared = redis("SHORTEN", `${E}/p`);
  const page = await visit(t, "/new", { permissions: ["clipboard-read", "clipboard-write"] });
  await inspect(page, "new");
  await page.keyboard.type(`${E}/p`);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  await shows(page, "Your short link is ready.");
  await shows(page, "Created by\nsupport");
  for (let tabs = 0; (await page.evaluate("document.activeElement.innerText")) !== "Copy"; tabs++) {
    assert.ok(tabs < 20);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await page.getByText("Copied").waitFor();
  const copied = await page.evaluate("navigator.clipboard.readText()");
  assert.notEqual(copied, `${GATEWAY}/${shared}`);
  assert.ok(await page.getByAltText("QR code").evaluate((image) => image.naturalWidth > 0));
  await inspect(page, "created");
  assert.equal((await fetch(copied, { redirect: "manual" })).headers.get("location"), `${E}/p`);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("PNG").click()]);
  assert.equal((await buffer(await download.createReadStream())).toString("latin1", 1, 4), "PNG");
});

test("the form makes every kind of link, also without its script", async (t) => {
  const page = await visit(t, "/new?ns=kinds");
  await fill(page, { "Destination URL": E, Alias: "Partners/Acme", Password: "sesame", "Visit limit": "1,000" });
  for (const label of ["Any letter case", "Exact URL"]) await field(page, label).check();
  await setTargets(page, [["Mac", "", `${E}/mac`], ["Country", "gb", `${E}/gb`], ["Language", "pt-BR", `${E}/br`], ["Share, in %", "30%", `${E}/b`]]);
  await inspect(page, "kinds");
  await press(page, "Shorten");
  await inspect(page, "kinds-link");
  const stored = () => redis("SHORTEN.INFO", "partners/acme", "NS", "kinds").replaceAll("\n", " ");
  const targets = `targets device:macos ${E}/mac country:GB ${E}/gb language:pt-BR ${E}/br share:30 ${E}/b`;
  assert.ok(stored().includes(`maxvisits 1000 ${targets} nocase 1 exact 1 password 1`), stored());

  await press(page, "Edit");
  await press(page, "Save");
  await shows(page, "Nothing was changed.");
  await press(page, "Edit");
  await field(page, "Remove the password").check();
  await field(page, "Exact URL").uncheck();
  await page.getByRole("button", { name: "Remove" }).first().click();
  await press(page, "Save");
  assert.match(stored(), /targets country:GB .* nocase 1 created_us/);

  const bare = await visit(t, "/new?ns=kinds", { javaScriptEnabled: false });
  await bare.getByText("Targets", { exact: true }).click();
  await bare.getByLabel("Visitors", { exact: true }).selectOption("Android");
  for (const [label, text] of [["Destination URL", E], ["Alias", "bare"], ["Their URL", `${E}/a`]]) await field(bare, label).fill(text);
  await press(bare, "Shorten");
  assert.equal(redis("EXPAND", "bare", "DEVICE", "android", "NS", "kinds"), `${E}/a`);
});

test("a refusal is in plain words beside its field, and keeps what was typed", async (t) => {
  withPolicy(t, "deny-hosts", "bad.example");
  withPolicy(t, "base-url", "refusals=https://short.example/");
  everywhere("CONFIG", "SET", "shorten.reserved", "admin");
  for (const code of ["taken", "retired"]) redis("SHORTEN.ALIAS", code, E, "NS", "refusals");
  redis("SHORTEN.DEL", "retired", "NS", "refusals");
  const page = await visit(t, "/new?ns=refusals");
  const good = {
    "Destination URL": `${E}/offer`, Alias: "offer", Title: 'The "spring" offer', Tags: "spring, mail", Starts: "",
    Ends: "2099-01-02", "Ends at": "03:04", Expires: "", "Visit limit": "500", Password: "sesame", "Fallback URL": `${E}/over`,
  };
  for (const [label, bad, words] of [
    ["Destination URL", "example.com/offer", "Start the address with https://"],
    ["Destination URL", "https://bad.example/", "not allowed here"],
    ["Destination URL", "https://short.example/taken", "one of your short links"],
    ["Destination URL", `${E}/${"x".repeat(33000)}`, "too long"],
    ["Destination URL", `https://${E}`, "starts twice"],
    ["Destination URL", "https://[", "not a web address"],
    ["Fallback URL", "ftp://example.com/", "this kind of address"],
    ["Alias", "taken", "Another link has this alias"],
    ["Alias", "retired", "A deleted link had this alias"],
    ["Alias", "admin", "is reserved"],
    ["Alias", "two words", "without spaces"],
    ["Visit limit", "many", "a whole number"],
    ["Ends", "0027-01-02", "four digits"],
    ["Ends", "2020-01-02", "has passed"],
    ["Ends", "", "Choose a day too"],
    ["Expires", "2020-01-01", "has passed"],
    ["Starts", "2100-01-01", "start before it ends"],
    ["Title", "x".repeat(1025), "too long"],
    ["Tags", "x".repeat(65), "too long"],
    ["Tags", Array.from({ length: 33 }, (_, n) => n).join(), "32 tags"],
    ["Password", "x".repeat(257), "too long"],
  ]) {
    const typed = { ...good, [label]: bad };
    await fill(page, typed);
    await press(page, "Shorten");
    await shows(page, words);
    const refused = await page.locator(".field", { has: page.locator("[aria-invalid]:focus") }).innerText();
    assert.ok(refused.startsWith(label) && refused.includes(words), `${bad}: ${refused}`);
    assert.doesNotMatch(refused, /shorten\.|[A-Z]{4}|\d{6}|base-url/);
    await holds(page, typed);
  }
  await inspect(page, "refusal");
  assert.equal(count("refusals"), 2);
  await fill(page, good);
  await press(page, "Shorten");
  assert.ok(redis("SHORTEN.INFO", "offer", "NS", "refusals").includes(`notafter\n${Date.UTC(2099, 0, 2, 3, 4) / 1000}\n`));

  // Each primary of a cluster has its own cap, and the new link may go to one without links.
  withPolicy(t, "max-links", "refusals=0");
  await press(page, "New link");
  await fill(page, { "Destination URL": E });
  do await press(page, "Shorten");
  while (await page.getByText("is busy").count());
  await shows(page, "This namespace is full.");
  await inspect(page, "full");
});

test("targets and a fallback that could never apply are each pointed out", async (t) => {
  const page = await visit(t, "/new?ns=advice");
  await fill(page, { "Destination URL": E, Alias: "a", "Fallback URL": `${E}/over` });
  await setTargets(page, [
    ["iPhone and iPad", "", `${E}/ios language:fr ${E}/fr`], ["Country", "UK", E], ["Language", "jp", E],
    ["Any computer", "", E], ["Linux", "", E], ["Android", "", ""],
  ]);
  await press(page, "Shorten");
  const wanted = [/needs a visit limit, or an end/, /two addresses/, /United Kingdom is GB/, /ja for Japanese/, /targets above/, /Give the address/];
  const shown = await refusals(page);
  assert.equal(shown.length, wanted.length);
  wanted.forEach((pattern, place) => assert.match(shown[place], pattern));
  await inspect(page, "advice");
  await page.getByLabel("Keep the fallback").check();
  await setTargets(page, [["Mac", "", E], ["Linux", "", "example.com/a"], ["Android", "", E]]);
  await press(page, "Shorten");
  assert.match(await page.locator(".target").nth(1).innerText(), /Start the address with/);
  await setTargets(page, [["Share, in %", "60", E], ["Share, in %", "50", E]]);
  await press(page, "Shorten");
  assert.deepEqual(await refusals(page), ["The shares add up to more than 100%."]);
  assert.equal(count("advice"), 0);
  await page.getByRole("button", { name: "Remove" }).first().click();
  await press(page, "Shorten");
  await shows(page, `50% of visitors\n${E}\nFallback URL`);
});

test("times are in the user's zone, and a day without a time is whole", async (t) => {
  const page = await visit(t, "/new?ns=zones", LOS_ANGELES);
  const today = new Intl.DateTimeFormat("en-CA", { timeZone: LOS_ANGELES.timezoneId }).format(Date.now() + 120_000);
  await fill(page, { "Destination URL": E, Alias: "tonight", Ends: today, "Ends at": "23:59", Expires: "2099-07-31" });
  await shows(page, "Times are in the zone America/Los_Angeles.");
  await press(page, "Shorten");
  assert.equal(redis("EXPAND", "tonight", "NS", "zones"), E);
  assert.match(await page.locator("dl").innerText(), /Ends\n.*, 23:59 P[SD]T\nExpires\n31 Jul 2099, 23:59 PDT/);
  assert.equal(Number(redis("EXPIRETIME", "link:zones:{tonight}")), Date.UTC(2099, 7, 1, 6, 59, 59) / 1000);

  // A first page comes before the browser has said its zone.
  await page.context().clearCookies({ name: "shorten_zone" });
  await page.goto("/links/tonight/edit?ns=zones").catch(() => {});
  await page.getByText("America/Los_Angeles").waitFor();
  await holds(page, { Ends: today, "Ends at": "23:59" });

  await field(page, "Starts").pressSequentially("01");
  await page.getByText("Dates and limits").click();
  await page.getByRole("button", { name: "Save" }).click();
  assert.ok(await field(page, "Starts").isVisible());
});

test("an edit changes only what was typed over, and a link can be disabled and deleted", async (t) => {
  const inEdits = (...words) => redis(...words, "NS", "edits");
  inEdits("SHORTEN.ALIAS", "sale", E, "TITLE", "Spring sale", "TAG", "print", "TAG", "Paris, Lyon", "PASSWORD", "sesame",
    "NOTAFTER", 4102444800, "PXAT", 4200000000123, "TARGET", "COUNTRY:uk", `${E}/uk`);
  const page = await visit(t, "/links/sale/edit?ns=edits");
  await inspect(page, "edit");
  inEdits("SHORTEN.EDIT", "sale", "URL", `${E}/changed-meanwhile`);
  await fill(page, { Starts: "2101-01-01" });
  await press(page, "Save");
  assert.deepEqual(await refusals(page), ["The link must start before it ends."]);
  await fill(page, { Title: "Last days", Tags: "print, Paris, Lyon, new", Starts: "", Ends: "", "Ends at": "" });
  await press(page, "Save");
  await shows(page, "Your changes are saved.");
  const stored = inEdits("SHORTEN.INFO", "sale");
  assert.ok(stored.includes(`url\n${E}/changed-meanwhile\n`) && !stored.includes("notafter"), stored);
  assert.ok(stored.includes(`title\nLast days\ntags\nprint\nParis, Lyon\nnew\ntargets\nCOUNTRY:uk\n${E}/uk\npassword\n1`), stored);
  assert.equal(redis("PEXPIRETIME", "link:edits:{sale}"), "4200000000123");

  const status = () => inEdits("SHORTEN.INFO", "sale").match(/status\n(\w+)/)[1];
  await press(page, "Disable");
  assert.equal(status(), "disabled");
  await press(page, "Enable");
  await press(page, "Delete");
  await inspect(page, "delete");
  assert.equal(status(), "active");
  await press(page, "Delete for good");
  assert.equal(status(), "deleted");
  await inspect(page, "deleted");
});

test("a shared link is explained before it is changed", async (t) => {
  const [edited, disabled] = ["a", "b"].map((path) => redis("SHORTEN", `${E}/${path}`, "NS", "shared"));
  const page = await visit(t, `/links/${edited}/edit?ns=shared`);
  await shows(page, "This link is shared.");
  await fill(page, { "Destination URL": `${E}/new` });
  await press(page, "Save");
  await shows(page, "Tick the box");
  await inspect(page, "shared");
  assert.equal(redis("EXPAND", edited, "NS", "shared"), `${E}/a`);
  await page.getByLabel("Change it for everyone").check();
  await press(page, "Save");
  assert.equal(redis("EXPAND", edited, "NS", "shared"), `${E}/new`);

  await page.goto(`/links/${disabled}?ns=shared`);
  for (const [verb, before, after] of [["Disable", `${E}/b`, ""], ["Enable", "", `${E}/b`]]) {
    await press(page, verb);
    assert.equal(redis("EXPAND", disabled, "NS", "shared"), before);
    await press(page, `${verb} it for everyone`);
    assert.equal(redis("EXPAND", disabled, "NS", "shared"), after);
  }
});
