"""Hearing of saved files."""

import threading
from pathlib import Path

_SETTLING = 40  # milliseconds with no change: an editor may save in several steps


class Watcher:
    """Watches folders and not files, since many editors save by replacing the file."""

    def __init__(self) -> None:
        self._folders: set[Path] = set()
        self._stop, self._stirred = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, folders: set[Path]) -> None:
        if folders != self._folders:
            self.close()
            self._folders, self._stop = folders, threading.Event()
            self._thread = threading.Thread(target=self._run, args=(folders,), daemon=True)
            self._thread.start()

    def was_stirred(self) -> bool:
        """Whether anything may have changed since this was last asked."""
        if was_stirred := self._stirred.is_set():
            self._stirred.clear()
        return was_stirred

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, folders: set[Path]) -> None:
        import watchfiles  # slow to import, and so done here, beside the first frames

        batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            step=_SETTLING,
            debounce=10 * _SETTLING,
            stop_event=self._stop,
            rust_timeout=5 * _SETTLING,
            yield_on_timeout=True,
            recursive=False,
            ignore_permission_denied=True,
        )
        for count, changes in enumerate(batches):
            if changes or not count:  # a file may have been saved before the watch began
                self._stirred.set()
