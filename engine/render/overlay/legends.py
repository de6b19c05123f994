"""Says what each debug view and each kind of debug line shows, and draws that as a card."""

import colorsys
import math
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from engine.extract.frame import View
from engine.render.overlay.panels import BACKGROUND, LABEL_COLOR, TEXT_COLOR, text_mask
from engine.render.overlay.text_layout import lines_of
from engine.resources.font import default_font

Rgb = tuple[float, ...]
Key = tuple[tuple[Rgb, ...], str]  # a colour, or several that blend into each other, and a word

_WIDTH, _PADDING, _LINE, _TEXT, _SWATCH = 340, 10, 17, 13, 11  # points
_BLACK, _WHITE, _EMPTY = (0, 0, 0), (1, 1, 1), (0.05, 0.08, 0.18)


class Legend(NamedTuple):
    """Holds a name, a sentence, and what each colour means. `action` switches it by a key."""

    name: str
    sentence: str
    keys: tuple[Key, ...] = ()
    action: str = ""


def _keys(*pairs: tuple[Rgb, str]) -> tuple[Key, ...]:
    return tuple(((color,), word) for color, word in pairs)


def _hue(turn: float, saturation: float = 1) -> Rgb:
    return colorsys.hsv_to_rgb(turn, saturation, 1)


SHADOW_MAPS = Legend(
    "Shadow maps",
    "The depths that each light sees. A sun has a map for each cascade, and a point light one for "
    "each side.",
    (((_WHITE, (0.15,) * 3), "near the light to far"), ((_EMPTY,), "no caster")),
    "show_shadow_maps",
)
NO_SHADOW_MAPS = SHADOW_MAPS._replace(sentence="No light in view has a shadow map.", keys=())
LIGHTS = Legend(
    "Light shapes",
    "Each light in view, in its own colour. A sphere is a point light's range, two cones are a "
    "spot light's angles, and an arrow is a sun's direction.",
    _keys(((0.4, 0.8, 1.0), "what a shadow map covers")),
    "show_lights",
)
# The colours are those of shaders/inspect.frag.
_VIEWS: dict[str, tuple[str, str, tuple[Key, ...]]] = {
    "shadow": (
        "Shadow",
        "How much of its most blocked light reaches each point.",
        _keys((_WHITE, "all"), ((0.5,) * 3, "some"), (_BLACK, "none, or it faces away")),
    ),
    "normals": (
        "Normals",
        "The way that each surface faces in the world, with its normal map.",
        _keys(
            *(((1, 0.5, 0.5), "+X"), ((0.5, 1, 0.5), "+Y"), ((0.5, 0.5, 1), "+Z")),
            *(((0, 0.5, 0.5), "-X"), ((0.5, 0, 0.5), "-Y"), ((0.5, 0.5, 0), "-Z")),
        ),
    ),
    "depth": ("Depth", "The distance along the view, on a logarithmic scale.", ()),
    "cascades": (
        "Cascades",
        "Which of the sun's shadow maps each point reads, from the nearest. Shadows are darker.",
        _keys(*((_hue(it / 6, 0.7), str(it + 1)) for it in range(6)), ((0.7,) * 3, "none")),
    ),
    "light-count": (
        "Light count",
        "How many lights each pixel works out. Shorter ranges make it fewer.",
        _keys((_BLACK, "0"), *((_hue((6 - it) / 9), str(2**it)) for it in range(7))),
    ),
    "wireframe": ("Wireframe", "The edges of the triangles that are drawn.", ()),
    "bounce": (
        "Bounced light",
        "Only the light that comes from other surfaces and from the sky.",
        (((_BLACK, _WHITE), "none to bright"),),
    ),
}


def legend_of(view: View) -> Legend | None:
    """Return the legend of a view's debug view, or None if it shows the lit scene."""
    if (shown := view.effects.debug_view) not in _VIEWS:
        return None
    name, sentence, keys = _VIEWS[shown]
    if shown == "depth":
        far = max(view.farthest, 2 * view.camera.near)
        far = round(far, 1 - math.floor(math.log10(max(far, 1e-3))))
        keys = (((_BLACK, _WHITE), f"{view.camera.near:.3g} m to {far:g} m"),)
    if shown == "bounce" and not view.effects.bounce:
        sentence = 'Bounce light is off, so this is only ambient light. It needs "high" quality.'
    return Legend(f"{name} view", sentence, keys, "next_view")


def card(legend: Legend, key: str, scale: float) -> Image.Image:
    """Return a legend as an image, at `scale` pixels a point. `key` is its key's label."""
    width, padding, line, height, side = (
        round(it * scale) for it in (_WIDTH, _PADDING, _LINE, _TEXT, _SWATCH)
    )
    lines = lines_of(legend.sentence, default_font(), height, width - 2 * padding)
    lines = lines if legend.sentence else []
    x, y, places = padding, padding + (len(lines) + 1) * line + line // 4, []
    for colors, word in legend.keys:
        swatch, mask = side * (1 if len(colors) == 1 else 6), text_mask(word, height)
        if x > padding and x + swatch + side // 2 + mask.width > width - padding:
            x, y = padding, y + line
        places.append((x, y, swatch, mask))
        x += swatch + side // 2 + mask.width + side
    image = Image.new("RGBA", (width, y + padding + (line if places else -line // 4)))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle(
        (0, 0, width - 1, image.height - 1), padding // 2, (*BACKGROUND[:3], 225), (48, 54, 69)
    )
    image.paste(LABEL_COLOR, (padding, padding), text_mask(legend.name, height))
    label = text_mask(key, height)
    image.paste((133, 140, 158), (width - padding - label.width, padding), label)
    words = Image.new("L", image.size)
    for row, it in enumerate(lines, 1):
        it.draw(ImageDraw.Draw(words), padding, padding + row * line + height)
    image.paste(TEXT_COLOR, mask=words)
    for (colors, _), (x, y, swatch, mask) in zip(legend.keys, places, strict=True):
        ramp = np.linspace(colors[0], colors[-1], swatch)[None].repeat(side, axis=0)
        top = y + height - side + round(scale)
        image.paste(Image.fromarray((255 * ramp).round().astype(np.uint8)), (x, top))
        draw.rectangle((x - 1, top - 1, x + swatch, top + side), outline=(90, 95, 110))
        image.paste(TEXT_COLOR, (x + swatch + side // 2, y), mask)
    return image


LINES = {
    "colliders": Legend(
        "Colliders",
        "",
        _keys(
            *(((0.3, 0.9, 0.4), "fixed"), ((0.3, 0.7, 1.0), "kinematic")),
            *(((1.0, 0.6, 0.15), "dynamic"), ((0.6, 0.45, 0.3), "asleep")),
            *(((0.9, 0.4, 1.0), "trigger"), ((0.2, 1.0, 1.0), "character")),
            ((1.0, 1.0, 0.3), "joint"),
        ),
    ),
    "joints": Legend("Joints", "", _keys(((1.0, 1.0, 0.3), "the ends, the axis and the limits"))),
    "navigation": Legend(
        "Navigation mesh",
        "",
        _keys(
            ((0.2, 0.85, 1.0), "walkable, near the camera"),
            ((1.0, 0.45, 0.2), "drop"),
            ((1.0, 0.9, 0.2), "path"),
        ),
    ),
}
