"""Celery with the server as both its broker and its result backend. The worker imports this file too."""

import subprocess
import sys
from pathlib import Path

from celery import Celery, Task, chord
from support import PORT, crash, equal, until

app = Celery("celery_app", broker=f"redis://127.0.0.1:{PORT}/0", backend=f"redis://127.0.0.1:{PORT}/1")


@app.task
def square(n: int) -> int:
    return n * n


@app.task
def total(numbers: list[int]) -> int:
    return sum(numbers)


@app.task(bind=True)
def flaky(task: Task) -> int:
    if task.request.retries < 2:
        raise task.retry(countdown=0.05)
    return task.request.retries


def main() -> None:
    # These are queued before there is a worker.
    squares = [square.delay(n) for n in range(20)]
    late = square.apply_async([9], countdown=1)
    retried = flaky.delay()
    summed = chord(square.s(n) for n in (3, 4))(total.s())
    chained = (square.s(2) | square.s()).delay()
    results = [*squares, late, retried, summed, chained]
    wanted = [*(n * n for n in range(20)), 81, 2, 25, 16]

    crash()

    # The test ends the worker, with the rest of the process group.
    command = [sys.executable, "-m", "celery", "--app", "celery_app", "worker", "--concurrency", "2"]
    subprocess.Popen(command, cwd=Path(__file__).parent, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    equal([result.get() for result in results], wanted)

    # The running worker must find its way back.
    crash()

    equal([app.backend.get_task_meta(result.id, cache=False)["result"] for result in results], wanted)
    equal(square.delay(12).get(), 144)
    until(lambda: app.control.ping(limit=1))
    print("done")


if __name__ == "__main__":
    main()
