"""Redirects for Flask, Django or any other WSGI app."""

import concurrent.futures
import inspect
from collections.abc import Callable, Iterable
from http import HTTPStatus
from typing import Any

from redis import RedisError, ResponseError
from redis.exceptions import RedisClusterException

from .clicks import MAX_FORM_BYTES, MOST_CONNECTIONS, Handler, Question, Request, Response, logger
from .client import Links
from .results import Redirect


class WsgiRedirects(Handler[Links, Callable[..., Iterable[bytes]]]):
    """A WSGI app that answers clicks: `WsgiRedirects(links, prefix="/s", app=your_app)`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if inspect.iscoroutinefunction(self.on_click):
            raise TypeError("WSGI cannot await on_click; make it a plain function")
        # A blocking client has no deadline for one call, so another thread does the waiting.
        self._threads = concurrent.futures.ThreadPoolExecutor(MOST_CONNECTIONS, "redis-shorten")

    def __call__(
        self, environ: dict[str, Any], start_response: Callable[..., object]
    ) -> Iterable[bytes]:
        if self.app and not self._is_for_a_link(_decoded(environ, "PATH_INFO")):
            return self.app(environ, start_response)
        question = self._question(_request(environ))
        response = question if isinstance(question, Response) else self._answer(question)
        status = f"{response.status} {HTTPStatus(response.status).phrase}"
        start_response(status, list(response.headers.items()))
        return [response.body]

    def _answer(self, question: Question) -> Response:
        asking = self._threads.submit(self._ask, question)
        try:
            answer = asking.result(self.timeout)
        except (
            RedisError,
            RedisClusterException,
            OSError,
            concurrent.futures.TimeoutError,
        ) as failure:
            asking.cancel()
            return self._unavailable(question, failure)
        try:
            if self.on_click:
                self.on_click(question.click(answer))
        except Exception:
            logger.exception("on_click failed")
        return self._respond(question, answer)

    def _ask(self, question: Question) -> Redirect:
        while True:
            try:
                if not question.follow(answer := self.links.run(question.command())):
                    return answer
            except ResponseError as refusal:
                self._stop_counting(question, refusal)


def _request(environ: dict[str, Any]) -> Request:
    headers = {
        name[5:].replace("_", "-").lower(): value
        for name, value in environ.items()
        if name.startswith("HTTP_")
    }
    return Request(
        method=environ["REQUEST_METHOD"],
        mount=_decoded(environ, "SCRIPT_NAME"),
        path=_decoded(environ, "PATH_INFO"),
        query=environ.get("QUERY_STRING", "").encode("latin-1"),
        headers=headers,
        address=environ.get("REMOTE_ADDR"),
        form=_form(environ) if environ["REQUEST_METHOD"] == "POST" else b"",
    )


def _form(environ: dict[str, Any]) -> bytes | None:
    most = MAX_FORM_BYTES + 1
    if (length := environ.get("CONTENT_LENGTH", "")).isdecimal():
        form: bytes = environ["wsgi.input"].read(min(most, int(length)))
        return form if len(form) == int(length) else None
    # Without a length, the server says whether it is safe to read to the end.
    return environ["wsgi.input"].read(most) if environ.get("wsgi.input_terminated") else b""


def _decoded(environ: dict[str, str], name: str) -> str:
    """WSGI gives the bytes of a path as Latin-1."""
    return environ.get(name, "").encode("latin-1").decode(errors="replace")
