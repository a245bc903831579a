"""An app that shortens URLs and redirects to them by itself."""

import os

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import RedirectResponse
from redis.asyncio import Redis, ResponseError

app = FastAPI()
redis = Redis.from_url(os.getenv("REDIS_URL", "redis://127.0.0.1:6379"), decode_responses=True)


@app.post("/links", status_code=201)
async def shorten(request: Request) -> dict[str, str]:
    try:
        return {"code": await redis.execute_command("SHORTEN", await request.body())}
    except ResponseError as error:
        if str(error).startswith(("BADURL", "DENIED")):
            raise HTTPException(400, str(error)) from error
        raise


@app.get("/s/{code}")
async def follow(code: str) -> RedirectResponse:
    url = await redis.execute_command("SHORTEN.VISIT", code)
    if url is None:
        raise HTTPException(404)
    return RedirectResponse(url, 302)


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(os.getenv("PORT", "8000")))
