import redis
from common import KIND, OPTIONS, PORT, URL
from flask import Flask

from redis_shorten import Links, WsgiRedirects

links = Links(getattr(redis, KIND).from_url(URL))
app = Flask(__name__)
app.wsgi_app = WsgiRedirects(links, prefix="/s", app=app.wsgi_app, **OPTIONS)
app.run(port=PORT)
