"""Writes the API reference from the engine's docstrings: `python docs/reference/generate.py`.

The pages are committed, so that they can be read in the repository. A test fails if they are out
of date. A field's type, default and range come from its definition. The examples are the functions
in examples/, each of which names in its docstring the entries that it belongs to.
"""

import ast
import functools
import inspect
import itertools
import re
import textwrap
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import engine
import engine.testing
from engine.components.record import Field, Record, fields_of
from engine.core.input import Input
from engine.core.overlay import Overlay
from engine.core.stats import Stats
from engine.loaders.scene import hints

HERE = Path(__file__).parent
INDEX = HERE.parent / "api.md"
NOTICE = "<!-- docs/reference/generate.py writes what follows. Edit the docstrings, and run it. -->"
PAGES = {  # each file's title, and its entries
    "app": ("The App", "App App.overlay App.stats Task Recording"),
    "input": ("Input", "App.input"),
    "entities": (
        "Entities",
        "Transform Transforms Vector turned Name Tags Transient Script Entity",
    ),
    "meshes": (
        "Meshes and materials",
        "MeshRef Mesh Material TextureMap Animator AnimationLayer Morph",
    ),
    "lights": (
        "Cameras and lights",
        "Camera RenderTexture FirstPerson ThirdPerson Flashlight "
        "LightComponent ShadowCaster Illumination",
    ),
    "particles": ("Particles, sprites and labels", "Particles Sprite Label"),
    "passes": ("Post effects and passes", "PostEffect RenderPass TextureSlot PassContext View"),
    "physics": ("Physics", "Collider RigidBody Character Joint Terrain NavAgent Hit"),
    "hud": ("The HUD and sound", "HudText HudImage HudBar HudBox Crosshair Sound"),
    "controls": (
        "Controls and menus",
        "HudButton HudSlider HudToggle HudChoice HudEntry PauseMenu",
    ),
    "settings": ("Settings and errors", "Settings GloamError GloamWarning"),
    "testing": ("Testing", "PuppetApp MockWorld run_pass MockGL Draw MisuseError"),
}
_APP_PARTS = {"App.input": Input, "App.overlay": Overlay, "App.stats": Stats}
_OBJECTS: dict[str, Any] = _APP_PARTS | {
    name: getattr(module, name) for module in (engine, engine.testing) for name in module.__all__
}
# Their constructors are private.
_MADE_BY_THE_ENGINE = {*_APP_PARTS, "Task", "Recording", "PostEffect", "PassContext"}
_PRIVATE_TYPES = {  # and how to show them
    r"paths\.": "",
    r" \| ImageData": "",
    r" \| ShaderInstance": "",
    r"\bRect\b": "tuple[int, int, int, int]",
    r"\bSize\b": "tuple[int, int]",
    "_Component": "T",
    r"\bHandler\b": "Callable | str | None",
    r"\b_Option\b": "HudSlider | HudToggle | HudChoice | HudEntry",
    "Ease": "Callable[[float], float]",
    "Floats": "np.ndarray",
    "Paintable": "Image.Image | np.ndarray",
    "Point": "Iterable[float]",
}
_LINE_LENGTH = 88


class Entry(NamedTuple):
    name: str
    signature: str
    text: str
    note: str = ""


def entries_of(name: str) -> list[Entry]:
    """Return the entry of an exported name, and then those of its members."""
    thing = _OBJECTS[name]
    if name == "Entity":
        return [Entry(name, "Entity = int", dict(_texts(_tree(hints).body))[name][1])]
    node, text = _definition(thing)
    if isinstance(node, ast.FunctionDef):
        return [Entry(name, _signature(name, node), text)]
    members = dict(_texts(node.body))
    if thing is engine.App:  # its bases are private, and hold most of its methods
        for base in thing.__bases__:
            members |= _texts(_definition(base)[0].body)
    constructor = members["__init__"][0] if "__init__" in members else None
    if issubclass(thing, Record):
        signature = _call(name, [f"{key}={it.default!r}" for key, it in fields_of(thing).items()])
    elif constructor and name not in _MADE_BY_THE_ENGINE:
        signature = _signature(name, constructor).removesuffix(" -> None")
    else:
        own = {it.__name__ for it in thing.__bases__ if it.__module__.startswith("engine.")}
        private = own - _OBJECTS.keys()
        bases = ", ".join(it for it in map(ast.unparse, node.bases) if it not in private)
        signature = f"class {thing.__name__}" + (f"({bases})" if bases else "")
    if constructor:  # its attributes are public if they have docstrings
        members |= {key: it for key, it in _texts(constructor.body) if it[1]}
    return [Entry(name, signature, text)] + [
        _member(f"{name}.{key}", thing, *member, constructor)
        for key, member in members.items()
        if not key.startswith("_") and f"{name}.{key}" not in _APP_PARTS
    ]


