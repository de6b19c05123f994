import numpy as np
import pytest

from engine.lighting.clusters import COLUMNS, ROWS, SLICES
from scene_helpers import spawn_camera, spawn_light


@pytest.mark.parametrize("seed", range(3))
def test_a_point_finds_every_light_that_reaches_it_and_few_others(app, seed):
    rng = np.random.default_rng(seed)
    spawn_camera((0, 0, 0), rng.normal(size=3).tolist(), far=40)
    for index in range(1500):
        place, cone = rng.uniform(-25, 25, 3).tolist(), rng.uniform(5, 90)
        kind, reach = ("point", "spot")[index % 2], rng.uniform(1, 6)
        spawn_light(kind, place, rng.normal(size=3).tolist(), False, range=reach, outer_angle=cone)
    app.step()
    frame = app._runtime.frame_state.frame
    camera, lighting = frame.main.camera, frame.main.lighting
    lights, (near, far) = lighting.lights, lighting.cluster_depths

    x, y, depth = rng.uniform((0, 0, 0.1), (1, 1, 30), (3000, 3)).T
    rays = np.column_stack(
        [(2 * x - 1) * camera.tan_x, (2 * y - 1) * camera.tan_y, -np.ones_like(x)]
    )
    offsets = (camera.position + (rays * depth[:, None]) @ camera.basis.T)[:, None] - lights[
        "position"
    ]
    distances = np.linalg.norm(offsets, axis=2)
    cosines = -(offsets * lights["basis"][:, :, 2]).sum(axis=2) / distances
    reached = (distances < lights["range"]) & (cosines >= np.cos(lights["spread"]))

    words = lighting.cluster_masks[:, 1:].reshape(COLUMNS + ROWS + SLICES, -1)  # after the summary
    bits = np.unpackbits(words.copy().view(np.uint8), axis=1, bitorder="little")[:, : len(lights)]
    slices = (SLICES * np.log(depth / near) / np.log(far / near)).clip(0, SLICES - 1)
    bands = (x * COLUMNS, COLUMNS + y * ROWS, COLUMNS + ROWS + slices)
    listed = np.all([bits[band.astype(int)] for band in bands], axis=0)
    assert reached.sum() > 1000
    assert not (reached & ~listed).any()
    assert listed.mean() < 0.05
