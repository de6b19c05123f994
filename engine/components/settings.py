"""Defines `Settings`, the options that apply to the whole picture and the whole world."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image

from engine.components.fields import (
    Choice,
    Color,
    Flag,
    Number,
    Numbers,
    OptionalNumber,
    ResourceField,
)
from engine.components.record import Record
from engine.core.errors import unknown
from engine.core.paths import PathLike, from_caller
from engine.resources.resource import Resource
from engine.resources.sky import Gradient, Sky
from engine.resources.sky_images import read_sky

PIPELINES = ("hdr", "classic")
QUALITIES = ("high", "low")
SAMPLE_COUNTS = (4, 0, 2, 8, 16)
VIEWS = ("lit", "shadow", "normals", "depth", "cascades", "light-count", "wireframe", "bounce")
SHADED_VIEWS = ("lit", "bounce")

_Colors = tuple[tuple[float, ...], ...]


class SkyField(
    ResourceField[
        Path | Image.Image | _Colors | None,
        PathLike | Image.Image | Iterable[Iterable[float] | str] | None,
    ]
):
    """Holds a sky: a gradient of three colours, a panorama or a cube cross."""

    rule = "three colours (overhead, horizon, ground), an image's path, a Pillow image, or None"

    def fetch(self, value: Any) -> tuple[Path | Image.Image | _Colors | None, Resource | None]:
        if value is None:
            return None, None
        if isinstance(value, str | os.PathLike | Image.Image):
            source = value if isinstance(value, Image.Image) else from_caller(value)
            return source, read_sky(source)
        try:
            overhead, horizon, ground = (tuple(Color((0, 0, 0)).encode(color)) for color in value)
        except (TypeError, ValueError):
            raise self.refusal(value) from None
        return (overhead, horizon, ground), Gradient(overhead, horizon, ground)


class Settings(Record):
    """Settings hold the options for the whole picture and the whole world.

    Use `App.settings`, or give one to a new `App`. A change shows in the next frame. `quality`,
    `msaa`, `view`, `shadow_cache` and `render_scale` are the player's, and outlast a level.
    """

    __slots__ = ("_chosen",)
    pipeline: Choice[str] = Choice(PIPELINES)
    """How light becomes pixels. "hdr" adds it up linearly, and tone maps it.

    With "classic", colours and textures go through the lighting formula as they are, with no sky,
    fog or effects. See docs/materials.md#the-hdr-pipeline.
    """
    quality: Choice[str] = Choice(QUALITIES)
    """The quality of shadows and effects.

    "low" has shadow maps of at most 1024 and one filter tap, and no soft shadows, light in fog,
    bloom, bounce light, ambient occlusion or anisotropic filtering. Unless the game chooses, a
    window on a software renderer starts on "low", with no MSAA.
    """
    msaa: Choice[int] = Choice(SAMPLE_COUNTS)
    """The samples in each pixel, for multisample anti-aliasing. 0 switches it off."""
    view: Choice[str] = Choice(VIEWS)
    """What the picture shows: the lit scene, or a debug view. F4 steps through them.

    "shadow" is the least visibility among the shadowed lights that reach a point. "light-count" is
    how many lights a pixel visits, from blue for 1 to red for 64. "bounce" is the light
    that has bounced, with the sky's.
    """
    background: Color = Color((0.04, 0.05, 0.08))
    """The sRGB colour that shows where there is no mesh and no sky."""
    ambient: Color = Color((0.2, 0.2, 0.22))
    """The sRGB colour of the light that reaches every surface from all directions."""
    sky: SkyField = SkyField(None)
    """The sky, which is the background, lights every surface and is reflected.

    An image is an equirectangular panorama or a cube cross, and may be an .hdr or .exr file. See
    docs/materials.md#skies.
    """
    sky_intensity: Number = Number(1)
    """The factor on the sky's brightness."""
    exposure: Number = Number(1, exclusive=True)
    """The factor on lights, `ambient`, the sky and emission.

    It does not affect unlit colours or `background`.
    """
    bloom: Number = Number(0.15)
    """The strength of the glow round what is brighter than 1. It needs high quality."""
    ambient_occlusion: Flag = Flag(True)
    """Whether ambient light is dimmed in creases, and the sky's too with no `bounce`.

    It needs high quality.
    """
    fog_density: Number = Number(0)
    """The fog's density, per metre: `exp(-density * distance)` of a surface's colour remains.

    See docs/lights.md#fog.
    """
    fog_color: Color = Color((0.04, 0.05, 0.08))
    """The sRGB colour that distant surfaces fade to."""
    shadow_cache: Flag = Flag(True)
    """Whether a shadow map is kept until something in it changes.

    False redraws all in each frame.
    """
    gravity: Numbers[Iterable[float]] = Numbers((0, -9.81, 0))
    """The acceleration of gravity, in metres a second squared."""
    render_scale: OptionalNumber = OptionalNumber(None, low=0.1, high=1)
    """The fraction of the window's width and height at which the scene is drawn.

    Under 1 there is no MSAA. With None it is drawn at full size, or smaller by itself on a weak GPU
    (docs/performance.md#on-a-weak-gpu) or in software (docs/playing.md#with-no-gpu).
    """
    bounce: Flag = Flag(True)
    """Whether light bounces off `ShadowCaster` meshes. It needs high quality.

    Those that glow then light their neighbours, and the sky reaches only what can see it. See
    docs/bounce.md.
    """
    reflections: Flag = Flag(True)
    """Whether smooth surfaces mirror other meshes, and not only the sky. It needs high quality.

    See docs/reflections.md.
    """
    lod_threshold: Number = Number(0.5)
    """How many pixels a dense mesh's coarser level of detail may stray. 0 draws every triangle."""

    def __setattr__(self, name: str, value: Any) -> None:
        if not (name.startswith("_") or name in self._fields or hasattr(self, "__dict__")):
            raise AttributeError(unknown("setting", name, self._fields))
        super().__setattr__(name, value)
        if name in self._fields:
            object.__setattr__(self, "_chosen", {*self._chosen_names(), name})

    def __delattr__(self, name: str) -> None:
        """Return a setting to its default, as if it had never been chosen."""
        if name not in self._fields:
            super().__delattr__(name)
            return
        setattr(self, name, self._fields[name].default)
        object.__setattr__(self, "_chosen", self._chosen_names() - {name})

    def _chosen_names(self) -> set[str]:
        return getattr(self, "_chosen", set())

    def _changed(self) -> dict[str, object]:
        """Return what the program or a scene chose, even where that is the default."""
        chosen = self._chosen_names()
        return {name: field.exact(self) for name, field in self._fields.items() if name in chosen}


def sky_of(settings: Settings) -> Sky | None:
    """Return the gradient or the panorama that `settings.sky` names."""
    sky = vars(Settings)["sky"].resource(settings)
    return sky if isinstance(sky, Sky) else None
