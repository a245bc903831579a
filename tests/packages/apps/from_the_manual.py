"""The handler of docs/clients.md, with only what any framework does around it."""

from common import PORT
from werkzeug import Request, run_simple
from werkzeug.middleware.proxy_fix import ProxyFix

from handler import answer


def app(environ, start_response):
    request = Request(environ)
    status, sent, page = 405, {"Cache-Control": "no-store"}, ""
    if request.method in ("GET", "HEAD", "POST"):
        status, sent, page = answer(request, request.headers.get("Geo", ""))
    start_response(f"{status} -", list(sent.items()))
    return [b"" if request.method == "HEAD" else page.encode()]


run_simple("127.0.0.1", PORT, ProxyFix(app), threaded=True)
