"""Shortens and expands URLs with redis-py's cluster client, and prints their codes.

usage: cluster_client.py PORT URL...
"""

import sys

from redis.cluster import RedisCluster

cluster = RedisCluster(host="127.0.0.1", port=int(sys.argv[1]), decode_responses=True)
for url in sys.argv[2:]:
    for options in [("NS", "python"), ()]:
        code = cluster.execute_command("SHORTEN", url, *options)
        assert cluster.execute_command("EXPAND", code, *options) == url
    print(code)
