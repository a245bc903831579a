"""Redirects for FastAPI, Starlette, Quart or Django's ASGI."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from redis import RedisError, ResponseError
from redis.exceptions import RedisClusterException

from .clicks import MAX_FORM_BYTES, MOST_CONNECTIONS, Handler, Question, Request, Response, logger
from .client import AsyncLinks
from .results import Redirect

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class AsgiRedirects(Handler[AsyncLinks, Callable[..., Awaitable[None]]]):
    """An ASGI app that answers clicks: `app.mount("/s", AsgiRedirects(links))`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._turns = asyncio.Semaphore(MOST_CONNECTIONS)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        mount, path = scope.get("root_path", ""), scope.get("path", "")
        # A proxy may have taken the app's own root off the path.
        inner = (
            mount if path.startswith(mount) else mount.removeprefix(scope.get("app_root_path", ""))
        )
        path = path.removeprefix(inner)
        is_http = scope["type"] == "http"
        if self.app and not (is_http and self._is_for_a_link(path)):
            return await self.app(scope, receive, send)
        if not is_http:
            return
        form = await _form(scope, receive)
        address = (scope.get("client") or [None])[0]
        request = Request(
            scope["method"], mount, path, scope["query_string"], _headers(scope), address, form
        )
        question = self._question(request)
        if isinstance(question, Response):
            return await _send(send, question)
        try:
            answer = await asyncio.wait_for(self._ask(question), self.timeout)
        except (RedisError, RedisClusterException, OSError, asyncio.TimeoutError) as failure:
            return await _send(send, self._unavailable(question, failure))
        await _send(send, self._respond(question, answer))
        if hook := self.on_click:
            click = question.click(answer)
            try:
                # A plain function may block.
                is_async = inspect.iscoroutinefunction(hook)
                result = hook(click) if is_async else await asyncio.to_thread(hook, click)
                if inspect.isawaitable(result):
                    await result
            except Exception:
                logger.exception("on_click failed")

    async def _ask(self, question: Question) -> Redirect:
        async with self._turns:
            while True:
                try:
                    if not question.follow(answer := await self.links.run(question.command())):
                        return answer
                except ResponseError as refusal:
                    self._stop_counting(question, refusal)


def _headers(scope: Message) -> dict[str, str]:
    headers: dict[str, str] = {}
    for pair in scope["headers"]:
        name, value = (part.decode("latin-1") for part in pair)
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


async def _form(scope: Message, receive: Receive) -> bytes | None:
    form, has_more = b"", scope["method"] == "POST"
    while has_more and len(form) <= MAX_FORM_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        form, has_more = form + message.get("body", b""), message.get("more_body", False)
    return form


async def _send(send: Send, response: Response) -> None:
    headers = [(name.lower().encode(), value.encode()) for name, value in response.headers.items()]
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    await send({"type": "http.response.body", "body": response.body})
