import express from "express";
import { createClient, createCluster } from "redis";
import { createLinks, redirects } from "redis-shorten";
import { isCluster, options, port, url } from "./common.js";

const client = isCluster ? createCluster({ rootNodes: [{ url }] }) : createClient({ url });
const links = createLinks(await client.on("error", console.error).connect());
express().use(express.urlencoded()).use("/s", redirects(links, options)).listen(port, "127.0.0.1");