@functools.cache
def examples() -> dict[str, str]:
    """Return the code of each example, with the imports that it needs, by the name of its entry."""
    found = {}
    for file in sorted((HERE / "examples").glob("*.py")):
        source = file.read_text("utf-8")
        body = ast.parse(source).body
        for function in (it for it in body if isinstance(it, ast.FunctionDef)):
            lines = source.splitlines()[function.body[0].end_lineno : function.end_lineno]
            code = textwrap.dedent("\n".join(lines)).strip()
            code = "\n\n".join(filter(None, [_imports(body, function), code]))
            found |= dict.fromkeys(ast.get_docstring(function).split(), code)
    return found


def files() -> dict[Path, str]:
    """Return the text of each page of the reference, and of its index."""
    entries = {page: list(map(entries_of, names.split())) for page, (_, names) in PAGES.items()}
    links = {
        entry.name: f"{page}.md#{entry.name.lower().replace('.', '')}"
        for page, groups in entries.items()
        for entry in itertools.chain(*groups)
    }
    pages = {HERE / f"{page}.md": _page(page, groups, links) for page, groups in entries.items()}
    tops = sorted(group[0] for groups in entries.values() for group in groups)
    return pages | {INDEX: _index(tops, links)}


# Reading the source


@functools.cache
def _tree(module: types.ModuleType) -> ast.Module:
    return ast.parse(inspect.getsource(module))


def _definition(thing: Any) -> tuple[Any, str]:
    """Return the statement that defines a class or a function, and its docstring."""
    return dict(_texts(_tree(inspect.getmodule(thing)).body))[thing.__name__]


def _texts(body: list[ast.stmt]) -> Iterator[tuple[str, tuple[Any, str]]]:
    """Yield each name that these statements define, with its statement and its docstring."""
    for node, following in itertools.pairwise([*body, None]):
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            if not any(ast.unparse(it).endswith(".setter") for it in node.decorator_list):
                yield node.name, (node, ast.get_docstring(node) or "")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if not re.fullmatch(r"(self\.)?\w+", name := ast.unparse(target)):
                continue
            value = getattr(following, "value", None) if isinstance(following, ast.Expr) else None
            text = inspect.cleandoc(value.value) if isinstance(value, ast.Constant) else ""
            if len(getattr(node, "targets", [target])) == 1:
                yield name.removeprefix("self."), (node, text)


def _member(name: str, owner: type, node: Any, text: str, constructor: Any) -> Entry:
    key = name.rpartition(".")[2]
    value = inspect.getattr_static(owner, key, None)
    if isinstance(value, Field):
        kind = _type_name(_read_type(inspect.get_annotations(owner)[key]))
        return Entry(name, f"{name}: {kind} = {value.default!r}", text, f"Accepts {value.rule}.")
    if isinstance(node, ast.AnnAssign):
        return Entry(name, f"{name}: {_hint(node.annotation)}", text)
    if isinstance(node, ast.Assign):  # it stands for the constructor's argument of that name
        declaration = next(it for it in _parameters(constructor) if it.startswith(f"{key}:"))
        return Entry(name, name + declaration.removeprefix(key), text)
    if isinstance(value, property):
        note = "" if value.fset else "It cannot be assigned."
        return Entry(name, f"{name}: {_hint(node.returns)}", text, note)
    return Entry(name, _signature(name, node), text)


def _signature(name: str, function: Any) -> str:
    start = "await " if isinstance(function, ast.AsyncFunctionDef) else ""
    return _call(start + name, _parameters(function), f" -> {_hint(function.returns)}")


def _parameters(function: Any) -> list[str]:
    def shown(parameter: ast.arg, default: ast.expr | None = None) -> str:
        value = f" = {ast.unparse(default)}".replace("_FRAME", "1 / 60") if default else ""
        return f"{parameter.arg}: {_hint(parameter.annotation)}{value}"

    given = function.args
    positional = [it for it in given.posonlyargs + given.args if it.arg != "self"]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    parts = list(map(shown, positional, defaults))
    if given.posonlyargs:
        parts.insert(len(positional) - len(given.args), "/")
    if given.vararg or given.kwonlyargs:
        parts.append("*" + (shown(given.vararg) if given.vararg else ""))
    parts += map(shown, given.kwonlyargs, given.kw_defaults)
    if given.kwarg and not given.kwarg.arg.startswith("_"):
        parts.append("**" + shown(given.kwarg))
    return parts


