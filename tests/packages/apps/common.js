import { appendFileSync } from "node:fs";

export const { REDIS_URL: url, REDIS_CLUSTER: isCluster, PORT: port } = process.env;

export const options = {
  timeout: 2000,
  countryHeader: "Geo",
  clientIpHeader: "X-Forwarded-For",
  onClick(click) {
    appendFileSync(process.env.CLICKS, JSON.stringify(click) + "\n");
    throw new Error("a hook that fails must cost nothing");
  },
};
