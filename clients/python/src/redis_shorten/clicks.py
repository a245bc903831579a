"""From a request to its response, without any I/O: what the ASGI and WSGI handlers share."""

from __future__ import annotations

import logging
import re
import secrets
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Generic, TypeVar
from urllib.parse import parse_qs

from . import commands, pages
from .agents import Agent, recognise
from .client import AsyncLinks, Links
from .commands import Command
from .options import RedirectOptions
from .results import Redirect

MAX_FORM_BYTES = 64 * 1024
# A client's pool refuses more than it has, and the app needs some too.
MOST_CONNECTIONS = 32
_LOG_PAUSE_SECONDS = 10
_HOST = re.compile(r"[\w.:\[\]-]+", re.ASCII)
_HEADERS_BY_STATUS = {
    405: {"Allow": "GET, HEAD, POST"},
    429: {"Retry-After": "60"},
    503: {"Retry-After": "1"},
}

logger = logging.getLogger("redis_shorten")

L = TypeVar("L", Links, AsyncLinks)
App = TypeVar("App")


@dataclass(frozen=True)
class Click:
    """A request that the module has answered. It is a visit if its outcome is "counted"."""

    code: str
    namespace: str | None
    id: str | None
    outcome: str
    status: int
    location: str | None
    browser: str
    device: str | None
    headers: dict[str, str]
    """The request's, with names in lower case."""


@dataclass(frozen=True)
class Request:
    method: str
    mount: str
    """Where the framework has mounted the handler. `path` follows it, and both are decoded."""
    path: str
    query: bytes
    headers: dict[str, str]
    """Repeated ones are joined with commas."""
    address: str | None
    form: bytes | None = field(repr=False)
    """None if it did not arrive whole."""


@dataclass(frozen=True)
class Response:
    status: int
    headers: dict[str, str]
    body: bytes


@dataclass
class Question:
    """One click, as it is put to the module."""

    request: Request
    agent: Agent
    options: RedirectOptions
    token: str | None
    password: str | None = field(repr=False)
    code: str
    counts: bool

    def command(self) -> Command[Redirect]:
        return commands.redirect(
            self.code, token=self.token, password=self.password, count=self.counts, **self.options
        )

    def loggable(self, failure: Exception) -> object:
        """A client's error may quote the command, and with it the password."""
        return type(failure).__name__ if self.password else failure

    def follow(self, answer: Redirect) -> bool:
        """Goes on to the spelling that the module names, if there is one."""
        if answer.next_code:
            self.options.setdefault("typed", self.code)
            self.code = answer.next_code
        return bool(answer.next_code)

    def click(self, answer: Redirect) -> Click:
        return Click(
            self.code, answer.namespace, answer.id, answer.outcome, answer.status, answer.location,
            self.agent.browser, self.agent.device, self.request.headers,
        )  # fmt: skip


@dataclass(eq=False)
class Handler(Generic[L, App]):
    links: L
    _: KW_ONLY
    prefix: str = ""
    """Serve the links under this path, such as "/s"."""
    app: App | None = None
    """What gets all other requests."""
    timeout: float = 2
    """The seconds to wait for Redis before answering 503."""
    on_click: Callable[[Click], object] | None = None
    country_header: str | None = None
    client_ip_header: str | None = None
    render: Callable[[int, str | None, bool], str] = pages.render
    override_query: bool = False
    lowercase_fallback: bool = False
    base32_fallback: bool = False
    _logged: dict[str, float] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self.prefix = f"/{self.prefix.strip('/')}".rstrip("/")
        # Compiles the list of bots before the first visitor comes.
        recognise({"user-agent": "-"})

    def _is_for_a_link(self, path: str) -> bool:
        return path.startswith(self.prefix + "/")

    def _question(self, request: Request) -> Question | Response:
        headers, form = request.headers, request.form
        if (
            not _HOST.fullmatch(headers.get("host", ""))
            or form is None
            or len(form) > MAX_FORM_BYTES
        ):
            return self._page(request, 400)
        if request.method not in ("GET", "HEAD", "POST"):
            return self._page(request, 405)
        code = request.path[len(self.prefix) + 1 :]
        if not self._is_for_a_link(request.path) or not code:
            return self._page(request, 404)

        agent = recognise(headers)
        site = headers["host"] + request.mount + self.prefix
        forwarded = headers.get((self.client_ip_header or "").lower(), "").rpartition(",")[2]
        options = RedirectOptions(
            site=site if self.links.namespace is None else None,
            query=request.query or None,
            override=self.override_query,
            lowercase=self.lowercase_fallback,
            base32=self.base32_fallback,
            address=forwarded or request.address,
            agent=headers.get("user-agent"),
            referer=headers.get("referer"),
            languages=headers.get("accept-language"),
            country=headers.get((self.country_header or "").lower()),
            browser=agent.browser,
            device=agent.device,
            bot=agent.is_bot,
        )
        token = password = None
        if request.method == "POST":
            fields = parse_qs(form.decode(errors="replace"))
            token = fields.get("token", [_new_token()])[0]
            password = fields["password"][0] if "password" in fields else None
        counts = request.method != "HEAD"
        return Question(request, agent, options, token, password, code, counts)

    def _stop_counting(self, question: Question, refusal: Exception) -> None:
        """A server that refuses writes may still answer a read."""
        if not question.counts:
            raise refusal
        self._log("Cannot count visits: %r", question.loggable(refusal))
        question.counts = False

    def _respond(self, question: Question, answer: Redirect) -> Response:
        if answer.location:
            headers = {
                "Location": answer.location,
                "Cache-Control": "no-store",
                "Content-Length": "0",
            }
            return Response(answer.status, headers, b"")
        if answer.namespace is None:
            self._log("Answering 404: no base-url is at %.300r", question.options["site"])
        if answer.outcome == "password":
            # A visit may have been spent on the token before the password was mistyped.
            token = question.token or _new_token()
            return self._page(question.request, answer.status, token, asks_password=True)
        if answer.status == 200:
            return self._page(question.request, 200, _new_token())
        if answer.status == 503:
            return self._retry_page(question)
        return self._page(question.request, answer.status)

    def _unavailable(self, question: Question, failure: Exception) -> Response:
        self._log("Answering 503: %r", question.loggable(failure))
        return self._retry_page(question)

    def _retry_page(self, question: Question) -> Response:
        return self._page(question.request, 503, question.token, bool(question.password))

    def _page(
        self, request: Request, status: int, token: str | None = None, asks_password: bool = False
    ) -> Response:
        body = self.render(status, token, asks_password).encode()
        headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Length": str(len(body)),
            "Cache-Control": "no-store",
            "X-Frame-Options": "DENY",
            # This site would be counted as the visit's referrer, and named to the destination.
            "Referrer-Policy": "no-referrer",
        }
        headers |= _HEADERS_BY_STATUS.get(status, {})
        return Response(status, headers, b"" if request.method == "HEAD" else body)

    def _log(self, message: str, detail: object) -> None:
        """Now and then, since every request may have the same trouble."""
        if time.monotonic() >= self._logged.get(message, 0):
            self._logged[message] = time.monotonic() + _LOG_PAUSE_SECONDS
            logger.warning(message, detail)


def _new_token() -> str:
    return secrets.token_hex(16)
