"""The servers that scripts/test-packages has started."""

import os

import pytest
from redis import Redis, RedisCluster

pytest_plugins = ["pytester"]


class Servers:
    """A standalone server, or the primaries of a cluster."""

    def __init__(self, ports):
        self.ports = [int(port) for port in ports.split()]
        self.is_cluster = len(self.ports) > 1
        self.url = f"redis://127.0.0.1:{self.ports[0]}"
        self.nodes = [Redis("127.0.0.1", port) for port in self.ports]
        client = RedisCluster if self.is_cluster else Redis
        self.client = client.from_url(self.url, decode_responses=True, protocol=3)

    def run(self, line):
        return self.client.execute_command(*line.split())

    def on_each(self, *words):
        return [node.execute_command(*words) for node in self.nodes]

    def total(self, section, field):
        return sum(node.info(section)[field] for node in self.nodes)

    def reset(self):
        for name in ["base-url", "deny-hosts", "max-links"]:
            self.on_each("SHORTEN.POLICY", "SET", name, "")
        self.on_each("FLUSHALL")
        self.on_each("CONFIG", "RESETSTAT")


@pytest.fixture(scope="module", params=["STANDALONE_PORT", "CLUSTER_PORTS"])
def servers(request):
    return Servers(os.environ[request.param])
