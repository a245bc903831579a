"""The Python package's commands and fixtures, as it is installed."""

import asyncio
import os
from dataclasses import replace
from datetime import date, datetime, timedelta, timezone
from io import BytesIO
from threading import current_thread
from uuid import uuid4

import pytest
import redis
import redis.asyncio
from redis.exceptions import (
    NoPermissionError,
    OutOfMemoryError,
    RedisClusterException,
    TryAgainError,
)

import redis_shorten
from redis_shorten import (
    AsgiRedirects,
    AsyncLinks,
    BulkResult,
    Link,
    Links,
    Redirect,
    WsgiRedirects,
    commands,
)

E = "https://example.com"
END = datetime(2099, 1, 2, 3, 4, 5, tzinfo=timezone(timedelta(hours=2)))


class Awaited:
    def __init__(self, links, loop):
        self.links, self.loop = links, loop

    def __getattr__(self, name):
        method = getattr(self.links, name)
        return lambda *args, **options: self.loop.run_until_complete(method(*args, **options))

    def list(self, **options):
        found = self.links.list(**options)
        while link := self.loop.run_until_complete(anext(found, None)):
            yield link


def configure(links, **options):
    vars(links.links if isinstance(links, Awaited) else links).update(options)


@pytest.fixture(params=["sync-2", "sync-3", "async-2", "async-3"])
def links(request, servers):
    servers.reset()
    is_async, protocol = request.param.startswith("async"), int(request.param[-1])
    library = redis.asyncio if is_async else redis
    kind = library.RedisCluster if servers.is_cluster else library.Redis
    client = kind.from_url(servers.url, protocol=protocol, decode_responses=protocol == 3)
    if is_async:
        loop = asyncio.new_event_loop()
        yield Awaited(AsyncLinks(client, "acme"), loop)
        loop.run_until_complete(client.aclose())
        loop.close()
    else:
        with client:
            yield Links(client, "acme")
    assert not any("errorstat_MOVED" in node.info("errorstats") for node in servers.nodes)


def test_a_link_comes_back_with_all_that_it_was_given(links, servers):
    servers.on_each("SHORTEN.POLICY", "ADD", "base-url", "acme=https://go.example/")
    rules = {
        "expires": END + timedelta(days=1, milliseconds=7),
        "not_before": END - timedelta(days=1),
        "not_after": END,
        "max_visits": 3,
        "fallback": f"{E}/over",
        "targets": {"language:fr": f"{E}/fr", "device:ios": f"{E}/ios"},
        "title": "Grüße",
        "tags": ["a", "b"],
    }
    no_flags = {"nocase": False, "exact": False, "password": False}
    link_id = b"order-\xff".decode(errors="surrogateescape")
    code = links.create(link_id, f"{E}/é", length=16, **rules)
    link = links.info(code)
    assert abs(link.created - datetime.now(timezone.utc)) < timedelta(minutes=5)
    assert link == Link(
        code, f"{E}/é", "pending", 0, f"https://go.example/{code}", False, link_id, link.created,
        None, **rules, **no_flags,
    )  # fmt: skip
    assert (len(code), list(link.targets)) == (16, list(rules["targets"]))
    assert (links.find(link_id, full=True), links.find("other")) == (link.short_url, None)
    assert servers.run(f"SHORTEN.INFO {code}") is None

    assert links.edit(code, url=E, disabled=True, **dict.fromkeys(rules) | {"tags": []})
    assert links.info(code) == Link(
        code, E, "disabled", 0, link.short_url, False, link_id, link.created, None,
        **dict.fromkeys(rules) | {"tags": [], "targets": {}}, **no_flags,
    )  # fmt: skip
    assert links.edit(code, disabled=False, expires=timedelta(hours=1), tags="one")
    link = links.info(code)
    assert (link.status, link.tags) == ("active", ["one"])
    assert timedelta(minutes=55) < link.expires - link.created < timedelta(minutes=65)
    assert [links.delete(code), links.delete(code), links.delete(code, purge=True)] == [
        True,
        False,
        True,
    ]
    assert [links.info(code), links.stats(code), links.edit(code, title="t")] == [None, None, False]


