"""The size limits on files and worlds. docs/limits.md lists them."""

from typing import NamedTuple

from engine.core.errors import LimitError


class Limit(NamedTuple):
    """An upper limit, with the unit and the advice that its error message gives."""

    most: int
    unit: str
    remedy: str

    def check(self, amount: int, subject: str = "it") -> None:
        """Raise LimitError if `amount` is over the limit. Call this before allocating."""
        if amount > self.most:
            raise LimitError(
                f"{subject} has {amount:,} {self.unit}, and Gloam's limit is {self.most:,}: "
                f"{self.remedy}"
            )


LARGEST = 1e12  # the largest number allowed: its square still fits a 32-bit float
BRIGHTEST_SPECULAR = 50_000  # the most that `Material.specular_color` holds, in linear light
FILE = Limit(2**31, "bytes", "split it")
TEXT_FILE = Limit(2**29, "bytes of text", "split it, or export a .glb")
DECOMPRESSED = Limit(2**31, "bytes when it is decompressed", "split it")
VERTICES = Limit(2**26, "vertices", "simplify it, or split it")
KEYS = Limit(2**27, "animation keys", "export fewer clips in a file")
FBX_VALUES = Limit(2**25, "values outside arrays", "split it, or export a .glb")
FBX_ARRAYS = Limit(2**31, "bytes in arrays, once unpacked", "split it")
ENTITIES = Limit(2**21, "entities", "split it into levels")
PREFAB_DEPTH = Limit(32, "levels of prefabs within prefabs", "place some of them directly")
PREFAB_FILES = Limit(2**11, "different prefabs within it", "place some of them directly")
LIGHTS = Limit(2**16, "lights", "use emissive materials for the faint ones")
PARTICLES = Limit(2**21, "particles", "lower the rates, the lifetimes or the limits")
SIDE = Limit(2**14, "pixels along a side", "make it smaller")
PIXELS = Limit(2**26, "pixels", "make it smaller")
IMAGE_VALUES = Limit(2**28, "values in its channels", "save it with only R, G and B")
MODEL_PIXELS = Limit(2**31, "pixels in its textures", "make them smaller")
SAMPLES = Limit(2**29, "samples", "split it, or lower its rate")
SAMPLE_RATE = Limit(768_000, "samples a second", "save it at 48,000")
SHADER_FILE = Limit(2**20, "bytes", "keep large tables in a texture")
SHADER_TOKENS = Limit(2**18, "words and signs, once its macros are expanded", "simplify it")
UNIFORM_LENGTH = Limit(2**12, "elements", "keep large tables in a texture")
HUD_TEXT = Limit(20_000, "characters", "show a part of it")
HUD_DEPTH = Limit(64, "boxes, one inside another", "nest fewer")
SETTINGS_FILE = Limit(2**20, "bytes", "delete it")


def check_image_size(size: tuple[int, int], subject: str) -> None:
    """Raise LimitError if an image of this size is too large."""
    SIDE.check(max(size), subject)
    PIXELS.check(size[0] * size[1], subject)
