"""Decides how many triangles each mesh may keep, and spreads the building of meshes over frames."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from engine.extract.tracing.mesh_blocks import MeshBlock, mesh_blocks
from engine.extract.tracing.pool import Block, Pool
from engine.resources.mesh import Mesh
from engine.resources.resource import resource_numbered, serial_of

MOST_TRIANGLES = 1 << 17  # of all the distinct meshes together
_TRIANGLES_A_FRAME = 3000  # a larger mesh is built by the worker thread
_TRIANGLES_A_JOB = 1 << 16
_COST_OF_A_MESH = 8  # in triangles

_Request = tuple[Mesh, int]  # a mesh, and the most triangles that it may keep
_worker = ThreadPoolExecutor(1, "gloam-bvh")  # its thread starts with its first job


class MeshStore:
    """Keeps a block in the pool for each mesh that is asked for."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._triangles: dict[int, int] = {}  # by the serial number of each mesh in use
        self._allowance = MOST_TRIANGLES  # for any one mesh
        self._job: tuple[list[_Request], Future[list[MeshBlock]]] | None = None

    def share_out(self, serials: list[int]) -> bool:
        """Share the triangles among these meshes. Return whether the shares have changed."""
        known = self._triangles
        self._triangles = {
            serial: known.get(serial) or len(resource_numbered(Mesh, serial).indices)
            for serial in serials
        }
        sizes, old = np.array(list(self._triangles.values())), self._allowance
        # It rises only when there is room to spare, so that no mesh is built over and over.
        while np.minimum(sizes, self._allowance).sum() > MOST_TRIANGLES:
            self._allowance = self._allowance * 3 // 4
        while self._allowance < MOST_TRIANGLES and (
            np.minimum(sizes, 2 * self._allowance).sum() <= MOST_TRIANGLES * 3 // 4
        ):
            self._allowance = min(2 * self._allowance, MOST_TRIANGLES)
        return self._allowance != old

    def blocks(self, serials: list[int], *, finish: bool) -> list[Block | None]:
        """Return these meshes' blocks, after one frame's building. One not yet ready is None."""
        if self._job and (finish or self._job[1].done()):
            (requests, future), self._job = self._job, None
            self._store(requests, future.result())
        keys = [("mesh", it, min(self._triangles[it], self._allowance)) for it in serials]
        now, later, budget, job_budget = [], [], _TRIANGLES_A_FRAME, _TRIANGLES_A_JOB
        for _, serial, most in (key for key in keys if not self._pool.get(key)):
            triangles = self._triangles[serial]
            if finish or (triangles <= _TRIANGLES_A_FRAME and triangles <= budget):
                now.append((resource_numbered(Mesh, serial), most))
                budget -= triangles + _COST_OF_A_MESH
            elif triangles > _TRIANGLES_A_FRAME and not self._job and job_budget > 0:
                later.append((resource_numbered(Mesh, serial), most))
                job_budget -= triangles
        if now:
            self._store(now, mesh_blocks(now))
        if later:
            self._job = later, _worker.submit(mesh_blocks, later)
        return [self._pool.get(key) for key in keys]

    def _store(self, requests: list[_Request], blocks: list[MeshBlock]) -> None:
        for (mesh, most), (texels, details) in zip(requests, blocks, strict=True):
            if not self._pool.get(key := ("mesh", serial_of(mesh), most)):
                self._pool.add(key, mesh, texels, details)
