import numpy as np
import pytest

from engine.lighting.clusters import COLUMNS, ROWS, SLICES
from engine.lighting.light_culling import LightCuller
from scene_helpers import component_of, spawn_camera, spawn_light


def reached_and_listed(app, rng, count):
    """Return which lights reach some random points in view, and which their clusters list."""
    frame = app._runtime.frame_state.frame
    camera, lighting = frame.main.camera, frame.main.lighting
    lights, (near, far) = lighting.lights, lighting.cluster_depths

    x, y, depth = rng.uniform((0, 0, 0.1), (1, 1, 30), (count, 3)).T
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
    return reached, listed


@pytest.mark.parametrize("seed", range(3))
def test_a_point_finds_every_light_that_reaches_it_and_few_others(app, seed):
    rng = np.random.default_rng(seed)
    spawn_camera((0, 0, 0), rng.normal(size=3).tolist(), far=40)
    for index in range(1500):
        place, cone = rng.uniform(-25, 25, 3).tolist(), rng.uniform(5, 90)
        kind, reach = ("point", "spot")[index % 2], rng.uniform(1, 6)
        spawn_light(kind, place, rng.normal(size=3).tolist(), False, range=reach, outer_angle=cone)
    app.step()
    reached, listed = reached_and_listed(app, rng, 3000)
    assert reached.sum() > 1000
    assert not (reached & ~listed).any()
    assert listed.mean() < 0.05


@pytest.mark.parametrize(("step", "turn"), [(0.03, 0), (0, 0.002), (0.01, 0.001)])
def test_a_slow_camera_keeps_its_clusters_for_a_while_and_misses_no_light(app, step, turn):
    rng, masks = np.random.default_rng(0), []
    camera = component_of(spawn_camera((0, 0, 0), (0, 0, -1), far=40))
    for index, place in enumerate(rng.uniform((-14, -3, -15), (14, 3, -3), (10, 3)).tolist()):
        kind, target = ("point", "spot")[index % 2], rng.normal(size=3).tolist()
        spawn_light(kind, place, target, False, range=4, outer_angle=40)
    for frame in range(40):
        camera.position.x = step * frame
        camera.look_at((camera.position.x + turn * frame, 0, -1))
        app.step()
        reached, listed = reached_and_listed(app, rng, 2000)
        assert reached.any()
        assert not (reached & ~listed).any()
        masks.append(app._runtime.frame_state.frame.main.lighting.cluster_masks)
    assert 1 < len(set(map(id, masks))) < len(masks) / 2


def test_a_turning_camera_sees_the_lights_that_testing_them_all_would(app):
    rng, counts = np.random.default_rng(0), set()
    camera = component_of(spawn_camera((0, 0, 0), (0, 0, -1), far=20))
    for index, place in enumerate(rng.uniform((-20, -3, -20), (20, 3, 20), (12, 3)).tolist()):
        kind, target = ("point", "spot")[index % 2], rng.normal(size=3).tolist()
        spawn_light(kind, place, target, False, range=4, outer_angle=40)
    for index in range(120):
        camera.position.x = index / 20
        camera.look_at((index / 20 + np.sin(index / 40), 0, -np.cos(index / 40)))
        app.step()
        frame = app._runtime.frame_state.frame
        lights, seen = frame.lights.lights, frame.main.lighting.lights
        expected = lights["entity"][LightCuller().on_screen(lights, frame.main.camera)]
        assert seen["entity"].tolist() == expected.tolist()
        counts.add(len(seen))
    assert len(counts) > 2