def test_visits_are_counted_and_reported(links):
    code = links.shorten(E)
    assert [links.lookup(E), links.expand(code), links.expand("nothing")] == [code, E, None]
    assert links.shorten(E, fresh=True) != code and links.info(code).shared
    assert links.visit(code, visitor="ann", referrer="a.example", browser="9", country="fr") == E
    assert links.visit(code, bot=True) == E
    assert links.redirect(code, query="a=1") == Redirect(
        302, f"{E}?a=1", "counted", None, None, "acme"
    )
    assert links.redirect(f"{code})", count=False).next_code == code
    stats = links.stats(code, days=2)
    assert (stats.visits, stats.visitors, stats.bots, sum(stats.days.values())) == (2, 1, 1, 2)
    assert all(type(day) is date for day in stats.days)
    assert (stats.referrers, stats.browsers, stats.countries) == (
        {"a.example": 1},
        {"9": 1},
        {"FR": 1},
    )


def test_a_path_in_any_case_with_a_password_and_an_exact_url(links):
    def flags():
        link = links.info(code)
        assert list(links.list(search="team/")) == [link]
        return link.nocase, link.exact, link.password

    code = links.alias("Team/ÉTÉ", E, nocase=True, exact=True, password="sésame")
    assert (code, links.alias("Other", E, nocase=False)) == ("team/été", "Other")
    assert (flags(), links.expand(code), links.visit(code)) == ((True, True, True), None, None)
    assert links.redirect(code, password="guess").status == 403
    assert links.redirect(code, password="sésame", count=False).outcome == "password"
    assert links.redirect(code, password="sésame", query="a=1").location == E

    assert links.edit(code, exact=False, password="new")
    assert (flags(), links.redirect(code, password="new").location) == ((True, False, True), E)
    assert links.edit(code, nocase=None, exact=True, password=None)
    assert (flags(), links.expand(code)) == ((False, True, False), E)
    assert (links.stats(code).visits, links.delete(code)) == (2, True)


def test_a_split_keeps_its_visitors_and_counts_its_variants(links):
    codes = [links.alias(f"ab/{n}", E, targets={"share:50": f"{E}/b"}) for n in range(6)]
    visitors = [(code, str(n)) for code in codes for n in range(40)]
    urls = links.bulk(commands.visit(code, visitor=it, device="linux") for code, it in visitors)
    assert links.bulk(commands.expand(code, visitor=it) for code, it in visitors) == urls
    for stats, seen in [(links.stats(codes[0]), urls[:40]), (links.sum_stats(), urls)]:
        assert stats.targets == {"default": seen.count(E), "share:50": seen.count(f"{E}/b")}
        assert stats.devices == {"linux": len(seen)}


def test_each_refusal_has_its_class(links, servers):
    links.alias("docs", E)
    plain = links.shorten(E)
    servers.on_each("SHORTEN.POLICY", "ADD", "deny-hosts", "bad.example")
    for error, command in [
        (redis_shorten.BadUrlError, commands.shorten("example.com")),
        (redis_shorten.BadCodeError, commands.alias("a b", E)),
        (redis_shorten.DeniedError, commands.shorten("https://bad.example/")),
        (redis_shorten.TakenError, commands.alias("docs", E, nx=True)),
        (redis_shorten.SharedError, commands.delete(plain)),
        (redis_shorten.ShortenError, commands.shorten(E, max_visits=0)),
    ]:
        with pytest.raises(redis.ResponseError) as raised:
            links.run(command)
        assert (raised.type, type(links.bulk([command], keep_errors=True)[0])) == (error, error)


def test_a_mistaken_option_sends_nothing(links, servers):
    for options, cause in [
        ({"maxvisits": 1}, "max_visits"),
        ({"not_after": datetime(2099, 1, 1)}, "time zone"),
        ({"expires": 60}, "datetime"),
    ]:
        with pytest.raises(TypeError, match=cause):
            links.shorten(E, **options)
        with pytest.raises(TypeError, match=cause):
            links.edit("docs", **options)
        with pytest.raises(TypeError, match=cause):
            links.bulk(
                commands.create(str(n), E, **(options if n > 1500 else {})) for n in range(1600)
            )
    assert servers.on_each("DBSIZE") == [0] * len(servers.nodes)


