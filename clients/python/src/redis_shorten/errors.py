"""The module's refusals. For the server's own, such as NOPERM and OOM, redis-py has classes."""

from redis import ResponseError
from redis.exceptions import TryAgainError


class ShortenError(ResponseError):
    """A refused command, which has changed nothing. Raised itself for a bad option."""


class BadUrlError(ShortenError):
    """The URL is not valid, has a scheme that is not allowed, or would make a loop."""


class BadCodeError(ShortenError):
    """The alias is not a valid code, or is reserved."""


class DeniedError(ShortenError):
    """A host list forbids the URL's host."""


class QuotaError(ShortenError):
    """The namespace has reached its cap."""


class EvictableError(ShortenError):
    """Redis could evict the link."""


class TakenError(ShortenError):
    """The code or the id belongs to another link."""


class SharedError(ShortenError):
    """Others may have been given this link, so changing it needs `force=True`."""


_BY_FIRST_WORD = {
    "BADURL": BadUrlError,
    "BADCODE": BadCodeError,
    "DENIED": DeniedError,
    "QUOTA": QuotaError,
    "EVICTABLE": EvictableError,
    "TAKEN": TakenError,
    "SHARED": SharedError,
}


def classified(error: ResponseError) -> ResponseError:
    if type(error) is not ResponseError:
        return error
    first_word, _, rest = str(error).partition(" ")
    # Older releases of redis-py use this class only in a cluster.
    if first_word == "TRYAGAIN":
        return TryAgainError(rest)
    # A server without the module quotes the arguments, which may hold a password.
    message = str(error).partition(", with args beginning with")[0]
    return _BY_FIRST_WORD.get(first_word, ShortenError)(message)
