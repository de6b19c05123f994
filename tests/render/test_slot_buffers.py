"""A draw list's slots are uploaded when it is new, and each draw reads its own list's."""

from frame_helpers import next_draws
from scene_helpers import component_of, spawn_camera, spawn_light, spawn_mesh


def test_shadow_maps_share_a_buffer_and_each_draws_its_own_casters(app, gl):
    spawn_camera((0, 12, 30), (0, 0, 0))
    cubes = []
    for x in (-10, 0, 10):  # one at a time, so that their lists are made apart
        spawn_light("spot", (x, 3, 0), (x, 0, 0), range=5)
        cubes.append(spawn_mesh((x, 0, 0)))
        app.step()
    for step, moving in enumerate([cubes] * 6 + [cubes[1:], cubes[:2], cubes[2:], cubes]):
        for cube in moving:
            component_of(cube).position.y = 0.001 * (step + 1)
        draws = next_draws(app, gl, "depth.frag")
        casters = [list(it.entities) for it in draws if it.system == "shadows"]
        assert sorted(casters) == [[cube] for cube in moving]


def test_each_frame_draws_its_own_list_as_the_camera_comes_and_goes(app, gl):
    camera = component_of(spawn_camera((0, 0, 2), (0, 0, 0)))
    cubes = [spawn_mesh((20 * index, 0, 0)) for index in range(4)]
    for index in (0, 1, 1, 2, 0, 3, 3, 1):
        camera.position.x = 20 * index
        assert [list(it.entities) for it in next_draws(app, gl, "lit.frag")] == [[cubes[index]]]
