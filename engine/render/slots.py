"""Defines `TextureSlot`, and the slots that the engine's passes read and write."""

import math
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

from engine.core.errors import unknown
from engine.extract.frame import View
from engine.gpu import textures

FORMATS = {
    "rgba8": textures.RGBA8,
    "rgba16f": textures.RGBA16F,
    "rgba32f": textures.RGBA32F,
    "rgba32ui": textures.RGBA32UI,
    "rg32f": textures.RG32F,
    "r32f": textures.R32F,
    "r32ui": textures.R32UI,
    "depth": textures.DEPTH,
}
_FILTERS = ("linear", "nearest", "mipmaps")
_MOST_LAYERS = 256  # as GL 3.3 guarantees
_IDENTIFIER = re.compile(r"(?!gl_)[A-Za-z_][A-Za-z0-9_]*")

Size = tuple[int, int]


@dataclass(frozen=True)
class TextureSlot:
    """A TextureSlot names a texture that render passes draw into and read.

    Make one as `TextureSlot(name, format="rgba16f", scale=1, define=None)`, with any other field
    as a keyword. The engine makes the texture when a pass first draws into it, and frees it when
    none does. Its own slots are attributes of this class. See docs/passes.md#texture-slots.
    """

    name: str
    """The name of the sampler uniform through which a shader reads the slot."""
    format: str = "rgba16f"
    """One of "rgba8", "rgba16f", "rgba32f", "rgba32ui", "rg32f", "r32f", "r32ui" and "depth"."""
    scale: float = 1
    """The texture's size as a fraction of the view's, rounded up."""
    define: str | None = None
    """The name of a GLSL constant that is true in a reader if an earlier pass wrote the slot."""
    _: KW_ONLY
    size: Size | Callable[[View], Size] | None = None
    """A width and height in texels to use in place of `scale`, or a function from the view."""
    persistent: bool = False
    """Whether the contents last from frame to frame. Colours start as zeros."""
    shared: bool = False
    """Whether all views use one texture. A shared slot is persistent, and needs a `size`."""
    filter: Literal["linear", "nearest", "mipmaps"] = "linear"
    """How `texture` samples between texels. Integers and depths are never filtered.

    "mipmaps" is linear, with mip levels that are made again after each change.
    """
    multisampled: bool = False
    """Whether it has the view's MSAA. A `sampler2D` then reads a resolved copy."""
    layer: tuple[str, int] | None = None
    """The name of a `sampler2DArray` and an index, if the slot is one layer of an array."""

    SHADOW_ATLAS: ClassVar["TextureSlot"]
    """The shadow maps of all the lights, as tiles of one depth texture."""
    PREPASS_DEPTH: ClassVar["TextureSlot"]
    """The opaque meshes' depths at half size. They are drawn only if a pass reads them."""
    AMBIENT_OCCLUSION: ClassVar["TextureSlot"]
    """How much ambient light reaches each surface, at half size."""
    FOG_LIGHT: ClassVar["TextureSlot"]
    """The light that the fog scatters towards the camera, at half size."""
    INDIRECT_LIGHT: ClassVar["TextureSlot"]
    """The light that comes from other surfaces and the sky. shaders/bounce.glsl unpacks it."""
    REFLECTED_LIGHT: ClassVar["TextureSlot"]
    """What the smooth surfaces mirror. shaders/reflections.glsl unpacks it."""
    SCENE_COLOR: ClassVar["TextureSlot"]
    """The lit scene, before bloom and tone mapping."""
    SCENE_DEPTH: ClassVar["TextureSlot"]
    """The lit scene's depth buffer."""
    OUTPUT: ClassVar["TextureSlot"]
    """The view's finished picture, in sRGB."""

    def __post_init__(self) -> None:
        names = [self.name, *([] if self.define is None else [self.define])]
        for name in (*names, *(self.layer or ())[:1]):
            if not (isinstance(name, str) and _IDENTIFIER.fullmatch(name)):
                raise ValueError(f"a TextureSlot's names must be GLSL identifiers, not {name!r}")
        if self.format not in FORMATS:
            raise ValueError(unknown("texture format", self.format, FORMATS))
        if self.filter not in _FILTERS:
            raise ValueError(unknown("filter", self.filter, _FILTERS))
        if not (isinstance(self.scale, int | float) and 0 < self.scale < math.inf):
            raise ValueError(f"TextureSlot.scale must be a number above 0, not {self.scale!r}")
        if self.size is not None and not callable(self.size):
            object.__setattr__(self, "size", checked_size(self.size, "TextureSlot.size"))
        if self.shared:
            if self.size is None:
                raise ValueError(f"the slot {self.name} needs a size, since all views share it")
            object.__setattr__(self, "persistent", True)
        if self.layer and not (len(self.layer) == 2 and self.layer[1] in range(_MOST_LAYERS)):
            raise ValueError(f"TextureSlot.layer must be a name and an index, not {self.layer!r}")
        if self.layer and (self.persistent or self.format == "depth"):
            raise ValueError(f"the slot {self.name} is a layer: it cannot be persistent or depth")
        if self.multisampled and (self.persistent or self.layer or "ui" in self.format):
            raise ValueError(
                f"the slot {self.name} is multisampled: "
                "it cannot be persistent, a layer or of integers"
            )

    def __hash__(self) -> int:
        return hash(self.name)  # quicker than hashing every field, and each draw does it


