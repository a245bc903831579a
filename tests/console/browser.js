// Chromium, and the checks that every page must pass. scripts/test-console starts the servers.
import assert from "node:assert/strict";
import { after } from "node:test";

import axe from "axe-core";
import { HtmlValidate } from "html-validate";
import { chromium } from "playwright-core";

import { IS_CLUSTER } from "./redis.js";

export const E = "https://example.com";
export const { CONSOLE, GATEWAY } = process.env;
const { CHROMIUM, SCREENSHOTS } = process.env;

const LOOKS = {
  light: { size: { width: 1100, height: 760 }, colorScheme: "light" },
  dark: { size: { width: 1100, height: 760 }, colorScheme: "dark" },
  phone: { size: { width: 340, height: 700 }, colorScheme: "light" },
};

const validator = new HtmlValidate({ extends: ["html-validate:standard"] });
const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-background-networking"] });
after(() => browser.close());

/** A page on which no script may fail or open a dialog of its own, and nothing may come from elsewhere. */
export async function open(test, options = {}) {
  const context = await browser.newContext({ baseURL: CONSOLE, viewport: LOOKS.light.size, timezoneId: "UTC", ...options });
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => {
    if (dialog.type() !== "beforeunload") faults.push(`a dialog: ${dialog.message()}`);
    dialog.accept();
  });
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    const isOurs = !page.url().startsWith(CONSOLE) || request.url().startsWith(CONSOLE);
    if (!isOurs && !request.isNavigationRequest()) faults.push(request.url());
  });
  test.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** Opens a page as that user. */
export async function visit(test, address, { user = "support", ...options } = {}) {
  const page = await open(test, options);
  await page.goto(address);
  await page.getByLabel("User").fill(user);
  await page.getByLabel("Password").fill("secret");
  await press(page, "Sign in");
  return page;
}

export const field = (page, label) => page.getByLabel(label, { exact: true });

/** Unfolds every group first. */
export async function fill(page, values) {
  await page.locator("details.group").evaluateAll((groups) => groups.forEach((group) => (group.open = true)));
  for (const [label, text] of Object.entries(values)) await field(page, label).fill(text);
}

export async function holds(page, values) {
  for (const [label, text] of Object.entries(values)) assert.equal(await field(page, label).inputValue(), text, label);
}

export const codes = (page) => page.locator(".links tbody th").allInnerTexts();

/** Uses a button or a link, and waits for the page that it leads to. */
export async function press(page, name) {
  const control = page.getByRole("button", { name, exact: true }).or(page.getByRole("link", { name, exact: true }));
  await Promise.all([page.waitForEvent("load"), control.click()]);
}

export async function shows(page, text) {
  const shown = await page.locator("main").innerText();
  assert.ok(shown.includes(text), `no "${text}" in: ${shown}`);
}

/** Valid HTML, accessible, and no wider than the window: in light and dark, and on a phone. */
export async function inspect(page, name) {
  // A cluster's pages look the same.
  if (IS_CLUSTER && name !== "waiting") return;
  const report = await validator.validateString(await page.content());
  assert.deepEqual(report.results.flatMap((result) => result.messages.map(({ message }) => message)), []);
  await page.evaluate(axe.source);
  for (const [look, { size, colorScheme }] of Object.entries(LOOKS).reverse()) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    if (SCREENSHOTS) await page.screenshot({ path: `${SCREENSHOTS}/${name}-${look}.png`, fullPage: true });
    const { violations } = await page.evaluate("axe.run({ preload: false })");
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], `${name}, ${look}`);
    assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= size.width, `${name}, ${look}`);
  }
}
