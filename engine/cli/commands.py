"""Parses the `gloam` command line, and runs its subcommands."""

import argparse
import contextlib
import io
import json
import os
import re
import shlex
import shutil
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import esper
from PIL import Image

from engine import App, FirstPerson, Settings, ThirdPerson, sandbox
from engine.app.app import open_in_editor, runtime_of
from engine.cli import frame_export
from engine.cli.doctor import run_checks
from engine.cli.model_info import model_report
from engine.cli.viewer import Viewer
from engine.components.model import SUFFIXES
from engine.components.settings import QUALITIES, SAMPLE_COUNTS, VIEWS
from engine.core import paths
from engine.core.errors import (
    BadFileError,
    GloamError,
    MissingFileError,
    NoDisplayError,
    WorldError,
    closest,
    say,
)
from engine.core.writing import writing
from engine.loaders.models import read_model
from engine.loaders.scene.format import UNTITLED
from engine.scripting import error_reports
from engine.world import engine_owned

_SHEET, _STILL_SIZE = Path("walkthrough.png"), (800, 450)
_STILL_POSES = ("yard", "hall", "cellar", "ending")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the `gloam` command, and return its exit status."""
    # A pipe on Windows has a legacy code page. Escape what it cannot hold, as stderr does.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        warnings.simplefilter("error", Image.DecompressionBombWarning)  # it exceeds our limit too
        try:
            options = _parse(sys.argv[1:] if arguments is None else arguments)
            return int(options.command(options) or 0)
        except KeyboardInterrupt:
            return 130
        except Exception as error:
            print(error_reports.report(error), end="", file=sys.stderr)
            return 1


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    if arguments and arguments[0].startswith("-") and arguments[0] not in ("-h", "--help"):
        arguments = ["run", "walkthrough", *arguments]
    return _parser().parse_args(arguments)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise GloamError(f"{message} (see `{self.prog} --help`)")


def _parser() -> argparse.ArgumentParser:
    summary = "With no command, plays the walkthrough, and takes the flags of `run`."
    parser = _Parser(prog="gloam", description=summary)
    parser.set_defaults(command=_walkthrough)
    commands = parser.add_subparsers(title="commands")
    run = commands.add_parser("run", help="play a script, a scene or a model in a window")
    run.set_defaults(command=_run)
    run.add_argument("--record", type=Path, metavar="OUT.json", help="save the input, to replay")
    render = commands.add_parser("render", help="draw a script, a scene or a model with no display")
    render.set_defaults(command=_render)
    render.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.png")
    render.add_argument(
        "--frames",
        type=_count,
        default=1,
        metavar="N",
        help="run N frames and save the last; or all, to shot-###.png or film.webp",
    )
    for command in (run, render):
        games = ", ".join(paths.bundled_games())
        command.add_argument(
            "file",
            metavar="FILE",
            help=f"a .py or .json file, a model ({', '.join(SUFFIXES)}), or one of {games}",
        )
    edit = commands.add_parser("edit", help="open a scene or a script in the editor")
    edit.set_defaults(command=_edit)
    edit.add_argument(
        "file", nargs="?", metavar="FILE", help="a .json or .py file; a new name begins a scene"
    )
    for command in (run, render, edit):
        command.add_argument("--size", type=_size, default=(1280, 720), metavar="WxH")
        command.add_argument("--view", choices=VIEWS)
        command.add_argument("--msaa", type=int, choices=sorted(SAMPLE_COUNTS))
        command.add_argument("--quality", choices=QUALITIES)
    info = commands.add_parser("info", help="report what a model holds, once it is loaded")
    info.set_defaults(command=_info)
    info.add_argument("file", metavar="FILE", help=f"a model ({', '.join(SUFFIXES)})")
    info.add_argument("--json", action="store_true", help="print it for a program to read")
    new = commands.add_parser("new", help="start a game, with a test")
    new.set_defaults(command=_new)
    new.add_argument("folder", type=Path, metavar="FOLDER")
    doctor = commands.add_parser("doctor", help="report the GL driver and what is missing")
    doctor.set_defaults(command=lambda _: 0 if run_checks() else 1)
    return parser


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)):
        raise argparse.ArgumentTypeError(f"give a width and a height such as 640x360, not {text!r}")
    return int(match[1]), int(match[2])


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d*", text):
        raise argparse.ArgumentTypeError(f"give a whole number, 1 or more, not {text!r}")
    return int(text)


def _walkthrough(_: argparse.Namespace) -> None:
    """Play the walkthrough, or with no display, save a sheet of four stills from it."""
    try:
        _run(_parser().parse_args(["run", "walkthrough"]))
    except NoDisplayError:
        say(f"there is no display, so here are stills of the walkthrough: {_SHEET.resolve()}")
        width, height = _STILL_SIZE
        sheet = Image.new("RGB", (2 * width, 2 * height))
        with App(_STILL_SIZE, headless=True) as app:
            app.load("walkthrough")
            app.settings.bounce = False  # it would take minutes to settle with no GPU
            for index, view in enumerate(_STILL_POSES):
                app.emit("pose", view)
                app.step()
                sheet.paste(app.screenshot(), (index % 2 * width, index // 2 * height))
        frame_export.save(sheet, _SHEET)


def _run(options: argparse.Namespace) -> None:
    file = _locate(options.file)
    settings, title = Settings(**_settings_flags(options)), f"Gloam: {file.stem}"
    # A hot reload is not input, so a recording could not replay it.
    with App(options.size, settings=settings, title=title, reload=not options.record) as app:

        def build() -> None:
            if viewer := _load(app, file, options):
                viewer.add_player()
                viewer.animate()
            # A scene has no script to move its camera, so the player does.
            steers = (esper.has_component(app.camera, it) for it in (FirstPerson, ThirdPerson))
            if file.suffix.lower() == ".json" and not any(steers):
                engine_owned.add_engine_owned(app.camera, FirstPerson(fly=True))

        runtime_of(app).current.level.build(build)
        recording = app.record() if options.record else None
        try:
            with _naming_file_in_errors(file):
                app.run()
        finally:  # the recording of a crash is the one most worth having
            if recording is not None:
                recording.save(options.record.resolve())


def _edit(options: argparse.Namespace) -> None:
    if not sandbox.is_available():
        raise GloamError(sandbox.ABSENT)
    file, flags = _file_to_edit(options.file), _settings_flags(options)
    with App(options.size, settings=Settings(**flags), title="Gloam: editor", reload=True) as app:
        open_in_editor(app, file)
        runtime_of(app).settings_sources.apply_command_line(flags)
        with _naming_file_in_errors(file):
            app.run()


def _file_to_edit(name: str | None) -> Path:
    """Return the path of a file or a bundled game, or of a scene that is not there yet."""
    if name is None:
        return Path.cwd() / UNTITLED
    path = paths.normalized(Path(name))
    if name in paths.bundled_games() or os.path.lexists(path):
        return _locate(name)
    path = path if path.suffix else path.with_suffix(".json")
    if path.suffix.lower() != ".json":
        raise MissingFileError(f"there is no {path}, and a new scene's name ends in .json")
    if not os.path.isdir(path.parent):  # noqa: PTH112 - pathlib's raises for too long a name
        raise MissingFileError(f"there is no folder {path.parent} to begin {path.name} in")
    return path


def _render(options: argparse.Namespace) -> None:
    file = _locate(options.file)
    with App(options.size, headless=True, settings=Settings(**_settings_flags(options))) as app:
        if (viewer := _load(app, file, options)) and options.frames > 1:
            viewer.animate()
        with _naming_file_in_errors(file):
            frame_export.export_frames(app, options.frames, options.output)


@contextlib.contextmanager
def _naming_file_in_errors(file: Path) -> Iterator[None]:
    """Add the scene file's name to a WorldError.

    A scene whose components do not fit together loads, and fails only in its first frame.
    """
    try:
        yield
    except WorldError as error:
        if file.suffix.lower() != ".json":
            raise
        raise WorldError(f"{file}: {error}") from None


def _info(options: argparse.Namespace) -> None:
    path = paths.normalized(Path(options.file))
    if path.suffix.lower() not in SUFFIXES:
        raise BadFileError(f"{path} is no model: those end in {', '.join(SUFFIXES)}")
    facts = model_report(read_model(path))
    if options.json:
        print(json.dumps(facts))
        return
    box, clips = facts.pop("bbox"), facts.pop("clips")
    if box:
        sides = (high - low for low, high in zip(box["min"], box["max"], strict=True))
        facts["size"] = " x ".join(f"{side:.4g}" for side in sides) + " m"
    for name, value in facts.items():
        print(f"{name.replace('_', ' '):12}{value}")
    for name, seconds in clips.items():
        print(f"{'clip':12}{name!r}, {seconds:.3g} s")


def _new(options: argparse.Namespace) -> None:
    folder, files = options.folder, sorted(paths.TEMPLATE.glob("*.py"))
    for file in files:
        if (folder / file.name).exists():
            raise BadFileError(f"{folder / file.name} is there already: choose another folder")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copyfile(file, folder / file.name)
    print(f"Play:  gloam run {_quoted(folder / 'main.py')}\nTest:  pytest {_quoted(folder)}")


def _quoted(path: Path) -> str:
    """Return a path quoted as one argument of a shell command."""
    if re.fullmatch(r"[\w./:-]+", path.as_posix()):
        return str(path)
    return f'"{path}"' if sys.platform == "win32" else shlex.quote(str(path))


def _locate(name: str) -> Path:
    """Return the path of a bundled game or a file, or raise MissingFileError."""
    games, path = paths.bundled_games(), paths.normalized(Path(name))
    if name in games:
        return games[name]
    if not path.suffix and not path.exists():
        guess = closest(name, games)
        remedy = f"did you mean {guess!r}?" if guess else f"the games are {', '.join(games)}"
        raise MissingFileError(f"{name!r} is neither a file nor a bundled game: {remedy}")
    paths.require_file(path, "script, scene or model")
    return path


def _settings_flags(options: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that were given on the command line."""
    values = {name: getattr(options, name) for name in ("view", "msaa", "quality")}
    return {name: value for name, value in values.items() if value is not None}


def _load(app: App, file: Path, options: argparse.Namespace) -> Viewer | None:
    """Load a file into the App. Return the Viewer if the file is a model."""
    viewer = Viewer(app, file) if file.suffix.lower() in SUFFIXES else None
    if not viewer:
        app.load(file)
    runtime_of(app).settings_sources.apply_command_line(_settings_flags(options))
    return viewer
