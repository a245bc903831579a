// Nothing typed is lost, and nothing happens twice. Each test has a namespace of its own.
import assert from "node:assert/strict";
import { test } from "node:test";

import { E, GATEWAY, field, fill, holds, inspect, open, press, shows, visit } from "./browser.js";
import { count, everywhere, redis } from "./redis.js";

/** As a double click does when both of its requests get through. The browser shows the second answer. */
async function pressTwice(page, name) {
  await page.locator("main form").evaluate(async (form) => {
    await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  });
  await press(page, name);
}

async function pressWhileRedisIsSlow(page, name) {
  everywhere("CLIENT", "PAUSE", 60000, "WRITE");
  await press(page, name).finally(() => everywhere("CLIENT", "UNPAUSE"));
}

test("a double click does one thing, and shows that it is done", async (t) => {
  const page = await visit(t, "/?ns=twice");
  await fill(page, { "URL to shorten": E });
  await pressTwice(page, "Shorten");
  await shows(page, "Your short link is ready.");
  assert.equal(count("twice"), 1);

  const mine = { "Destination URL": E, Alias: "mine", Title: "Mine", Tags: "a, b, a", Password: "sesame", Expires: "2099-01-01" };
  await press(page, "New link");
  await fill(page, mine);
  await pressTwice(page, "Shorten");
  await shows(page, "Your short link is ready.");
  for (const other of [{ Title: "Other" }, { Password: "other" }]) {
    await press(page, "New link");
    await fill(page, { ...mine, ...other });
    await press(page, "Shorten");
    await shows(page, "Another link has this alias.");
  }
  redis("SHORTEN.ALIAS", "theirs", E, "NS", "twice");
  await press(page, "New link");
  await fill(page, { "Destination URL": E, Alias: "theirs" });
  await press(page, "Shorten");
  await shows(page, "Another link has this alias.");

  await page.goto(`/links/${redis("SHORTEN", E, "NS", "twice")}/edit?ns=twice`);
  await fill(page, { Title: "Plain until now" });
  await page.getByLabel("Change it for everyone").check();
  await pressTwice(page, "Save");
  await shows(page, "Your changes are saved.");
  await press(page, "Delete");
  await pressTwice(page, "Delete for good");
  await shows(page, "The link is deleted.");
});

test("the second click of a slow double click does not undo the first", async (t) => {
  redis("SHORTEN.ALIAS", "switch", E, "NS", "clicks");
  const page = await visit(t, "/links/switch?ns=clicks");
  await press(page, "Disable");
  await page.getByRole("button", { name: "Enable" }).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await press(page, "Edit");
  assert.equal(redis("EXPAND", "switch", "NS", "clicks"), "");
  await page.goBack();
  assert.equal(await page.getByText("The link is disabled.").count(), 0);
});

test("leaving a form asks first, and Back brings no old value into a fresh form", async (t) => {
  redis("SHORTEN.ALIAS", "x", E, "TITLE", "Mine", "NS", "back");
  const page = await visit(t, "/links/x/edit?ns=back");
  await field(page, "Title").pressSequentially("Typed ");
  await Promise.all([page.waitForEvent("dialog"), press(page, "Tags")]);
  redis("SHORTEN.DEL", "x", "PURGE", "NS", "back");
  redis("SHORTEN.ALIAS", "x", E, "TITLE", "Theirs", "NS", "back");
  await page.goBack();
  await holds(page, { Title: "Theirs" });

  await press(page, "New link");
  await fill(page, { "Destination URL": E, "Visit limit": "1" });
  await press(page, "Shorten");
  await page.goBack();
  await holds(page, { "Destination URL": "", "Visit limit": "" });
});

test("a link that is used up is not passed off as a new one", async (t) => {
  const page = await visit(t, "/?ns=reissue");
  for (const said of ["Your short link is ready.", "Another link has this alias."]) {
    await press(page, "New link");
    await fill(page, { "Destination URL": E, Alias: "once", "Visit limit": "1" });
    await press(page, "Shorten");
    await shows(page, said);
    redis("SHORTEN.VISIT", "once", "NS", "reissue");
  }
});

test("while Redis is slow a form comes back, and is safe to send again", async (t) => {
  const page = await visit(t, "/new?ns=slow");
  const typed = { "Destination URL": E, Title: "Typed once", Password: "sesame" };
  await fill(page, typed);
  await pressWhileRedisIsSlow(page, "Shorten");
  await shows(page, "nothing will happen twice");
  await holds(page, typed);
  await inspect(page, "slow");
  await press(page, "Shorten");
  assert.equal(count("slow"), 1);

  await pressWhileRedisIsSlow(page, "Disable");
  await shows(page, "this may not have been done");
  await press(page, "Disable it");
  await shows(page, "The link is disabled.");
});

test("after the session has ended a form comes back, and signs its user in", async (t) => {
  const page = await visit(t, "/new?ns=late");
  const typed = { "Destination URL": E, Alias: "late", Ends: "2099-01-01" };
  await fill(page, typed);
  await page.request.post("/sign-out");
  await press(page, "Shorten");
  await shows(page, "You have been signed out, so nothing was changed.");
  await inspect(page, "signed-out");
  await fill(page, { User: "support", "Your password": "mistyped" });
  await press(page, "Shorten");
  await shows(page, "The user or the password is wrong.");
  assert.doesNotMatch(await page.content(), /mistyped/);
  await holds(page, typed);
  assert.equal(count("late"), 0);
  await fill(page, { User: "support", "Your password": "secret" });
  await press(page, "Shorten");
  await shows(page, "Your short link is ready.");

  await press(page, "Delete");
  await page.request.post("/sign-out");
  await press(page, "Delete for good");
  await shows(page, "You have been signed out");
  await fill(page, { User: "support", "Your password": "secret" });
  await press(page, "Delete for good");
  await shows(page, "The link is deleted.");
});

test("a form does not change a link that has taken the code meanwhile", async (t) => {
  const page = await visit(t, "/?ns=retaken");
  for (const [code, path, button] of [["a", "/edit", "Save"], ["b", "/delete", "Delete for good"], ["c", "", "Disable"]]) {
    redis("SHORTEN.ALIAS", code, E, "EX", 3600, "NS", "retaken");
    await page.goto(`/links/${code}${path}?ns=retaken`);
    if (button === "Save") await fill(page, { "Destination URL": `${E}/mine` });
    redis("PEXPIREAT", `link:retaken:{${code}}`, 1);
    redis("SHORTEN.ALIAS", code, `${E}/theirs`, "NS", "retaken");
    await press(page, button);
    await shows(page, "its code now belongs to another");
    assert.equal(redis("EXPAND", code, "NS", "retaken"), `${E}/theirs`);
    if (button === "Save") await holds(page, { "Destination URL": `${E}/mine` });
  }
});

test("a one-time link opens after a double click, and after the page that says to try again", async (t) => {
  redis("SHORTEN.ALIAS", "ticket", `${GATEWAY}/robots.txt`, "MAXVISITS", 1);
  const page = await open(t);
  await page.goto(`${GATEWAY}/ticket`);
  await inspect(page, "gateway-confirm");
  await pressWhileRedisIsSlow(page, "Open the link");
  await inspect(page, "gateway-retry");
  await page.getByRole("button", { name: "Try again" }).dblclick();
  await page.waitForURL(`${GATEWAY}/robots.txt`);
  assert.match(redis("SHORTEN.INFO", "ticket"), /\nvisits\n1\n/);
});
