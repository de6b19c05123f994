"""Whatever has happened, a frame equals one that is made with nothing kept from earlier frames."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.lighting.quality import QUALITIES
from restless_world import DriftingWorld

WANDERER = Path(__file__).parents[2] / "assets/wanderer.glb"


def test_random_play_looks_the_same_when_everything_is_worked_out_afresh(open_app, monkeypatch):
    small = replace(QUALITIES["low"], atlas=1024, cascade=128, spot=128, cube_face=128)
    monkeypatch.setitem(QUALITIES, "low", small)

    def film(forgets):
        with open_app((96, 54), quality="low", reflections=False) as app:
            world, pictures = DriftingWorld(1, app.settings, WANDERER, crowd=150), []
            for _ in range(30):
                change = world.change()
                for is_last in (False, False, True):
                    world.drift()
                    if forgets and is_last:
                        app._runtime.visibility.forget()
                        app._runtime.renderer.device.note_other_calls()
                    app.step()
                pictures.append((change, np.array(app.screenshot(), int)))
            return pictures

    for (change, kept), (_, fresh) in zip(film(forgets=False), film(forgets=True), strict=True):
        # The two have different origins, so an edge may round the other way.
        assert np.count_nonzero(np.abs(kept - fresh).max(axis=2) > 8) <= 2, f"after {change}"
