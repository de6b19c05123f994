"""Defines `RenderPass`, and checks that a pass reads only what an earlier one writes."""

import itertools
from collections.abc import Sequence

import esper

from engine.core.errors import GraphicsError
from engine.extract.frame import View
from engine.render.pass_context import PassContext
from engine.render.slots import ENGINE_SLOTS, TextureSlot


class RenderPass(esper.Processor):
    """A RenderPass is a system that draws. Subclass it, and give it to `App.add_system`.

    It declares the slots that it reads and writes, and draws once for each view. See
    docs/passes.md#a-pass-of-your-own.
    """

    reads: Sequence[TextureSlot] = ()
    """The slots that its shaders sample. An earlier pass must write each of them."""
    writes: Sequence[TextureSlot] = ()
    """The slots that it draws into. It may also sample what it has drawn."""
    per_view: bool = True
    """Whether it draws for each view. With False it draws once a frame, with the main view."""
    on_demand: bool = False
    """Whether it draws only when a later pass that is enabled reads one of its `writes`."""
    may_start_late: bool = False
    """Whether play goes on while its first shaders compile, although it has a persistent slot.

    Its first calls of `draw` may then come to nothing. After each, those slots are empty again.
    Play also goes on when a camera begins on a texture. Its `draw` for that view may then be left
    out, or come a frame late.
    """
    needs_linear_light: bool = True
    """Whether `SCENE_COLOR` must hold light that is not yet tone mapped, if it uses the scene.

    While no enabled pass needs that, the lit pass tone maps each pixel as it draws it.
    """

    def enabled(self, view: View) -> bool:
        """Return whether the pass has anything to draw for a view. The default is True."""
        return True

    def draw(self, view: View, gpu: PassContext) -> None:
        """Draw for one view. Every subclass defines this."""
        raise NotImplementedError(f"{type(self).__name__} must define draw(self, view, gpu)")

    def process(self, dt: float) -> None:
        """Advance by `dt` seconds of game time, once a frame. The default does nothing."""


def check_declarations(render_pass: RenderPass) -> None:
    """Raise unless a pass's `reads` and `writes` are slots, and none takes an engine's name."""
    name = type(render_pass).__name__
    for role, slots in (("reads", render_pass.reads), ("writes", render_pass.writes)):
        if not isinstance(slots, tuple | list) or not all(type(it) is TextureSlot for it in slots):
            raise TypeError(f"{name}.{role} must be a tuple of TextureSlots, not {slots!r}")
        for slot, own in itertools.product(slots, ENGINE_SLOTS):
            if slot.name == own.name and slot is not own:
                raise GraphicsError(f"{name} has a slot named as the engine's {_describe(own)}")


def check_slots(new: RenderPass, passes: Sequence[RenderPass]) -> None:
    """Raise unless the slots of `new` suit its place among `passes`, which are in their order."""
    check_declarations(new)
    name = type(new).__name__
    known = {slot.name: slot for slot in ENGINE_SLOTS}
    for render_pass in sorted(passes, key=lambda it: it is new):
        for slot in (*render_pass.reads, *render_pass.writes):
            if known.setdefault(slot.name, slot) != slot:
                raise GraphicsError(f"{name} has a slot named {slot.name}, and so has another pass")
    _check_layers(list(known.values()))
    place = next(index for index, it in enumerate(passes) if it is new)
    for slot in new.reads:
        writers = [index for index, it in enumerate(passes) if slot in it.writes]
        if writers and (slot.persistent or writers[0] < place):
            continue
        later = [type(passes[index]).__name__ for index in writers if index > place]
        remedy = f"put it after {later[0]}" if later else "add a pass that writes it first"
        raise GraphicsError(
            f"{name} reads {_describe(slot)}, which no earlier pass writes: {remedy}"
        )


def _check_layers(slots: list[TextureSlot]) -> None:
    layers = [(slot, slot.layer) for slot in slots if slot.layer]
    for index, (slot, (array, layer)) in enumerate(layers):
        for other, (other_array, other_layer) in layers[:index]:
            shapes = {(it.format, it.scale, it.size) for it in (slot, other)}
            if array == other_array and (layer == other_layer or len(shapes) > 1):
                raise GraphicsError(
                    f"{slot.name} and {other.name} are layers of {array}, "
                    "so they need different indices, and the same format and size"
                )


def _describe(slot: TextureSlot) -> str:
    constants = [name for name, it in vars(TextureSlot).items() if it is slot]
    return f"{constants[0]} ({slot.name})" if constants else slot.name
