"""Particles on the mock: births, motion, limits, saving, and what is drawn and uploaded."""

import copy
import json

import esper
import numpy as np
import pytest
from PIL import Image

from engine import Camera, GloamError, Name, Particles, Transform, Transient, turned
from engine.app.app import runtime_of
from frame_helpers import next_draws

UP = turned(90, (1, 0, 0))
WILD = {"lifetime": (0.4, 1.5), "speed": (1, 4), "spread": 70, "gravity_scale": 0.5, "drag": 0.8}
WILD |= {"extent": (1, 2, 3), "turbulence": 0.3, "seed": 7}


def emitter(app, position=(0, 0, 0), **fields):
    app.spawn(particles := Particles(**fields), position=position)
    return particles


def play(app, seconds, fps=60):
    for _ in range(round(seconds * fps)):
        app.step(1 / fps)


@pytest.mark.parametrize("fps", [1, 7, 60, 144])
def test_the_rate_is_exact_and_births_are_spread_within_a_frame(game, fps):
    particles = emitter(game, rate=50, lifetime=1.5, speed=2)
    play(game, 1, fps)
    assert particles.count == 50
    assert particles.positions[:, 2] == pytest.approx(-2 * np.arange(49, -1, -1) / 50, abs=1e-9)
    play(game, 1, fps)
    assert particles.count == 75


@pytest.mark.parametrize("limit", [10_000, 130])
def test_a_seed_repeats_at_any_frame_rate_and_beside_any_other_emitter(game, limit):
    def run(fps, others=0, **changes):
        esper.clear_database()
        for _ in range(others):
            emitter(game, rate=40)
        particles = emitter(game, rate=200, limit=limit, **WILD | changes)
        play(game, 1.5, fps)
        particles.emit(20)
        play(game, 0.5, fps)
        return particles.positions

    first = run(2)
    assert 100 < len(first) <= limit
    assert run(50, others=3) == pytest.approx(first, abs=1e-9)
    for seed in (8, None):
        assert not np.isin(run(2, seed=seed), first).any()


def test_births_lie_along_the_path_of_a_moving_emitter(game):
    entity = game.spawn(particles := Particles(rate=10, speed=0, lifetime=9, inherit_velocity=0.5))
    game.step(0)
    game.get(entity, Transform).position = 10, 0, 0
    game.step(1)
    born_at = np.arange(1, 11)
    assert particles.positions[:, 0] == pytest.approx(born_at + 5 * (1 - born_at / 10))


def test_a_burst_is_born_in_the_next_frame_where_the_emitter_is_then(game):
    entity = game.spawn(particles := Particles(speed=0))
    game.step()
    game.get(entity, Transform).position = 5, 6, 7
    particles.emit(3)
    particles.emit(np.int64(4))
    assert particles.count == 0
    assert particles.positions.shape == (0, 3)
    game.step()
    assert particles.positions.tolist() == [[5, 6, 7]] * 7
    game.advance(1)
    assert particles.count == 0


@pytest.mark.parametrize("spread", [10, 90, 180])
def test_directions_fill_the_cone_evenly_under_a_scaled_parent(game, spread):
    parent = game.spawn(rotation=UP, scale=(3, 1, 5), position=(10_000, 0, 0))
    game.spawn(particles := Particles(burst=4000, spread=spread, speed=2, seed=1), parent=parent)
    game.step(0.5)
    directions, least = particles.positions - (10_000, 0, 0), np.cos(np.radians(spread))
    assert np.linalg.norm(directions, axis=1) == pytest.approx(1, abs=1e-6)
    assert directions[:, 1].min() >= least - 1e-6
    assert directions.mean(axis=0) == pytest.approx((0, (1 + least) / 2, 0), abs=0.03)


@pytest.mark.parametrize(
    ("shape", "mean_square"), [("box", 2 / 3), ("sphere", 2 / 5), ("disc", 1 / 2), ("ring", 1)]
)
def test_births_fill_each_shape_evenly(game, shape, mean_square):
    particles = emitter(game, burst=4000, speed=0, shape=shape, extent=(2, 4, 6), seed=1)
    game.step()
    points = particles.positions / (1, 2, 3)
    assert np.abs(points).max(axis=0) == pytest.approx(0.975, abs=0.0251)
    assert (points[:, :2] ** 2).sum(axis=1).mean() == pytest.approx(mean_square, abs=0.02)


