"""Watches folders for changed files, on a background thread."""

import threading
from pathlib import Path

_QUIET_PERIOD = 40  # milliseconds with no change: an editor may save in several steps


class FileWatcher:
    """Watches folders rather than files, since many editors save by replacing the file."""

    def __init__(self) -> None:
        self._folders: set[Path] = set()
        self._stop, self._changed = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    def watch(self, folders: set[Path]) -> None:
        """Watch these folders in place of the previous ones."""
        if folders != self._folders:
            self.close()
            self._folders, self._stop = folders, threading.Event()
            self._thread = threading.Thread(target=self._run, args=(folders,), daemon=True)
            self._thread.start()

    def take_changed(self) -> bool:
        """Return whether anything may have changed since the last call."""
        if has_changed := self._changed.is_set():
            self._changed.clear()
        return has_changed

    def close(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _run(self, folders: set[Path]) -> None:
        import watchfiles  # slow to import, so it is done on this thread

        batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            step=_QUIET_PERIOD,
            debounce=10 * _QUIET_PERIOD,
            stop_event=self._stop,
            rust_timeout=5 * _QUIET_PERIOD,
            yield_on_timeout=True,
            recursive=False,
            ignore_permission_denied=True,
        )
        for count, changes in enumerate(batches):
            if changes or not count:  # a file may have been saved before the watch began
                self._changed.set()
