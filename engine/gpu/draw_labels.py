"""Defines what the engine tells a mocked GL about its draws, which GL's own calls do not say."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.maths.arrays import Ints


@dataclass
class DrawLabels:
    """Says which system is running, and which entities the slots of an instanced draw stand for."""

    system: str = ""
    entities_in: Callable[[Ints], Ints] | None = None