@pytest.mark.parametrize("drag", [0, 0.01, 3])
def test_motion_is_that_of_small_steps_also_when_the_forces_change(game, drag):
    particles = emitter(game, burst=1, lifetime=9, speed=3, gravity_scale=1, drag=drag)
    position, velocity = np.zeros(3), np.array([0, 0, -3.0])
    for gravity, wind in [((0, -9.81, 0), (0, 0, 0)), ((0, 2, 0), (1, 0, 0))]:
        game.settings.gravity, particles.acceleration = gravity, wind
        play(game, 1, fps=4)
        for _ in range(2000):
            change = (np.add(gravity, wind) - drag * velocity) / 2000
            position, velocity = position + (velocity + change / 2) / 2000, velocity + change
        assert particles.positions[0] == pytest.approx(position, abs=2e-3)


def test_the_limit_keeps_the_newest_and_bounds_the_work(game):
    particles = emitter(game, rate=1e9, limit=100, lifetime=1e6)
    particles.emit(10**12)
    game.step(1000)
    assert particles.count == 100
    assert particles.positions[:, 2].min() > -1e-6
    particles.rate, particles.limit = 0, 30
    game.step()
    assert particles.count == 30


def test_pause_and_time_scale_apply(game):
    particles = emitter(game, rate=60)
    game.time_scale = 0.5
    play(game, 1)
    game.paused, before = True, particles.positions
    play(game, 0.2)
    assert particles.count == 30
    assert (particles.positions == before).all()


def test_prewarm_starts_with_a_whole_lifetime_of_particles(game):
    particles = emitter(game, rate=10, lifetime=3, prewarm=True)
    game.step(0)
    assert particles.positions[:, 2] == pytest.approx(-np.arange(29, -1, -1) / 10)


def test_a_despawning_emitter_goes_with_its_last_particle(game):
    burst = game.spawn(Particles(burst=5, lifetime=0.5, despawn=True))
    unused = game.spawn(Particles(despawn=True))
    play(game, 0.4)
    assert esper.entity_exists(burst)
    play(game, 0.2)
    assert not esper.entity_exists(burst)
    assert esper.entity_exists(unused)


def test_particles_outlast_other_changes_to_their_entity_but_not_their_emitter(app, gl):
    entity = app.spawn(particles := Particles(burst=5))
    other = emitter(app, burst=2)
    app.step()
    esper.add_component(entity, Name("renamed"))
    assert [it.instances for it in next_draws(app, gl, "particle.frag")] == [7]
    esper.add_component(entity, replacement := Particles(burst=1))
    app.step()
    assert (particles.count, replacement.count) == (0, 1)
    app.destroy(entity)
    assert [it.instances for it in next_draws(app, gl, "particle.frag")] == [2]
    assert (replacement.count, other.count, copy.copy(other).count) == (0, 2, 0)
    esper.clear_database()
    assert next_draws(app, gl, "particle.frag") == []
    assert other.count == 0


def test_entities_that_share_a_component_each_emit(game):
    particles = Particles(speed=0)
    for x in (1, 2):
        game.spawn(particles, position=(x, 0, 0))
    particles.emit(2)
    game.step()
    assert sorted(particles.positions[:, 0]) == [1, 1, 2, 2]


def test_all_emitters_are_one_draw_from_back_to_front_for_each_camera(app, gl):
    app.spawn(Camera(), position=(0, 0, 10))
    app.spawn(Camera(viewport=(0, 0, 0.3, 0.3)), position=(0, 0, -10), look_at=(0, 0, 0))
    looks = [{"lit": True}, {"blend": "add"}, {"image": Image.new("RGB", (4, 4))}, {}]
    entities = {
        z: app.spawn(Particles(burst=1, speed=0, **look), position=(0, 0, z))
        for z, look in zip((2, -3, 1, 11), looks, strict=True)
    }
    front, back = next_draws(app, gl, "particle.frag")
    assert front.entities == tuple(entities[z] for z in (-3, 1, 2))
    assert back.entities == tuple(entities[z] for z in (11, 2, 1, -3))


def test_lit_particles_wake_bounce_light_that_has_settled(app, gl, bounce_on):
    app.spawn("cube")
    app.settle()
    assert not next_draws(app, gl, "probe_volume.frag")
    emitter(app, burst=1, lit=True)
    assert next_draws(app, gl, "probe_volume.frag")
    assert "BOUNCE" in next_draws(app, gl, "particle.frag")[0].features


