"""Runs async code for `Links`. Its client blocks, so that code never suspends and needs no loop."""

import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")


def function(start: Callable[P, Awaitable[T]]) -> Callable[P, T]:
    @functools.wraps(start)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        return _finish(start(*args, **kwargs))

    return run


def iterator(start: Callable[P, AsyncIterator[T]]) -> Callable[P, Iterator[T]]:
    @functools.wraps(start)
    def run(*args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        return _items(start(*args, **kwargs))

    return run


def _items(items: AsyncIterator[T]) -> Iterator[T]:
    try:
        while True:
            yield _finish(anext(items))
    except StopAsyncIteration:
        return


def _finish(work: Awaitable[T]) -> T:
    try:
        next(work.__await__())
    except StopIteration as end:
        return cast(T, end.value)
    raise AssertionError("blocking code has suspended")
