"""Small copies of maps are right, and take little memory to make."""

import tracemalloc

import numpy as np
from PIL import Image

from engine.resources.image_data import ImageData
from engine.resources.shared_array import ArrayKind
from engine.resources.small_array import SmallArray


def test_a_large_map_is_averaged_without_being_held_whole_as_floats():
    texels = np.random.default_rng(0).integers(0, 256, (1024, 1024, 3), np.uint8)
    image = ImageData(Image.fromarray(texels))
    array = SmallArray(ArrayKind((64, 32), "data"), [image], ("repeat", "clamp"))
    tracemalloc.start()
    array.worker.start()
    array.worker.join()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    means = texels.reshape(32, 32, 64, 16, 3).mean(axis=(1, 3))
    assert np.abs(array.pixels[0, ..., :3] - means).max() < 0.51
    assert peak < 4 * texels.size
