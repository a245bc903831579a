"""One table of requests, which the gateway and every handler must answer alike."""

import os
import signal
import socket
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import sites
from sites import CHROME, HOST, PACKAGED, wait_until

E = "https://example.com"
LONG = f"{E}/{'x' * 20_000}"
IPHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)
ANDROID = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/130.0.0.0 Mobile Safari/537.36"
)
SLACK = {"User-Agent": "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"}
MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/140.0"
LINUX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
CHROMEBOOK = CHROME.replace("Windows NT 10.0; Win64; x64", "X11; CrOS x86_64 14541.0.0")
TELEVISION = CHROME.replace("Windows NT 10.0; Win64; x64", "SMART-TV; Linux; Tizen 8.0")
PASSWORD = "sésame&+=%41"

LINKS = {
    "docs": f"{E}/p",
    "docs NS acme": f"{E}/acme",
    "dot.": f"{E}/dot",
    "dot": f"{E}/no-dot",
    "café": "https://bücher.example/é",
    "pay": f"{E}/pay?to=acme#top",
    "signed": f"{E}/a/../b%2fc?s='%7e{{x}}|",
    "long": LONG,
    "app": f"{E}/app TARGET device:ios {E}/ios TARGET device:android {E}/android "
    f"TARGET language:fr {E}/fr TARGET country:DE {E}/de",
    "once": f"{E}/secret MAXVISITS 1 ID {{once}}7",
    "used": f"{E}/secret MAXVISITS 1 VISITS 1",
    "over": f"{E}/secret NOTAFTER 1000 FALLBACK {E}/over",
    "ended": f"{E}/secret NOTAFTER 1000",
    "soon": f"{E}/secret NOTBEFORE 4000000000",
    "off": f"{E}/secret DISABLED",
    "docs-": f"{E}/secret RETIRED",
    "phish": "https://bad.example/secret",
    "docs/setup": f"{E}/setup",
    "docs/été/1": f"{E}/summer",
    "docs/old": f"{E}/secret RETIRED",
    "sale": f"{E}/sale NOCASE",
    "Sale": f"{E}/other-sale",
    "SALE": f"{E}/secret RETIRED",
    "menu/thé": f"{E}/tea NOCASE",
    "past": f"{E}/secret NOCASE",
    "exact": f"{E}/file?sig=1 EXACT",
    "get": f"{E}/get TARGET device:windows {E}/windows TARGET device:macos {E}/macos "
    f"TARGET device:linux {E}/linux TARGET device:desktop {E}/desktop",
    "wide": f"{E}/narrow TARGET device:desktop {E}/wide",
    "split": f"{E}/a TARGET share:50 {E}/b",
    "locked": f"{E}/secret PASSWORD {PASSWORD} NOCASE",
    "locked/once": f"{E}/secret PASSWORD {PASSWORD} MAXVISITS 1",
    "locked/over": f"{E}/secret PASSWORD {PASSWORD} NOTAFTER 1000 FALLBACK {E}/over",
}