def size_in(view: View, slot: TextureSlot) -> Size:
    """Return the width and height in texels that a slot has in a view."""
    if slot.size is None:
        return scaled(view.size, slot.scale)
    if not callable(slot.size):
        return slot.size
    size = slot.size(view)
    if slot is SHADOW_ATLAS and 0 in size:  # no light has a shadow map, but a pass began anyway
        return 1, 1
    return checked_size(size, f"the size of the slot {slot.name}")


def scaled(size: Size, scale: float) -> Size:
    """Return a width and a height times a scale, rounded up."""
    return math.ceil(size[0] * scale), math.ceil(size[1] * scale)


def checked_size(size: object, what: str) -> Size:
    """Return a width and a height, or raise ValueError that names `what` they were for."""
    match size:
        case (int(width), int(height)) if width > 0 and height > 0:
            return width, height
    raise ValueError(f"{what} must be a width and a height in texels, both above 0, not {size!r}")


# The layers of one array take one of the 16 samplers that a shader may have.
HALF_SIZE_EFFECTS = "half_size_effects"

SHADOW_ATLAS = TextureSlot.SHADOW_ATLAS = TextureSlot(
    "shadow_atlas", "depth", size=lambda view: view.shadows.atlas_size, shared=True
)
PREPASS_DEPTH = TextureSlot.PREPASS_DEPTH = TextureSlot("prepass_depth", "depth", 0.5)
AMBIENT_OCCLUSION = TextureSlot.AMBIENT_OCCLUSION = TextureSlot(
    "ambient_occlusion", "rgba16f", 0.5, "OCCLUSION", layer=(HALF_SIZE_EFFECTS, 0)
)
FOG_LIGHT = TextureSlot.FOG_LIGHT = TextureSlot(
    "fog_light", "rgba16f", 0.5, "SCATTERING", layer=(HALF_SIZE_EFFECTS, 1)
)
INDIRECT_LIGHT = TextureSlot.INDIRECT_LIGHT = TextureSlot(
    "indirect_irradiance", "rgba32ui", define="BOUNCE", size=(1, 1), persistent=True
)
REFLECTED_LIGHT = TextureSlot.REFLECTED_LIGHT = TextureSlot(
    "reflected_light", "rgba32ui", define="REFLECTIONS", size=(1, 1), persistent=True
)
SCENE_COLOR = TextureSlot.SCENE_COLOR = TextureSlot("scene_color", multisampled=True)
SCENE_DEPTH = TextureSlot.SCENE_DEPTH = TextureSlot("scene_depth", "depth", multisampled=True)
OUTPUT = TextureSlot.OUTPUT = TextureSlot("output_picture", "rgba8")

# A half-size effect before half_size_blur.frag has smoothed it.
NOISY = TextureSlot("noisy", "rgba16f", 0.5)

# Every shader has these slots' defines, and a `<NAME>_LAYER` constant for each that is a layer.
ENGINE_SLOTS = tuple(slot for slot in vars(TextureSlot).values() if isinstance(slot, TextureSlot))
