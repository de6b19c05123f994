"""Poses deep in a hierarchy are remembered, and follow every kind of change at once."""

import esper
import numpy as np
import pytest

from engine import Transform, Transforms, turned
from engine.components import transform as transforms

DEPTH = 40


def chain(app, step=1):
    links = [app.spawn()]
    for _ in range(DEPTH):
        links.append(app.spawn(position=(step, 0, 0), parent=links[-1]))
    return links


def assign(name, value):
    return lambda app, links: setattr(app.get(links[10], Transform), name, value)


def replace_transform(app, links):
    esper.add_component(links[10], Transform((3, 0, 0), parent=links[9]))


def move_many(app, links):
    Transforms(links[1:9]).positions += (0, 1, 0)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (assign("position", (1, 5, 0)), (40, 5, 0)),
        (assign("rotation", turned(90)), (10, 0, -30)),
        (assign("scale", 2), (70, 0, 0)),
        (assign("parent", None), (31, 0, 0)),
        (replace_transform, (42, 0, 0)),
        (move_many, (40, 8, 0)),
        (lambda app, links: esper.remove_component(links[10], Transform), (30, 0, 0)),
        (lambda app, links: esper.delete_entity(links[10]), (30, 0, 0)),
        (lambda app, links: esper.delete_entity(links[10], immediate=True), (30, 0, 0)),
    ],
)
def test_a_deep_pose_follows_a_change_above_it(app, change, expected):
    links = chain(app)
    app.step()
    leaf = app.get(links[-1], Transform)
    assert leaf.world_position == (DEPTH, 0, 0)
    change(app, links)
    assert np.allclose(leaf.world_position, expected, atol=1e-4)


def test_a_cleared_world_may_use_the_same_numbers_for_other_entities(app):
    kept = []  # so that the new Transforms get other rows
    for step in (1, 2):
        esper.clear_database()
        links = chain(app, step)
        app.step()
        kept += [app.get(link, Transform) for link in links]
        assert kept[-1].world_position == (DEPTH * step, 0, 0)


def test_going_down_a_chain_places_each_link_a_few_times(app, monkeypatch):
    calls, child_pose = [], transforms.child_pose
    monkeypatch.setattr(transforms, "child_pose", lambda *it: calls.append(1) or child_pose(*it))
    app.step()
    last = app.spawn()
    for _ in range(200):
        last = app.spawn(position=(1, 0, 0), parent=last)
        app.destroy(app.spawn(position=(0, 1, 0)))
        app.get(last, Transform).look_at((0, 1e3, 0))
    assert len(calls) < 3 * 200


def test_a_cycle_is_refused_at_any_depth_and_only_while_it_is_one(app):
    links = chain(app) + chain(app)
    app.get(links[DEPTH + 1], Transform).parent = links[DEPTH]
    app.step()
    for above in links[:-1]:
        with pytest.raises(ValueError, match="cycle"):
            app.get(above, Transform).parent = links[-1]
    app.get(links[20], Transform).parent = None
    app.get(links[5], Transform).parent = links[-1]
    with pytest.raises(ValueError, match="cycle"):
        app.get(links[20], Transform).parent = links[19]