# The request and its headers; then its status, its Location, and what it adds to which link.
TABLE = [
    ("GET /docs", {}, 302, f"{E}/p", "visits docs"),
    ("HEAD /docs", {}, 302, f"{E}/p", None),
    ("POST /docs", {}, 303, f"{E}/p", "visits docs"),
    ("POST /docs", SLACK, 303, f"{E}/p", "bots docs"),
    ("PUT /docs", {}, 405, None, None),
    # Who counts
    ("GET /docs", SLACK, 302, f"{E}/p", "bots docs"),
    ("GET /docs", {"User-Agent": "WhatsApp/2.23.20.0"}, 302, f"{E}/p", "bots docs"),
    ("GET /docs", {"User-Agent": "facebookexternalhit/1.1"}, 302, f"{E}/p", "bots docs"),
    (
        "GET /docs",
        {"User-Agent": f"{ANDROID} (compatible; Googlebot/2.1)"},
        302,
        f"{E}/p",
        "bots docs",
    ),
    ("GET /docs", {"User-Agent": None}, 302, f"{E}/p", "bots docs"),
    ("GET /docs", {"Sec-Purpose": "prefetch"}, 302, f"{E}/p", "bots docs"),
    ("GET /docs", {"User-Agent": "curl/8.5.0"}, 302, f"{E}/p", "visits docs"),
    ("GET /docs", {"User-Agent": "python-requests/2.32.3"}, 302, f"{E}/p", "visits docs"),
    (
        "GET /docs",
        {"User-Agent": CHROME.replace("Chrome", "HeadlessChrome")},
        302,
        f"{E}/p",
        "visits docs",
    ),
    (
        "GET /docs",
        {"User-Agent": f"{IPHONE} [FBAN/FBIOS;FBAV/500.0.0.1]"},
        302,
        f"{E}/p",
        "visits docs",
    ),
    (
        "GET /docs",
        {"Referer": "é" * 6000, "Accept-Language": ";;q=,"},
        302,
        f"{E}/p",
        "visits docs",
    ),
    # A link with a limit
    ("GET /once", {}, 200, None, None),
    ("HEAD /once", {}, 200, None, None),
    ("GET /once", SLACK, 200, None, "bots once"),
    ("POST /once?a=1", SLACK, 303, f"{E}/secret?a=1", "visits once"),
    ("GET /used", {}, 410, None, None),
    ("POST /used", {}, 410, None, None),
    # A link with a password
    ("GET /locked", {}, 200, None, None),
    ("HEAD /locked", {}, 200, None, None),
    ("POST /locked", {}, 200, None, None),
    (f"GET /locked?{urlencode({'password': PASSWORD})}", {}, 200, None, None),
    ("GET /locked/once", {}, 200, None, None),
    ("GET /locked/over", {}, 302, f"{E}/over", None),
    # Other states
    ("GET /over?a=1", {}, 302, f"{E}/over?a=1", None),
    ("GET /ended", {}, 410, None, None),
    ("GET /soon", {}, 404, None, None),
    ("GET /off", {}, 410, None, None),
    ("GET /docs-", {}, 410, None, None),
    ("GET /phish", {}, 410, None, None),
    ("GET /script", {}, 502, None, None),
    ("GET /nothing", {}, 404, None, None),
    ("HEAD /nothing", {}, 404, None, None),
    # The destination
    ("GET /pay?to=other&ref=%2f", {}, 302, f"{E}/pay?to=acme&ref=%2f#top", "visits pay"),
    ("GET /docs?q=%0d%0aA:b", {}, 302, f"{E}/p?q=%0d%0aA:b", "visits docs"),
    ("GET /signed", {}, 302, LINKS["signed"], "visits signed"),
    ("GET /exact?a=1", {}, 302, f"{E}/file?sig=1", "visits exact"),
    ("GET /long", {}, 302, LONG, "visits long"),
    ("GET /caf%C3%A9", {}, 302, "https://xn--bcher-kva.example/%C3%A9", "visits café"),
    ("GET /app", {}, 302, f"{E}/app", "visits app"),
    ("GET /app", {"User-Agent": IPHONE}, 302, f"{E}/ios", "visits app"),
    ("HEAD /app", {"User-Agent": ANDROID}, 302, f"{E}/android", None),
    ("GET /app", {"Accept-Language": "en;q=0.5, fr-CA"}, 302, f"{E}/fr", "visits app"),
    ("GET /app", {"Geo": ["FR", "de"]}, 302, f"{E}/de", "visits app"),
    ("GET /get", {}, 302, f"{E}/windows", "visits get"),
    ("GET /get", {"User-Agent": MAC}, 302, f"{E}/macos", "visits get"),
    ("GET /get", {"User-Agent": LINUX}, 302, f"{E}/linux", "visits get"),
    ("GET /get", {"User-Agent": CHROMEBOOK}, 302, f"{E}/desktop", "visits get"),
    ("HEAD /get", {"User-Agent": TELEVISION}, 302, f"{E}/get", None),
    ("GET /get", {"User-Agent": ANDROID}, 302, f"{E}/get", "visits get"),
    ("GET /get", {"User-Agent": IPHONE}, 302, f"{E}/get", "visits get"),
    ("GET /wide", {}, 302, f"{E}/wide", "visits wide"),
    ("GET /wide", {"User-Agent": MAC}, 302, f"{E}/wide", "visits wide"),
    ("GET /wide", {"User-Agent": LINUX}, 302, f"{E}/wide", "visits wide"),
    # Paths as codes
    ("GET /docs/setup?a=1", {}, 302, f"{E}/setup?a=1", "visits docs/setup"),
    ("HEAD /docs/setup", {}, 302, f"{E}/setup", None),
    ("GET /docs%2Fsetup", {}, 302, f"{E}/setup", "visits docs/setup"),
    ("GET /docs/%C3%A9t%C3%A9/1", {}, 302, f"{E}/summer", "visits docs/été/1"),
    ("GET /docs/setup/", {}, 302, f"{E}/setup", "visits docs/setup"),
    ("GET /docs/setup).", {}, 302, f"{E}/setup", "visits docs/setup"),
    ("GET /docs//setup", {}, 404, None, None),
    ("GET /docs%252Fsetup", {}, 404, None, None),
    ("GET /docs/old", {}, 410, None, None),
    ("GET /docs/old,", {}, 410, None, None),
    # Any letter case
    ("GET /sale", {}, 302, f"{E}/sale", "visits sale"),
    ("GET /sAlE", {}, 302, f"{E}/sale", "visits sale"),
    ("HEAD /sAlE!", {}, 302, f"{E}/sale", None),
    ("GET /Menu/TH%C3%89", {}, 302, f"{E}/tea", "visits menu/thé"),
    ("GET /Sale", {}, 302, f"{E}/other-sale", "visits Sale"),
    ("GET /Sale.", {}, 302, f"{E}/other-sale", "visits Sale"),
    ("GET /SALE", {}, 410, None, None),
    ("GET /PAST", {}, 410, None, None),
    ("GET /Docs/Setup", {}, 404, None, None),
    ("GET /Docs/Old", {}, 404, None, None),
    # Spellings
    ("GET /docs/", {}, 302, f"{E}/p", "visits docs"),
    ("GET /docs).", {}, 302, f"{E}/p", "visits docs"),
    ("GET /docs%C2%A0", {}, 302, f"{E}/p", "visits docs"),
    ("GET /docs%E2%80%8B", {}, 302, f"{E}/p", "visits docs"),
    ("GET /docs%E3%80%82", {}, 302, f"{E}/p", "visits docs"),
    ("GET /dot.)", {}, 302, f"{E}/dot", "visits dot."),
    ("GET /cafe%CC%81", {}, 302, "https://xn--bcher-kva.example/%C3%A9", "visits café"),
    ("GET /docs-,", {}, 410, None, None),
    ("GET /Docs", {}, 404, None, None),
    ("GET /docs/more", {}, 404, None, None),
    ("GET /docs%ff", {}, 404, None, None),
    ("GET /link:%7Bdocs%7D", {}, 404, None, None),
    ("GET /https:%2F%2Fs.example.com%2Fs%2Fdocs", {}, 404, None, None),
    # Hosts
    ("GET /docs", {"Host": "GO.acme.example:443"}, 302, f"{E}/acme", "visits docs NS acme"),
    ("GET /docs", {"Host": "127.0.0.1:8080"}, 404, None, None),
]


