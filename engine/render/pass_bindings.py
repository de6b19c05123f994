"""Holds a pass to the slots that it declares, and turns those slots into uniforms and defines."""

from collections.abc import Mapping, Sequence

from engine.core.errors import GraphicsError
from engine.extract.frame import Rect
from engine.gpu.device import State
from engine.gpu.samplers import Sampled
from engine.gpu.textures import Texture
from engine.render.renderer import Renderer, ShaderInputs
from engine.render.shader_outlines import ShaderOutline
from engine.render.shaders import FEATURES, OFF
from engine.render.slots import FORMATS, OUTPUT, SCENE_COLOR, SHADOW_ATLAS, TextureSlot
from engine.render.view_targets import SCENE, ViewTargets
from engine.render.view_uniforms import SHADOW_DEPTHS

_ALWAYS_DECLARED = frozenset(FEATURES)
_NEVER_CLEARED = SCENE | {OUTPUT.name}  # the lit and post passes fill these
_PLAIN = State()


class PassBindings:
    """Binds one pass's slots while it draws one view."""

    def __init__(
        self,
        name: str,
        reads: Sequence[TextureSlot],
        writes: Sequence[TextureSlot],
        renderer: Renderer,
        inputs: ShaderInputs,
        targets: ViewTargets,
    ) -> None:
        self.name, self.renderer, self.inputs, self.targets = name, renderer, inputs, targets
        self.published: dict[str, object] = {}
        self.may_have_rebound = False  # by resolving or copying a slot, to sample it
        self._writes = {slot.name for slot in writes}
        self._by_sampler = {slot.name: slot for slot in (*reads, *writes)}
        defines = set[str]()
        for slot in reads:
            is_written = slot.name in targets.written
            if slot is SHADOW_ATLAS:
                self._by_sampler[SHADOW_DEPTHS] = slot
            if slot.layer and is_written:
                self._by_sampler[slot.layer[0]] = slot
            if slot.define and is_written:
                defines |= {slot.define}
            elif slot.define and slot.define not in _ALWAYS_DECLARED:
                defines |= {OFF + slot.define}
        self.defines = frozenset(defines)

    def check_targets(self, slots: Sequence[TextureSlot], *, blend: bool = False) -> bool:
        """Raise unless the pass may draw into these slots. Returns whether one holds depths."""
        depths = 0
        for slot in slots:
            if not isinstance(slot, TextureSlot):
                raise TypeError(f"a pass draws into TextureSlots, not into {slot!r}")
            if slot.name not in self._writes:
                raise GraphicsError(f"{self.name} draws into {slot.name}: add it to its `writes`")
            if blend and FORMATS[slot.format].is_integer:
                raise GraphicsError(f"{self.name} cannot blend into the integers of {slot.name}")
            depths += slot.format == "depth"
        if depths > 1 or not slots:
            raise GraphicsError(f"{self.name} must draw into some slot, and into at most one depth")
        return depths == 1

    def check_readable(self, slot: TextureSlot) -> None:
        """Raise unless the pass declares a slot, and something has been drawn into it."""
        self._check_declared(slot)
        if not self.targets.has_contents(slot):
            raise GraphicsError(f"{self.name} reads {slot.name}, which nothing has drawn into")

    def check_copy(self, source: TextureSlot, into: TextureSlot) -> None:
        """Raise unless a blit can copy one slot over the other."""
        self.check_targets((into,))
        self.check_readable(source)
        kinds = {(it.format == "depth", it.format.endswith("ui")) for it in (source, into)}
        if len(kinds) > 1 or source is into or into.name in SCENE:
            raise GraphicsError(
                f"{self.name} cannot copy {source.name} into {into.name}: use draw_fullscreen"
            )

    def start_drawing(self, slots: Sequence[TextureSlot], *, clear: bool) -> None:
        """Note that these slots are written. With `clear`, wipe what another frame left in them."""
        written = self.targets.written
        for slot in slots:
            if slot.name not in written:
                written |= {slot.name}
                if clear and not (slot.persistent or slot.name in _NEVER_CLEARED):
                    target = self.targets.framebuffer((slot,))
                    target.begin(_PLAIN)
                    target.clear((0, 0, 0, 0))

    def can_draw_into_spares(
        self,
        outline: ShaderOutline,
        uniforms: Mapping[str, object],
        slots: Sequence[TextureSlot],
        area: Rect | None,
    ) -> bool:
        """Return whether a shader samples its targets, and spare textures can take their place.

        That saves copying the targets first, which `values` does in any other case.
        """
        for slot in slots:
            if slot.name in outline.uniforms or id(slot) in map(id, uniforms.values()):
                break
        else:
            return False
        if self.targets.samples and any(slot is SCENE_COLOR for slot in slots):
            return area is None and len(slots) == 1
        return not any(
            slot.layer
            or slot.format == "depth"
            or self.targets.texture(slot) is self.targets.output
            for slot in slots
        )

    def values(
        self, outline: ShaderOutline, uniforms: Mapping[str, object], into: Sequence[TextureSlot]
    ) -> dict[str, object]:
        """Return `uniforms` and the declared slots that a shader samples, with textures for slots.

        `into` lists the slots whose textures are attached, and so cannot be sampled.
        """
        declared, by_sampler = outline.uniforms, self._by_sampler
        values: dict[str, object] = {it: by_sampler[it] for it in by_sampler if it in declared}
        values |= uniforms
        for name, value in values.items():
            if type(value) is TextureSlot:
                values[name] = self._sample(value, declared.get(name, ""), into)
        return values

    def publish(self, uniforms: dict[str, object]) -> None:
        """Add uniforms to those of the view."""
        if slots := [name for name, value in uniforms.items() if isinstance(value, TextureSlot)]:
            raise TypeError(f"{slots[0]} is a slot: a later pass gets one by listing it in `reads`")
        self.published |= uniforms
        self.inputs.uniforms |= uniforms

    def _check_declared(self, slot: TextureSlot) -> None:
        if slot.name not in self._by_sampler:
            raise GraphicsError(f"{self.name} reads {slot.name}: add it to its `reads`")

    def _sample(
        self, slot: TextureSlot, sampler: str, into: Sequence[TextureSlot]
    ) -> Texture | Sampled | None:
        """Return what a sampler of this GLSL type reads for a slot, or None if it is empty."""
        targets = self.targets
        self._check_declared(slot)
        if not targets.has_contents(slot):
            return None
        if sampler == "sampler2DMS":
            samples = (
                targets.multisampled(slot) if slot is SCENE_COLOR and targets.samples else None
            )
            return samples if isinstance(samples, Texture) else None
        whole_array = sampler.endswith("Array")
        is_attached = targets.key(slot) in [targets.key(it) for it in into]
        if slot.name in SCENE and targets.samples:
            is_attached, self.may_have_rebound = False, True
        # The window's picture may be stored upside down, and a sampler2D cannot read a layer.
        if is_attached or slot is OUTPUT or (slot.layer and not whole_array):
            texture = targets.copy_of(slot, whole_array=whole_array)
            self.may_have_rebound = True
        else:
            self.may_have_rebound |= slot.name in SCENE or (slot.persistent and not slot.shared)
            texture = targets.texture(slot)
        if sampler == "sampler2DShadow":
            return self.renderer.samplers.read(texture, comparing=True)
        if slot.filter == "nearest" or slot.format == "depth" or texture.format.is_integer:
            return texture
        return self.renderer.samplers.read(texture)
