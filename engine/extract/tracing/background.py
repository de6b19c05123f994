"""Runs work that is too long for a frame on a thread. numpy lets the frames go on meanwhile."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_Result = TypeVar("_Result")


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """Start `work`, which must read nothing that a frame writes."""
    future = Future[_Result]()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    # A daemon, so that quitting does not wait for it.
    threading.Thread(target=run, name="gloam-tracing", daemon=True).start()
    return future
