"""Simplifies meshes one at a time in a process of its own, so that no frame waits for that."""

import atexit
import threading
import weakref
from concurrent.futures import Future
from queue import SimpleQueue

from engine.core.errors import say
from engine.resources.codecs.decoder_process import CRASHED, DecoderProcess, Job
from engine.resources.lod import levels
from engine.resources.mesh import Mesh

Levels = list[tuple[Mesh, float]]  # finest first, each with its error in the mesh's own units

_SECONDS_A_TRIANGLE = 1e-3  # a hundred times what it takes: the process is stuck after that


class _Simplifier:
    def __init__(self) -> None:
        self._results = weakref.WeakKeyDictionary[Mesh, Future[Levels]]()
        self._queue = SimpleQueue[tuple[weakref.ref[Mesh], Future[Levels]]]()
        self._process = DecoderProcess(yields_cpu=True)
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
        result: Levels = []
        try:
            if mesh := reference():
                result = self._simplified(mesh)
        except Exception as error:  # such as a lack of memory: the game can go on without levels
            if not self._process.is_closed:
                say(f"{mesh} is always drawn in full, since simplifying it failed: {error}")
        finally:
            future.set_result(result)

    def _simplified(self, mesh: Mesh) -> Levels:
        job, seconds = Job(levels.request_for(mesh)), _SECONDS_A_TRIANGLE * len(mesh.indices)
        [result] = self._process.decode("simplify", [job], extra_seconds=seconds)
        if isinstance(result, str):
            raise RuntimeError("its process was stopped" if result == CRASHED else result)
        return levels.meshes_from(mesh, result)


levels_of = _Simplifier().levels_of
