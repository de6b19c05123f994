"""The packages are layers: each imports only those that its row lists."""

import ast
import re
import subprocess
import sys

import pytest

import engine
from host import ROOT

BASE = {"maths", "core", "resources", "components"}
MAY_IMPORT = {
    "maths": set(),
    "core": set(),
    "resources": {"maths", "core"},
    "components": {"maths", "core", "resources"},
    "gpu": {"maths", "core", "resources"},
    "audio": {"maths", "core", "resources"},
    "platform": {"core", "resources", "gpu", "audio"},
    "lighting": BASE,
    "world": BASE | {"lighting"},
    "physics": BASE | {"world"},
    "navigation": BASE | {"world", "physics"},
    "loaders": BASE | {"world"},
    "extract": BASE | {"lighting", "world"},
    "render": BASE | {"gpu", "lighting", "extract"},
    "scripting": BASE | {"world", "physics", "loaders"},
}
MAY_IMPORT["hud"] = BASE | {"world", "gpu", "extract", "render", "scripting"}
for package in ("sandbox", "systems", "app"):
    MAY_IMPORT[package] = set(MAY_IMPORT)
MAY_IMPORT |= {package: set(MAY_IMPORT) for package in ("testing", "cli", "pyinstaller")}


def sources(folder):
    """Return the text of each module, by its dotted name."""
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text("utf-8")
        for path in (ROOT / folder).rglob("*.py")
    }


def imported_by(text):
    """Yield each name that a module imports anywhere, in functions and for type checking too."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    """For each module of the engine, the others that it imports."""
    texts = {name.removesuffix(".__init__"): text for name, text in sources("engine").items()}

    def module_of(name):
        return name if name in texts else module_of(name.rpartition(".")[0])

    return {
        module: {module_of(name) for name in imported_by(text) if name.split(".")[0] == "engine"}
        for module, text in texts.items()
        if module not in ("engine", "engine.__main__")
    }


def package_of(module):
    return module.split(".")[1] if "." in module else "the public API"


def test_every_module_is_in_a_known_package(imports):
    assert set(map(package_of, imports)) == set(MAY_IMPORT)


def test_a_package_imports_only_the_layers_below_it(imports):
    allowed = MAY_IMPORT | {"cli": MAY_IMPORT["cli"] | {"the public API"}}
    assert [
        f"{module} imports {other}"
        for module, others in imports.items()
        for other in others
        if package_of(other) not in allowed[package_of(module)] | {package_of(module)}
    ] == []


def test_no_system_imports_another(imports):
    systems = [module for module in imports if package_of(module) == "systems"]
    assert {module: found for module in systems if (found := imports[module] & {*systems})} == {}


def test_each_system_has_a_test_that_builds_it_with_no_app():
    tests = ast.parse((ROOT / "tests/systems/test_each_alone.py").read_text("utf-8"))
    nodes = list(ast.walk(tests))
    built = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
    fixtures = {node.arg for node in nodes if isinstance(node, ast.arg)}
    assert not {"App", "PuppetApp", "app", "game", "open_app", "mock_app"} & (built | fixtures)
    systems = {name: text for name, text in sources("engine").items() if ".systems." in name}
    del systems["engine.systems.__init__"]
    classes = {name: set(re.findall(r"(?m)^class (\w+)\(", text)) for name, text in systems.items()}
    assert [name for name in systems if not classes[name] & built] == []


def test_only_the_gpu_layer_calls_gl():
    callers = (name for name, text in sources("engine").items() if re.search(r"gl\.gl[A-Z]", text))
    assert set(map(package_of, callers)) == {"gpu"}


def test_only_the_platform_layer_uses_pyglet():
    use = re.compile(r"pyglet_module\(|(import|from) pyglet")
    users = (name for name, text in sources("engine").items() if use.search(text))
    assert set(map(package_of, users)) == {"platform", "pyinstaller"}  # which packs it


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
