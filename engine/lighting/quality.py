"""Defines what each quality setting spends on shadows and effects."""

import functools
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Quality:
    """Holds the limits of one quality setting. Sizes are in texels along a side."""

    atlas: int
    cascade: int
    spot: int
    cube_face: int
    largest_override: int  # the limit on `ShadowCaster.resolution`
    cascade_ratio: float  # each cascade reaches this many times as far as the last
    most_cascades: int  # past this many, those in the foreground are merged
    cascade_slack: float  # one map of the whole scene may be this much coarser than a cascade
    effects: bool  # soft shadows, light scattered in fog, ambient occlusion and bloom
    cascade_strides: int = 32  # snapping steps across a map; fewer are coarser, and redraw less
    fine_foreground: bool = False  # splits near the camera are twice as dense


# Eight cascades fill half of an atlas.
QUALITIES = {
    "high": Quality(8192, 2048, 2048, 1024, 8192, 3, 8, 1.2, effects=True),
    "low": Quality(4096, 1024, 1024, 512, 1024, 4, 8, 1.5, effects=False),
}
_SMALL, _TINY = 1 / 2, 1 / 4  # of the window's size
# Up to here, a texel of high quality's cascades is at most about a pixel, at a usual field of view.
_ROWS_MATCHING_TEXELS = 540


@functools.lru_cache(maxsize=16)
def quality_for(name: str, scale: float, rows: int) -> Quality:
    """Return the quality for a scene drawn `rows` pixels high, `scale` of the window's height.

    A small picture goes without the detail that it cannot show.
    """
    quality = QUALITIES[name]
    if name == "low" and scale < _SMALL:
        return replace(
            quality,
            cascade=512,
            spot=256 if scale <= _TINY else 512,
            cube_face=256,
            most_cascades=4,
            cascade_strides=8,
        )
    if scale < _SMALL:  # so a pixel still has as many texels as at full size
        quality = replace(quality, cascade=1024, spot=1024, cube_face=512)
    return replace(quality, fine_foreground=rows > _ROWS_MATCHING_TEXELS)
