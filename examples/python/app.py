"""An app that shortens URLs and redirects to them by itself."""

import os

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from redis.asyncio import Redis

from redis_shorten import AsgiRedirects, AsyncLinks, BadUrlError, DeniedError

links = AsyncLinks(Redis.from_url(os.getenv("REDIS_URL", "redis://127.0.0.1:6379")))
app = FastAPI()
app.mount("/s", AsgiRedirects(links))


@app.post("/links", status_code=201)
async def shorten(request: Request) -> dict[str, str]:
    try:
        return {"code": await links.shorten(await request.body())}
    except (BadUrlError, DeniedError) as error:
        raise HTTPException(400, str(error)) from error


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(os.getenv("PORT", "8000")))
