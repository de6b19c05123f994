"""A draw list's slots are uploaded once, and their buffer goes to another list afterwards."""

import numpy as np

from engine.gpu.device import Device
from engine.render.slot_buffers import SlotBuffers
from engine.testing import MockGL
from frame_helpers import next_draws
from scene_helpers import component_of, spawn_camera, spawn_mesh


def calls_of(gl, name):
    return sum(call[0] == name for call in gl.calls)


def test_an_array_is_uploaded_once_and_spare_buffers_are_used_again_or_deleted():
    buffers = SlotBuffers(Device(gl := MockGL()))
    arrays = [np.arange(count, dtype=np.uint32) for count in range(1, 11)]
    names = [buffers.of(slots).name for slots in arrays * 2]
    assert len(set(names)) == calls_of(gl, "glBufferData") == 10
    arrays.clear()
    assert buffers.of(np.zeros(1, np.uint32)).name in names
    assert calls_of(gl, "glBufferData") == 11
    for _ in range(60):
        buffers.free_unused()
    assert calls_of(gl, "glDeleteBuffers") == 10


def test_each_frame_draws_its_own_list_however_the_buffers_are_shared_out(app, gl):
    camera = component_of(spawn_camera((0, 0, 2), (0, 0, 0)))
    cubes = [spawn_mesh((20 * index, 0, 0)) for index in range(4)]
    for index in (0, 1, 1, 2, 0, 3, 3, 1):
        camera.position.x = 20 * index
        assert [list(it.entities) for it in next_draws(app, gl, "lit.frag")] == [[cubes[index]]]
