// What a visitor sees instead of a redirect.

/** @type {Record<number, [string, string]>} */
const TEXTS = {
  200: ["Open this link?", "It can be opened only a limited number of times, perhaps just once."],
  400: ["This request is not valid", "Open the link from the address bar."],
  404: ["There is no such link", "Check the address: capital letters matter."],
  405: ["This method is not allowed here", "Open the link from the address bar."],
  410: ["This link is no longer available", "Ask its sender for another."],
  502: ["This link does not lead to a safe address", "Please tell its sender."],
  503: ["The link cannot be opened right now", "Keep this page open, and try again in a moment."],
};

const PASSWORD_TITLE = "This link needs a password";
/** @type {Record<number, string>} */
const PASSWORD_ADVICE = {
  200: "Whoever sent you the link can tell you its password.",
  403: "That is not the password. Capital letters matter.",
  429: "Too many wrong passwords have been tried. Wait a minute.",
  503: "The link cannot be opened right now. Try again in a moment.",
};

const PASSWORD_FIELD = `<p><label>Password
<input type="password" name="password" required autofocus autocomplete="off" style="font:inherit">
</label></p>
`;

/** @type {(token: string, field: string) => string} */
const form = (token, field) => `<form method="post">
<input type="hidden" name="token" value="${token.replace(/["&'<>]/g, (it) => `&#${it.charCodeAt(0)};`)}">
${field}<button style="font:inherit;padding:.6rem 1.5rem">Open the link</button>
</form>
`;

/** @type {(status: number, token: string | null, asksPassword: boolean) => string} */
export function renderPage(status, token, asksPassword) {
  const [title, advice] = asksPassword ? [PASSWORD_TITLE, PASSWORD_ADVICE[status]] : TEXTS[status];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>${title}</title>
<body style="max-width:30rem;margin:22vh auto;padding:0 1.5rem;font:17px/1.5 system-ui,sans-serif">
<h1 style="line-height:1.2">${title}</h1>
<p>${advice}</p>
${token ? form(token, asksPassword ? PASSWORD_FIELD : "") : ""}`;
}
