const { deepStrictEqual: equal } = require("node:assert");
const Redis = require("ioredis");
const { connection, logErrors, run } = require("./support");

// Without a limit, ioredis sends a command again for as long as a failover takes.
const redis = logErrors(new Redis({ ...connection, maxRetriesPerRequest: null }));

run(
  (n) => redis.sadd("ioredis", n),
  async (count) => equal(await redis.scard("ioredis"), count),
);
