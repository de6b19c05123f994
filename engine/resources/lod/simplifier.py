"""Simplifies meshes one at a time in a process of its own, so that no frame waits for that."""

import atexit
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

from engine.core.errors import say
from engine.resources.codecs.decoder_process import CRASHED, DecoderProcess, Job
from engine.resources.lod import chunks, levels
from engine.resources.mesh import Mesh

Levels = list[tuple[Mesh, float]]  # finest first, each with its error in the mesh's own units
Chunks = list[tuple[Mesh, Levels]]
_Task = tuple[weakref.ref[Mesh], Callable[[Mesh], list[Any]], Future[list[Any]]]

_SECONDS_A_TRIANGLE = 1e-3  # a hundred times what it takes: the process is stuck after that


class _Simplifier:
    def __init__(self) -> None:
        self._levels = weakref.WeakKeyDictionary[Mesh, Future[Levels]]()
        self._shadow_levels = weakref.WeakKeyDictionary[Mesh, Future[Levels]]()
        self._chunks = weakref.WeakKeyDictionary[Mesh, Future[Chunks]]()
        self._queue = SimpleQueue[_Task]()
        self._process = DecoderProcess(yields_cpu=True)
        self._thread: threading.Thread | None = None
        atexit.register(self._process.close)

    def levels_of(self, mesh: Mesh, *, for_shadows: bool = False) -> Future[Levels]:
        """Return a mesh's levels of detail. The first call for a mesh starts making them."""
        known = self._shadow_levels if for_shadows else self._levels
        if mesh not in known:
            known[mesh] = self._start(mesh, partial(self._simplified, for_shadows=for_shadows))
        return known[mesh]

    def chunks_of(self, mesh: Mesh) -> Future[Chunks]:
        """Return a large mesh's chunks, each with its levels. The first call starts making them."""
        if mesh not in self._chunks:
            self._chunks[mesh] = self._start(mesh, self._chunked)
        return self._chunks[mesh]

    def _start(self, mesh: Mesh, make: Callable[[Mesh], list[Any]]) -> Future[list[Any]]:
        self._queue.put((weakref.ref(mesh), make, future := Future[list[Any]]()))
        if not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._work, name="gloam-lod", daemon=True)
            self._thread.start()
        return future

    def _work(self) -> None:
        while True:
            self._finish(self._queue.get())
            self._process.stop_when_idle()

    def _finish(self, task: _Task) -> None:
        reference, make, future = task
        result = []
        try:
            if mesh := reference():
                result = make(mesh)
        except Exception as error:  # such as a lack of memory: the game can go on without levels
            if not self._process.is_closed:
                say(f"{mesh} is always drawn in full, since simplifying it failed: {error}")
        finally:
            future.set_result(result)

    def _chunked(self, mesh: Mesh) -> Chunks:
        return [(it, self._simplified(it)) for it in chunks.chunks_of(mesh)]

    def _simplified(self, mesh: Mesh, *, for_shadows: bool = False) -> Levels:
        job = Job(levels.request_for(mesh, for_shadows=for_shadows))
        seconds = _SECONDS_A_TRIANGLE * len(mesh.indices)
        [result] = self._process.decode("simplify", [job], extra_seconds=seconds)
        if isinstance(result, str):
            raise RuntimeError("its process was stopped" if result == CRASHED else result)
        return levels.meshes_from(mesh, result)


_simplifier = _Simplifier()
levels_of, chunks_of = _simplifier.levels_of, _simplifier.chunks_of
