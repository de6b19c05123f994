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
