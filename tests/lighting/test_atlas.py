import numpy as np
import pytest

from engine.lighting.atlas import CELL, Atlas, cells_for
from engine.lighting.budget import Requests, share_out

MOST_CELLS = (4096 // CELL) ** 2


@pytest.mark.parametrize("seed", range(3))
def test_tiles_that_fit_by_area_never_overlap_or_leave_the_atlas(seed):
    rng, atlas = np.random.default_rng(seed), Atlas()
    for _ in range(100):
        keys = rng.permutation(80)
        sizes = np.array([128, 200, 256, 512, 1024, 2048])[(keys + (rng.random(80) < 0.1)) % 6]
        fitting = cells_for(sizes).cumsum() <= MOST_CELLS
        keys, sizes = keys[fitting], sizes[fitting]
        corners = atlas.place(keys, sizes, MOST_CELLS)
        assert (corners + sizes[:, None] <= atlas.size).all()
        apart = (corners[:, None] >= corners + sizes[:, None]).any(axis=2)
        assert (apart | apart.T | np.eye(len(keys), dtype=bool)).all()


def test_a_tile_stays_where_it_is_when_others_come_and_go():
    atlas = Atlas()
    before = atlas.place(np.array([1, 2, 3]), np.array([512, 256, 256]), MOST_CELLS)
    after = atlas.place(np.array([4, 3, 1]), np.array([128, 256, 512]), MOST_CELLS)
    assert after[[2, 1]].tolist() == before[[0, 2]].tolist()


def test_the_atlas_grows_at_once_and_shrinks_after_a_while():
    atlas, keys = Atlas(), np.array([1])
    atlas.place(keys, np.array([2048]), MOST_CELLS)
    sizes = []
    for _ in range(200):
        atlas.count_frame()
        atlas.place(keys, np.array([256]), MOST_CELLS)
        sizes.append(atlas.size)
    assert (sizes[0], sizes[-1]) == ((2048, 2048), (256, 256))


def requests(ideal, held=0):
    ideal = np.array(ideal, float)
    each = np.ones(len(ideal), int)
    return Requests(ideal, 2048 * each, each, priority=ideal, held=held * each)


def test_short_of_room_tiles_shrink_before_the_least_important_is_dropped():
    wanted = requests([1024, 256, 512])
    assert share_out(wanted, 84).tolist() == [1024, 256, 512]
    assert share_out(wanted, 21).tolist() == [512, 128, 256]
    assert share_out(wanted, 3).tolist() == [128, 128, 128]
    assert share_out(wanted, 2).tolist() == [128, 0, 128]


def test_a_light_on_the_border_between_two_sizes_keeps_the_one_it_has():
    for held in (256, 512):
        assert [share_out(requests([ideal], held), 99)[0] for ideal in (350, 375)] == [held] * 2