def test_most_frames_upload_only_the_births(app, gl):
    emitter(app, rate=30_000, limit=30_000, prewarm=True)
    play(app, 4 / 60)
    gl.forget()
    app.step()
    texels = [it[4] * it[5] for name, it in gl.calls if name == "glTexSubImage2D"]
    assert 3 * 500 <= sum(texels) < 3 * 3000


def test_a_loaded_game_goes_on_as_the_saved_one_would(game, tmp_path):
    colors = ("#ff000080", (0, 1, 0))
    particles = Particles(rate=33, burst=9, size=(1, 2), color=colors, **WILD | {"seed": None})
    game.spawn(particles, name="fire")
    play(game, 0.7)
    particles.emit(4)
    game.save(tmp_path / "save.json")
    play(game, 0.5)
    expected = particles.positions
    esper.clear_database()
    game.load(tmp_path / "save.json")
    loaded = game.get(game.find("fire"), Particles)
    play(game, 0.5)
    assert repr(loaded) == repr(particles)
    assert loaded.positions == pytest.approx(expected, abs=1e-9)


def test_a_transient_emitter_leaves_nothing_in_a_save(game, tmp_path):
    game.spawn(Particles(burst=3), parent=game.spawn(Transient()))
    game.step()
    game.save(path := tmp_path / "save.json")
    assert "particles" not in path.read_text().lower()


def test_bursts_past_the_limit_of_a_world_are_refused_once(game):
    big = [emitter(game, burst=2**21, limit=2**21) for _ in range(2)]
    with pytest.raises(GloamError, match="4,194,304 particles"):
        game.step()
    big[0].emit(5)
    game.step()
    assert [it.count for it in big] == [5, 0]


def test_damaged_particles_in_a_save_are_refused(game, tmp_path):
    emitter(game, burst=3)
    game.step()
    game.save(path := tmp_path / "save.json")
    scene = json.loads(path.read_text())
    scene["state"]["particles"]["emitters"][0]["particles"] = "AAAA"
    path.write_text(json.dumps(scene))
    with pytest.raises(GloamError, match="particles are damaged"):
        game.load(path)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("rate", -1), ("lifetime", 0), ("lifetime", (2, 1)), ("speed", "fast"), ("spread", 181)),
        *(("size", ()), ("size", (1, -1)), ("size", [1] * 17), ("color", "red"), ("color", (1, 0))),
        *(("color", [(1, 0, 0), 0.5]), ("color", ()), ("blend", "mix"), ("limit", 0)),
        *(("limit", 1.5), ("limit", 10**9), ("seed", "a"), ("seed", True), ("sheet", (0, 1))),
    ],
)
def test_a_bad_value_is_refused_by_name(field, value):
    with pytest.raises(ValueError, match=f"Particles.{field} must be"):
        Particles(**{field: value})


@pytest.mark.parametrize("count", [-1, 1.5, "3", None, True])
def test_emit_refuses_what_is_no_count(count):
    with pytest.raises(ValueError, match="whole number"):
        Particles().emit(count)


@pytest.mark.parametrize("count", [500, 40_000])
def test_those_within_the_views_depths_are_sorted_whatever_their_number(game, count):
    game.resize((64, 36))
    game.spawn(Camera(near=1, far=40))
    fields = {"lifetime": (0.2, 3), "speed": (0, 90), "spread": 180, "drag": 0.7, "seed": 1}
    emitter(game, burst=100, lifetime=0.1)  # so that the first rows are dead
    game.step()
    particles = emitter(
        game, (0, 0, -9), burst=count, limit=count, acceleration=(0, 0, 9), **fields
    )
    game.step(0.6)
    runtime = runtime_of(game)
    listed, pool = runtime.frame_state.frame.main.particles, runtime.frame_state.particles.pool
    depths = np.full(pool.end, np.nan)
    depths[pool.first :][pool.is_alive] = -particles.positions[:, 2]
    drawn = depths[listed.rows]
    assert (drawn[1:] < 1.001 * drawn[:-1]).all()
    assert {*np.flatnonzero((depths > 1) & (depths < 39.9))} <= {*listed.rows}
    assert 0.4 < listed.nearest <= drawn.min() + 1e-3
    assert drawn.max() - 1e-3 <= listed.deepest < 40.1
