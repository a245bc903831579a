import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";

/** `null` means no such rule. In `edit`, it removes the rule. */
export interface Rules {
  /** The link and its statistics are then removed. A number is the seconds from now. */
  expires?: Date | number | null;
  notBefore?: Date | null;
  notAfter?: Date | null;
  maxVisits?: number | null;
  fallback?: string | null;
  /** URLs by condition, such as `{ "device:ios": url }`. The first that is met wins. */
  targets?: Record<string, string> | null;
  title?: string | null;
  tags?: readonly string[] | null;
  /** A redirect finds the alias in any letter case. */
  nocase?: boolean | null;
  /** A redirect adds nothing of the request to the URL. */
  exact?: boolean | null;
  password?: string | null;
}

export interface CodeOptions {
  length?: number;
  encoding?: "base62" | "base32" | "hex" | "decimal";
}

export interface CreateOptions extends Rules, CodeOptions {
  /** Gives the whole short URL, which needs a base URL. */
  full?: boolean;
}

export interface ShortenOptions extends CreateOptions {
  using?: string;
  fresh?: boolean;
  dedupe?: boolean;
}

export interface Audience {
  device?: string | null;
  language?: string | null;
  country?: string | null;
  visitor?: string | null;
}

export interface VisitOptions extends Audience {
  referrer?: string | null;
  browser?: string | null;
  bot?: boolean;
}

export interface RedirectOptions {
  /** A visit-limited link opens only with one. */
  token?: string | null;
  password?: string | null;
  /** With `false`, it only reads, so a link with a password stays closed. */
  count?: boolean;
  site?: string | null;
  query?: string | Buffer | null;
  override?: boolean;
  path?: string | null;
  typed?: string | null;
  lowercase?: boolean;
  base32?: boolean;
  address?: string | null;
  agent?: string | null;
  referer?: string | null;
  languages?: string | null;
  country?: string | null;
  browser?: string | null;
  device?: string | null;
  bot?: boolean;
}

export type Status = "active" | "pending" | "ended" | "exhausted" | "blocked" | "disabled" | "deleted";

export interface Link {
  code: string;
  url: string;
  status: Status;
  visits: number;
  /** `null` if the namespace has no base URL, and in a list. */
  shortUrl: string | null;
  /** Whether changing it needs `force`. */
  shared: boolean;
  id: string | null;
  created: Date | null;
  creator: string | null;
  expires: Date | null;
  notBefore: Date | null;
  notAfter: Date | null;
  maxVisits: number | null;
  fallback: string | null;
  targets: Record<string, string>;
  title: string | null;
  tags: string[];
  nocase: boolean;
  exact: boolean;
  /** Whether it has one. */
  password: boolean;
  /** In a list, what is damaged about the link. */
  error: string | null;
}

export interface Totals {
  links: number;
  /** How many of the links have a visit. */
  visited: number;
  visits: number;
  bytes: number;
}

/** The largest first. */
export type TopList = { name: string; visits: number }[];

export interface Stats {
  visits: number;
  visitors: number;
  bots: number;
  /** The UTC days that had visits, oldest first. */
  days: { day: Date; visits: number }[];
  referrers: TopList;
  browsers: TopList;
  countries: TopList;
  devices: TopList;
  /** By the condition that a visit met, or "default". */
  targets: TopList;
}

export interface Redirect {
  status: number;
  location: string | null;
  outcome: string;
  id: string | null;
  /** Another spelling to try, if the code is missing. */
  nextCode: string | null;
  /** `null` if the site belongs to no namespace. */
  namespace: string | null;
}

/** A command that has not been sent yet. */
export interface Command<T> {
  words: (string | Buffer)[];
  parse(reply: any): T;
}

export type Changes = Rules & { url?: string; disabled?: boolean; force?: boolean };

export interface DeleteOptions {
  erase?: boolean;
  purge?: boolean;
  force?: boolean;
}

export interface Commands {
  /** The URL's code. Without rules or `fresh`, everyone who shortens it shares that link. */
  shorten(url: string | Buffer, options?: ShortenOptions): Command<string>;
  /** The code of a link of your own. A retry with the same `id` gets the same code. */
  create(id: string, url: string | Buffer, options?: CreateOptions): Command<string>;
  /** Creates a link under a code that you choose, which `nocase` puts in lower case. */
  alias(
    code: string,
    url: string | Buffer,
    options?: Rules & { full?: boolean; nx?: boolean; disabled?: boolean },
  ): Command<string>;
  /** The URL of an active link without a visit limit or a password. It counts nothing. */
  expand(code: string, audience?: Audience): Command<string | null>;
  /** The code that `shorten` would reuse for the URL. */
  lookup(url: string, options?: CodeOptions & { using?: string }): Command<string | null>;
  /** The code that `create` gave the id. */
  find(id: string, options?: { full?: boolean }): Command<string | null>;
  /** The link, whatever its status. */
  info(code: string): Command<Link | null>;
  /** The link's visits, with those of the last `days` (30) days. */
  stats(code: string, options?: { days?: number }): Command<Stats | null>;
  /** Changes what you name, and removes a rule that is `null`. False if there is no such link. */
  edit(code: string, changes: Changes): Command<boolean>;
  /** Retires the code, or with `purge` frees it. False if there was nothing to do. */
  delete(code: string, options?: DeleteOptions): Command<boolean>;
  /** Counts a visit, and gives the URL. For a web request, mount `redirects` instead. */
  visit(code: string, options?: VisitOptions): Command<string | null>;
  /** The answer to one click. */
  redirect(code: string, options?: RedirectOptions): Command<Redirect>;
}

