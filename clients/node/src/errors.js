// Refusals as classes. types.d.ts says what each means.

export class ShortenError extends Error {
  name = this.constructor.name;
  code = this.message.split(" ")[0];
}
export class BadUrlError extends ShortenError {}
export class BadCodeError extends ShortenError {}
export class DeniedError extends ShortenError {}
export class QuotaError extends ShortenError {}
export class EvictableError extends ShortenError {}
export class TakenError extends ShortenError {}
export class SharedError extends ShortenError {}

/** @type {Record<string, typeof ShortenError>} */
const BY_FIRST_WORD = {
  BADURL: BadUrlError,
  BADCODE: BadCodeError,
  DENIED: DeniedError,
  QUOTA: QuotaError,
  EVICTABLE: EvictableError,
  TAKEN: TakenError,
  SHARED: SharedError,
};

/**
 * The server's errors start with a word in capitals, and the client's own do not.
 * @param {unknown} error
 */
export function classified(error) {
  const word = error instanceof Error && /^([A-Z]{3,}) /.exec(error.message)?.[1];
  if (!word) return error;
  // A server without the module quotes the arguments, which may hold a password.
  const [message] = error.message.split(", with args beginning with");
  return new (BY_FIRST_WORD[word] ?? ShortenError)(message);
}

/**
 * @param {unknown} error
 * @param {string} code
 * @returns {error is ShortenError}
 */
export const hasCode = (error, code) => error instanceof ShortenError && error.code === code;
