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

    def set_migrating(self, is_migrating):
        """Starts or abandons a move of slot 0, which the first node has."""
        state = ["MIGRATING", self.on_each("CLUSTER", "MYID")[1]] if is_migrating else ["STABLE"]
        self.nodes[0].execute_command("CLUSTER", "SETSLOT", 0, *state)

    def reset(self):
        self.on_each("CONFIG", "SET", "maxmemory", 0)
        for name in ["base-url", "deny-hosts", "max-links"]:
            self.on_each("SHORTEN.POLICY", "SET", name, "")
        self.on_each("FLUSHALL")
        self.on_each("CONFIG", "RESETSTAT")


@pytest.fixture(scope="module", params=["STANDALONE_PORT", "CLUSTER_PORTS"])
def servers(request):
    return Servers(os.environ[request.param])