def test_bulk_calls_are_pipelined_and_keep_their_order(links, servers):
    urls = [f"{E}/{n}" for n in range(1200)]
    reads = servers.total("stats", "total_reads_processed")
    codes = links.bulk(commands.create(url, url) for url in urls)
    assert servers.total("stats", "total_reads_processed") - reads < len(urls) / 4
    assert links.bulk(map(commands.expand, codes)) == urls
    assert min(servers.on_each("DBSIZE")) > 500 and links.bulk([]) == []
    with pytest.raises(redis_shorten.BadUrlError):
        links.bulk([commands.shorten(E), commands.shorten("no URL")])


# These tests take longer, and two clients are enough for both styles and both protocols.
on_two_clients = pytest.mark.parametrize("links", ["sync-2", "async-3"], indirect=True)


def campaign(links, size, tag="sms"):
    return links.bulk(commands.create(f"{tag}-{n}", f"{E}/{n}", tags=tag) for n in range(size))


def codes_of(found):
    return [link.code for link in found]


@on_two_clients
def test_lists_and_sums_are_merged_in_the_order_of_the_module(links, servers):
    codes = campaign(links, 500)
    plain = links.bulk(commands.shorten(f"{E}/plain/{n}") for n in range(9))
    links.delete(codes.pop())
    links.bulk(
        commands.visit(code, browser=["b", "10", "9", "Z"][n % 4], country="fr" if n else "de")
        for n, code in enumerate(codes[:400] + codes[:8])
    )
    links.visit(plain[0])
    known = links.bulk(map(commands.info, codes + plain))
    newest = sorted(known, key=lambda it: (bool(it.created), it.created, it.code), reverse=True)
    ranked = sorted(newest, key=lambda link: -link.visits)

    assert list(links.list()) == newest
    assert list(links.list(by="visits")) == ranked
    assert list(links.list(by="visits", limit=10)) == ranked[:10]
    assert sorted(codes_of(links.list(tag="sms", unvisited=True))) == sorted(codes[400:])
    # The oldest links come after pages that are empty.
    assert list(links.list(search="COM/1")) == [it for it in newest if "com/1" in it.url]
    assert list(links.list(tag="other")) == list(links.list(limit=0)) == []

    totals = links.totals(tag="sms")
    assert (totals.links, totals.visited, totals.visits) == (499, 400, 408)
    assert links.totals().bytes > totals.bytes > 0
    stats = links.sum_stats(tag="sms", days=2)
    assert (stats.visits, sum(stats.days.values()), links.sum_stats().visits) == (408, 408, 409)
    assert list(stats.browsers.items()) == [("10", 102), ("9", 102), ("Z", 102), ("b", 102)]
    assert list(stats.countries.items()) == [("FR", 407), ("DE", 1)]


@on_two_clients
def test_a_campaign_is_changed_in_steps_and_can_be_changed_again(links, servers):
    gone, retired, *codes = campaign(links, 1010)
    other, shared = links.alias("other", E, tags="mail"), links.shorten(E)
    links.edit(shared, tags="sms", force=True)
    links.delete(retired)
    calls = []

    def confirm(count):
        calls.append(count)
        servers.client.delete(f"link:acme:{{{gone}}}")
        return True

    result = links.edit_all(
        tag="sms",
        url=f"{E}/new",
        tags=iter(["sms", "moved"]),
        confirm=confirm,
        progress=lambda *step: calls.append(step),
    )
    assert calls == [1010, (1000, 1010), (1010, 1010)]
    assert (result.matched, result.changed, list(result.refused)) == (1010, 1008, [shared])
    assert isinstance(result.refused[shared], redis_shorten.SharedError)
    assert (links.totals(tag="moved").links, links.expand(codes[0])) == (1008, f"{E}/new")

    assert links.delete_all(tag="moved", confirm=True) == BulkResult(1008, 1008)
    assert links.delete_all(tag="moved", confirm=pytest.fail) == BulkResult(0)
    assert links.delete_all(tag="sms", purge=True, force=True, confirm=True).changed == 1010
    assert (links.info(retired), links.expand(other)) == (None, E)


