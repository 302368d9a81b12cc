import asyncio

import redis
import redis.asyncio
from redis.cache import CacheConfig
from support import PORT, crash, equal, until

client = redis.Redis("127.0.0.1", PORT)
caching = redis.Redis("127.0.0.1", PORT, protocol=3, cache_config=CacheConfig())

lock = client.lock("lock", timeout=3600)
equal(lock.acquire(blocking=False), True)
pipeline = client.pipeline()
pipeline.hset("user", mapping={"name": "Ada", "token": b"\x00\xff"})
pipeline.zadd("board", {"a": 1.5, "b": float("inf")})
pipeline.incrbyfloat("price", 0.1)
pipeline.xadd("events", {"kind": "login"}, id="1-1")
pipeline.xgroup_create("events", "workers", "0")
equal(pipeline.execute(), [2, 2, 0.1, b"1-1", True])
client.mset({f"item:{i}": i for i in range(500)})
event = (b"1-1", {b"kind": b"login"})
equal(client.xreadgroup("workers", "first", {"events": ">"}), [[b"events", [event]]])
payload = client.dump("board")

crash()

equal(client.lock("lock").acquire(blocking=False), False)
equal(lock.extend(60), True)
lock.release()
equal(client.exists("lock"), 0)
equal(client.hgetall("user"), {b"name": b"Ada", b"token": b"\x00\xff"})
client.restore("copy", 0, payload)
for key in "board", "copy":
    equal(client.zrange(key, 0, -1, withscores=True), [(b"a", 1.5), (b"b", float("inf"))])
equal(client.xautoclaim("events", "workers", "second", 0), [b"0-0", [event], []])
equal(len(set(client.scan_iter("item:*"))), 500)

# redis-py parses these replies into typed fields.
equal(client.info()["db0"]["keys"], 505)
equal(client.memory_stats()["keys.count"], 505)
equal(client.client_info()["lib-name"].startswith("redis-py"), True)
equal(client.command()["get"]["arity"], 2)
equal(client.acl_getuser("default")["enabled"], True)
equal(client.xinfo_stream("events")["first-entry"], event)

equal(caching.get("price"), b"0.1")
equal(caching.get_cache().size, 1)
client.set("price", 2)
until(lambda: caching.get("price") == b"2")


async def exchange_a_message() -> None:
    async with redis.asyncio.Redis(host="127.0.0.1", port=PORT) as connection, connection.pubsub() as subscription:
        await subscription.subscribe("news")
        equal((await subscription.get_message(timeout=None))["type"], "subscribe")
        equal(await connection.publish("news", "hello"), 1)
        equal((await subscription.get_message(timeout=None))["data"], b"hello")


asyncio.run(exchange_a_message())
print("done")
