"""Playing the clips that Animators ask for."""

import esper
import numpy as np

from engine.arrays import Ints
from engine.components import Animator
from engine.errors import WorldError
from engine.resources.model import Model
from engine.world.cast import Cast
from engine.world.instances import Instance, Instanced, instance_of
from engine.world.scene import Scene


class AnimationSystem(esper.Processor):
    """Writes the Transforms and Morphs of models' parts. A later processor may adjust the pose."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.forget()

    def forget(self) -> None:
        self._restarts = self._scene.restarts
        self._casts: dict[Model, Cast] = {}
        self._members: dict[int, Instance] = {}  # held, so that no other takes the same hash
        self._keys: Ints = np.zeros(0, np.int64)

    def process(self, dt: float) -> None:
        scene = self._scene
        scene.sync()
        if self._restarts != scene.restarts:
            self.forget()
        slots = scene.having(Animator)
        if not (len(slots) or self._casts):
            return
        keys = scene.values(Instanced, slots)["instance"]
        if not np.array_equal(keys, self._keys):
            self._recast(slots, keys)
        now = scene.values(Animator, slots)
        Animator._table.write("time", scene.rows(Animator)[slots], now["time"] + dt * now["speed"])
        for cast in self._casts.values():
            cast.pose(dt)

    def _recast(self, slots: Ints, keys: Ints) -> None:
        joining: dict[Model, list[tuple[int, Instance]]] = {}
        for slot in slots[~np.isin(keys, self._keys)].tolist():
            entity = int(self._scene.entities[slot])
            if not (instance := instance_of(entity)):
                raise WorldError(
                    f"entity {entity} has an Animator, which belongs on an entity whose MeshRef is "
                    "a model file"
                )
            joining.setdefault(instance.model, []).append((slot, instance))
        for model, members in joining.items():
            self._casts.setdefault(model, Cast(self._scene, model)).add(members)
            self._members |= {hash(instance): instance for _, instance in members}
        leaving = np.setdiff1d(self._keys, keys).tolist()
        for model in {self._members.pop(key).model for key in leaving}:
            self._casts[model].keep(keys)
            if not self._casts[model]:
                del self._casts[model]
        self._keys = keys
