"""Changes all the links that have a tag."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from redis.exceptions import OutOfMemoryError

from . import commands
from .commands import Command
from .errors import EvictableError, ShortenError
from .options import EditOptions
from .queries import list_links, scan_links

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .client import BaseLinks

Confirm = Callable[[int], bool | Awaitable[bool]] | Literal[True]
Progress = Callable[[int, int], object]

# No link can have this code, so a command on it only has its options and permissions checked.
_NO_CODE = "."
_LINKS_IN_A_STEP = 1000


@dataclass
class BulkResult:
    matched: int
    changed: int = 0
    refused: dict[str, ShortenError] = field(default_factory=dict)
    """The error for each code that was refused."""
    cancelled: bool = False
    """Whether `confirm` said no."""


async def edit_all(
    links: BaseLinks,
    /,
    *,
    tag: str,
    confirm: Confirm,
    progress: Progress | None = None,
    disabled: bool | None = None,
    **options: Unpack[EditOptions],
) -> BulkResult:
    """Edits every link with the tag, if `confirm` is True or returns True for their number."""
    command = commands.edit(_NO_CODE, disabled=disabled, **options)
    return await _change_all(links, command, tag, confirm, progress, with_retired=False)


async def delete_all(
    links: BaseLinks,
    /,
    *,
    tag: str,
    confirm: Confirm,
    progress: Progress | None = None,
    erase: bool = False,
    purge: bool = False,
    force: bool = False,
) -> BulkResult:
    """Deletes them, and asks as `edit_all` does. `erase` and `purge` reach retired codes too."""
    command = commands.delete(_NO_CODE, erase=erase, purge=purge, force=force)
    return await _change_all(links, command, tag, confirm, progress, with_retired=erase or purge)


async def _change_all(
    links: BaseLinks,
    command: Command[bool],
    tag: str,
    confirm: Confirm,
    progress: Progress | None,
    with_retired: bool,
) -> BulkResult:
    if not tag:
        raise TypeError("tag must name the links to change")
    if confirm is not True and not callable(confirm):
        raise TypeError("confirm takes a function of the number of links, or True")
    await links.call(links.run, command)

    # All are found first, so that no more links change than were agreed to.
    codes = await _find_codes(links, tag, with_retired)
    result = BulkResult(matched=len(codes))
    if codes and confirm is not True:
        answer = await links.call(confirm, len(codes))
        # The text "no" would pass for a yes.
        if not isinstance(answer, bool):
            raise TypeError(f"confirm must return True or False, not {answer!r}")
        if not answer:
            return replace(result, cancelled=True)

    for start in range(0, len(codes), _LINKS_IN_A_STEP):
        step = codes[start : start + _LINKS_IN_A_STEP]
        batch = [replace(command, arguments=[code, *command.arguments[1:]]) for code in step]
        replies = await links.call(links.bulk, batch, keep_errors=True)
        for code, reply in zip(step, replies, strict=True):
            if isinstance(reply, bool):
                result.changed += reply
            elif isinstance(reply, ShortenError) and not isinstance(reply, EvictableError):
                result.refused[code] = reply
            else:
                # This is about the server or the user, so the other links would fare no better.
                raise reply
        if progress:
            await links.call(progress, start + len(step), len(codes))
    return result


async def _find_codes(links: BaseLinks, tag: str, with_retired: bool) -> list[str]:
    """From the index, unless retired codes are wanted or the server has no room for one."""
    if not with_retired:
        with suppress(OutOfMemoryError):
            return [link.code async for link in list_links(links, tag=tag)]
    found = scan_links(links, tag)
    return list({link.code async for link in found if with_retired or link.status != "deleted"})
