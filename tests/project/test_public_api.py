"""The public names and their signatures are those on record in public_api.txt."""

import dataclasses
import inspect
import re

import engine
import engine.testing
from host import ROOT

SIGNATURES = ROOT / "tests/project/public_api.txt"
_UNLISTED = re.compile(r"_|gl[A-Z]|GL")  # OpenGL itself defines the mock's names
_ONLY_RETURNED = (
    *(Exception, engine.Task, engine.Hit, engine.Illumination, engine.Recording),
    *(engine.PassContext, engine.PostEffect, engine.View),
)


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
        is_listed_under_app = owner in engine.App.__mro__ and thing is not engine.App
        if owner.__module__.startswith("engine") and not is_listed_under_app:
            members |= set(vars(owner))
    members -= set(dir(list)) - {"copy"} if thing is engine.Vector else set()  # it refuses those
    for member in sorted(it for it in members - set(fields) if not _UNLISTED.match(it)):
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
