"""Has the thumbnails that are on screen made by a child process, and keeps the recent ones.

There a slow or damaged file stalls no frame, and a scene is drawn without touching the level.
"""

import base64
import contextlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.core import paths
from engine.gpu.device import Device
from engine.gpu.textures import RGBA8, Texture

_MOST_KEPT = 400
_MOST_ASKED = 4  # files that the child is given ahead of time
_MOST_READ = 64  # of the files that a model or a scene names, those that are watched
_PATIENCE, _IDLE = 60, 30  # seconds: for one file, and before a child with no work is ended
_PROGRAM = "engine.cli.thumbnails"


class Thumbnail(NamedTuple):
    """A file's picture, if it has one, and a few words on it. `error` says why it is of no use."""

    texture: Texture | None = None
    note: str = ""
    error: str = ""
    read: tuple[paths.Version, ...] = ()  # the files that it was made from, or that were missing


class _Child:
    """Runs the child process, from one thread, and starts another after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        process = self._process = self._process or _start()
        assert process.stdin is not None
        assert process.stdout is not None
        watchdog = threading.Timer(0 if self._is_closed else _PATIENCE, process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
            return dict(json.loads(process.stdout.readline()))
        except (OSError, ValueError):
            self.end()
            return {"note": f"no thumbnail: making it crashed, or took over {_PATIENCE} s"}
        finally:
            watchdog.cancel()

    def interrupt(self) -> None:
        """Make `ask` return, now and from now on. Any thread may call this."""
        self._is_closed = True
        if process := self._process:
            process.kill()

    def end(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()


class Thumbnails:
    """Answers with what it has, and asks for the rest."""

    def __init__(self, device: Device) -> None:
        self._device, self._child = device, _Child()
        self._thread = ThreadPoolExecutor(1, "gloam thumbnails")
        self._kept: dict[Path, tuple[object, Thumbnail]] = {}  # the last to be shown come last
        self._asked: dict[Path, tuple[object, Future[dict[str, Any]]]] = {}
        self._shown, self._idle = 0, 0.0

    def get(self, version: paths.Version, game: Path, side: int) -> Thumbnail | None:
        """Return a file's thumbnail of `side` pixels, or until that is made its last, if any."""
        path, wanted = version[0], (version, side)
        self._shown += 1
        made_for, thumbnail = self._kept.pop(path, (None, None))
        if thumbnail:
            self._kept[path] = made_for, thumbnail
        can_ask = len(self._asked) < _MOST_ASKED and not getattr(sys, "frozen", False)
        if made_for != wanted and can_ask and path not in self._asked:
            request = {"file": str(path), "game": str(game), "side": side}
            self._asked[path] = wanted, self._thread.submit(self._child.ask, request)
        return thumbnail

    def check(self, path: Path) -> None:
        """Have a thumbnail made again if a file that it was made from has changed."""
        _, thumbnail = self._kept.get(path, (None, None))
        if thumbnail and any(paths.version_of(it[0]) != it for it in thumbnail.read):
            self._kept[path] = None, thumbnail

    def update(self, dt: float) -> None:
        """Take in what has been made. Call it in each frame, before anything is shown."""
        for path, (wanted, answer) in list(self._asked.items()):
            if answer.done():
                del self._asked[path]
                self._drop(path)
                self._kept[path] = wanted, self._uploaded(answer)
        while len(self._kept) > max(_MOST_KEPT, 2 * self._shown):
            self._drop(next(iter(self._kept)))
        was_idle, self._idle = self._idle, 0 if self._asked else self._idle + dt
        if was_idle < _IDLE <= self._idle:
            self._thread.submit(self._child.end)
        self._shown = 0

    def close(self) -> None:
        self._child.interrupt()
        self._thread.shutdown(cancel_futures=True)
        self._child.end()
        for path in list(self._kept):
            self._drop(path)

    def _uploaded(self, future: Future[dict[str, Any]]) -> Thumbnail:
        try:
            answer, texture = future.result(), None
        except OSError as error:
            return Thumbnail(note=f"no thumbnail: {error}")
        if "pixels" in answer:
            pixels = np.frombuffer(base64.b64decode(answer["pixels"]), np.uint8)
            texture = Texture(self._device, tuple(answer["size"]), RGBA8, pixels)
        named = answer.get("read", [])[:_MOST_READ]
        read = tuple((Path(path), modified, size) for path, modified, size in named)
        return Thumbnail(texture, answer.get("note", ""), answer.get("error", ""), read)

    def _drop(self, path: Path) -> None:
        if (kept := self._kept.pop(path, None)) and kept[1].texture:
            kept[1].texture.delete()


def _start() -> subprocess.Popen[bytes]:
    # -P keeps a game's own modules, in the current folder, from hiding the engine's.
    search = filter(None, [str(paths.PACKAGE.parent), os.environ.get("PYTHONPATH")])
    return subprocess.Popen(
        [sys.executable, "-P", "-m", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(search)},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
