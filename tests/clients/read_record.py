"""Reads links as docs/storage.md specifies them, from a server without the module.

usage: read_record.py PORT KEY...

Prints a JSON object for each. The marker, the tags and their types come from that page.
"""

import json
import re
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

import redis

PAGE = (Path(__file__).parents[2] / "docs/storage.md").read_text()
SECTION = PAGE.split("### A link's record")[1].split("###")[0]
MARKER = bytes.fromhex(re.findall(r"marker is `(.*?)`", SECTION)[0])
FIELDS = {ord(tag): rest for tag, *rest in re.findall(r"\| `(.)` \| `(\w+)` \| (\w+) \|", SECTION)}


def split_number(data: bytes) -> tuple[int, bytes]:
    length = next(place for place, byte in enumerate(data) if byte < 128) + 1
    number = sum((byte & 127) << (7 * place) for place, byte in enumerate(data[:length]))
    return number, data[length:]


TYPES: dict[str, Callable[[bytes], object]] = {
    "text": bytes.decode,
    "number": lambda value: split_number(value)[0],
    "lines": lambda value: value.decode().split("\n"),
    "bytes": bytes.hex,
    "flag": lambda _: 1,
}


def read(record: object) -> dict[str, object]:
    assert isinstance(record, bytes) and record.startswith(MARKER)
    assert zlib.crc32(record[:-4]) == int.from_bytes(record[-4:], "little")
    link, rest = {}, record[4:-4]
    while rest:
        name, kind = FIELDS[rest[0]]
        length, rest = split_number(rest[1:])
        link[name], rest = TYPES[kind](rest[:length]), rest[length:]
    return link


server = redis.Redis(host="127.0.0.1", port=int(sys.argv[1]))
for key in sys.argv[2:]:
    print(json.dumps(read(server.get(key))))
