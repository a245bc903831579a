"""The keyword arguments of the commands, and the words that they are sent as."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, Literal, TypedDict

Word = str | bytes | int


class Rules(TypedDict, total=False):
    """None means no such rule. In `edit`, it removes the rule."""

    expires: datetime | timedelta | None
    not_before: datetime | None
    not_after: datetime | None
    max_visits: int | None
    fallback: str | None
    targets: Mapping[str, str] | None
    title: str | None
    tags: Iterable[str] | None
    nocase: bool | None
    exact: bool | None
    password: str | None


class CodeOptions(TypedDict, total=False):
    length: int
    encoding: Literal["base62", "base32", "hex", "decimal"]


class LookupOptions(CodeOptions, total=False):
    using: str


class CreateOptions(Rules, CodeOptions, total=False):
    full: bool


class ShortenOptions(CreateOptions, LookupOptions, total=False):
    fresh: bool
    dedupe: bool


class AliasOptions(Rules, total=False):
    full: bool
    nx: bool
    disabled: bool


class EditOptions(Rules, total=False):
    url: str
    force: bool


class Audience(TypedDict, total=False):
    device: str | None
    language: str | None
    country: str | None
    visitor: str | None


class VisitOptions(Audience, total=False):
    referrer: str | None
    browser: str | None
    bot: bool


class RedirectOptions(TypedDict, total=False):
    site: str | None
    query: str | bytes | None
    override: bool
    path: str | bytes | None
    typed: str | bytes | None
    lowercase: bool
    base32: bool
    address: str | None
    agent: str | None
    referer: str | None
    languages: str | None
    country: str | None
    browser: str | None
    device: str | None
    bot: bool


_FLAGS = {
    *("base32", "bot", "dedupe", "disabled", "erase", "exact", "force", "fresh"),
    *("full", "lowercase", "nocase", "nx", "override", "purge", "unvisited"),
}
_KEYWORDS = {"expires": "PXAT", "tags": "TAG", "targets": "TARGET"}


def words(options: Mapping[str, Any], allowed: type | None = None) -> list[Word]:
    """`allowed` is the TypedDict of the options: a misspelt rule must not make an open link."""
    if allowed and (unknown := options.keys() - allowed.__annotations__):
        raise TypeError(
            f"unknown option {min(unknown)!r}; use {', '.join(allowed.__annotations__)}"
        )
    return [word for name, value in options.items() for word in _option(name, value)]


def changes(options: Mapping[str, Any]) -> list[Word]:
    """Like `words`, but a rule that is None, False or empty is removed."""
    result: list[Word] = []
    for name, value in options.items():
        is_rule = name in Rules.__annotations__
        result += words({name: value}, EditOptions) or (["CLEAR", _keyword(name)] * is_rule)
    return result


def _keyword(name: str) -> str:
    return _KEYWORDS.get(name) or name.replace("_", "").upper()


def _option(name: str, value: Any) -> list[Word]:
    keyword = _keyword(name)
    if name in _FLAGS:
        return [keyword] if value else []
    if value is None:
        return []
    if name == "tags":
        return [
            word
            for tag in ([value] if isinstance(value, str) else value)
            for word in (keyword, tag)
        ]
    if name == "targets":
        return [word for target in value.items() for word in (keyword, *target)]
    if name == "expires" and isinstance(value, timedelta):
        return ["PX", value // timedelta(milliseconds=1)]
    if name in ("expires", "not_before", "not_after"):
        if not isinstance(value, datetime) or value.utcoffset() is None:
            raise TypeError(f"{name} takes a datetime with a time zone, not {value!r}")
        return [keyword, round(value.timestamp() * 1000) // (1 if name == "expires" else 1000)]
    return [keyword, value]
