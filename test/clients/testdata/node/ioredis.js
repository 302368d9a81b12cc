const { deepStrictEqual: equal, ok, rejects } = require("node:assert");
const { once } = require("node:events");
const Redis = require("ioredis");
const { crash, logErrors, port, run, until } = require("./support");

const connect = () => logErrors(new Redis(port, "127.0.0.1"));

run(async () => {
  const [client, subscriber, waiter] = [connect(), connect(), connect()];
  const bytes = Buffer.from([0, 255, 13, 10]);
  client.defineCommand("limit", {
    numberOfKeys: 1,
    lua: `local used = redis.call("INCR", KEYS[1])
          if used == 1 then redis.call("PEXPIRE", KEYS[1], ARGV[1]) end
          return used`,
  });

  equal(await client.limit("rate", 3600000), 1);
  equal(await client.multi().hset("user", { name: "Ada" }).zadd("board", 1.5, "a").set("blob", bytes).exec(), [
    [null, 1],
    [null, 1],
    [null, "OK"],
  ]);
  await client.pipeline(Array.from({ length: 500 }, (_, i) => ["set", `item:${i}`, i])).exec();
  await client.xadd("events", "1-1", "kind", "login");
  await rejects(client.incr("user"), /WRONGTYPE/);
  equal(await subscriber.subscribe("news"), 1);
  const job = waiter.blpop("jobs", 0);
  await until(async () => (await client.info("clients")).includes("blocked_clients:1"));

  await crash();

  equal(await client.limit("rate", 3600000), 2);
  ok((await client.pttl("rate")) > 60000);
  equal(await client.hgetall("user"), { name: "Ada" });
  equal(await client.zrange("board", 0, -1, "WITHSCORES"), ["a", "1.5"]);
  equal(await client.getBuffer("blob"), bytes);
  equal(await client.xrange("events", "-", "+"), [["1-1", ["kind", "login"]]]);
  equal(new Set((await client.scanStream({ match: "item:*" }).toArray()).flat()).size, 500);

  // ioredis subscribes again, and sends again what was not answered.
  await client.rpush("jobs", "first");
  equal(await job, ["jobs", "first"]);
  await until(async () => (await client.pubsub("NUMSUB", "news"))[1] === 1);
  const message = once(subscriber, "message");
  equal(await client.publish("news", "hello"), 1);
  equal(await message, ["news", "hello"]);
});
