"""What is kept from frame to frame about the boxes equals what looking at them all would give."""

import numpy as np
from pyglm import glm

from engine.extract import instance_transforms
from engine.extract.instance_transforms import InstanceTransforms
from engine.maths import geometry

COUNT, ORIGIN = 40, np.zeros(3)
CUBES = np.repeat([[0.0], [0.5]], 3, axis=0) * np.ones(COUNT)


def test_bounds_and_clearance_follow_meshes_that_move_and_vanish(monkeypatch):
    monkeypatch.setattr(instance_transforms, "_MOST_LISTED", 4)
    rng, transforms, camera = np.random.default_rng(0), InstanceTransforms(), np.zeros(3)
    matrices = np.tile(np.eye(4)[:3], (COUNT, 1, 1))
    transforms.grow(COUNT)
    for frame in range(300):
        moved = np.sort(rng.choice(COUNT, 2 if frame % 50 else COUNT, replace=False))
        matrices[moved, :, 3] = rng.uniform(-20, 20, (len(moved), 3))
        matrices[moved, :, :3] = np.eye(3) * (rng.random((len(moved), 1, 1)) > 0.2)
        casters = np.ones(len(moved), bool)
        transforms.begin(moved)
        transforms.reshape(moved, matrices, ORIGIN, CUBES[:, moved], casters, ~casters)
        transforms.place(moved, matrices, ORIGIN)
        transforms.finish(moved)
        camera = camera + rng.normal(size=3)
        assert np.array_equal(transforms.bounds, geometry.enclosing_box(transforms.boxes))
        nearest = geometry.min_distance(camera, transforms.boxes)
        assert transforms.clearance(0, glm.dvec3(*camera), lambda it: int(it // 3)) == nearest // 3
