import json
import os

URL, PORT = os.environ["REDIS_URL"], int(os.environ["PORT"])
KIND = "RedisCluster" if os.getenv("REDIS_CLUSTER") else "Redis"


def log_click(click):
    with open(os.environ["CLICKS"], "a") as clicks:
        print(json.dumps(vars(click)), file=clicks)
    raise RuntimeError("a hook that fails must cost nothing")


OPTIONS = {
    "timeout": 2,
    "on_click": log_click,
    "country_header": "Geo",
    "client_ip_header": "X-Forwarded-For",
}
