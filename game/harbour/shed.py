"""Builds the open shed where the game starts. It is pale, to show the flashlight's bounce light."""

from engine import Material
from harbour.builder import Builder
from harbour.palette import painted_steel

_WEST, _EAST, _NORTH, _SOUTH = -13, -6.6, 13.2, 17.2
_EAVES = 2.95


def build(level: Builder) -> None:
    along, boards = (_WEST, _EAST + 0.4), Material(color="#ddd8cc", roughness=0.9)
    level.slab((_WEST, _EAST), 0, 0.03, (_NORTH - 0.1, _SOUTH), level.concrete)
    level.block(along, (0, _EAVES), (_SOUTH, _SOUTH + 0.3), level.limewash)
    level.block((_WEST - 0.3, _WEST), (0, _EAVES), (_NORTH, _SOUTH + 0.3), level.limewash)
    level.block(along, (_EAVES, _EAVES + 0.08), (_NORTH - 0.1, _SOUTH + 0.4), boards)
    level.slab((_EAST + 0.1, _EAST + 0.2), 2.6, _EAVES, (_NORTH + 0.2, _SOUTH), boards)
    pine = Material(color="#b39a78", roughness=0.9)
    for rafter in range(5):
        z = _NORTH + 0.2 + 0.8 * rafter
        level.slab(along, _EAVES - 0.16, _EAVES, (z, z + 0.08), pine)
    _container(level)
    _cargo(level)


def _container(level: Builder) -> None:
    """Close the shed's east end, which keeps the moonlight out."""
    north, frame = _NORTH + 0.2, Material(color="#b8481c", roughness=0.6)
    level.block((_EAST, _EAST + 2.4), (0, 2.6), (north, 18.8), painted_steel("#ee6424"))
    face = _EAST - 0.03, _EAST + 0.12
    level.slab(face, 0, 2.62, (north - 0.03, north + 0.14), frame)
    for low in (0, 2.48):
        level.slab(face, low, low + 0.14, (north + 0.14, _SOUTH), frame)


def _cargo(level: Builder) -> None:
    drum = Material(color="#f2efe8", roughness=0.55)
    for x, z, base in (-7.5, 16.75, 0), (-8.15, 16.8, 0), (-7.8, 16.78, 0.9), (-7.2, 13.62, 0):
        level.barrel(x, z, drum, base=base + 0.03)
    level.stack(-12.2, 16.5, 1, 0.7, base=0.03, turn=6)
