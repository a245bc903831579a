"""Commands that have not been sent yet, for `bulk`. `Links` has a method for each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from redis.client import NEVER_DECODE

from . import results
from .options import (
    AliasOptions,
    Audience,
    CreateOptions,
    EditOptions,
    LookupOptions,
    RedirectOptions,
    ShortenOptions,
    VisitOptions,
    Word,
    changes,
    words,
)
from .results import Link, Redirect, Stats, maybe_text, optional, text

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T", covariant=True)

# Replies are UTF-8, whatever the client is set to.
RAW: dict[str, Any] = {NEVER_DECODE: True}


@dataclass(frozen=True)
class Command(Generic[T]):
    name: str
    arguments: list[Word] = field(repr=False)
    """They may hold a password."""
    parse: Callable[[Any], T]

    def words(self, namespace: str | None) -> list[Word]:
        arguments = [*self.arguments, *(["NS", namespace] if namespace else [])]
        encoded = (
            it.encode(errors="surrogateescape") if isinstance(it, str) else it for it in arguments
        )
        return [self.name, *encoded]


def shorten(url: str | bytes, **options: Unpack[ShortenOptions]) -> Command[str]:
    """The URL's code. Without rules or `fresh`, everyone who shortens it shares that link."""
    return Command("SHORTEN", [url, *words(options, ShortenOptions)], text)


def create(id: str, url: str | bytes, **options: Unpack[CreateOptions]) -> Command[str]:
    """The code of a link of your own. A retry with the same `id` gets the same code."""
    return Command("SHORTEN.CREATE", [id, url, *words(options, CreateOptions)], text)


def alias(code: str, url: str | bytes, **options: Unpack[AliasOptions]) -> Command[str]:
    """Creates a link under a code that you choose, which `nocase` puts in lower case."""
    code = code.lower() if options.get("nocase") else code
    return Command("SHORTEN.ALIAS", [code, url, *words(options, AliasOptions)], text)


def expand(code: str, **audience: Unpack[Audience]) -> Command[str | None]:
    """The URL of an active link without a visit limit or a password. It counts nothing."""
    return Command("EXPAND", [code, *words(audience, Audience)], maybe_text)


def lookup(url: str, **options: Unpack[LookupOptions]) -> Command[str | None]:
    """The code that `shorten` would reuse for the URL."""
    return Command("SHORTEN.LOOKUP", [url, *words(options, LookupOptions)], maybe_text)


def find(id: str, *, full: bool = False) -> Command[str | None]:
    """The code that `create` gave the id."""
    return Command("SHORTEN.FIND", [id, *words({"full": full})], maybe_text)


def info(code: str) -> Command[Link | None]:
    """The link, whatever its status."""
    return Command("SHORTEN.INFO", [code, "FULL"], optional(results.link))


def stats(code: str, *, days: int | None = None) -> Command[Stats | None]:
    """The link's visits, with those of the last `days` (30) days."""
    return Command("SHORTEN.STATS", [code, *words({"days": days})], optional(results.stats))


def edit(
    code: str, *, disabled: bool | None = None, **options: Unpack[EditOptions]
) -> Command[bool]:
    """Changes what you name, and removes a rule that is None. False if there is no such link."""
    state = [] if disabled is None else ["DISABLE" if disabled else "ENABLE"]
    return Command("SHORTEN.EDIT", [code, *state, *changes(options)], bool)


def delete(
    code: str, *, erase: bool = False, purge: bool = False, force: bool = False
) -> Command[bool]:
    """Retires the code, or with `purge` frees it. False if there was nothing to do."""
    flags = words({"erase": erase, "purge": purge, "force": force})
    return Command("SHORTEN.DEL", [code, *flags], bool)


def visit(code: str, **options: Unpack[VisitOptions]) -> Command[str | None]:
    """Counts a visit, and gives the URL. For a web request, mount a redirect handler instead."""
    return Command("SHORTEN.VISIT", [code, *words(options, VisitOptions)], maybe_text)


def redirect(
    code: str | bytes,
    *,
    token: str | None = None,
    password: str | None = None,
    count: bool = True,
    **options: Unpack[RedirectOptions],
) -> Command[Redirect]:
    """The answer to one click. A visit-limited link opens only with a `token`.

    Without `count`, the `password` is not checked, so a link that has one stays closed.
    """
    name = "SHORTEN.REDIRECT" if count else "SHORTEN.REDIRECT_RO"
    form = {"confirm": token, "password": password} if count else {"token": token}
    arguments = [code, *words(options, RedirectOptions), *words(form), "VERBOSE"]
    return Command(name, arguments, results.redirect)
