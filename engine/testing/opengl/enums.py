"""Gives GL's constants by name, and the sets of them that a parameter may take."""

from types import SimpleNamespace
from typing import NoReturn

from engine.testing.opengl.registry import CONSTANTS
from engine.testing.records import MisuseError

GL = SimpleNamespace(**CONSTANTS)
_NAMES = {value: name for name, value in reversed(CONSTANTS.items())}


def name_of(value: int) -> str:
    """Return a constant's name for a message. Small values have too many names to choose from."""
    if value < 0x200:
        return str(value)
    return f"GL_{_NAMES[value]}" if value in _NAMES else f"{value:#06x}"


class Enums(dict[int, str]):
    """Holds the constants that a parameter may take, with their names. `what` is for messages."""

    def __init__(self, what: str, names: str) -> None:
        super().__init__({CONSTANTS[name]: name for name in names.split()})
        self.what = what

    def check(self, value: int) -> int:
        """Return the value, or raise MisuseError if it is not one of these."""
        return value if value in self else self.__missing__(value)

    def __missing__(self, value: int) -> NoReturn:
        raise MisuseError(f"{name_of(value)} is not {self.what}")


def matching(what: str, *starts: str) -> Enums:
    """Return the constants whose names start with any of these."""
    return Enums(what, " ".join(name for name in CONSTANTS if name.startswith(starts)))


COMPARISONS = Enums("a comparison", "NEVER LESS EQUAL LEQUAL GREATER NOTEQUAL GEQUAL ALWAYS")
