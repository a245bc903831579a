"""The snippets of docs/clients.md do what the page says. Run by scripts/test-clients."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pytest

import page
from harness import PATIENCE_SECONDS, Servers, Snippet, SnippetError

Ask = Callable[..., Any]
Send = Callable[[list[list[str]]], list[Any]]

# A client that picks one of three nodes at random gets 90 commands right once in 10^42 runs.
URLS = [f"https://example.com/{n}/{tail}" for n in range(30) for tail in ["a", "短😀", f"{{{n}}}"]]
IDS = [f"order-{n}-é" for n in range(len(URLS))]
EDITED = "https://example.com/edited"


def both_ioredis(snippet: Snippet) -> list[Snippet]:
    return [snippet, replace(snippet, ioredis="ioredis-5")]


PLAIN = [Snippet("links.py"), Snippet("links_async.py"), Snippet("node-redis.js")]
AUTO_PIPELINING = both_ioredis(Snippet("ioredis.js", auto_pipelining=True))
SINGLE = PLAIN + both_ioredis(Snippet("ioredis.js")) + AUTO_PIPELINING
PIPELINED = PLAIN + AUTO_PIPELINING + both_ioredis(Snippet("ioredis-pipeline.js"))
CACHED = [Snippet("cached.py"), Snippet("node-redis-cached.js")]
SCRIPTED = [Snippet("script.py"), Snippet("node-redis-script.js")]
SCRIPTED += both_ioredis(Snippet("ioredis-script.js"))


def each(snippets: list[Snippet]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("snippet", snippets, ids=Snippet.label)


@pytest.fixture(scope="module", params=["STANDALONE_PORT", "CLUSTER_PORTS"])
def servers(request: pytest.FixtureRequest) -> Servers:
    return Servers(os.environ[request.param])


@pytest.fixture(scope="module")
def cluster() -> Servers:
    return Servers(os.environ["CLUSTER_PORTS"])


def one_by_one(ask: Ask) -> Send:
    return lambda commands: [ask("call", *words) for words in commands]


def use_links(send: Send, servers: Servers, urls: list[str] = URLS) -> None:
    """Checks the replies of each kind of first argument, and that every node had its share."""
    codes = send([["SHORTEN", url] for url in urls])
    assert send([["SHORTEN.LOOKUP", url] for url in urls]) == codes
    assert send([["EXPAND", code] for code in [*codes, "missing"]]) == [*urls, None]
    creates = [["SHORTEN.CREATE", name, urls[0]] for name in IDS]
    codes = send(creates)
    assert len(set(codes)) == len(IDS)
    assert send(creates) == codes
    assert send([["SHORTEN.EDIT", code, "URL", EDITED] for code in codes]) == [1] * len(IDS)
    assert send([["shorten.visit", code] for code in codes]) == [EDITED] * len(IDS)
    with pytest.raises(SnippetError, match="BADURL"):
        send([["SHORTEN", "no-url"]])
    for command in ["SHORTEN", "EXPAND", "SHORTEN.CREATE"]:
        assert min(servers.calls(command)) >= 10


def test_every_snippet_is_run() -> None:
    tested = {snippet.file for snippet in SINGLE + PIPELINED + CACHED + SCRIPTED}
    # tests/packages runs the handler.
    assert tested | {"handler.py"} == set(page.snippets())


@each(SINGLE)
def test_single_calls_are_routed(snippet: Snippet, servers: Servers) -> None:
    with snippet.run(servers) as ask:
        use_links(one_by_one(ask), servers)
    assert servers.redirects() == 0


@each(PIPELINED)
def test_pipelines_are_routed(snippet: Snippet, servers: Servers) -> None:
    with snippet.run(servers) as ask:
        use_links(lambda commands: ask("call_all", commands), servers)
        reads_before = servers.socket_reads()
        ask("call_all", [["SHORTEN", url] for url in URLS])
        assert servers.socket_reads() - reads_before < len(URLS) / 4
    assert servers.redirects() == 0


@each(both_ioredis(Snippet("ioredis.js", mistake=("keyed.test(this.name)", "false"))))
def test_ioredis_is_redirected_when_left_to_itself(snippet: Snippet, cluster: Servers) -> None:
    with snippet.run(cluster) as ask:
        one_by_one(ask)([["SHORTEN", url] for url in URLS])
    assert cluster.redirects() > len(URLS) / 4


def test_scan_lists_the_links_of_every_node(servers: Servers) -> None:
    with Snippet("links.py").run(servers) as ask:
        codes = ask("call_all", [["SHORTEN", url] for url in URLS])
        assert set(ask("codes")) == set(codes)
    assert servers.redirects() == 0


def skip_if_refused(snippet: Snippet, servers: Servers) -> None:
    info = servers.nodes[0].info("server")
    version = [int(part) for part in info["redis_version"].split(".")]
    if snippet.file == "cached.py" and ("valkey_version" in info or version < [7, 4]):
        pytest.skip("redis-py caches only on Redis 7.4 or newer")


def cache_then_edit(ask: Ask, servers: Servers) -> list[str]:
    codes = [servers.admin.execute_command("SHORTEN", url, "FRESH") for url in URLS]
    for _ in range(3):
        assert [ask("expand", code) for code in codes] == URLS
    assert sum(servers.calls("EXPAND")) == len(URLS)
    for code in codes:
        servers.admin.execute_command("SHORTEN.EDIT", code, "URL", EDITED)
    return codes


@each(CACHED)
def test_a_cache_answers_until_the_link_changes(snippet: Snippet, servers: Servers) -> None:
    skip_if_refused(snippet, servers)
    with snippet.run(servers) as ask:
        codes = cache_then_edit(ask, servers)
        deadline = time.monotonic() + PATIENCE_SECONDS / 6
        while any(ask("expand", code) != EDITED for code in codes):
            assert time.monotonic() < deadline, "an old URL is still served"
    assert servers.redirects() == 0


@each(
    [
        Snippet("cached.py", mistake=('"link:{" + code + "}"', "code")),
        Snippet("node-redis-cached.js", mistake=("`link:{${code}}`", "code")),
    ]
)
def test_a_cache_of_bare_codes_goes_stale(snippet: Snippet, cluster: Servers) -> None:
    skip_if_refused(snippet, cluster)
    with snippet.run(cluster) as ask:
        codes = cache_then_edit(ask, cluster)
        assert [ask("expand", code) for code in codes] == URLS


def tenant(servers: Servers) -> str:
    rules = "reset on >p@ss ~link:acme:* +eval +@connection +info +cluster|info +cluster|slots"
    commands = "+shorten +expand +shorten.lookup +shorten.create +shorten.edit +shorten.visit"
    servers.on_each("ACL", "SETUSER", "acme", *rules.split(), *commands.split())
    return "acme:p%40ss@"


@each(SCRIPTED)
def test_a_tenants_scripts_are_routed(snippet: Snippet, servers: Servers) -> None:
    with snippet.run(servers, tenant(servers)) as ask:
        use_links(one_by_one(ask), servers, [url for url in URLS if "{" not in url])
        for node in servers.nodes:
            assert "acme" in {client["user"] for client in node.client_list()}
    assert servers.redirects() == 0


def test_a_tenant_may_not_put_a_url_in_keys(servers: Servers) -> None:
    snippet = Snippet("script.py", mistake=('2, key, key + ":none"', "1, first"))
    with snippet.run(servers, tenant(servers)) as ask, pytest.raises(SnippetError, match="NoPerm"):
        ask("call", "SHORTEN", URLS[0])


@each(SCRIPTED)
def test_a_script_makes_no_copy_while_its_slot_moves(snippet: Snippet, cluster: Servers) -> None:
    with snippet.run(cluster, tenant(cluster)) as ask:
        code = ask("call", "SHORTEN", URLS[0])
        with cluster.moving(URLS[0]) as importing_node:
            with pytest.raises(SnippetError):
                ask("call", "SHORTEN", URLS[0])
            assert "errorstat_TRYAGAIN" in importing_node.info("errorstats")
            assert importing_node.dbsize() == 0
        assert ask("call", "SHORTEN", URLS[0]) == code