def _call(name: str, parameters: list[str], end: str = "") -> str:
    line = f"{name}({', '.join(parameters)}){end}"
    if len(line) <= _LINE_LENGTH:
        return line
    return "\n".join([f"{name}(", *(f"    {it}," for it in parameters), f"){end}"])


def _hint(annotation: ast.expr) -> str:
    text = ast.unparse(annotation).strip("'")
    for private, public in _PRIVATE_TYPES.items():
        text = re.sub(private, public, text)
    return text


def _read_type(kind: Any) -> Any:
    """Return the first type argument of Field, as a subclass such as `Choice[str]` fills it in."""
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin is Field:
        return arguments[0]
    found = _read_type(vars(origin).get("__orig_bases__", origin.__bases__)[0])
    is_open = isinstance(found, typing.TypeVar)
    return arguments[origin.__parameters__.index(found)] if is_open else found


def _type_name(kind: Any) -> str:
    """Spell a type the same way on every Python, which `repr` does not."""
    origin, names = typing.get_origin(kind), [_type_name(it) for it in typing.get_args(kind)]
    if origin in (types.UnionType, typing.Union):
        return " | ".join(names)
    if origin:
        return f"{origin.__name__}[{', '.join(names)}]"
    name = "..." if kind is Ellipsis else kind.__name__
    shown = {"NoneType": "None", "quat": "glm.quat", "Image": "Image.Image", "Params": "dict"}
    return shown.get(name, name)


def _imports(module: list[ast.stmt], function: ast.FunctionDef) -> str:
    used = {it.id for it in ast.walk(function) if isinstance(it, ast.Name)}
    lines = []
    for node in (it for it in module if isinstance(it, ast.Import | ast.ImportFrom)):
        if names := ", ".join(
            ast.unparse(it) for it in node.names if (it.asname or it.name) in used
        ):
            source = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            lines.append(f"{source}import {names}")
    return "\n".join(lines)


# Writing Markdown


def _page(page: str, groups: list[list[Entry]], links: dict[str, str]) -> str:
    links = {name: link.removeprefix(f"{page}.md") for name, link in links.items()}
    blocks = [
        f"# {PAGES[page][0]}",
        NOTICE,
        "The [index](../api.md) has the units, and explains how to read the examples.",
    ]
    for top, *members in groups:
        blocks += _entry("##", top, links)
        if members:
            names = (f"[`{it.name.rpartition('.')[2]}`]({links[it.name]})" for it in members)
            blocks.append(textwrap.fill("Members: " + ", ".join(names), 100))
        for member in members:
            blocks += _entry("###", member, links)
    return "\n\n".join(blocks) + "\n"


def _entry(heading: str, entry: Entry, links: dict[str, str]) -> list[str]:
    def link_name(match: re.Match[str]) -> str:
        return f"[{match[0]}]({links[match[1]]})" if match[1] in links else match[0]

    text = re.sub(r"`([\w.]+)`", link_name, entry.text)
    text = re.sub(r"docs/([\w-]+)\.md(#[\w-]+)?", _link_to_page, text)
    signature = entry.signature.replace("'", '"')
    blocks = [f"{heading} {entry.name}", f"```python\n{signature}\n```", text, entry.note]
    if example := examples().get(entry.name):
        blocks += ["Example:", f"```python\n{example}\n```"]
    return [block for block in blocks if block]


def _link_to_page(match: re.Match[str]) -> str:
    """Link to a page of the manual, or to a section of one, by its heading."""
    page = (HERE.parent / f"{match[1]}.md").read_text("utf-8")
    headings = re.findall(r"(?m)^#+ (.*)", page)
    by_anchor = {"#" + heading.lower().replace(" ", "-"): heading for heading in headings}
    return f"[{by_anchor[match[2]] if match[2] else headings[0]}](../{match[1]}.md{match[2] or ''})"


def _index(tops: list[Entry], links: dict[str, str]) -> str:
    def section_of(name: str) -> str:
        thing = _OBJECTS[name]
        if name.partition(".")[0] in ("App", "Settings"):
            return name.partition(".")[0]
        if name in engine.testing.__all__:
            return "Testing"
        return "Components" if inspect.isclass(thing) and issubclass(thing, Record) else "The rest"

    blocks = [INDEX.read_text("utf-8").partition(NOTICE)[0].rstrip(), NOTICE]
    for section in ("App", "Components", "Settings", "The rest", "Testing"):
        rows = [
            f"| [`{it.name}`](reference/{links[it.name]}) | {_first_sentence(it.text)} |"
            for it in tops
            if section_of(it.name) == section
        ]
        blocks += [f"## {section}", "\n".join(["| Name | What it is |", "| --- | --- |", *rows])]
    return "\n\n".join(blocks) + "\n"


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=\.)\s", text)[0]


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, "utf-8", newline="\n")
