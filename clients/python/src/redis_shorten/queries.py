"""Lists and sums of many links, merged from the answers of all primaries."""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import results
from .commands import Command
from .options import words
from .primaries import Pager, ask, find_primaries
from .results import Link, Place, Stats, Totals

if TYPE_CHECKING:
    from .client import BaseLinks

K = TypeVar("K")

# The module also ends a page after about a millisecond.
_PAGE_LENGTH = 1000
_KEYS_TO_SCAN = 100_000


async def list_links(
    links: BaseLinks,
    /,
    *,
    tag: str | None = None,
    search: str | None = None,
    unvisited: bool = False,
    by: Literal["created", "visits"] = "created",
    limit: int | None = None,
) -> AsyncIterator[Link]:
    """The links without the retired codes, the newest or the most visited first."""
    if by not in ("created", "visits"):
        raise TypeError(f"by takes 'created' or 'visits', not {by!r}")
    if limit == 0:
        return
    count = min(limit or _PAGE_LENGTH, _PAGE_LENGTH)
    options = {"tag": tag, "search": search, "unvisited": unvisited, "by": by, "count": count}

    def parse(reply: list[Any]) -> tuple[bytes | None, list[tuple[Place, Link]]]:
        return reply[0], [results.placed_link(it, by == "visits") for it in reply[1]]

    pager = Pager(
        links,
        await find_primaries(links),
        lambda cursor: Command("SHORTEN.LIST", words({**options, "after": cursor}), parse),
    )
    given = 0
    seen: set[str] = set()
    async for link in _merged(pager):
        # A link that loses its statistics falls in the ranking, and comes up again.
        if link.code in seen:
            continue
        if by == "visits":
            seen.add(link.code)
        yield link
        given += 1
        if given == limit:
            return


async def _merged(pager: Pager[list[tuple[Place, Link]]]) -> AsyncIterator[Link]:
    """All that a primary has yet to give is below its cursor, so a link above every one is next."""
    waiting = [entry for page in await pager.next() for entry in page]
    while True:
        places = {it: results.place(cursor) for it, cursor in pager.cursors.items() if cursor}
        highest = max(places, key=places.__getitem__, default=None)
        waiting.sort(key=lambda entry: entry[0])
        while waiting and (highest is None or waiting[-1][0] >= places[highest]):
            yield waiting.pop()[1]
        if highest is None:
            return
        waiting += (await pager.next([highest]))[0]


async def scan_links(links: BaseLinks, tag: str) -> AsyncIterator[Link]:
    """With the retired codes, in no order, and some perhaps twice. It needs no index."""
    options = [*words({"tag": tag, "count": _KEYS_TO_SCAN}), "WITHINFO"]

    def parse(reply: list[Any]) -> tuple[bytes | None, list[Link]]:
        return None if reply[0] == b"0" else reply[0], [results.link(it) for it in reply[1]]

    pager = Pager(
        links,
        await find_primaries(links),
        lambda cursor: Command("SHORTEN.SCAN", [cursor or 0, *options], parse),
    )
    while pager.cursors:
        for page in await pager.next():
            for link in page:
                yield link


async def totals(links: BaseLinks, /, *, tag: str | None = None) -> Totals:
    """Adds up the links that `list` would give."""
    command = Command("SHORTEN.TOTALS", words({"tag": tag}), results.totals)
    parts = await ask(links, dict.fromkeys(await find_primaries(links), command))
    return Totals(**_sum(vars(part) for part in parts.values()))


async def sum_stats(
    links: BaseLinks, /, *, tag: str | None = None, days: int | None = None
) -> Stats:
    """Adds up the statistics of those links. Someone who visited two of them is two visitors."""
    pager = Pager(
        links,
        await find_primaries(links),
        lambda cursor: Command(
            "SHORTEN.SUMSTATS",
            words({"tag": tag, "days": days, "after": cursor}),
            lambda reply: (reply[0], results.stats(reply[1])),
        ),
    )
    pages: list[Stats] = []
    while pager.cursors:
        pages += await pager.next()
    return Stats(
        visits=sum(page.visits for page in pages),
        visitors=sum(page.visitors for page in pages),
        bots=sum(page.bots for page in pages),
        days=dict(sorted(_sum(page.days for page in pages).items())),
        referrers=_top_list(page.referrers for page in pages),
        browsers=_top_list(page.browsers for page in pages),
        countries=_top_list(page.countries for page in pages),
        devices=_top_list(page.devices for page in pages),
        targets=_top_list(page.targets for page in pages),
    )


def _sum(parts: Iterable[Mapping[K, int]]) -> Counter[K]:
    total: Counter[K] = Counter()
    for part in parts:
        total.update(part)
    return total


def _top_list(parts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    return dict(sorted(_sum(parts).items(), key=lambda entry: (-entry[1], entry[0])))
