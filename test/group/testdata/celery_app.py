"""Celery with the group as both its broker and its result backend. The worker imports this file too."""

import subprocess
import sys
import time
from pathlib import Path

from celery import Celery
from kombu.exceptions import OperationalError
from redis import ConnectionError
from redis.backoff import NoBackoff
from redis.retry import Retry
from support import NODES, PASSWORD, finish, retry, run

ERRORS = (ConnectionError, OperationalError)

url = ";".join(f"sentinel://:{PASSWORD}@{node}/1" for node in NODES)
# By default, each of a worker's many connections would try the dead node for seconds before it asks the next.
options = {"master_name": "cairn", "sentinel_kwargs": {"password": PASSWORD, "retry": Retry(NoBackoff(), 0)}}
app = Celery("celery_app", broker=url, backend=url)
app.conf.update(broker_transport_options=options, result_backend_transport_options=options)


@app.task(ignore_result=True)
def note(n: int) -> None:
    retry(ERRORS, lambda: app.backend.client.sadd("noted", n))


def main() -> None:
    # The test ends the worker, with the rest of the process group.
    command = [sys.executable, "-m", "celery", "--app", "celery_app", "worker", "--pool", "solo", "--without-mingle", "--without-gossip"]
    subprocess.Popen(command, cwd=Path(__file__).parent, stdin=subprocess.DEVNULL, stdout=sys.stderr)

    def is_noted(n: int) -> bool:
        return bool(retry(ERRORS, lambda: app.backend.client.sismember("noted", n)))

    def step(n: int) -> None:
        # Celery loses a task that it has popped if the reply does not reach it, so one that is overdue is sent again.
        while not is_noted(n):
            retry(ERRORS, lambda: note.delay(n))
            overdue = time.monotonic() + 2
            while not is_noted(n) and time.monotonic() < overdue:
                time.sleep(0.02)

    count = run(step)
    finish(retry(ERRORS, lambda: app.backend.client.scard("noted")), count)


if __name__ == "__main__":
    main()