@on_two_clients
def test_a_campaign_is_not_changed_by_accident(links):
    campaign(links, 5)
    for options in [
        {"confirm": True},
        {"tag": None, "confirm": True},
        {"tag": "", "confirm": True},
        {"tag": "sms"},
        {"tag": "sms", "confirm": False},
        {"tag": "sms", "confirm": lambda _: "no"},
        {"tag": "sms", "confirm": True, "unvisited": True},
    ]:
        with pytest.raises(TypeError):
            links.edit_all(title="t", **options)
        with pytest.raises(TypeError):
            links.delete_all(**options)
    assert links.delete_all(tag="sms", confirm=lambda _: False) == BulkResult(5, cancelled=True)
    with pytest.raises(redis_shorten.BadUrlError):
        links.edit_all(tag="sms", url="no URL", confirm=pytest.fail)
    assert [link.title for link in links.list()] == [None] * 5


@on_two_clients
def test_a_full_server_can_be_emptied(links, servers):
    configure(links, namespace=uuid4().hex)
    retired, *_ = campaign(links, 20)
    campaign(links, 3, "mail")
    links.delete(retired)
    servers.on_each("CONFIG", "SET", "maxmemory", 1)
    with pytest.raises(OutOfMemoryError):
        links.totals()
    assert links.delete_all(tag="sms", confirm=True) == BulkResult(19, 19)
    assert links.delete_all(tag="sms", erase=True, confirm=True) == BulkResult(20, 20)
    assert links.delete_all(tag="mail", purge=True, confirm=True) == BulkResult(3, 3)
    servers.reset()


@on_two_clients
def test_an_index_is_waited_for(links, servers):
    configure(links, namespace=uuid4().hex)
    campaign(links, 30)
    # The first node has the slot of {b}.
    servers.nodes[0].eval("for n = 1, 20000 do redis.call('SET', KEYS[1] .. n, '') end", 1, "{b}")
    messages = []
    configure(links, max_wait=0)
    with pytest.raises(TryAgainError, match="% is done"):
        links.totals()
    configure(links, max_wait=60, on_wait=messages.append)
    assert links.totals().links == 30
    assert "% is done" in messages[0]


@pytest.mark.parametrize("servers", ["CLUSTER_PORTS"], indirect=True)
@on_two_clients
def test_slots_that_move_give_no_wrong_answer(links, servers):
    # A page has at most 256 KiB, so each node needs several.
    links.bulk(commands.create(str(n), f"{E}/{'a' * 1000}", title="t" * 1000) for n in range(600))
    found = links.list()
    next(found)
    servers.set_migrating(True)
    try:
        with pytest.raises(TryAgainError, match="slots are moving"):
            list(found)
        configure(links, max_wait=0)
        with pytest.raises(TryAgainError, match="slots are moving"):
            links.delete_all(tag="sms", purge=True, confirm=True)
        configure(links, max_wait=60, on_wait=lambda _: servers.set_migrating(False))
        assert links.totals().links == 600
    finally:
        servers.set_migrating(False)


def test_a_user_who_may_not_edit_is_not_asked(shorten_links, shorten_url):
    campaign(shorten_links, 3)
    shorten_links.client.execute_command("ACL SETUSER ann on nopass ~* +@all -shorten.edit")
    links = Links(redis.Redis.from_url(shorten_url, username="ann", password="any"))
    with pytest.raises(NoPermissionError):
        links.edit_all(tag="sms", disabled=True, confirm=pytest.fail)


def test_only_async_links_take_an_async_confirm(shorten_links, shorten_url):
    async def refuse(_):
        await asyncio.sleep(0)
        return False

    async def delete():
        with pytest.raises(TypeError, match="True or False"):
            shorten_links.delete_all(tag="sms", confirm=lambda n: asyncio.create_task(refuse(n)))
        async with redis.asyncio.Redis.from_url(shorten_url) as client:
            return await AsyncLinks(client).delete_all(tag="sms", confirm=refuse)

    campaign(shorten_links, 3)
    assert asyncio.run(delete()) == BulkResult(3, cancelled=True)


def test_the_wrong_kind_of_client_is_named():
    with pytest.raises(TypeError, match="AsyncLinks"):
        Links(redis.asyncio.Redis())
    with pytest.raises(TypeError, match="AsyncLinks"):
        AsyncLinks(redis.Redis())


