import numpy as np
import pytest
from pyglm import glm

from engine.lighting import cascades
from engine.lighting.cascades import Cascade
from engine.maths.camera_view import CameraView, Lens

VAST = -1e4, -1e4, -1e4, 1e4, 1e4, 1e4


@pytest.mark.parametrize("strides", [8, 32])
@pytest.mark.parametrize("size", [128, 300, 2048])
def test_a_map_holds_its_sphere_and_a_filter_wherever_it_snaps(strides, size):
    radius, centres = 4, np.random.default_rng(1).uniform(-50, 50, (1000, 3))
    [fitted] = cascades.fit([Cascade(1, radius, ahead=3)], glm.dmat3(), VAST, 0, 1, strides)
    lens = Lens(1, 1, 0.1, 100)
    cameras = (CameraView(glm.dvec3(x, y, z + 3), glm.dmat3(), lens) for x, y, z in centres)
    grid = glm.dmat3(), glm.dvec3(), size, strides
    snapped = np.array([cascades.snapped_centres([fitted], it, *grid)[0] for it in cameras])
    spare = fitted.half_width - radius - np.abs(snapped - centres)[:, :2].max()
    assert cascades.DEEPEST * fitted.half_width >= radius + np.abs(snapped - centres)[:, 2].max()
    assert spare >= 2 * (2 * fitted.half_width / size)


@pytest.mark.parametrize("knee", [-3, 0, 2])
def test_shaders_pick_the_cascade_that_reaches_a_distance(knee):
    scheme = cascades.SplitScheme(3, knee)
    inverse_knee, per_octave, level_at_knee = cascades.CascadeSplits(
        scheme, range(-2, 8), 1e4
    ).for_shaders
    for distance in np.geomspace(0.2, 2000, 40):
        split, past_knee = scheme.split_at(distance), np.log2(distance * inverse_knee) * per_octave
        assert scheme.end_of(split - 1) < distance <= scheme.end_of(split)
        assert np.ceil(past_knee + min(past_knee, 0) + level_at_knee) == split + 2


def test_no_point_of_a_box_that_is_in_view_lies_outside_the_distances_within_it():
    rng, unseen, bounded = np.random.default_rng(2), 0, 0
    for _ in range(400):
        axes = glm.dmat3(glm.mat3_cast(glm.normalize(glm.quat(*rng.normal(size=4)))))
        camera = CameraView(glm.dvec3(), axes, Lens(*rng.uniform(0.1, 1.5, 2), 0.1, 1000))
        low, high = np.sort(rng.uniform(-30, 30, (2, 3)), axis=0)
        points = low + (high - low) * rng.uniform(-0.2, 1.2, (2000, 3)).clip(0, 1)
        is_seen = (camera.planes @ np.c_[points, np.ones(2000)].T >= 0).all(axis=0)
        span = camera.distances_within((*low, *high))
        nearest, farthest = span or (np.inf, 0)
        distances = np.linalg.norm(points[is_seen], axis=1)
        assert ((nearest <= distances) & (distances <= farthest)).all()
        unseen, bounded = unseen + (span is None), bounded + (0 < farthest < 100)
    assert min(unseen, bounded) > 50


@pytest.mark.parametrize("fine_foreground", [False, True])
def test_a_point_reads_its_cascade_and_near_the_end_of_that_the_next(fine_foreground):
    splits = cascades.SplitLadder(Lens(1, 1, 0.1, 500), 3, fine_foreground).splits(0, -1, 8)
    ends = [splits.scheme.end_of(it) for it in splits.numbers]

    def read(distance):
        return list(cascades.read_between(splits.for_shaders, len(ends), distance, distance))

    for index in range(1, len(ends) - 1):
        start, end = ends[index - 1 : index + 1]
        assert read(start * (end / start) ** 0.5) == [index]
        assert read(start * (end / start) ** 0.76) == [index, index + 1]
    assert (read(1e-3), read(1e6)) == ([0], [len(ends) - 1])
