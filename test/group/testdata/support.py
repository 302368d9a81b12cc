"""The application's side of the protocol in ../doc.go."""

import os
import select
import sys
import time
from collections.abc import Callable

NODES = os.environ["NODES"].split(",")
PASSWORD = os.environ["PASSWORD"]


def retry[T](errors: tuple[type[Exception], ...], work: Callable[[], T]) -> T:
    while True:
        try:
            return work()
        except errors as error:
            print(repr(error), file=sys.stderr)
            time.sleep(0.1)


def run(step: Callable[[int], object]) -> int:
    """Calls step with 0, 1 and so on, until some calls after the kill, and returns their count."""
    count = 0
    while not select.select([sys.stdin], [], [], 0.02)[0]:
        step(count)
        count += 1
        if count == 10:
            print("ready", flush=True)
    for n in range(count, count + 10):
        step(n)
    return count + 10


def finish(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")
    print("done", flush=True)