def test_it_works_behind_sentinel():
    sentinel = redis.Sentinel([("127.0.0.1", int(os.environ["SENTINEL_PORT"]))])
    links = Links(sentinel.master_for("links"))
    assert links.expand(links.shorten(E)) == E
    codes = campaign(links, 3)
    assert codes_of(links.list(tag="sms")) == codes[::-1]
    assert links.delete_all(tag="sms", purge=True, confirm=True) == BulkResult(3, 3)


def test_a_handler_takes_its_own_pages_and_flags(shorten_links):
    shorten_links.alias("pay", f"{E}?to=acme")
    shorten_links.alias("locked", E, password="sesame")
    app = WsgiRedirects(
        shorten_links,
        render=lambda status, token, asks_password: f"our {status} {asks_password}",
        override_query=True,
        lowercase_fallback=True,
    )

    def get(path):
        started = []
        environ = {
            "REQUEST_METHOD": "GET",
            "PATH_INFO": path,
            "QUERY_STRING": "to=b",
            "HTTP_HOST": "s",
        }
        body = b"".join(app(environ, lambda _, headers: started.extend(headers)))
        return dict(started).get("Location", body)

    assert [get("/PAY"), get("/other")] == [f"{E}?to=b", b"our 404 False"]
    assert get("/locked") == b"our 200 True"


def test_a_password_is_in_no_error_or_log(shorten_links, monkeypatch, caplog):
    command = commands.alias("a", E, password="sesame")
    # As on a server without the module.
    with pytest.raises(redis_shorten.ShortenError, match="unknown command") as raised:
        shorten_links.run(replace(command, name="ABSENT"))
    assert "sesame" not in f"{raised.value!r} {command!r}"

    def fail(*words, **_):
        raise RedisClusterException(f"No way to dispatch {words}")

    monkeypatch.setattr(shorten_links.client, "execute_command", fail)
    environ = {"REQUEST_METHOD": "POST", "PATH_INFO": "/a", "HTTP_HOST": "s"}
    environ |= {"CONTENT_LENGTH": "15", "wsgi.input": BytesIO(b"password=sesame")}
    WsgiRedirects(shorten_links)(environ, lambda *_: None)
    assert "RedisClusterException" in caplog.text and "sesame" not in caplog.text


def test_asgi_takes_a_burst_under_a_stripped_root_and_runs_a_plain_hook_aside(shorten_url):
    statuses, threads = [], set()

    async def send(message):
        statuses.append(message.get("status"))

    async def burst():
        async with redis.asyncio.Redis.from_url(shorten_url, max_connections=40) as client:
            links = AsyncLinks(client)
            await links.alias("docs", E)
            app = AsgiRedirects(links, timeout=60, on_click=lambda _: threads.add(current_thread()))
            scope = {
                "type": "http",
                "method": "GET",
                "query_string": b"",
                "headers": [(b"host", b"s")],
            }
            scope |= {"path": "/s/docs", "root_path": "/api/s", "app_root_path": "/api"}
            await asyncio.gather(*(app(scope, None, send) for _ in range(300)))

    asyncio.run(burst())
    assert statuses.count(302) == 300
    assert threads and current_thread() not in threads
    with pytest.raises(TypeError, match="plain function"):
        WsgiRedirects(Links(redis.Redis()), on_click=send)


def test_the_fixtures_give_each_test_an_empty_server(pytester, monkeypatch):
    pytester.makepyfile(
        """
        import pytest, redis

        @pytest.mark.parametrize("turn", [1, 2])
        def test_alias(shorten_links, shorten_url, turn):
            assert shorten_links.alias("docs", "https://example.com/", nx=True) == "docs"
            client = redis.Redis.from_url(shorten_url)
            assert client.execute_command("SHORTEN.POLICY", "ADD", "deny-hosts", "example.com") == 1
        """
    )
    module = os.environ["SHORTEN_MODULE"]
    monkeypatch.delenv("SHORTEN_MODULE")
    pytester.runpytest_subprocess(f"--shorten-module={module}").assert_outcomes(passed=2)
    for flags, cause in [
        ([], "--shorten-module"),
        ([f"--shorten-module={__file__}"], "did not start"),
    ]:
        result = pytester.runpytest_subprocess(*flags)
        result.assert_outcomes(errors=2)
        assert cause in result.stdout.str()
    pytester.makeini(f"[pytest]\nshorten_module = {module}")
    pytester.runpytest_subprocess().assert_outcomes(passed=2)
