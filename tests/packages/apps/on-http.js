import { createServer } from "node:http";
import { Cluster, Redis } from "ioredis";
import { createLinks, redirects } from "redis-shorten";
import { isCluster, options, port, url } from "./common.js";

const links = createLinks(isCluster ? new Cluster([url]) : new Redis(url));
createServer(redirects(links, { ...options, prefix: "/s" })).listen(port, "127.0.0.1");
