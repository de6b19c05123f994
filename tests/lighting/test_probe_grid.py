import numpy as np
import pytest

from engine.lighting import probe_grid
from engine.lighting.probe_grid import LATTICE_SIDE, MOST_PROBES, PHASES, ProbeGrid, ProbeScale

ORIGIN = np.zeros(3)
SCALE = ProbeScale(ORIGIN, nearest=4, detail=4)  # the first level's probes are 1 m apart


def requests(vertices, offset=(0, 0, 0), scale=SCALE, origin=ORIGIN):
    """Ask for the first level's vertices, counted from the one just below `origin`."""
    fraction, first = np.modf(scale.lattices(origin)[0, :3])
    wrapped = (np.array(vertices) + first) % LATTICE_SIDE @ LATTICE_SIDE ** np.arange(3)
    return np.column_stack([vertices - fraction + offset, wrapped + 1]).astype(np.float32)


def block(side):
    return np.indices((side,) * 3).reshape(3, -1).T - side // 2


def weights(grid):
    return grid.shader_data(ORIGIN)[: 2 * grid.end : 2, 3]


def test_each_vertex_gets_one_probe_at_the_request_that_came_nearest():
    grid = ProbeGrid()
    asked = [requests([(0, 0, 0), (1, 0, 0)], (0, height, 0)) for height in (0.6, 0.1, 0.9)]
    grid.serve(np.vstack([*asked, np.zeros((5, 4))]), ORIGIN, SCALE)
    assert grid.positions == pytest.approx(asked[1][:, :3])


@pytest.mark.parametrize(("height", "moves"), [(0.1, True), (0.55, False), (0.9, False)])
def test_a_probe_moves_only_to_get_much_nearer_to_its_vertex(height, moves):
    grid, first = ProbeGrid(), requests([(0, 0, 0)], (0, 0.6, 0))
    grid.serve(first, ORIGIN, SCALE)
    grid.finish_phases(2 * PHASES)
    grid.serve(second := requests([(0, 0, 0)], (0, height, 0)), ORIGIN, SCALE)
    assert grid.positions == pytest.approx((second if moves else first)[:, :3])
    assert grid.needs_tracing == moves
    assert weights(grid) == [0 if moves else 1]  # it may have come through a wall


def test_a_probe_has_no_weight_until_all_its_rays_are_lit_and_then_fades_in():
    grid, seen = ProbeGrid(), []
    grid.serve(requests([(0, 0, 0)]), ORIGIN, SCALE)
    for _ in range(2 * PHASES):
        seen += weights(grid).tolist()
        grid.finish_phases(1)
    assert seen[:PHASES] == [0] * PHASES
    assert (seen[-1], max(np.diff(seen))) == (1, pytest.approx(1 / 8))


def test_probes_keep_their_places_when_the_origin_moves_far_away_from_zero():
    grid, far = ProbeGrid(), np.array([4e6 + 0.2, -900.9, 2.5e5])
    scale = ProbeScale(far, 4, 4)
    grid.serve(requests(block(3), scale=scale, origin=far), far, scale)
    before, shifted = grid.positions, far + np.array([1, 0, 0])
    grid.serve(requests(block(3) - (1, 0, 0), scale=scale, origin=shifted), shifted, scale)
    assert len(before) == 27
    assert np.array_equal(grid.positions, before)


def test_probes_that_the_camera_has_left_behind_are_freed():
    grid = ProbeGrid()
    grid.serve(requests(block(3)), ORIGIN, SCALE)
    grid.serve(np.zeros((1, 4)), ORIGIN, ProbeScale(np.array([30.0, 0, 0]), 4, 4))
    assert (grid.count, grid.shader_data(ORIGIN)[2 * MOST_PROBES :].any()) == (0, False)


def test_a_full_grid_lowers_the_detail_and_gives_up_probes_that_are_not_asked_for():
    grid, new = ProbeGrid(), requests([(4, 4, 4)])
    grid.capacity = 100
    grid.serve(requests(block(5)), ORIGIN, SCALE)
    assert grid.count == 100
    assert grid.affordable_detail(4) < 4
    for _ in range(30):
        grid.serve(new, ORIGIN, SCALE)
    assert grid.count == 100
    assert np.isclose(grid.positions, new[0, :3]).all(axis=1).any()


def test_a_level_is_used_only_where_its_lattice_has_not_wrapped_round():
    furthest_vertex = 2 * probe_grid.MOST_DETAIL + 1.3  # with the lookup's bias
    assert furthest_vertex < LATTICE_SIDE / 2


def test_the_rows_that_changed_keep_a_copy_of_the_data_up_to_date():
    grid = ProbeGrid()
    rows, is_whole = grid.changed_rows(ORIGIN)
    copy, counts = rows.copy(), []
    assert is_whole
    for vertices in (block(4), block(4), block(6), *[block(2)] * 130):
        grid.serve(requests(vertices), ORIGIN, SCALE)
        grid.finish_phases(1)
        rows, _ = grid.changed_rows(ORIGIN)
        copy[: len(rows)] = rows
        counts.append(len(rows))
        assert np.array_equal(copy.reshape(-1, 4), grid.shader_data(ORIGIN))
    assert (grid.count, counts[1]) == (8, 1)


def test_no_rows_are_given_until_a_probe_or_the_origin_changes():
    grid, origin = ProbeGrid(), ORIGIN
    copy, counts = grid.changed_rows(origin)[0].copy(), []
    for step in range(100):
        grid.serve(requests(block(2), (0, 0.6 * (step < 60), 0)), ORIGIN, SCALE)
        if step == 30:
            grid.trace_again()
        origin = origin + (step == 90)
        rows, _ = grid.changed_rows(origin)
        copy[: len(rows)] = rows
        counts.append(len(rows))
        assert np.array_equal(copy.reshape(-1, 4), grid.shader_data(origin))
        grid.finish_phases(1)
    assert np.flatnonzero(counts).tolist() == [*range(17), 30, 39, *range(60, 77), 90]
