"""Who sent a request: a bot or a person, and with which browser and device."""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from crawlerdetect import CrawlerDetect  # type: ignore[import-untyped]

_CRAWLERS = CrawlerDetect()
_MAX_AGENT_LENGTH = 512
# How browsers say that they fetch ahead, without having been asked to open the link.
_PREFETCH_HEADERS = ("sec-purpose", "purpose", "x-purpose", "x-moz")
# The list has these as bots, but someone runs them to open the link.
_GENERAL_CLIENT = re.compile(
    r"(curl|wget|httpie|python-\w+|go-http-client|okhttp|axios|node|node-fetch|undici|java|ruby)"
    r"(/\S+)?$",
    re.IGNORECASE,
)
# The first match wins, because most browsers also name the ones that they descend from.
_BROWSERS = {
    "Edg": "Edge",
    "OPR/": "Opera",
    "SamsungBrowser/": "Samsung Internet",
    "Firefox/|FxiOS/": "Firefox",
    "Chrome/|CriOS/": "Chrome",
    "Safari/": "Safari",
    "curl/": "curl",
    "Wget/": "Wget",
}
_DEVICES = {
    "Android": "android",
    "iPhone|iPad|iPod": "ios",
    "Windows NT": "windows",
    "Macintosh": "macos",
    # Televisions name only Linux, and ChromeOS and the BSDs only X11.
    "X11.*Linux|Linux.*X11": "linux",
    "X11": "desktop",
}


class Agent(NamedTuple):
    is_bot: bool
    browser: str
    device: str | None


def recognise(headers: Mapping[str, str]) -> Agent:
    """The headers' names are in lower case."""
    agent = _parse(headers.get("user-agent", "")[:_MAX_AGENT_LENGTH])
    is_prefetch = any(name in headers for name in _PREFETCH_HEADERS)
    return agent._replace(is_bot=agent.is_bot or is_prefetch)


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> Agent:
    def first_in(table: dict[str, str]) -> str | None:
        return next((name for pattern, name in table.items() if re.search(pattern, text)), None)

    # Headless Chrome is what an app's own tests open its links with.
    listed = text.replace("HeadlessChrome", "Chrome")
    is_bot = not text or (not _GENERAL_CLIENT.match(text) and _CRAWLERS.is_crawler(listed))
    return Agent(is_bot, first_in(_BROWSERS) or "Other", first_in(_DEVICES))
