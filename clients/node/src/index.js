export { commands } from "./commands.js";
export {
  BadCodeError,
  BadUrlError,
  DeniedError,
  EvictableError,
  QuotaError,
  SharedError,
  ShortenError,
  TakenError,
} from "./errors.js";
export { redirects } from "./handler.js";
export { createLinks } from "./links.js";
