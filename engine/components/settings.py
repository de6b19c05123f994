"""How the whole picture is made."""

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
    fetch_image,
)
from engine.components.record import Record
from engine.core.errors import unknown
from engine.core.paths import PathLike
from engine.resources.image_data import ImageData
from engine.resources.resource import Resource
from engine.resources.sky import Gradient

PIPELINES = ("hdr", "classic")
QUALITIES = ("high", "low")
SAMPLE_COUNTS = (4, 0, 2, 8, 16)
VIEWS = ("lit", "shadow", "normals", "depth", "cascades", "light-count", "wireframe")

_Colors = tuple[tuple[float, ...], ...]


class SkyField(
    ResourceField[
        Path | Image.Image | _Colors | None,
        PathLike | Image.Image | Iterable[Iterable[float] | str] | None,
    ]
):
    rule = "three colours (overhead, horizon, ground), a panorama's path or Pillow image, or None"

    def fetch(self, value: Any) -> tuple[Path | Image.Image | _Colors | None, Resource | None]:
        if isinstance(value, str | os.PathLike | Image.Image | None):
            return fetch_image(self, value)
        try:
            overhead, horizon, ground = (tuple(Color((0, 0, 0)).encode(color)) for color in value)
        except (TypeError, ValueError):
            raise self.refusal(value) from None
        return (overhead, horizon, ground), Gradient(overhead, horizon, ground)


class Settings(Record):
    """An App's settings. A change shows in the next frame."""

    __slots__ = ("_chosen",)
    pipeline: Choice[str] = Choice(PIPELINES)
    quality: Choice[str] = Choice(QUALITIES)
    msaa: Choice[int] = Choice(SAMPLE_COUNTS)
    view: Choice[str] = Choice(VIEWS)
    background: Color = Color((0.04, 0.05, 0.08))
    ambient: Color = Color((0.2, 0.2, 0.22))
    sky: SkyField = SkyField(None)
    sky_intensity: Number = Number(1)
    exposure: Number = Number(1, exclusive=True)
    bloom: Number = Number(0.15)
    ambient_occlusion: Flag = Flag(True)
    fog_density: Number = Number(0)
    fog_color: Color = Color((0.04, 0.05, 0.08))
    shadow_cache: Flag = Flag(True)
    gravity: Numbers[Iterable[float]] = Numbers((0, -9.81, 0))
    render_scale: OptionalNumber = OptionalNumber(None, low=0.1, high=1)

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


def sky_of(settings: Settings) -> Gradient | ImageData | None:
    """Return the gradient or the panorama that `settings.sky` names."""
    sky = vars(Settings)["sky"].resource(settings)
    return sky if isinstance(sky, Gradient | ImageData) else None
