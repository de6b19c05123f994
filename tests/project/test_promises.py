"""What a release promises: its public names, and that its scene files open whole."""

import dataclasses
import inspect
import json
import shutil

import engine
import engine.testing
from engine import Animator, Material, RigidBody, Transform
from host import ROOT

SIGNATURES = ROOT / "tests/project/public_api.txt"
_ONLY_RETURNED = (Exception, engine.Task, engine.Hit, engine.Illumination, engine.Recording)


def signature(function):
    """With no annotations: those are spelt differently from one Python or numpy to the next."""
    whole = inspect.signature(function)
    bare = [
        it.replace(annotation=it.empty)
        for it in whole.parameters.values()
        if it.name != "self" and it.name[0] != "_"
    ]
    return str(inspect.Signature(bare))


def lines_of(name, thing, *, is_made_by_games=True):
    if not inspect.isclass(thing):
        yield name + (signature(thing) if inspect.isfunction(thing) else "")
        return
    is_made = is_made_by_games and not issubclass(thing, _ONLY_RETURNED)
    yield name + (signature(thing) if is_made else "")
    fields = getattr(thing, "_fields", ())
    members = (
        {it.name for it in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else set()
    )
    for owner in thing.__mro__:
        if owner.__module__.startswith("engine") and not (owner is engine.App is not thing):
            members |= set(vars(owner))
    members -= set(dir(list)) - {"copy"} if thing is engine.Vector else set()  # it refuses those
    for member in sorted(it for it in members - set(fields) if not it.startswith(("_", "gl"))):
        value = getattr(thing, member, None)
        yield f"{name}.{member}" + (signature(value) if inspect.isfunction(value) else "")


def public_api(app):
    for module in (engine, engine.testing):
        for name in module.__all__:
            yield from lines_of(name, getattr(module, name))
    yield from (f"MockGL.{it}" for it in ("draws", "calls"))
    for name in ("input", "overlay", "stats"):
        part = getattr(app, name)
        yield from lines_of(f"App.{name}", type(part), is_made_by_games=False)
        yield from (f"App.{name}.{it}" for it in getattr(part, "__dict__", ()) if it[0] != "_")


def test_the_public_api_is_the_one_on_record(app):
    """A new line is a promise for good. A changed one may only gain an optional last argument."""
    assert sorted(set(public_api(app))) == SIGNATURES.read_text().splitlines()


def test_the_api_page_names_all_of_it(app):
    pages = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("api.md", "testing.md"))
    names = {line.partition("(")[0].rpartition(".")[2] for line in public_api(app)}
    assert [name for name in sorted(names) if name not in pages] == []


def test_a_version_1_scene_opens_whole(app, tmp_path):
    folder = shutil.copytree(ROOT / "tests/scenes", tmp_path / "scenes")
    app.load(folder / "version-1.json")
    crate = app.find("crate")
    assert app.get(crate, RigidBody).mass == 3
    assert app.get(crate, Material).color_map.getpixel((0, 0)) == (0, 255, 0, 128)
    assert app.get(app.find("arm"), Animator).clip == "bend"
    assert app.get(app.get(app.find("ring"), Transform).parent, Transform).scale == (2, 2, 2)
    assert (app.settings.exposure, app.settings.gravity) == (1.5, (0, -5, 0))
    app.save(folder / "again.json")
    kept = ("settings", "entities", "meshes")  # not "images", since PNG encoders differ
    old, new = (
        json.loads((folder / name).read_bytes()) for name in ("version-1.json", "again.json")
    )
    assert [new[key] for key in kept] == [old[key] for key in kept]
    app.step()
    assert app.stats.lights == 3
