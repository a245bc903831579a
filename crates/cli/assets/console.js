// Every page works without this file, though with times in UTC.

const PAUSE_BEFORE_ASKING_AGAIN = 1000;

/** The server writes and reads times in the zone that the cookie names. */
function tellZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `shorten_zone=${zone}`;
  const isKnown = () => document.cookie.split("; ").includes(cookie);
  if (isKnown()) return;
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  const shown = document.documentElement.dataset.zone;
  if (shown && shown !== zone && isKnown()) location.reload();
}

function offerCopying() {
  for (const button of document.querySelectorAll("button")) {
    const field = document.getElementById(button.dataset.copy ?? "");
    if (!(field instanceof HTMLInputElement)) continue;
    button.hidden = false;
    button.addEventListener("click", async () => {
      field.select();
      // Only HTTPS and loopback pages have the Clipboard API.
      const copied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
      button.textContent = copied || document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
      setTimeout(() => (button.textContent = "Copy"), 2000);
    });
  }
}

function nameCountries() {
  const names = new Intl.DisplayNames("en", { type: "region" });
  for (const name of document.querySelectorAll("[data-country]")) {
    if (/^[A-Z]{2}$/.test(name.textContent)) name.textContent = names.of(name.textContent) ?? name.textContent;
  }
}

/** Follows a link with `data-load` in the background, and takes the elements that it names. */
async function loadTheRest() {
  for (let link; (link = document.querySelector("a[data-load]")) instanceof HTMLAnchorElement; ) {
    const idle = link.textContent;
    link.textContent = link.dataset.busy ?? idle;
    const html = await fetch(link.href).then((answer) => answer.text()).catch(() => "");
    const page = new DOMParser().parseFromString(html, "text/html");
    link.textContent = idle;
    for (const id of link.dataset.load?.split(" ") ?? []) {
      const fresh = page.getElementById(id);
      if (!fresh) return;
      document.getElementById(id)?.replaceWith(fresh);
    }
    nameCountries();
    const mustAskAgain = document.querySelector(`[data-load="${link.dataset.load}"]`);
    if (mustAskAgain) await new Promise((resolve) => setTimeout(resolve, PAUSE_BEFORE_ASKING_AGAIN));
  }
}

/** @param {Element} row */
function prepareTarget(row) {
  const [kind, value, remove] = [row.querySelector("select"), row.querySelector("input"), row.querySelector("button")];
  if (!kind || !value || !remove) return;
  const showExample = () => (value.placeholder = kind.selectedOptions[0]?.dataset.example ?? "");
  kind.addEventListener("change", showExample);
  showExample();
  remove.hidden = false;
  remove.addEventListener("click", () => row.remove());
}

function offerMoreTargets() {
  const rows = [...document.querySelectorAll(".target")];
  const add = document.querySelector("[data-add]");
  const blank = rows.at(-1)?.cloneNode(true);
  if (!(add instanceof HTMLButtonElement) || !(blank instanceof HTMLElement)) return;
  rows.forEach(prepareTarget);
  add.hidden = false;
  add.addEventListener("click", () => {
    const row = document.importNode(blank, true);
    for (const field of [...row.querySelectorAll("input"), ...row.querySelectorAll("select")]) field.value = "";
    add.parentElement?.before(row);
    prepareTarget(row);
    row.querySelector("select")?.focus();
  });
}

/** The next page may have another button under the pointer by the second click. */
function ignoreSecondClicks() {
  document.addEventListener("click", (event) => {
    if (event.detail < 2 || !(event.target instanceof HTMLButtonElement) || "add" in event.target.dataset) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
}

/** @param {HTMLFormElement} form */
function askBeforeLeaving(form) {
  // Only a page that answers a form names no zone.
  let isUnsaved = !document.documentElement.dataset.zone;
  form.addEventListener("input", () => (isUnsaved = true));
  form.addEventListener("submit", () => (isUnsaved = false));
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
}

/** What has just been done may no longer be true after Back. */
function forgetNews() {
  const address = new URL(location.href);
  if (!address.searchParams.has("done")) return;
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}

tellZone();
forgetNews();
ignoreSecondClicks();
offerCopying();
offerMoreTargets();
nameCountries();
loadTheRest();
for (const form of document.forms) {
  // A browser cannot point at a field that is folded away, and would refuse the form silently.
  for (const group of form.querySelectorAll("details")) group.addEventListener("invalid", () => (group.open = true), true);
  if ("guard" in form.dataset) askBeforeLeaving(form);
  if ("continue" in form.dataset) form.requestSubmit();
}
