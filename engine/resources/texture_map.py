"""A picture, and how it lies on a mesh."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from engine.limits import LARGEST
from engine.paths import PathLike, from_caller
from engine.resources.picture import Picture
from engine.resources.resource import Resource

WRAPS = ("repeat", "clamp", "mirror")
FILTERS = ("linear", "nearest")


class Sampling(NamedTuple):
    wrap: tuple[str, str] = ("repeat", "repeat")
    magnify: str = "linear"
    minify: str = "linear"
    mipmaps: str | None = "linear"


class Placing(NamedTuple):
    uv_set: int = 0
    offset: tuple[float, float] = (0, 0)
    rotation: float = 0
    scale: tuple[float, float] = (1, 1)

    def rows(self) -> tuple[float, ...]:
        """u and v as sums over the mesh's u, its v and 1, each followed by the set to read."""
        angle, (across, down) = math.radians(self.rotation), self.scale
        cosine, sine = math.cos(angle), math.sin(angle)
        return (
            *(cosine * across, sine * down, self.offset[0], self.uv_set),
            *(-sine * across, cosine * down, self.offset[1], self.uv_set),
        )


class Binding(NamedTuple):
    """A map as it is drawn. Equal ones share a draw call."""

    picture: Picture
    sampling: Sampling = Sampling()
    placing: Placing = Placing()

    def texel(self, u: float, v: float) -> list[float]:
        """As `Picture.texel`, at one of a mesh's UVs."""
        rows, place = self.placing.rows(), []
        for (across, down, shift, _), wrap in zip(
            (rows[:4], rows[4:]), self.sampling.wrap, strict=True
        ):
            at = across * u + down * v + shift
            place.append({"repeat": at % 1, "clamp": at, "mirror": 1 - abs(at % 2 - 1)}[wrap])
        return self.picture.texel(*place)


class TextureMap(Resource):
    """For a Material's map, in place of a bare image.

    UVs from `uv_set` (0 or 1) are scaled, turned by `rotation` degrees and then offset. `wrap` is
    one of "repeat", "clamp" and "mirror", or one for u and one for v. `magnify`, `minify` and
    `mipmaps` are "linear" or "nearest"; `mipmaps` may be None.
    """

    def __init__(
        self,
        image: PathLike | Image.Image | Picture,
        *,
        uv_set: int = 0,
        offset: Sequence[float] = (0, 0),
        rotation: float = 0,
        scale: Sequence[float] = (1, 1),
        wrap: str | Sequence[str] = "repeat",
        magnify: str = "linear",
        minify: str = "linear",
        mipmaps: str | None = "linear",
    ) -> None:
        super().__init__()
        if not isinstance(image, (str, os.PathLike, Image.Image, Picture)):
            raise TypeError(f"a TextureMap needs a path or a Pillow image, not {image!r}")
        across, down = _pair("wrap", (wrap, wrap) if isinstance(wrap, str) else wrap)
        sampling = Sampling(
            (_one_of("wrap", across, WRAPS), _one_of("wrap", down, WRAPS)),
            _one_of("magnify", magnify, FILTERS),
            _one_of("minify", minify, FILTERS),
            _one_of("mipmaps", mipmaps, (*FILTERS, None)),
        )
        placing = Placing(
            _one_of("uv_set", uv_set, (0, 1)),
            _two_numbers("offset", offset),
            _finite("rotation", rotation),
            _two_numbers("scale", scale),
        )
        source = image if isinstance(image, (Image.Image, Picture)) else from_caller(image)
        self._path = source if isinstance(source, Path) else None
        self._binding = Binding(Picture.of(source), sampling, placing)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options().items())
        return f"TextureMap({repr(str(self._path)) if self._path else '<image>'}{options})"

    def _reread(self) -> "TextureMap":
        assert self._path is not None
        return TextureMap(self._path, **self._options())

    def _options(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        return {
            name: value
            for group in (self._binding.placing, self._binding.sampling)
            for name, value in group._asdict().items()
            if value != group._field_defaults[name]
        }


def binding_numbered(serial: int) -> Binding:
    """For the number that a Material holds for a map."""
    resource = Resource._numbered(serial)
    if isinstance(resource, TextureMap):
        return resource._binding
    assert isinstance(resource, Picture)
    return Binding(resource)


def _one_of(name: str, value: Any, options: tuple[Any, ...]) -> Any:
    if value not in options:
        choices = ", ".join(map(repr, options))
        raise ValueError(f"a TextureMap's {name} must be one of {choices}, not {value!r}")
    return value


def _pair(name: str, value: Any) -> tuple[Any, Any]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise ValueError(f"a TextureMap's {name} must be a pair, not {value!r}") from None
    return first, second


def _two_numbers(name: str, value: Any) -> tuple[float, float]:
    first, second = _pair(name, value)
    return _finite(name, first), _finite(name, second)


def _finite(name: str, value: Any) -> float:
    if not hasattr(value, "__float__") or not abs(value) < LARGEST:
        raise ValueError(f"a TextureMap's {name} must be finite numbers, not {value!r}")
    return float(value)
