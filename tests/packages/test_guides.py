"""Follows each guide of the manual from top to bottom, on free ports.

What a `console` or `redis` block types must print what it shows, where `…` stands for anything.
A `python` block is saved under the name in its first line. The `sh` blocks only install packages,
as the scripts have done already.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from sites import DOCS, free_port, is_listening, wait_until

GUIDES = ["redis-client.md", "app.md", "shared-server.md"]
PROGRAMS = {
    "redis-server": "SHORTEN_SERVER",
    "redis-cli": "REDIS_CLI",
    "shorten-cli": "SHORTEN_CLI",
}
PROMPT = "<prompt>"


class Terminal:
    def __init__(self, folder, ports):
        programs = folder / ".programs"
        programs.mkdir()
        for name, variable in PROGRAMS.items():
            (programs / name).symlink_to(shutil.which(os.environ[variable]))
        path = f"{programs}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        # With FAKETTY, redis-cli prints as it does for a person.
        environment = os.environ | {"PATH": path, "FAKETTY": "1", "no_proxy": "*"}
        del environment["REDIS_URL"]
        self.ports = ports
        self.screen = folder / ".screen"
        with self.screen.open("a") as screen:
            self.shell = subprocess.Popen(
                ["bash"],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=screen,
                stderr=screen,
                bufsize=0,
                start_new_session=True,
            )

    def servers(self):
        return sum(map(is_listening, self.ports))

    def output(self):
        return self.screen.read_text().replace(PROMPT, "").strip()

    def type(self, line, shown):
        servers = self.servers()
        self.screen.write_text("")
        self.shell.stdin.write(f"{line}\nprintf '{PROMPT}'\n".encode())
        wait_until(lambda: PROMPT in self.screen.read_text())
        if line.endswith("&"):
            wait_until(lambda: self.servers() > servers and (self.output() or not shown))
        pattern = ".*".join(map(re.escape, shown.strip().split("…")))
        assert re.fullmatch(pattern, self.output(), re.S), f"{line} gave\n{self.output()}"


@pytest.fixture
def ports():
    """Those of Redis and of the web server."""
    redis = web = free_port()
    while web == redis:
        web = free_port()
    return redis, web


@pytest.fixture
def terminal(tmp_path, ports):
    terminal = Terminal(tmp_path, ports)
    with terminal.shell:
        yield terminal
        os.killpg(terminal.shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_works_as_shown(guide, ports, terminal, tmp_path):
    redis, web = ports
    text = (DOCS / "guides" / guide).read_text()
    text = re.sub("6380|8000|8080", lambda port: str(redis if port[0] == "6380" else web), text)
    text = text.replace("/usr/lib/redis/modules/libshorten.so", os.environ["SHORTEN_MODULE"])
    redis_cli = f"redis-cli -3 -p {redis}"
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S):
        if language == "python":
            (tmp_path / block.split()[1]).write_text(block)
        elif language == "sh":
            assert block.startswith("pip install ")
        else:
            prompt, program = {"console": ("$", ""), "redis": (">", redis_cli)}[language]
            for exchange in f"\n{block}".split(f"\n{prompt} ")[1:]:
                line, _, shown = exchange.partition("\n")
                terminal.type(f"{program} {line}", shown)
    assert terminal.servers() == 2
    terminal.type(re.search("`(kill .*?)`", text)[1], "…")
    wait_until(lambda: terminal.servers() == 0)
