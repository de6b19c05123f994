"""Whichever copy of a data texture is current holds the whole array."""

from types import SimpleNamespace

import numpy as np

from engine.core.shader_layout import DATA_WIDTH
from engine.gpu import data_textures


class HeldTexture:
    def __init__(self, device, size, form):
        self.size, self.texels, self.written = size, np.zeros((size[0] * size[1], 16), np.uint8), 0

    def write(self, row, width, height, data):
        count = width * height
        self.texels[row * DATA_WIDTH :][:count] = data[: 16 * count].reshape(-1, 16)
        self.written += count

    def delete(self):
        pass


def test_scattered_changes_reach_every_copy_and_leave_most_rows_alone(monkeypatch):
    monkeypatch.setattr(data_textures, "Texture", HeldTexture)
    device = SimpleNamespace(driver=SimpleNamespace(tuning=SimpleNamespace(compiler_threads=0)))
    rng, texture = np.random.default_rng(0), data_textures.DataTexture(device)
    records, shares = np.zeros(20_001, [("rows", np.uint8, 48)]), []
    for count in [2] * 12 + [0, 30, 1, 5000, 1, 1, 1]:
        changed = np.unique(rng.integers(0, len(records), count))
        records["rows"][changed] = rng.integers(1, 256, (len(changed), 48))
        texture.upload(records, changed)
        held = texture.texture
        assert held.texels.tobytes()[: records.nbytes] == records.tobytes()
        shares.append(held.written / len(held.texels))
        held.written = 0
    assert max(shares[3:12]) < 0.2