@pytest.fixture(scope="module", params=sites.NAMES)
def running(request, servers, tmp_path_factory):
    with sites.start(request.param, servers, tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture
def site(running, servers):
    servers.reset()
    bases = [f"https://{HOST}/s/", "acme=https://go.acme.example/s/"]
    servers.on_each("SHORTEN.POLICY", "ADD", "base-url", *bases)
    servers.on_each("SHORTEN.POLICY", "ADD", "deny-hosts", "bad.example")
    for name, rest in LINKS.items():
        code, _, namespace = name.partition(" ")
        servers.run(f"SHORTEN.RESTORE {code} {rest} {namespace}")
    servers.run("SHORTEN.DEL past")
    servers.run("SET link:{script} javascript:alert(1)")
    return running


def counts(servers):
    pipeline = servers.client.pipeline(transaction=False)
    for name in LINKS:
        pipeline.execute_command("SHORTEN.STATS", *name.split())
    stats = zip(LINKS, pipeline.execute(), strict=True)
    return {f"{kind} {name}": it[kind] for name, it in stats if it for kind in ["visits", "bots"]}


def test_the_table(site, servers):
    wrong = []
    for line, headers, status, location, counted in TABLE:
        before = counts(servers)
        answer = site.send(*line.split(), headers)
        added = {name: count - before[name] for name, count in counts(servers).items()}
        seen = (answer.status, answer.headers["Location"], {k: v for k, v in added.items() if v})
        if seen != (status, location, {counted: 1} if counted else {}):
            wrong.append(f"{line} {headers}: {seen}"[:400])
        assert answer.headers["Cache-Control"] == "no-store", line
        assert "secret" not in answer.body, line
        has_form = status == 200 and not line.startswith("HEAD")
        assert bool(answer.token) == has_form, line
        assert answer.asks_password == (has_form and "/locked" in line), line
    assert not wrong


def test_a_request_needs_one_host(site):
    if site.name == "from_the_manual.py":
        pytest.skip("the manual leaves this to the web server")
    for host in [None, [HOST, "go.acme.example"], "go.acme.example/s"]:
        assert site.send("GET", "/docs", {"Host": host}).status == 400, host


def test_a_form_that_breaks_off_spends_nothing(site, servers):
    if site.name in ("nginx", "from_the_manual.py"):
        pytest.skip("the web server reads the form")
    with socket.create_connection(("127.0.0.1", site.port), timeout=60) as connection:
        connection.sendall(
            f"POST /s/once HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: 38\r\n\r\nto".encode()
        )
        connection.shutdown(socket.SHUT_WR)
        connection.recv(4096)
    assert site.send("GET", "/once").status == 200


def test_the_same_details_are_counted(site, servers):
    for address, country in [
        ("192.0.2.1", "fr"),
        ("1.1.1.1, 192.0.2.9", "FR"),
        ("192.0.3.1", "XX"),
    ]:
        headers = {"X-Forwarded-For": address, "Geo": country, "Referer": "https://News.example/a"}
        site.send("GET", "/docs", headers)
    stats = servers.run("SHORTEN.STATS docs")
    # nginx puts the address that it sees in place of what a visitor claims.
    assert stats["visitors"] == (1 if site.name == "nginx" else 2)
    lists = [stats[name] for name in ["referrers", "browsers", "countries", "devices"]]
    assert lists == [{"news.example": 3}, {"Chrome": 3}, {"FR": 2}, {"windows": 3}]


def test_a_visitor_gets_the_variant_that_the_module_has_for_them(site, servers):
    seen = []
    for n in range(40):
        address = "127.0.0.1" if site.name == "nginx" else f"10.0.{n // 2}.1"
        agent = CHROME.replace("140", str(100 + n))
        words = ["split", "ADDRESS", address, "AGENT", agent]
        variant = servers.client.execute_command("SHORTEN.REDIRECT_RO", *words)[1]
        for method in ["GET", "HEAD"]:
            answer = site.send(method, "/split", {"X-Forwarded-For": address, "User-Agent": agent})
            assert answer.headers["Location"] == variant, (method, n)
        seen.append(variant)
    visits = {"default": seen.count(f"{E}/a"), "share:50": seen.count(f"{E}/b")}
    assert servers.run("SHORTEN.STATS split")["targets"] == visits


def enter(site, target, password, token="t1", address="192.0.2.1"):
    form = urlencode({"token": token, "password": password})
    return site.send("POST", target, {"X-Forwarded-For": address}, form)


def test_only_the_right_password_opens_a_link(site, servers):
    before = counts(servers)
    for password, status in [("", 200), ("mistyped", 403), ("mistyped" * 1000, 403)]:
        page = enter(site, "/locked", password)
        assert (page.status, page.token, page.asks_password) == (status, "t1", True)
        assert page.headers["Referrer-Policy"] == "no-referrer"
        assert "secret" not in page.body and "mistyped" not in page.body
    assert counts(servers) == before

    answer = enter(site, "/LOCKED.?a=1", PASSWORD)
    assert (answer.status, answer.headers["Location"]) == (303, f"{E}/secret?a=1")
    # As curl sends it: without a token, and with the accent not encoded.
    form = urlencode({"password": PASSWORD}).replace("%C3%A9", "é")
    assert site.send("POST", "/locked", form=form).status == 303
    assert counts(servers)["visits locked"] == 2
    assert enter(site, "/docs", "not needed").status == 303


def test_a_wrong_password_spends_no_limited_visit(site, servers):
    token = site.send("GET", "/locked/once").token
    assert enter(site, "/locked/once", "mistyped", "other").status == 403
    assert enter(site, "/locked/once", PASSWORD, token).headers["Location"] == f"{E}/secret"
    # The token opens the link again, but never without the password.
    assert enter(site, "/locked/once", "mistyped", token).status == 403
    assert enter(site, "/locked/once", PASSWORD, token).status == 303
    assert enter(site, "/locked/once", PASSWORD, "other").status == 410
    assert counts(servers)["visits locked/once"] == 1


def test_wrong_passwords_lock_out_only_their_network(site):
    tries = [enter(site, "/locked", "mistyped", address=f"192.0.2.{n}") for n in range(10)]
    assert [page.status for page in tries] == [403] * 10
    page = enter(site, "/locked", PASSWORD)
    assert (page.status, page.headers["Retry-After"]) == (429, "60")
    assert (page.token, page.asks_password) == ("t1", True)
    # nginx does not believe the address that a visitor claims.
    elsewhere = enter(site, "/locked", PASSWORD, address="198.51.100.1")
    assert elsewhere.status == (429 if site.name == "nginx" else 303)


def test_a_scanner_does_not_get_a_one_time_link_and_its_person_may_press_twice(site, servers):
    scanners, page = (site.send("GET", "/once") for _ in range(2))
    assert (page.headers["Referrer-Policy"], page.headers["X-Frame-Options"]) == (
        "no-referrer",
        "DENY",
    )
    for _ in range(2):
        assert (
            site.send("POST", "/once", form=f"token={page.token}").headers["Location"]
            == f"{E}/secret"
        )
    for form in [f"token={scanners.token}", "token=", None]:
        assert site.send("POST", "/once", form=form).status == 410
    assert counts(servers)["visits once"] == 1


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"),
        ("CONFIG SET min-replicas-to-write 1", "CONFIG SET min-replicas-to-write 0"),
        ("CLIENT PAUSE 60000 WRITE", "CLIENT UNPAUSE"),
    ],
)
def test_links_open_uncounted_while_redis_takes_no_writes(site, servers, start, end):
    before = counts(servers)
    servers.on_each(*start.split())
    try:
        assert site.send("GET", "/docs.").headers["Location"] == f"{E}/p"
        assert site.send("GET", "/once").status == 200
        page = site.send("POST", "/once", form="token=%22%3E%3Cb%3E")
        locked = enter(site, "/locked/once", PASSWORD)
    finally:
        servers.on_each(*end.split())
    assert (page.status, page.headers["Location"]) == (503, None)
    assert page.token and "<b>" not in page.body and not page.asks_password
    assert (locked.status, locked.token, locked.asks_password) == (503, "t1", True)
    assert counts(servers) == before


