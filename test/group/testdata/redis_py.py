"""redis-py through Sentinel.master_for. While there is no primary, it raises errors that an application retries on."""

from redis import ConnectionError, Sentinel, TimeoutError
from support import NODES, PASSWORD, finish, retry, run

ERRORS = (ConnectionError, TimeoutError)

nodes = [(host, int(port)) for host, port in (node.split(":") for node in NODES)]
sentinel = Sentinel(nodes, password=PASSWORD, sentinel_kwargs={"password": PASSWORD})
primary = sentinel.master_for("cairn")

count = run(lambda n: retry(ERRORS, lambda: primary.sadd("redis-py", n)))
finish(retry(ERRORS, lambda: (primary.scard("redis-py"), primary.info("group")["group_name"])), (count, "cairn"))
