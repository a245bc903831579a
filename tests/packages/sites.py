"""Starts each thing that answers clicks, and sends it requests."""

import http.client
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"
HOST = "s.example.com"
CHROME = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36"
)
PACKAGED = ["on_fastapi.py", "on_flask.py", "on-express.js", "on-http.js"]
NAMES = ["gateway", "nginx", "from_the_manual.py", *PACKAGED]


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: str

    @property
    def token(self):
        found = re.search(r'name="token" value="(.*?)"', self.body)
        return found and found[1]

    @property
    def asks_password(self):
        return 'name="password"' in self.body


@dataclass
class Site:
    name: str
    port: int
    folder: Path

    def send(self, method, target, headers=None, form=None):
        """A header may be None to leave it out, or a list to repeat it."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.connect()
        if self.name == "nginx":
            trust = ssl.create_default_context(cafile=self.folder / "fullchain.pem")
            connection.sock = trust.wrap_socket(connection.sock, server_hostname=HOST)
        usual = {"Host": HOST, "User-Agent": CHROME}
        if method == "POST":
            usual["Content-Type"] = "application/x-www-form-urlencoded"
            usual["Content-Length"] = str(len((form or "").encode()))
        connection.putrequest(method, f"/s{target}", skip_host=True)
        for name, values in (usual | (headers or {})).items():
            for value in [values] if isinstance(values, str) else values or []:
                connection.putheader(name, value)
        connection.endheaders(form and form.encode())
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read().decode())
        connection.close()
        return answer

    def clicks(self):
        return [json.loads(line) for line in (self.folder / "clicks").read_text().splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def block(page, language, start=""):
    (text,) = re.findall(
        rf"^```{language}\n({start}.*?)^```$", (DOCS / page).read_text(), re.M | re.S
    )
    return text


def nginx_command(folder, port, gateway_port):
    """Runs the configuration of the manual, on other ports and with a certificate of its own."""
    subject = ["-subj", f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST}"]
    files = ["-keyout", folder / "privkey.pem", "-out", folder / "fullchain.pem"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    subprocess.run(
        ["openssl", "req", "-x509", *key, *subject, *files], check=True, capture_output=True
    )
    config = block("gateway.md", "nginx")
    for shown, used in {
        "127.0.0.1:8080": f"127.0.0.1:{gateway_port}",
        "listen 443": f"listen 127.0.0.1:{port}",
        "listen 80;": f"listen 127.0.0.1:{free_port()};",
        f"/etc/letsencrypt/live/{HOST}": str(folder),
    }.items():
        assert shown in config
        config = config.replace(shown, used)
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    paths = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    start = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{start} http {{ {paths} {config} }}")
    return ["nginx", "-e", "stderr", "-c", folder / "nginx.conf"]


@contextmanager
def start(name, servers, folder):
    def run(command, port):
        (folder / "clicks").touch()
        environment = os.environ | {
            "REDIS_URL": servers.url,
            "REDIS_CLUSTER": "1" if servers.is_cluster else "",
            "PORT": str(port),
            "CLICKS": str(folder / "clicks"),
            "PYTHONPATH": str(folder),
        }
        log = stack.enter_context((folder / "log").open("a"))
        process = stack.enter_context(
            subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        )
        stack.callback(process.kill)
        wait_until(lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None, (folder / "log").read_text()
        return port

    with ExitStack() as stack:
        port = free_port()
        if name.endswith(".js"):
            run(["node", Path(os.environ["NODE_PROJECT"], "apps", name)], port)
        elif name.endswith(".py"):
            for file in ["handler.py", "links.py"]:
                (folder / file).write_text(block("clients.md", "python", f"# {file}\n"))
            run([sys.executable, HERE / "apps" / name], port)
        else:
            flags = f"--listen 127.0.0.1:{port} --path-prefix /s --country-header Geo"
            flags += " --client-ip-header X-Forwarded-For"
            run([os.environ["SHORTEN_CLI"], "serve", *flags.split()], port)
        if name == "nginx":
            gateway_port, port = port, free_port()
            run(nginx_command(folder, port, gateway_port), port)
        yield Site(name, port, folder)