@contextmanager
def frozen(servers):
    processes = [node.info("server")["process_id"] for node in servers.nodes]
    try:
        for process in processes:
            os.kill(process, signal.SIGSTOP)
        yield
    finally:
        for process in processes:
            os.kill(process, signal.SIGCONT)


def test_after_a_late_answer_the_503_page_opens_the_link(site, servers):
    if site.name == "from_the_manual.py":
        pytest.skip("the manual leaves timeouts to the client")
    token = site.send("GET", "/once").token
    with frozen(servers):
        page = site.send("POST", "/once", form=f"token={token}")
    assert (page.status, page.token, page.headers["Retry-After"]) == (503, token, "1")
    wait_until(lambda: counts(servers)["visits once"] == 1)
    wait_until(lambda: site.send("POST", "/once", form=f"token={token}").status == 303)
    assert counts(servers)["visits once"] == 1


def test_after_a_late_answer_the_password_is_asked_for_again(site, servers):
    if site.name == "from_the_manual.py":
        pytest.skip("the manual leaves timeouts to the client")
    # The site connects to the link's node.
    token = site.send("GET", "/locked/once").token
    with frozen(servers):
        page = enter(site, "/locked/once", PASSWORD, token)
    assert (page.status, page.token, page.asks_password) == (503, token, True)
    wait_until(lambda: counts(servers)["visits locked/once"] == 1)
    wait_until(lambda: enter(site, "/locked/once", PASSWORD, token).status == 303)


def test_the_hook_is_told_of_each_click(site):
    if site.name not in PACKAGED:
        pytest.skip("only the packages have a hook")
    site.send("POST", "/once,", {"User-Agent": IPHONE, "X-Test": "hook"})
    site.send("GET", "/docs", {"Host": "go.acme.example", "X-Test": "hook"} | SLACK)
    site.send("POST", "/locked", {"X-Test": "hook"}, "password=mistyped")

    def told():
        names = ["code", "namespace", "id", "outcome", "status", "location", "browser", "device"]
        return [[it[name] for name in names] for it in site.clicks() if "x-test" in it["headers"]]

    wait_until(lambda: len(told()) >= 3)
    assert told() == [
        ["once", "", "{once}7", "counted", 303, f"{E}/secret", "Safari", "ios"],
        ["docs", "acme", None, "bot", 302, f"{E}/acme", "Other", None],
        ["locked", "", None, "password", 403, None, "Chrome", "windows"],
    ]
    assert "mistyped" not in str(site.clicks()) + (site.folder / "log").read_text()
