"""The redis-shorten module for Redis and Valkey, ready to load."""

from pathlib import Path


def path() -> Path:
    """The absolute path of libshorten.so, for a server's `loadmodule`."""
    return Path(__file__).absolute().with_name("libshorten.so")
