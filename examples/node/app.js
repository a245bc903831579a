// An app that shortens URLs and redirects to them by itself.
import express from "express";
import { createClient, ErrorReply } from "redis";

const app = express();
const url = process.env.REDIS_URL ?? "redis://127.0.0.1:6379";
const redis = await createClient({ url }).on("error", console.error).connect();

app.post("/links", express.raw({ type: () => true }), async (request, response) => {
  try {
    response.status(201).json({ code: await redis.sendCommand(["SHORTEN", request.body ?? ""]) });
  } catch (error) {
    if (!(error instanceof ErrorReply && /^(BADURL|DENIED)/.test(error.message))) throw error;
    response.status(400).json({ detail: error.message });
  }
});

app.get("/s/:code", async (request, response) => {
  const target = await redis.sendCommand(["SHORTEN.VISIT", request.params.code]);
  if (target === null) response.sendStatus(404);
  else response.redirect(302, String(target));
});

app.listen(Number(process.env.PORT ?? 8000), "127.0.0.1");
