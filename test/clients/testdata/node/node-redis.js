const { deepStrictEqual: equal, rejects } = require("node:assert");
const { createClient, WatchError } = require("redis");
const { crash, logErrors, port, run, until } = require("./support");

const connect = (options) => logErrors(createClient({ url: `redis://127.0.0.1:${port}`, ...options })).connect();

const library = `#!lua name=shop
redis.register_function("sell", function(keys, args) return redis.call("HINCRBY", keys[1], args[1], -1) end)`;

run(async () => {
  const [client, subscriber] = [await connect(), await connect()];
  const caching = await connect({ RESP: 3, clientSideCache: { ttl: 0 } });
  const messages = [];
  await subscriber.pSubscribe("news.*", (message, channel) => messages.push([channel, message]));

  equal(await client.functionLoad(library), "shop");
  equal(await client.multi().hSet("stock", { tea: 5 }).sAdd("tags", ["a", "b"]).pfAdd("seen", ["x", "y"]).exec(), [1, 2, 1]);
  equal(await client.fCall("sell", { keys: ["stock"], arguments: ["tea"] }), 4);
  await Promise.all(Array.from({ length: 500 }, (_, i) => client.zAdd("board", { score: i / 2, value: `player:${i}` })));
  await client.geoAdd("places", { longitude: 13.4, latitude: 52.5, member: "Berlin" });
  await client.watch("price");
  await caching.set("price", "1");
  await rejects(client.multi().set("price", "2").exec(), WatchError);
  equal(await caching.get("price"), "1");

  await crash();

  await until(() => client.isReady && caching.isReady);
  equal(await client.fCall("sell", { keys: ["stock"], arguments: ["tea"] }), 3);
  equal({ ...(await client.hGetAll("stock")) }, { tea: "3" });
  equal((await client.sMembers("tags")).sort(), ["a", "b"]);
  equal(await client.pfCount("seen"), 2);
  equal(await client.zRangeWithScores("board", -1, -1), [{ value: "player:499", score: 249.5 }]);
  equal(await client.geoSearch("places", { longitude: 13, latitude: 52 }, { radius: 100, unit: "km" }), ["Berlin"]);
  const players = new Set();
  for await (const page of client.zScanIterator("board")) page.forEach(({ value }) => players.add(value));
  equal(players.size, 500);
  equal((await client.clientInfo()).id, await client.clientId());

  await until(async () => (await caching.get("price")) === "1" && caching.clientSideCache.stats().hitCount > 0);
  await client.incr("price");
  await until(async () => (await caching.get("price")) === "2");
  await until(async () => (await client.publish("news.today", "hello")) === 1);
  await until(() => messages.length > 0);
  equal(messages, [["news.today", "hello"]]);
});
