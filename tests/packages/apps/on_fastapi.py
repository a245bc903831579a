import redis.asyncio
import uvicorn
from common import KIND, OPTIONS, PORT, URL, log_click
from fastapi import FastAPI

from redis_shorten import AsgiRedirects, AsyncLinks


async def on_click(click):
    log_click(click)


links = AsyncLinks(getattr(redis.asyncio, KIND).from_url(URL))
app = FastAPI()
app.mount("/s", AsgiRedirects(links, **OPTIONS | {"on_click": on_click}))
uvicorn.run(app, port=PORT)
