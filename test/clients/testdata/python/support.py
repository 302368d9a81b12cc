"""The application's side of the protocol in ../../doc.go."""

import os
import time
from collections.abc import Callable

PORT = int(os.environ["PORT"])


def crash() -> None:
    """Returns once the server has been killed and is serving again."""
    input("crash\n")


def equal(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


def until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.01)
