"""Describes the fixed-function state of a pass, and the GL calls that change it."""

import functools
from typing import Literal, NamedTuple

from engine.gpu import enums

Blend = bool | Literal["add", "multiply"]  # True is for premultiplied alpha
Call = tuple[str, tuple[object, ...]]  # the name of a GL function, and its arguments

_POINT_SIZE = 3  # pixels
WHOLE_RANGE = 0, 1
BLEND_FACTORS: dict[Blend, tuple[int, int]] = {
    False: (enums.ONE, enums.ZERO),
    True: (enums.ONE, enums.ONE_MINUS_SRC_ALPHA),
    "add": (enums.ONE, enums.ONE),
    "multiply": (enums.ZERO, enums.SRC_COLOR),
}


class State(NamedTuple):
    """Holds all the fixed-function state of a pass, so that it inherits none from another."""

    depth_test: bool = False
    depth_clamp: bool = False
    polygon_offset: tuple[float, float] | None = None
    blend: Blend = False
    wireframe: bool = False
    writes_color: bool = True
    writes_depth: bool = True
    depth_range: tuple[float, float] = WHOLE_RANGE
    overwrites_depth: bool = False  # whether every sample passes the depth test


@functools.lru_cache(maxsize=128)
def calls_between(old: State | None, new: State) -> list[Call]:
    """Return the calls that change one state, or any if it is None, into another.

    They leave out the depth range, and the settings of what is switched off.
    """
    made = _calls_for(old) if old else ()
    return [call for call in _calls_for(new) if call not in made]


def _calls_for(state: State) -> list[Call]:
    switches = {
        enums.DEPTH_TEST: state.depth_test,
        enums.DEPTH_CLAMP: state.depth_clamp,
        enums.POLYGON_OFFSET_FILL: state.polygon_offset is not None,
        enums.BLEND: state.blend,
    }
    return [
        *(("glEnable" if on else "glDisable", (it,)) for it, on in switches.items()),
        ("glPointSize", (_POINT_SIZE,)),
        ("glDepthFunc", (enums.ALWAYS if state.overwrites_depth else enums.LEQUAL,)),
        *([("glBlendFunc", BLEND_FACTORS[state.blend])] if state.blend else ()),
        ("glColorMask", (state.writes_color,) * 4),
        ("glDepthMask", (state.writes_depth,)),
        *([("glPolygonOffset", state.polygon_offset)] if state.polygon_offset else ()),
        ("glPolygonMode", (enums.FRONT_AND_BACK, enums.LINE if state.wireframe else enums.FILL)),
    ]
