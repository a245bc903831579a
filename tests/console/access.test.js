// Signing in, namespaces and what each user is offered. Each test has namespaces of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { CONSOLE, E, codes, field, fill, inspect, open, press, shows, visit } from "./browser.js";
import { addUser, count, everywhere, redis } from "./redis.js";

const controls = async (page) => (await page.locator("button:visible, .button").allInnerTexts()).join("|");

test("signing in leads back to the page that was asked for, and signing out ends it", async (t) => {
  const page = await open(t);
  await page.goto("/links?ns=empty&sort=visits");
  await fill(page, { User: "support", Password: "wrong" });
  await press(page, "Sign in");
  await shows(page, "The user or the password is wrong.");
  await inspect(page, "sign-in");
  await fill(page, { Password: "secret" });
  await press(page, "Sign in");
  assert.equal(page.url(), `${CONSOLE}/links?ns=empty&sort=visits`);
  for (const [name, text] of [["Links", "No links here yet"], ["Tags", "No tags here yet"], ["Overview", "Paste a URL above"]]) {
    await press(page, name);
    await shows(page, text);
    await inspect(page, `empty-${name.toLowerCase()}`);
  }

  await page.goto("/links/nothing");
  await shows(page, "There is no such link");
  await inspect(page, "not-found");
  const cookies = await page.context().cookies();
  await press(page, "Sign out");
  await page.context().addCookies(cookies);
  await page.goto("/links");
  await shows(page, "Use the Redis user");
});

test("namespaces are chosen from those that the user may read, and a link goes to the one shown", async (t) => {
  for (const namespace of ["team-a", "team-b", "rival"]) redis("SHORTEN.ALIAS", "home", E, "NS", namespace);
  addUser("agency", "~link:team-*");
  const page = await visit(t, "/", { user: "agency" });
  await page.getByRole("link", { name: "team-a" }).waitFor();
  assert.deepEqual(await page.locator(".choices a").allInnerTexts(), ["team-a", "team-b"]);
  await inspect(page, "namespaces");
  await page.getByLabel("Search for").fill("home");
  await press(page, "Search");
  await press(page, "team-b");
  assert.deepEqual(await codes(page), ["home"]);
  assert.equal(await page.locator("header input:visible:not([type=search])").count(), 0);
  await press(page, "New link");
  await shows(page, "New link in team-b");
  await fill(page, { "Destination URL": E });
  await press(page, "Shorten");
  assert.deepEqual(["team-a", "team-b"].map(count), [1, 2]);

  await page.getByRole("link", { name: "Namespace team-b" }).click();
  await fill(page, { "One that has no links yet": "team-c" });
  await press(page, "Open");
  await shows(page, "No links here yet");
  await page.goto("/?ns=rival");
  await shows(page, "You have no access to this namespace.");
  await inspect(page, "forbidden");
});

test("a confined user gets their namespace without naming it, even while it is empty", async (t) => {
  redis("SHORTEN.ALIAS", "theirs", E, "NS", "shop");
  addUser("clerk", "~link:shop:*");
  addUser("newcomer", "~link:newcomer:*");
  const page = await visit(t, "/links?sort=visits", { user: "clerk" });
  assert.equal(page.url(), `${CONSOLE}/links?ns=shop&sort=visits`);
  assert.deepEqual(await codes(page), ["theirs"]);
  assert.equal((await visit(t, "/", { user: "newcomer" })).url(), `${CONSOLE}/?ns=newcomer`);

  everywhere("ACL", "SETUSER", "clerk", "resetpass", ">other");
  while (!page.url().includes("/sign-in")) await page.goto("/links?ns=shop");
});

test("a user is offered only what they may do", async (t) => {
  redis("SHORTEN.ALIAS", "seen", E, "TAG", "mail", "NS", "rights");
  addUser("reader", "%R~link:rights:*");
  addUser("editor", "~link:rights:*");
  everywhere("ACL", "SETUSER", "editor", "-shorten.del", "-shorten.alias");
  const reader = await visit(t, "/links/seen?ns=rights", { user: "reader" });
  for (const path of ["/links/seen?", "/?", "/?tag=mail&", "/links?"]) {
    await reader.goto(`${path}ns=rights`);
    await shows(reader, "seen");
    assert.doesNotMatch(await controls(reader), /New link|Shorten|Edit|able|Delete|End/, path);
  }
  for (const path of ["/new?", "/links/seen/edit?", "/links/seen/delete?", "/tags/end?tag=mail&"]) {
    await reader.goto(`${path}ns=rights`);
    await shows(reader, "You are not allowed to do this here.");
  }

  const editor = await visit(t, "/links/seen?ns=rights", { user: "editor" });
  assert.match(await controls(editor), /New link\|Edit\|Disable\|Copy$/);
  await press(editor, "New link");
  assert.equal(await field(editor, "Alias").count(), 0);
  assert.equal(count("rights"), 1);
});

test("another site's form changes nothing, although the browser sends its cookie", async (t) => {
  const form = `<form method="post" action="${CONSOLE}/new?ns=forged"><input name="url" value="${E}"><button>Go</button></form>`;
  // On another port of the same host, which cookies do not tell apart.
  const site = createServer((_, response) => response.setHeader("content-type", "text/html").end(form));
  t.after(() => site.close().closeAllConnections());
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = await visit(t, "/?ns=forged");
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  const [answer] = await Promise.all([page.waitForResponse(/new/), page.getByText("Go").click()]);
  assert.match((await answer.request().allHeaders()).cookie, /shorten_session/);
  assert.equal(answer.status(), 403);
  assert.equal(count("forged"), 0);
});
