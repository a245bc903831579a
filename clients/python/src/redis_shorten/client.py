"""The commands as methods, over a redis-py client."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Coroutine, Iterable, Iterator
from itertools import islice
from typing import Any, ClassVar, Concatenate, ParamSpec, TypeVar, overload

import redis
import redis.asyncio
from redis import ResponseError

from . import blocking, campaigns, commands, queries
from .commands import RAW, Command
from .errors import classified

P = ParamSpec("P")
T = TypeVar("T")

# Longer pipelines are no faster, and keep the server's other clients waiting.
_PIPELINE_LENGTH = 1000
_MAX_WAIT_SECONDS = 60


class BaseLinks:
    """What `Links` and `AsyncLinks` share."""

    is_async: ClassVar[bool]
    run: Callable[..., Any]
    bulk: Callable[..., Any]

    def __init__(
        self,
        client: object,
        namespace: str | None,
        max_wait: float,
        on_wait: Callable[[str], object] | None,
    ) -> None:
        if isinstance(client, redis.asyncio.Redis | redis.asyncio.RedisCluster) != self.is_async:
            raise TypeError("a client from redis.asyncio needs AsyncLinks, and any other Links")
        self.client: Any = client
        self.namespace = namespace
        self.max_wait = max_wait
        self.on_wait = on_wait

    async def call(self, function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
        """Lets one piece of async code use either kind of client, and either kind of callback."""
        result = function(*args, **kwargs)
        return await result if self.is_async and inspect.isawaitable(result) else result

    def _pipelines(self, batch: Iterable[Command[T]]) -> Iterator[tuple[Any, list[Command[T]]]]:
        # All are built first, so that a bad option stops the call before anything is sent.
        waiting = iter(list(batch))
        while chunk := list(islice(waiting, _PIPELINE_LENGTH)):
            pipeline = self.client.pipeline(transaction=False)
            for command in chunk:
                pipeline.execute_command(*command.words(self.namespace), **RAW)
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


class Links(BaseLinks):
    """The links of one namespace.

    A call waits up to `max_wait` seconds for an index, and tells `on_wait` how far it is.
    """

    is_async = False

    def __init__(
        self,
        client: redis.Redis | redis.RedisCluster,
        namespace: str | None = None,
        *,
        max_wait: float = _MAX_WAIT_SECONDS,
        on_wait: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(client, namespace, max_wait, on_wait)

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
        words = command.words(self.namespace)
        try:
            return command.parse(self.client.execute_command(*words, **RAW))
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

    totals = blocking.function(queries.totals)
    sum_stats = blocking.function(queries.sum_stats)
    edit_all = blocking.function(campaigns.edit_all)
    delete_all = blocking.function(campaigns.delete_all)
    # Last, because it hides the built-in `list` from the annotations after it.
    list = blocking.iterator(queries.list_links)


class AsyncLinks(BaseLinks):
    """The same for asyncio."""

    is_async = True

    def __init__(
        self,
        client: redis.asyncio.Redis | redis.asyncio.RedisCluster,
        namespace: str | None = None,
        *,
        max_wait: float = _MAX_WAIT_SECONDS,
        on_wait: Callable[[str], object] | None = None,
    ) -> None:
        super().__init__(client, namespace, max_wait, on_wait)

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
        words = command.words(self.namespace)
        try:
            return command.parse(await self.client.execute_command(*words, **RAW))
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

    totals = queries.totals
    sum_stats = queries.sum_stats
    edit_all = campaigns.edit_all
    delete_all = campaigns.delete_all
    list = queries.list_links