/** For `bulk`. */
export const commands: Commands;

export type Methods = {
  [Name in keyof Commands]: Commands[Name] extends (...args: infer Args) => Command<infer T>
    ? (...args: Args) => Promise<T>
    : never;
};

export type ResultOf<C> = C extends Command<infer T> ? T : never;

export interface ListOptions {
  tag?: string;
  /** Text to look for in the code, the title and the URL, in any letter case. */
  search?: string;
  unvisited?: boolean;
  by?: "created" | "visits";
  limit?: number;
}

export interface BulkOptions {
  tag: string;
  /** Asked before the first change. `true` goes ahead without asking. */
  confirm: true | ((count: number) => boolean | Promise<boolean>);
  progress?(done: number, total: number): unknown;
}

export interface BulkResult {
  matched: number;
  changed: number;
  /** The error for each code that was refused. */
  refused: Map<string, ShortenError>;
  /** Whether `confirm` said no. */
  cancelled: boolean;
}

export interface Links extends Methods {
  readonly namespace: string | undefined;
  /** `signal` withdraws the command while it waits for a connection. */
  run<T>(command: Command<T>, options?: { signal?: AbortSignal }): Promise<T>;
  /** Pipelines the commands, and throws the first refusal. */
  bulk<C extends Command<unknown>>(batch: Iterable<C>): Promise<ResultOf<C>[]>;
  /** The same, but a refusal is that command's result. */
  bulk<C extends Command<unknown>>(
    batch: Iterable<C>,
    options: { keepErrors: boolean },
  ): Promise<(ResultOf<C> | ShortenError)[]>;
  /** The links without the retired codes, the newest or the most visited first. */
  list(options?: ListOptions): AsyncIterableIterator<Link>;
  /** Adds up the links that `list` would give. */
  totals(options?: { tag?: string }): Promise<Totals>;
  /** Adds up the statistics of those links. Someone who visited two of them is two visitors. */
  sumStats(options?: { tag?: string; days?: number }): Promise<Stats>;
  /** Edits every link with the tag, if `confirm` agrees. */
  editAll(options: BulkOptions & Changes): Promise<BulkResult>;
  /** Deletes every link with the tag, if `confirm` agrees. `erase` and `purge` reach retired codes too. */
  deleteAll(options: BulkOptions & DeleteOptions): Promise<BulkResult>;
}

/** A client of node-redis or of ioredis, for a server or a cluster. */
export interface Client {
  sendCommand(...args: any[]): unknown;
}

export interface LinksOptions {
  namespace?: string;
  /** The milliseconds to wait for an index. The default is 60000. */
  maxWait?: number;
  /** Told meanwhile how far the index is. */
  onWait?(message: string): unknown;
}

/** The links of one namespace. */
export function createLinks(client: Client, options?: LinksOptions): Links;

/** A request that the module has answered. It is a visit if its outcome is "counted". */
export interface Click extends Omit<Redirect, "nextCode"> {
  code: string;
  browser: string;
  device: string | null;
  headers: IncomingHttpHeaders;
}

export interface HandlerOptions {
  /** Serve the links under this path, such as "/s". Express's own mounting needs none. */
  prefix?: string;
  /** The milliseconds to wait for Redis before answering 503. The default is 2000. */
  timeout?: number;
  /** Runs after the response has been sent. */
  onClick?(click: Click): unknown;
  /** Told of failures, of each kind at most once in 10 seconds. The default is `console.warn`. */
  log?(message: string, cause: unknown): void;
  countryHeader?: string;
  clientIpHeader?: string;
  /**
   * Your own pages. One with a `token` needs a form that posts it; escape it as HTML.
   * With `asksPassword`, that form also needs the field `password`.
   */
  render?(status: number, token: string | null, asksPassword: boolean): string;
  overrideQuery?: boolean;
  lowercaseFallback?: boolean;
  base32Fallback?: boolean;
}

/** Answers clicks: `app.use("/s", redirects(links))`, or `createServer(redirects(links))`. */
export function redirects(
  links: Links,
  options?: HandlerOptions,
): (request: IncomingMessage, response: ServerResponse, next?: (error?: unknown) => void) => Promise<void>;

/** A refused command, which has changed nothing. */
export class ShortenError extends Error {
  /** The error's first word, such as "ERR" for a bad option, "NOPERM" or "OOM". */
  readonly code: string;
}
/** The URL is not valid, has a scheme that is not allowed, or would make a loop. */
export class BadUrlError extends ShortenError {
  readonly code: "BADURL";
}
/** The alias is not a valid code, or is reserved. */
export class BadCodeError extends ShortenError {
  readonly code: "BADCODE";
}
/** A host list forbids the URL's host. */
export class DeniedError extends ShortenError {
  readonly code: "DENIED";
}
/** The namespace has reached its cap. */
export class QuotaError extends ShortenError {
  readonly code: "QUOTA";
}
/** Redis could evict the link. */
export class EvictableError extends ShortenError {
  readonly code: "EVICTABLE";
}
/** The code or the id belongs to another link. */
export class TakenError extends ShortenError {
  readonly code: "TAKEN";
}
/** Others may have been given this link, so changing it needs `force`. */
export class SharedError extends ShortenError {
  readonly code: "SHARED";
}
