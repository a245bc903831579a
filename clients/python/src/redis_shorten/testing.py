"""A pytest plugin: fixtures with a real server that has the module."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import pytest
from redis import ConnectionError, Redis

from .client import Links

_START_SECONDS = 30


def pytest_addoption(parser: pytest.Parser) -> None:
    for name, meaning in [("module", "libshorten.so"), ("server", "redis-server or valkey-server")]:
        parser.addoption(f"--shorten-{name}", metavar="PATH", help=f"the path of {meaning}")
        parser.addini(f"shorten_{name}", f"the path of {meaning}")


@pytest.fixture(scope="session")
def shorten_server(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[str]:
    """The URL of a server that runs for the whole session, and keeps its links."""
    module = _setting(pytestconfig, "module") or _installed_module()
    if not module:
        pytest.fail(
            "found no libshorten.so: install the redis-shorten-module wheel, or give a path in "
            "--shorten-module, SHORTEN_MODULE or the setting shorten_module",
            pytrace=False,
        )
    if not Path(module).is_file():
        pytest.fail(f"found no libshorten.so at {module!r}", pytrace=False)
    named = _setting(pytestconfig, "server")
    program = (
        shutil.which(named)
        if named
        else shutil.which("redis-server") or shutil.which("valkey-server")
    )
    if not program:
        pytest.fail(
            f"found no {named or 'redis-server'}: install it, or pass --shorten-server",
            pytrace=False,
        )

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("shorten-server")
    log = folder / "server.log"
    settings = ["--port", str(port), "--bind", "127.0.0.1", "--save", "", "--dir", str(folder)]
    command = [program, *settings, "--loadmodule", str(Path(module).resolve())]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            if not _await_start(server, port):
                pytest.fail(f"the server did not start:\n{log.read_text()}", pytrace=False)
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def shorten_url(shorten_server: str) -> str:
    """The URL of that server, without any links or policy from other tests."""
    with Redis.from_url(shorten_server) as client:
        policy = client.execute_command("SHORTEN.POLICY", "GET")
        # A policy outlasts a flush. Its lists follow its version.
        for name in list(policy if isinstance(policy, dict) else policy[::2])[1:]:
            client.execute_command("SHORTEN.POLICY", "SET", name, "")
        client.flushall()
    return shorten_server


@pytest.fixture
def shorten_links(shorten_url: str) -> Iterator[Links]:
    """A client of it."""
    with Redis.from_url(shorten_url) as client:
        yield Links(client)


def _setting(config: pytest.Config, name: str) -> str:
    given = config.getoption(f"shorten_{name}") or os.getenv(f"SHORTEN_{name.upper()}")
    if given or not (written := config.getini(f"shorten_{name}")):
        return given or ""
    # A path in the settings file starts at the project's folder. A program's bare name does not.
    return str(config.rootpath / written if (config.rootpath / written).exists() else written)


def _installed_module() -> str:
    try:
        return str(import_module("redis_shorten_module").path())
    except ModuleNotFoundError:
        return ""


def _await_start(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with Redis.from_url(f"redis://127.0.0.1:{port}") as client:
                return bool(client.ping())
        except ConnectionError:
            time.sleep(0.02)
    return False
