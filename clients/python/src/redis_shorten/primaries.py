"""Asks every primary about its links, and waits for those that are not ready."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import redis
import redis.asyncio
from redis.exceptions import TryAgainError

from .commands import RAW, Command
from .errors import classified

if TYPE_CHECKING:
    from .client import BaseLinks

T = TypeVar("T")

_SLOTS = 16384
_RETRY_SECONDS = 0.1
_MOVING = "the cluster's slots are moving, so links could be missed; retry when that is over"


@dataclass(frozen=True, eq=False)
class Primary:
    client: Any
    slots: list[bytes] | None = None
    """In a cluster, what `_own_slots` gave at the start."""


class Pager(Generic[T]):
    """Pages through the answer of each primary, with a cursor for each."""

    def __init__(
        self,
        links: BaseLinks,
        primaries: list[Primary],
        command: Callable[[bytes | None], Command[tuple[bytes | None, T]]],
    ) -> None:
        self._links = links
        self._command = command
        self.cursors: dict[Primary, bytes | None] = dict.fromkeys(primaries)
        """Only the primaries that have more to give. A cursor is None before the first page."""

    async def next(self, primaries: Iterable[Primary] | None = None) -> list[T]:
        """One more page from each of these primaries, or from all that have more."""
        commands = {it: self._command(self.cursors[it]) for it in primaries or self.cursors}
        replies = await ask(self._links, commands)
        for primary, (cursor, _) in replies.items():
            if cursor is None:
                del self.cursors[primary]
            else:
                self.cursors[primary] = cursor
        return [page for _, page in replies.values()]


async def find_primaries(links: BaseLinks) -> list[Primary]:
    """The server, or primaries that have all the slots between them."""
    client = links.client
    if not isinstance(client, redis.RedisCluster | redis.asyncio.RedisCluster):
        return [Primary(client)]
    if isinstance(client, redis.asyncio.RedisCluster):
        await client.initialize()

    async def attempt() -> list[Primary]:
        try:
            return await _known_primaries(links)
        except (TryAgainError, redis.ConnectionError, redis.TimeoutError):
            # The client may not know of a new primary yet.
            await links.call(client.nodes_manager.initialize)
            return await _known_primaries(links)

    return await _retrying(links, attempt)


async def ask(links: BaseLinks, commands: dict[Primary, Command[T]]) -> dict[Primary, T]:
    """Sends each primary its command."""
    replies: dict[Primary, T] = {}

    async def attempt() -> None:
        # All are asked before any is waited for, so that they build their indexes together.
        not_ready = None
        for primary in commands.keys() - replies.keys():
            command = commands[primary]
            try:
                reply = await _send(links, primary.client, *command.words(links.namespace))
                replies[primary] = command.parse(reply)
            except TryAgainError as error:
                not_ready = error
        if not_ready:
            raise not_ready

    await _retrying(links, attempt)
    # A link that moves between two primaries could be missed on both, or counted twice.
    for primary in commands:
        if primary.slots and primary.slots != await _own_slots(links, primary.client):
            raise TryAgainError(_MOVING)
    return replies


async def _known_primaries(links: BaseLinks) -> list[Primary]:
    primaries, covered = [], 0
    for node in links.client.get_primaries():
        # The cluster client itself would retry a TRYAGAIN, and then drop its message.
        client = node if links.is_async else links.client.get_redis_connection(node)
        slots = await _own_slots(links, client)
        for span in slots[1:]:
            if span.startswith(b"["):
                raise TryAgainError(_MOVING)
            first, _, last = span.partition(b"-")
            covered += int(last or first) - int(first) + 1
        if slots[1:]:
            primaries.append(Primary(client, slots))
    if covered != _SLOTS:
        raise TryAgainError(_MOVING)
    return primaries


async def _own_slots(links: BaseLinks, client: Any) -> list[bytes]:
    """A primary's epoch, which shows even a move there and back, and then its ranges of slots.

    A slot that is on its way is in brackets. A replica gives nothing.
    """
    for line in (await _send(links, client, "CLUSTER", "NODES")).splitlines():
        if b"myself,master" in line:
            epoch, _link_state, *slots = line.split()[6:]
            return [epoch, *slots]
    return []


async def _send(links: BaseLinks, client: Any, *words: object) -> Any:
    try:
        return await links.call(client.execute_command, *words, **RAW)
    except redis.ResponseError as error:
        raise classified(error) from None


async def _retrying(links: BaseLinks, attempt: Callable[[], Awaitable[T]]) -> T:
    deadline = time.monotonic() + links.max_wait
    while True:
        try:
            return await attempt()
        except TryAgainError as error:
            if time.monotonic() >= deadline:
                raise
            if links.on_wait:
                await links.call(links.on_wait, str(error))
        await links.call(asyncio.sleep if links.is_async else time.sleep, _RETRY_SECONDS)
