"""Records input and frame times, so that a game can be replayed to the same state."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from engine.core import paths
from engine.core.errors import BadFileError
from engine.core.input_state import HELD, REPORTS, InputState, Report
from engine.core.writing import replace_file
from engine.loaders.load_context import error_context


class _File(msgspec.Struct, forbid_unknown_fields=True):
    recording: Literal[1]  # the format's version
    frames: list[tuple[Annotated[float, msgspec.Meta(ge=0, le=1e9)], list[tuple[str | float, ...]]]]


class Recording:
    """A Recording holds the input and the `dt` of each frame since `App.record` returned it.

    `len(recording)` is its number of frames, and `App.replay` plays it.
    """

    def __init__(self) -> None:
        self._frames: list[tuple[float, list[Report]]] = []

    def __len__(self) -> int:
        """Return the number of frames."""
        return len(self._frames)

    def save(self, file: paths.PathLike) -> None:
        """Write the frames so far to a JSON file, which `App.replay` takes."""
        rows = ",\n".join(msgspec.json.encode(frame).decode() for frame in self._frames)
        replace_file(paths.from_caller(file), f'{{"recording": 1, "frames": [\n{rows}\n]}}\n')


def frames_of(recording: Recording) -> list[tuple[float, list[Report]]]:
    """Return a recording's own list, which has the `dt` and the input of each frame."""
    return recording._frames  # noqa: SLF001


def read_recording(path: Path) -> Recording:
    """Read a saved recording. Raises BadFileError if any frame of it is invalid."""
    paths.require_file(path, "recording")
    recording = Recording()
    try:
        frames = msgspec.json.decode(path.read_text("utf-8-sig"), type=_File).frames
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadFileError(f"{path} is no recording of Gloam's: {error}") from None
    trial = InputState()  # so that an error is found before any frame is played
    for index, (_, reports) in enumerate(frames):
        with error_context(f"{path}: frames[{index}]"):
            deliver(reports, trial)
    frames_of(recording).extend(frames)
    return recording


def deliver(reports: list[Report], controls: InputState) -> None:
    """Report one recorded frame's input, as the window did."""
    for report in reports:
        if not report or report[0] not in (*REPORTS, HELD):
            raise ValueError(f"{list(report)} must start with one of {', '.join(REPORTS)}, {HELD}")
        (controls.hold_silently if report[0] == HELD else getattr(controls, report[0]))(*report[1:])
