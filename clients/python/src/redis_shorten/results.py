"""What the commands reply, as objects."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from typing import Any, Literal, TypeVar

T = TypeVar("T")

Status = Literal["active", "pending", "ended", "exhausted", "blocked", "disabled", "deleted"]
Place = tuple[int, int, bytes]
"""Visits, microseconds of creation and code. A list gives the largest first."""

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True)
class Link:
    code: str
    url: str
    status: Status
    visits: int
    short_url: str | None
    """None if the namespace has no base URL, and in a list."""
    shared: bool
    """Whether changing it needs `force=True`."""
    id: str | None
    created: datetime | None
    creator: str | None
    expires: datetime | None
    not_before: datetime | None
    not_after: datetime | None
    max_visits: int | None
    fallback: str | None
    targets: dict[str, str]
    title: str | None
    tags: list[str]
    nocase: bool
    exact: bool
    password: bool
    """Whether it has one."""
    error: str | None = None
    """In a list, what is damaged about the link."""


@dataclass(frozen=True)
class Totals:
    links: int
    visited: int
    """How many of the links have a visit."""
    visits: int
    bytes: int


@dataclass(frozen=True)
class Stats:
    visits: int
    visitors: int
    bots: int
    days: dict[date, int]
    """UTC days that had visits, oldest first."""
    referrers: dict[str, int]
    browsers: dict[str, int]
    countries: dict[str, int]
    devices: dict[str, int]
    targets: dict[str, int]
    """By the condition that a visit met, or "default"."""


@dataclass(frozen=True)
class Redirect:
    status: int
    location: str | None
    outcome: str
    id: str | None
    next_code: str | None
    """Another spelling to try, if the code is missing."""
    namespace: str | None
    """None if the site belongs to no namespace."""


def text(reply: bytes) -> str:
    # An id may be any bytes. This gives them back when it is sent again.
    return reply.decode(errors="surrogateescape")


def optional(parse: Callable[[Any], T]) -> Callable[[Any], T | None]:
    return lambda reply: None if reply is None else parse(reply)


maybe_text = optional(text)


def link(reply: object) -> Link:
    return _link(_mapping(reply))


def placed_link(reply: object, by_visits: bool) -> tuple[Place, Link]:
    fields = _mapping(reply)
    visits = fields["visits"] if by_visits else 0
    return (visits, fields.get("created_us", 0), fields["code"]), _link(fields)


def place(cursor: bytes) -> Place:
    visits, created_us, code = cursor.split(b":", 2)
    return int(visits), int(created_us), code


def _link(fields: dict[str, Any]) -> Link:
    def time(name: str, unit: str) -> datetime | None:
        return _EPOCH + timedelta(**{unit: fields[name]}) if name in fields else None

    return Link(
        code=text(fields["code"]),
        url=text(fields["url"]),
        status=fields["status"].decode(),
        visits=fields["visits"],
        short_url=maybe_text(fields.get("short_url")),
        shared="shared" in fields,
        id=maybe_text(fields.get("id")),
        created=time("created_us", "microseconds"),
        creator=maybe_text(fields.get("creator")),
        expires=time("expires_ms", "milliseconds"),
        not_before=time("notbefore", "seconds"),
        not_after=time("notafter", "seconds"),
        max_visits=fields.get("maxvisits"),
        fallback=maybe_text(fields.get("fallback")),
        targets={name: text(url) for name, url in _mapping(fields.get("targets", [])).items()},
        title=maybe_text(fields.get("title")),
        tags=[text(tag) for tag in fields.get("tags", [])],
        nocase="nocase" in fields,
        exact="exact" in fields,
        password="password" in fields,
        error=maybe_text(fields.get("error")),
    )


def totals(reply: object) -> Totals:
    fields = _mapping(reply)
    return Totals(fields["links"], fields["visited"], fields["visits"], fields["bytes"])


def stats(reply: object) -> Stats:
    fields = _mapping(reply)
    return Stats(
        visits=fields["visits"],
        visitors=fields["visitors"],
        bots=fields["bots"],
        days={date.fromisoformat(day): count for day, count in _mapping(fields["days"]).items()},
        referrers=_mapping(fields["referrers"]),
        browsers=_mapping(fields["browsers"]),
        countries=_mapping(fields["countries"]),
        devices=_mapping(fields["devices"]),
        targets=_mapping(fields["targets"]),
    )


def redirect(reply: list[Any]) -> Redirect:
    status, location, outcome, *details = reply
    link_id, next_code, namespace = map(maybe_text, details[:3])
    return Redirect(status, maybe_text(location), text(outcome), link_id, next_code, namespace)


def _mapping(reply: object) -> dict[str, Any]:
    """RESP2 has no maps, so there it is a flat list."""
    if isinstance(reply, list):
        reply = dict(zip(reply[::2], reply[1::2], strict=True))
    assert isinstance(reply, dict)
    return {text(name): value for name, value in reply.items()}
