"""A frame must not wait for the GPU, which may still be drawing the two before it."""

import numpy as np
import pytest

from engine import HudText, LightComponent, Material, Mesh, MeshRef
from engine.core.errors import GraphicsError
from engine.gpu import enums
from engine.gpu.data_textures import DataTexture
from engine.gpu.device import Device
from engine.gpu.textures import RGBA8, Texture
from scene_helpers import (
    component_of,
    spawn_camera,
    spawn_floor,
    spawn_light,
    spawn_mesh,
    spawn_sun,
)

WAITING_CALLS = ("glGet", "glRead", "glCheck", "glFinish", "glMap", "glBufferSubData")


def test_frames_in_which_text_and_entities_change_never_wait(app, gl):
    camera, crate = spawn_camera((0, 3, 8), (0, 0, 0)), spawn_mesh()
    spawn_floor()
    spawn_sun((1, -2, 0))
    lamp = spawn_light("spot", (0, 4, 0), (0, 0, 0), range=9)
    score = app.get(app.spawn(HudText("0")), HudText)
    app.overlay.stats = app.overlay.lights = True
    app.step()
    pending = []  # for each unfinished frame, its textures and how often each had been written
    for frame in range(12):
        score.text = app.overlay.caption = str(frame)
        component_of(camera).position.x = component_of(lamp).position.z = component_of(
            crate
        ).position.y = frame / 10
        component_of(lamp, LightComponent).intensity = component_of(crate, Material).shininess = (
            1 + frame
        )
        component_of(spawn_mesh((frame, 0, -3)), MeshRef).mesh = Mesh(np.eye(3))
        gl.forget()
        app.step()
        assert [name for name, _ in gl.calls if name.startswith(WAITING_CALLS)] == []
        assert all(image.writes == writes for read in pending for image, writes in read.items())
        read = {image: image.writes for draw in gl.draws for image in draw.textures.values()}
        pending = [*pending[-1:], read]
    assert (
        sum(name == "glTexSubImage2D" for name, _ in gl.calls) >= 3
    )  # transforms, materials, lights


def test_every_copy_of_a_data_texture_catches_up_on_the_rows_that_it_missed(gl):
    rng, array = np.random.default_rng(1), DataTexture(Device(gl))
    records = np.zeros(3000, [("values", np.float32, 12)])
    for frame in range(40):
        if frame % 15 == 14:
            records = np.concatenate([records, records[:5000]])
        changed = np.unique(rng.integers(len(records), size=rng.choice([0, 1, 3, 60])))
        records["values"][changed] = frame
        array.upload(records, changed)
        held = gl._state.find("Texture", array.texture.name).texels
        assert held.tobytes()[: records.nbytes] == records.tobytes()
    assert gl.live_objects == {"Texture": 3}


def test_one_changed_record_uploads_one_row(gl):
    array, records = DataTexture(Device(gl)), np.zeros(50_000, [("values", np.float32, 4)])
    for _ in range(4):
        gl.forget()
        array.upload(records, np.array([30_000]))
    assert [call[3:6] for name, call in gl.calls if name == "glTexSubImage2D"] == [(29, 1024, 1)]


def test_running_out_of_memory_is_still_reported_as_textures_pile_up(gl):
    device, gl.glGetError = Device(gl), lambda: enums.OUT_OF_MEMORY
    for _ in range(40):
        Texture(device, (512, 512), RGBA8).delete()
    with pytest.raises(GraphicsError, match="out of memory while making a 512x512 texture"):
        [Texture(device, (512, 512), RGBA8) for _ in range(40)]
