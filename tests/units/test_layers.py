"""Rules about which code may lean on which."""

import ast
import re
import subprocess
import sys

import engine
from engine.gpu import enums
from engine.platform.context import pyglet_module
from staging import ROOT


def sources(folder):
    return {
        path.relative_to(ROOT): path.read_text("utf-8") for path in (ROOT / folder).rglob("*.py")
    }


def test_only_the_gpu_layer_calls_gl():
    callers = {
        path.parts[1] for path, text in sources("engine").items() if re.search(r"gl\.gl[A-Z]", text)
    }
    assert callers == {"gpu"}


def test_the_game_uses_only_the_public_api():
    nodes = [node for text in sources("game").values() for node in ast.walk(ast.parse(text))]
    imports = [n for n in nodes if isinstance(n, ast.ImportFrom) and n.module.startswith("engine")]
    assert {node.module for node in imports} == {"engine"}
    assert {name.name for node in imports for name in node.names} <= set(engine.__all__)
    private = [n for n in nodes if isinstance(n, ast.Attribute) and n.attr.startswith("_")]
    assert {ast.unparse(node.value) for node in private} <= {"self", "super()"}


def test_a_mocked_game_never_imports_pyglet():
    program = (
        "import sys; sys.modules['pyglet'] = None\n"
        "from engine import App; from engine.testing import MockGL\n"
        "app = App(gl=MockGL()); app.load('walkthrough'); app.step(); print(app.stats.draw_calls)"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program])) > 10


def test_the_gl_constants_are_pyglets(real_gl):
    ours = {name: value for name, value in vars(enums).items() if name.isupper()}
    assert ours == {name: getattr(pyglet_module("gl"), f"GL_{name}") for name in ours}
