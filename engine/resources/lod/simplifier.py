"""Simplifies meshes one at a time in a process of its own, so that no frame waits for that."""

import atexit
import threading
import weakref
from concurrent.futures import Future
from queue import SimpleQueue

from engine.core.errors import say
from engine.resources.codecs.decoder_process import DecoderProcess, Job
from engine.resources.lod import levels
from engine.resources.mesh import Mesh

Levels = list[tuple[Mesh, float]]  # finest first, each with its error in the mesh's own units

_SECONDS_A_TRIANGLE = 1e-3  # a hundred times what it takes: the process is stuck after that


class _Simplifier:
    def __init__(self) -> None:
        self._results = weakref.WeakKeyDictionary[Mesh, Future[Levels]]()
        self._queue = SimpleQueue[tuple[weakref.ref[Mesh], Future[Levels]]]()
        self._process = DecoderProcess()
        self._thread: threading.Thread | None = None
        atexit.register(self._process.close)

    def levels_of(self, mesh: Mesh) -> Future[Levels]:
        """Return a mesh's levels of detail. The first call for a mesh starts making them."""
        if mesh not in self._results:
            self._results[mesh] = future = Future[Levels]()
            self._queue.put((weakref.ref(mesh), future))
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._work, name="gloam-lod", daemon=True)
                self._thread.start()
        return self._results[mesh]

    def _work(self) -> None:
        while True:
            self._finish(*self._queue.get())
            self._process.stop_when_idle()

    def _finish(self, reference: weakref.ref[Mesh], future: Future[Levels]) -> None:
        try:
            future.set_result(self._simplified(mesh) if (mesh := reference()) else [])
        except Exception as error:
            future.set_exception(error)

    def _simplified(self, mesh: Mesh) -> Levels:
        job, seconds = Job(levels.request_for(mesh)), _SECONDS_A_TRIANGLE * len(mesh.indices)
        [result] = self._process.decode("simplify", [job], extra_seconds=seconds)
        if not isinstance(result, str):
            return levels.meshes_from(mesh, result)
        if not self._process.is_closed:
            say(f"{mesh} is always drawn in full, since simplifying it failed: {result}")
        return []


levels_of = _Simplifier().levels_of
