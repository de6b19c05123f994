"""Neither a long game nor many short ones use more and more memory."""

import gc
import sys
import threading
import weakref

import esper

from engine import App, Collider, LightComponent, Material, RigidBody
from engine.components import COMPONENTS
from engine.components.record import table_of
from engine.testing import MockGL
from soak import soak


def test_a_long_random_game_levels_off(tmp_path):
    gl = MockGL(record=False)
    _, (_, objects, _, blocks), _, (_, later, _, later_blocks) = soak(400, tmp_path, gl)
    assert later <= objects + 8  # a primitive stays on the GPU once it has been used
    assert later_blocks < blocks + 4000
    assert gl.live_objects == {}


def test_fifty_apps_leak_nothing():
    def play():
        gl = MockGL(record=False)
        with App((8, 8), gl=gl) as app:
            app.spawn("plane", Collider())
            app.spawn("cube", Material(), RigidBody(), LightComponent())
            app.step()
        assert gl.live_objects == {}
        return weakref.ref(app)

    def usage():
        gc.collect()
        rows = [len(table_of(kind).ticks.times) for kind in COMPONENTS]
        return esper.list_worlds(), threading.active_count(), len(sys.path), rows

    for _ in range(10):
        play()
    before, blocks = usage(), sys.getallocatedblocks()
    apps = [play() for _ in range(50)]
    assert usage() == before
    assert not any(app() for app in apps)
    assert sys.getallocatedblocks() < blocks + 500
