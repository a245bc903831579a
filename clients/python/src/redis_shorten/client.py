"""The commands as methods, over a redis-py client."""

from __future__ import annotations

import functools
from collections.abc import Callable, Coroutine, Iterable, Iterator
from itertools import islice
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

import redis
import redis.asyncio
from redis import ResponseError
from redis.client import NEVER_DECODE

from . import commands
from .commands import Command
from .errors import classified

P = ParamSpec("P")
T = TypeVar("T")

# Longer pipelines are no faster, and keep the server's other clients waiting.
_PIPELINE_LENGTH = 1000
# Replies are UTF-8, whatever the client is set to.
_RAW: dict[str, Any] = {NEVER_DECODE: True}


class _Base:
    def __init__(self, client: object, namespace: str | None, is_async: bool) -> None:
        if isinstance(client, redis.asyncio.Redis | redis.asyncio.RedisCluster) != is_async:
            raise TypeError("a client from redis.asyncio needs AsyncLinks, and any other Links")
        self.client: Any = client
        self.namespace = namespace

    def _words(self, command: Command[object]) -> list[object]:
        words = [*command.arguments, *(["NS", self.namespace] if self.namespace else [])]
        encoded = (
            it.encode(errors="surrogateescape") if isinstance(it, str) else it for it in words
        )
        return [command.name, *encoded]

    def _pipelines(self, batch: Iterable[Command[T]]) -> Iterator[tuple[Any, list[Command[T]]]]:
        # All are built first, so that a bad option stops the call before anything is sent.
        waiting = iter(list(batch))
        while chunk := list(islice(waiting, _PIPELINE_LENGTH)):
            pipeline = self.client.pipeline(transaction=False)
            for command in chunk:
                pipeline.execute_command(*self._words(command), **_RAW)
            yield pipeline, chunk


def _results(
    chunk: list[Command[T]], replies: list[object], keeps_errors: bool
) -> Iterator[object]:
    for command, reply in zip(chunk, replies, strict=True):
        if not isinstance(reply, Exception):
            yield command.parse(reply)
        elif not isinstance(reply, ResponseError):
            raise reply
        elif keeps_errors:
            yield classified(reply)
        else:
            raise classified(reply)


def _method(build: Callable[P, Command[T]]) -> Callable[Concatenate[Links, P], T]:
    def method(self: Links, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.run(build(*args, **kwargs))

    return functools.update_wrapper(method, build)


def _async_method(
    build: Callable[P, Command[T]],
) -> Callable[Concatenate[AsyncLinks, P], Coroutine[Any, Any, T]]:
    async def method(self: AsyncLinks, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.run(build(*args, **kwargs))

    return functools.update_wrapper(method, build)


class Links(_Base):
    """The links of one namespace."""

    def __init__(
        self, client: redis.Redis | redis.RedisCluster, namespace: str | None = None
    ) -> None:
        super().__init__(client, namespace, is_async=False)

    shorten = _method(commands.shorten)
    create = _method(commands.create)
    alias = _method(commands.alias)
    expand = _method(commands.expand)
    lookup = _method(commands.lookup)
    find = _method(commands.find)
    info = _method(commands.info)
    stats = _method(commands.stats)
    edit = _method(commands.edit)
    delete = _method(commands.delete)
    visit = _method(commands.visit)
    redirect = _method(commands.redirect)

    def run(self, command: Command[T]) -> T:
        try:
            return command.parse(self.client.execute_command(*self._words(command), **_RAW))
        except ResponseError as error:
            raise classified(error) from None

    @overload
    def bulk(self, batch: Iterable[Command[T]]) -> list[T]: ...
    @overload
    def bulk(
        self, batch: Iterable[Command[T]], *, keep_errors: bool
    ) -> list[T | ResponseError]: ...
    def bulk(self, batch: Iterable[Command[T]], *, keep_errors: bool = False) -> list[Any]:
        """Pipelines the commands. A refusal is raised, or with `keep_errors` is a result."""
        results: list[object] = []
        for pipeline, chunk in self._pipelines(batch):
            results += _results(chunk, pipeline.execute(raise_on_error=False), keep_errors)
        return results


class AsyncLinks(_Base):
    """The same for asyncio."""

    def __init__(
        self, client: redis.asyncio.Redis | redis.asyncio.RedisCluster, namespace: str | None = None
    ) -> None:
        super().__init__(client, namespace, is_async=True)

    shorten = _async_method(commands.shorten)
    create = _async_method(commands.create)
    alias = _async_method(commands.alias)
    expand = _async_method(commands.expand)
    lookup = _async_method(commands.lookup)
    find = _async_method(commands.find)
    info = _async_method(commands.info)
    stats = _async_method(commands.stats)
    edit = _async_method(commands.edit)
    delete = _async_method(commands.delete)
    visit = _async_method(commands.visit)
    redirect = _async_method(commands.redirect)

    async def run(self, command: Command[T]) -> T:
        # A cluster client that has not connected yet would pick a node at random.
        await self.client.initialize()
        try:
            return command.parse(await self.client.execute_command(*self._words(command), **_RAW))
        except ResponseError as error:
            raise classified(error) from None

    @overload
    async def bulk(self, batch: Iterable[Command[T]]) -> list[T]: ...
    @overload
    async def bulk(
        self, batch: Iterable[Command[T]], *, keep_errors: bool
    ) -> list[T | ResponseError]: ...
    async def bulk(self, batch: Iterable[Command[T]], *, keep_errors: bool = False) -> list[Any]:
        """Pipelines the commands. A refusal is raised, or with `keep_errors` is a result."""
        await self.client.initialize()
        results: list[object] = []
        for pipeline, chunk in self._pipelines(batch):
            results += _results(chunk, await pipeline.execute(raise_on_error=False), keep_errors)
        return results
