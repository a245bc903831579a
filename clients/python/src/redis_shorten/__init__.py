"""Short links and their redirects, from a Redis that has the redis-shorten module."""

from . import commands
from .asgi import AsgiRedirects
from .campaigns import BulkResult
from .clicks import Click
from .client import AsyncLinks, Links
from .errors import (
    BadCodeError,
    BadUrlError,
    DeniedError,
    EvictableError,
    QuotaError,
    SharedError,
    ShortenError,
    TakenError,
)
from .results import Link, Redirect, Stats, Totals
from .wsgi import WsgiRedirects

__all__ = [
    "AsgiRedirects",
    "AsyncLinks",
    "BadCodeError",
    "BadUrlError",
    "BulkResult",
    "Click",
    "DeniedError",
    "EvictableError",
    "Link",
    "Links",
    "QuotaError",
    "Redirect",
    "SharedError",
    "ShortenError",
    "Stats",
    "TakenError",
    "Totals",
    "WsgiRedirects",
    "commands",
]
