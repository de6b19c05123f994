"""Checks that ten times the work takes at most 14 times as long, and prints the ratios.

Each case makes `count` calls of one kind on a MockGL, in a world that grows to about as many
entities. It spawns and deletes between the calls, since that is what empties caches. The times are
CPU time. The next frame has a ratio of its own, so that its fixed cost hides nothing.
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import esper
import numpy as np

from engine import (
    AnimationLayer,
    Animator,
    App,
    Camera,
    Character,
    Collider,
    HudBox,
    HudButton,
    HudEntry,
    HudText,
    Joint,
    Label,
    LightComponent,
    Material,
    Mesh,
    Name,
    NavAgent,
    Particles,
    RigidBody,
    Script,
    Sprite,
    Task,
    Terrain,
    Transform,
    Transforms,
    Transient,
)
from engine.testing import MockGL

Case = Callable[[App, int], object]
Point = tuple[float, float, float]

_Case = TypeVar("_Case", bound=Case)

MOST = 14
ASSETS = Path(__file__).parents[1] / "assets"
MODEL = ASSETS / "wanderer.glb"
CASES: dict[str, Case] = {}


def case(function: _Case) -> _Case:
    CASES[function.__name__] = function
    return function


def places(app: App, count: int, height: float = 0.5) -> Iterator[Point]:
    """Yield points 2 m apart in rows of 50. Before each, replace one entity with another."""
    spare = app.spawn("cube")
    for index in range(count):
        app.destroy(spare)
        spare = app.spawn("cube", position=(0, -9, 0))
        yield 2 * (index % 50), height, 2 * (index // 50)


def frames(app: App, count: int = 3) -> None:
    for _ in range(count):
        app.step()


# The hierarchy and names


@case
def chain(app: App, count: int) -> list[int]:
    links = [app.spawn()]
    for _ in places(app, count):
        links.append(app.spawn("cube", position=(0.1, 0, 0), parent=links[-1]))
    return links


@case
def reparent(app: App, count: int) -> None:
    last = app.spawn()
    for place in places(app, count):
        entity = app.spawn("cube", position=place)
        app.get(entity, Transform).parent, last = last, entity


@case
def reparent_families(app: App, count: int) -> None:
    last = app.spawn()
    for place in places(app, count):
        app.spawn("cube", parent=(entity := app.spawn(position=place)))
        app.get(entity, Transform).parent, last = last, entity


@case
def destroy_parents(app: App, count: int) -> None:
    parents = [app.spawn("cube", position=place) for place in places(app, count)]
    for parent in parents:
        app.spawn("cube", parent=parent)
    for parent, _ in zip(parents, places(app, count), strict=True):
        app.destroy(parent)


@case
def destroy_chain(app: App, count: int) -> None:
    for link in reversed(chain(app, count)):
        app.destroy(link)


@case
def delete_at_once(app: App, count: int) -> None:
    for place in places(app, count):
        app.spawn("cube", parent=app.spawn(position=place))
        app.spawn("cube", parent=(gone := app.spawn(position=place)))
        esper.delete_entity(gone, immediate=True)
        _ = app.camera


@case
def world_position(app: App, count: int) -> None:
    root = app.spawn(position=(1, 2, 3))
    for place in places(app, count):
        app.get(app.spawn(parent=root), Transform).world_position = place


@case
def poses_in_a_chain(app: App, count: int) -> None:
    last = app.spawn()
    for place in places(app, count):
        last = app.spawn("cube", position=(0.1, 0, 0), parent=last)
        link = app.get(last, Transform)
        link.look_at(link.world_position + place)


@case
def find(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count)):
        app.spawn("cube", position=place, name=f"crate {index}")
        app.find(f"crate {index // 2}")


@case
def find_under(app: App, count: int) -> None:
    for place in places(app, count):
        app.spawn("cube", parent=(root := app.spawn(position=place)), name="hand")
        app.find("hand", under=root)


@case
def tagged(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count)):
        app.spawn("cube", position=place, tags=["crate", f"team {index // 4}"])
        app.tagged(f"team {index // 8}")


@case
def rename(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count)):
        entity = app.spawn("cube", position=place, name="crate", tags=["crate"])
        app.get(entity, Name).text = f"crate {index}"
        app.has_tag(app.find(f"crate {index}"), "crate")
        app.has(entity, Collider)


@case
def components(app: App, count: int) -> None:
    for place in places(app, count):
        esper.add_component(entity := app.spawn("cube", Material(), position=place), Collider())
        esper.remove_component(entity, Collider)
        app.get(entity, Material).color = 1, 0, 0


@case
def groups(app: App, count: int) -> None:
    for place in places(app, count):
        group = Transforms([app.spawn("cube", position=place), app.spawn("cube")])
        group.positions += (0, 1, 0)
        group.scales, group.rotations = group.scales, group.rotations


@case
def cameras(app: App, count: int) -> None:
    for place in places(app, count):
        app.get(app.camera, Transform).position = place
        app.spawn(Camera(active=False), position=place)


@case
def chain_with_queries(app: App, count: int) -> None:
    last = app.spawn(name="root")
    for _ in places(app, count):
        last = app.spawn("cube", position=(0.1, 0, 0), parent=last, name="link")
        app.find("link", under=app.find("root"))
        app.screen_position((0, 0, 0))


# Queries of space


@case
def raycast(app: App, count: int) -> None:
    for x, y, z in places(app, count):
        app.spawn("cube", Collider(), position=(x, y, z))
        app.raycast((x, 5, z), (0, -1, 0))


@case
def sphere_cast(app: App, count: int) -> None:
    for x, y, z in places(app, count):
        app.spawn("cube", Collider(), position=(x, y, z))
        app.sphere_cast((x, 5, z), (0, -1, 0), 0.3)


@case
def overlapping(app: App, count: int) -> None:
    for place in places(app, count):
        app.destroy(app.spawn(Collider(), position=place))
        app.spawn("cube", Collider(), position=place)
        app.overlapping(place, 1)


@case
def pointing_at(app: App, count: int) -> None:
    for place in places(app, count):
        app.spawn("cube", Collider(), position=place)
        app.pointing_at()


@case
def looking_at(app: App, count: int) -> None:
    for place in places(app, count):
        crate = app.spawn("cube", RigidBody(), Collider(layer="crate"), position=place)
        app.looking_at(layers=["crate"])
        app.get(crate, Transform).position.y += 1
        app.get(crate, RigidBody).push((0, 1, 0))
        app.looking_at(ignore=[crate])


@case
def rays_among_characters(app: App, count: int) -> None:
    for x, y, z in places(app, count // 2):
        app.spawn(Character(), position=(x, y, z))
        app.raycast((x, 5, z), (0, -1, 0))


@case
def rays_among_joints(app: App, count: int) -> None:
    last = None
    for x, y, z in places(app, count // 2):
        last = app.spawn("cube", RigidBody(), joint := Joint("rope", last), position=(x, y, z))
        app.raycast((x, 5, z), (0, -1, 0))
        _ = joint.offset


@case
def rays_at_a_compound(app: App, count: int) -> None:
    body = app.spawn(RigidBody())
    for x, y, z in places(app, count // 30):
        app.spawn("cube", Collider(), position=(x, y, z), parent=body)
        app.raycast((x, 5, z), (0, -1, 0))


@case
def light_at(app: App, count: int) -> None:
    app.spawn(LightComponent("directional"), position=(0, 9, 1), look_at=(0, 0, 0))
    for place in places(app, count):
        app.light_at(app.spawn("cube", position=place))


@case
def screen_position(app: App, count: int) -> None:
    for place in places(app, count):
        app.screen_position(app.spawn("cube", position=place))


# A game's code


@case
def tweens(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count)):
        entity = app.spawn("cube")
        app.tween(entity, 1, scale=2).cancel()
        app.tween(entity, index / count / 20, position=place)
    frames(app)


@case
def waits(app: App, count: int) -> None:
    async def wait(seconds: float) -> None:
        await app.wait(seconds)
        await app.wait(9)

    tasks = [
        app.start(wait(index / count / 20), app.spawn(position=place))
        for index, place in enumerate(places(app, count))
    ]
    frames(app)
    for task in tasks[::2]:
        task.cancel()


@case
def waiters(app: App, count: int) -> None:
    async def after(task: Task) -> None:
        await app.wait_for("go")
        await task

    first = app.start(app.wait(0.02))
    for _ in places(app, count):
        app.start(after(first))
    app.emit("go")
    frames(app)


@case
def events(app: App, count: int) -> None:
    for place in places(app, count):
        app.on("hit", lambda entity: None, entity := app.spawn(position=place))
        app.on("update", lambda dt: None)
        app.on("score", lambda: None)()
        app.emit("hit", entity)
        app.emit("score")


@case
def scripts(app: App, count: int) -> None:
    async def idle(app: App, entity: int) -> None:
        await app.wait(9)

    entities = [
        app.spawn(Script([idle, lambda app, entity, dt: None]), position=place)
        for place in places(app, count)
    ]
    frames(app)
    for entity in entities:
        app.destroy(entity)


@case
def keys(app: App, count: int) -> None:
    for index, _ in enumerate(places(app, count)):
        app.input.bind(action := f"action {index}", "e")
        app.input.on_press(action, lambda: None)
        app.input.on_release(action, lambda: None)
        _ = app.input.held(action), app.input.label(action), app.input.keys(action)
    app.input.press("e")


@case
def emit_for_each(app: App, count: int) -> None:
    async def guard(entity: int) -> None:
        await app.wait_for("alarm", entity)

    guards = [app.spawn(position=place) for place in places(app, count)]
    for entity in guards:
        app.start(guard(entity), entity)
    for entity, _ in zip(guards, places(app, count), strict=True):
        app.emit("alarm", entity)


@case
def readings(app: App, count: int) -> None:
    for place in places(app, count):
        app.spawn("cube", position=place)
        app.paused, app.time_scale = False, 1
        _ = app.stats.entities, app.systems, app.time, app.size, app.settings.quality


@case
def systems(app: App, count: int) -> None:
    class Idle(esper.Processor):
        def process(self, dt: float) -> None:
            pass

    for _ in places(app, count):
        app.add_system(Idle())


# Components with systems of their own


@case
def sounds(app: App, count: int) -> None:
    file = ASSETS / "sounds" / "clunk.flac"
    playing = [app.play(file, at=place) for place in places(app, count)]
    frames(app)
    for entity in playing:
        app.destroy(entity)


@case
def widgets(app: App, count: int) -> None:
    column = app.spawn(HudBox())
    buttons = [app.spawn(HudButton("Go"), parent=column) for _ in places(app, count)]
    for x, _, z in places(app, count):
        app.spawn(HudText("9", offset=(x, z)))
    frames(app)
    for button in buttons:
        app.destroy(button)


@case
def focus(app: App, count: int) -> None:
    for x, _, z in places(app, count // 3):
        app.focus = app.spawn(HudButton("Go", offset=(x, z)))


@case
def focus_in_a_list(app: App, count: int) -> None:
    column = app.spawn(HudBox(height=300))
    for _ in places(app, count):
        app.destroy(app.spawn(HudEntry(), parent=column))
        app.focus = app.spawn(HudButton("Go"), parent=column)


@case
def widget_positions(app: App, count: int) -> None:
    row = app.spawn(HudBox(direction="row"))
    for place in places(app, count // 2):
        app.screen_position(app.spawn(HudButton("Go"), parent=row))
        app.screen_position(app.spawn(HudText("9", above=1), parent=app.spawn(position=place)))


@case
def hud_readings(app: App, count: int) -> None:
    for x, _, z in places(app, count):
        app.spawn(HudButton("Go", offset=(x, z)))
        _ = app.focus, app.hud_under_mouse(), app.input.mouse_captured


@case
def sprites(app: App, count: int) -> None:
    for place in places(app, count):
        app.spawn(Sprite(ASSETS / "floorboards.jpg"), position=place)


@case
def meshes(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count)):
        mesh = Mesh([(0, 0, 0), (1, 0, 0), (0, 1 + index, 0)])
        app.spawn(mesh, Material(roughness=index / count), position=place)


@case
def terrains(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count // 3)):
        app.spawn(ground := Terrain([[0, 1], [index, 0]], size=2), position=place)
        ground.height_at(0, 0)


@case
def animators(app: App, count: int) -> None:
    for place in places(app, count // 3):
        walker = app.spawn(MODEL, animator := Animator(), AnimationLayer("wave"), position=place)
        animator.play("walk")
        app.find("hips", under=walker)


@case
def labels(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count)):
        app.spawn(Label(str(index)), position=place)


@case
def models(app: App, count: int) -> None:
    for place in places(app, count // 2):
        app.destroy(app.spawn(MODEL))
        app.spawn(MODEL, position=place)


@case
def lights(app: App, count: int) -> None:
    for place in places(app, count):
        app.spawn(LightComponent(range=2), position=place)


@case
def bodies(app: App, count: int) -> None:
    app.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(999, 1, 999))
    crates = [app.spawn("cube", RigidBody(), position=place) for place in places(app, count)]
    frames(app)
    for crate in crates:
        app.destroy(crate)


@case
def compound(app: App, count: int) -> None:
    body = app.spawn(RigidBody(), Collider())
    for place in places(app, count):
        app.spawn(Collider(), position=place, parent=body)
    frames(app)


@case
def joints(app: App, count: int) -> None:
    crates = [app.spawn()]
    for place in places(app, count):
        joint = Joint("ball", other=crates[-1] if place[0] else None)
        crates.append(app.spawn("cube", RigidBody(), joint, position=place))
    frames(app)
    for crate in crates[::2]:
        app.destroy(crate)


@case
def particles(app: App, count: int) -> None:
    emitters = [app.spawn(Particles(60), position=place) for place in places(app, count)]
    frames(app)
    for emitter in emitters:
        app.destroy(emitter)


@case
def bursts(app: App, count: int) -> None:
    for place in places(app, count):
        app.spawn(sparks := Particles(), position=place)
        sparks.emit(5)
        _ = sparks.count, sparks.positions


@case
def agents(app: App, count: int) -> None:
    app.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(999, 1, 999))
    for x, y, z in places(app, count // 2, 0):
        app.spawn(Character(), NavAgent((x + 1, y, z)), position=(x, y, z))
    frames(app)


@case
def find_path(app: App, count: int) -> None:
    app.spawn("cube", Collider(), position=(0, -0.5, 0), scale=(20, 1, 20))
    for place in places(app, count):
        app.spawn("cube", position=place)
        app.find_path((0, 0, 0), (3, 0, 4))


@case
def save_and_load(app: App, count: int) -> None:
    last = None
    for index, place in enumerate(places(app, count)):
        last = app.spawn("cube", Collider(), position=place, parent=last, name=f"link {index % 9}")
    with tempfile.TemporaryDirectory() as folder:
        app.save(file := Path(folder) / "save.json")
        app.load(file)


@case
def prefabs(app: App, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        app.spawn("cube", Collider(), parent=app.spawn(name="crate"))
        app.save(file := Path(folder) / "crate.json")
        for place in places(app, count // 3):
            app.spawn(file, position=place)
            app.load(file)


@case
def save_in_play(app: App, count: int) -> None:
    for index, place in enumerate(places(app, count)):
        app.spawn("cube", RigidBody(), *[Transient()] * (index % 9 == 0), position=place)
    app.step()
    with tempfile.TemporaryDirectory() as folder:
        app.save(Path(folder) / "save.json")


def seconds(work: Case, count: int) -> tuple[float, float]:
    """Return the CPU time of a case and of the next frame, after a small run has warmed the App."""
    with App(gl=MockGL(record=False)) as app:
        work(app, 4)
        frames(app)
        for entity in list(esper.get_entities()):
            app.destroy(entity)
        app.step()
        gc.collect()
        start = time.process_time()
        work(app, count)
        middle = time.process_time()
        app.step()
        return middle - start, time.process_time() - middle


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    parser.add_argument("--count", type=int, default=300, help="the smaller amount of work")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if unknown := set(args.cases) - CASES.keys():
        parser.error(f"there is no case {unknown.pop()!r}")
    counts = args.count, 10 * args.count
    print(f"| Case | {counts[0]:,}, ms | {counts[1]:,}, ms | Ratio | Of the next frame |")
    print(f"{'| --- ' * 5}|")
    over = []
    for name in args.cases or CASES:
        rounds = np.array([[seconds(CASES[name], it) for it in counts] for _ in range(args.rounds)])
        small, large = np.median(rounds[:, :, 0], axis=0)
        ratios = np.median(rounds[:, 1] / rounds[:, 0], axis=0).tolist()  # a machine's speed drifts
        times = f"{1000 * small:.0f} | {1000 * large:.0f}"
        print(f"| `{name}` | {times} | {ratios[0]:.1f} | {ratios[1]:.1f} |", flush=True)
        over += [name] * (max(ratios) > MOST)
    if over:
        print(f"MISSED over {MOST} times as long: {', '.join(over)}")
