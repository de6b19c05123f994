"""Holds a pass to the slots that it declares, and turns those slots into uniforms and defines."""

from collections.abc import Container, Mapping, Sequence

from engine.core.errors import GraphicsError
from engine.extract.frame import Rect, View
from engine.gpu.device import State
from engine.gpu.samplers import SMOOTH, Sampled
from engine.gpu.textures import Texture, TextureShape
from engine.render.game_shaders import GameShaders
from engine.render.renderer import Renderer
from engine.render.shader_outlines import ShaderOutline
from engine.render.shaders import FEATURES, OFF
from engine.render.slots import FORMATS, OUTPUT, SCENE_COLOR, SHADOW_ATLAS, TextureSlot, size_in
from engine.render.view_targets import SCENE, ViewTargets
from engine.render.view_uniforms import SHADOW_DEPTHS

_NEVER_CLEARED = SCENE | {OUTPUT.name}  # the lit and post passes fill these
_PLAIN, _TESTED = State(), State(depth_test=True)
_UNFILTERED = SMOOTH._replace(minify="nearest", magnify="nearest")
_MIPMAPPED = SMOOTH._replace(mipmaps="linear")
_PLAIN_SAMPLERS = ("sampler2D", "usampler2D")
_INTEGERS = ("rgba32ui", "r32ui")


class PassBindings:
    """Holds what follows from one pass's `reads` and `writes`, for as long as it is installed."""

    def __init__(
        self,
        owner: object,
        reads: Sequence[TextureSlot],
        writes: Sequence[TextureSlot],
        renderer: Renderer,
    ) -> None:
        self.owner, self.name, self.renderer = owner, type(owner).__name__, renderer
        self.declared = reads[:], writes[:]
        self.is_engines = type(owner).__module__.startswith("engine.")
        self.has_blanks = self.is_engines and renderer.device.driver.tuning.compiler_threads
        self.game_shaders = GameShaders(self.name, renderer)
        self.published: dict[str, object] = {}  # by `set_uniforms`, when it last drew
        self.read_names = {slot.name for slot in reads}
        self.written_names = {slot.name for slot in writes}
        self.uses_scene = bool((self.read_names | self.written_names) & SCENE)
        self.persistent_names = {slot.name for slot in writes if slot.persistent}
        self.layers = [slot.layer for slot in writes if slot.layer]
        self.by_sampler = {slot.name: slot for slot in (*reads, *writes)}
        if SHADOW_ATLAS.name in self.by_sampler:
            self.by_sampler[SHADOW_DEPTHS] = SHADOW_ATLAS
        self.by_sampler |= {slot.layer[0]: slot for slot in reads if slot.layer}
        self._defined = [(slot.name, slot.define) for slot in reads if slot.define]
        self._declared: dict[int, tuple[ShaderOutline, dict[str, TextureSlot]]] = {}

    def slots_in(self, outline: ShaderOutline) -> dict[str, TextureSlot]:
        """Return the pass's slots that a shader declares, by their samplers' names."""
        known = self._declared.get(id(outline))
        if known is None:
            slots = {name: it for name, it in self.by_sampler.items() if name in outline.uniforms}
            known = self._declared[id(outline)] = outline, slots  # which keeps its id in use
        return known[1]

    def defines(self, targets: ViewTargets) -> list[str]:
        """Return the features that say which of the slots that it reads have been written."""
        features = []
        for name, define in self._defined:
            if name in targets.written:
                features += [define]
            elif define not in FEATURES:
                features += [OFF + define]
        return features

    def count_persistent_as_written(self, targets: ViewTargets) -> None:
        """Set the defines of its persistent slots, which it need not draw into in every frame."""
        for name in self.persistent_names - targets.written:
            if targets.has_contents(self.by_sampler[name]):
                targets.written |= {name}

    def start_drawing(
        self, targets: ViewTargets, slots: Sequence[TextureSlot], *, blend: bool, clear: bool
    ) -> bool:
        """Check that the pass may draw into these slots, and return whether one holds depths.

        With `clear`, a slot that holds what another frame left is wiped.
        """
        depths, written = 0, targets.written
        for slot in slots:
            if type(slot) is not TextureSlot:
                raise TypeError(f"a pass draws into TextureSlots, not into {slot!r}")
            name, is_depth = slot.name, slot.format == "depth"
            if name not in self.written_names:
                raise GraphicsError(f"{self.name} draws into {name}: add it to its `writes`")
            if blend and slot.format in _INTEGERS:
                raise GraphicsError(f"{self.name} cannot blend into the integers of {name}")
            depths += is_depth
            if name not in written:
                written.add(name)
                is_stale = clear or is_depth  # the depth test would read it
                if is_stale and not (slot.persistent or name in _NEVER_CLEARED):
                    target = targets.framebuffer((slot,))
                    target.begin(_TESTED if is_depth else _PLAIN)  # as the draws are likely to
                    target.clear((0, 0, 0, 0))
        if depths > 1 or not slots:
            raise GraphicsError(f"{self.name} must draw into some slot, and into at most one depth")
        return depths == 1

    def start_copying(self, targets: ViewTargets, slot: TextureSlot) -> None:
        """Check that the pass may replace a slot. Even a depth slot then needs no clearing."""
        if type(slot) is TextureSlot and slot.name in self.written_names:
            targets.written.add(slot.name)
        self.start_drawing(targets, (slot,), blend=False, clear=False)

    def check_readable(self, targets: ViewTargets, slot: TextureSlot) -> None:
        """Raise unless the pass declares a slot, and something has been drawn into it."""
        if slot.name not in self.by_sampler:
            raise self._undeclared(slot)
        if not targets.has_contents(slot):
            raise GraphicsError(f"{self.name} reads {slot.name}, which nothing has drawn into")

    def check_copy(self, targets: ViewTargets, source: TextureSlot, into: TextureSlot) -> None:
        """Raise unless a blit can copy one slot over the other."""
        self.check_readable(targets, source)
        kind, other = [(it.format == "depth", it.format in _INTEGERS) for it in (source, into)]
        if kind != other or source is into or into.multisampled:
            raise GraphicsError(
                f"{self.name} cannot copy {source.name} into {into.name}: use draw_fullscreen"
            )

    def sample(
        self,
        targets: ViewTargets,
        outline: ShaderOutline,
        slots: Mapping[str, TextureSlot],
        attached: Container[str],
    ) -> dict[str, object]:
        """Return a texture for each of `slots`. Those that are named in `attached` are copies."""
        textures, known, kinds = dict[str, object](), targets.sampled, outline.uniforms
        for uniform, slot in slots.items():
            name, sampler = slot.name, kinds.get(uniform)
            if name not in self.by_sampler:
                raise self._undeclared(slot)
            if name in known and sampler in _PLAIN_SAMPLERS and name not in attached:
                textures[uniform] = known[name]
            elif name in targets.written or slot.persistent or slot.layer:
                textures[uniform] = self._texture(targets, slot, sampler, attached)
            else:
                textures[uniform] = None
        return textures

    def fill_blanks(
        self, view: View, values: dict[str, object], slots: Mapping[str, TextureSlot]
    ) -> None:
        """Give a texture of zeros to each sampler of `values` whose persistent slot is left out.

        It is of the slot's kind, or Mesa would compile the program again once that has contents.
        """
        for name, slot in {**self.by_sampler, **slots}.items():
            if values.get(name, True) is None and slot.persistent and "rgba" in slot.format:
                blank = self.renderer.blanks[
                    TextureShape.of(size_in(view, slot), FORMATS[slot.format])
                ]
                is_exact = slot.filter == "nearest" or slot.format in _INTEGERS
                values[name] = self.renderer.samplers.read(
                    blank, _UNFILTERED if is_exact else SMOOTH
                )

    def _undeclared(self, slot: TextureSlot) -> GraphicsError:
        return GraphicsError(f"{self.name} reads {slot.name}: add it to its `reads`")

    def _texture(
        self,
        targets: ViewTargets,
        slot: TextureSlot,
        sampler: str | None,
        attached: Container[str],
    ) -> Texture | Sampled | None:
        """Return what a sampler of this GLSL type reads for a slot, or None if it is empty."""
        name, layer, read = slot.name, slot.layer, self.renderer.samplers.read
        whole_array = layer and sampler == "sampler2DArray"
        if layer and whole_array:
            if layer[0] not in targets.layer_counts:
                return None
        elif not (name in targets.written or targets.has_contents(slot)):
            return None
        is_multisampled = targets.samples and slot.multisampled  # a pass samples a resolved copy
        if sampler == "sampler2DMS":
            samples = targets.multisampled(slot) if is_multisampled else None
            return samples if isinstance(samples, Texture) else None
        # The window's picture may be stored upside down, and a sampler2D cannot read a layer.
        needs_copy = slot is OUTPUT or bool(layer and not whole_array)
        if not (needs_copy or is_multisampled):
            needs_copy = (layer[0] if layer else name) in attached
        if needs_copy:
            texture = targets.copy_of(slot, whole_array=bool(whole_array))
        else:
            texture = targets.texture(slot)
        if sampler == "sampler2DShadow":
            return read(texture, comparing=True)
        is_exact = slot.filter == "nearest" or slot.format == "depth" or slot.format in _INTEGERS
        if slot.filter == "mipmaps" and not is_exact:
            return read(texture.mipmapped() if needs_copy else targets.mipmapped(slot), _MIPMAPPED)
        sampled = read(texture, _UNFILTERED if is_exact else SMOOTH)
        if not (needs_copy or layer or slot.multisampled):
            targets.sampled[name] = sampled
        return sampled


def texture_names(slots: Sequence[TextureSlot]) -> list[str]:
    """Return the name of each slot's texture, which for a layer is its array."""
    return [slot.layer[0] if slot.layer else slot.name for slot in slots]


def can_draw_into_spares(
    targets: ViewTargets, slots: Sequence[TextureSlot], area: Rect | None
) -> bool:
    """Return whether spare textures can take the place of targets that a shader samples.

    That saves copying the targets first, which `PassBindings.sample` does in any other case.
    """
    for slot in slots:
        if slot.multisampled and targets.samples:
            return area is None and tuple(slots) == (SCENE_COLOR,)
    for slot in slots:
        if slot.layer or slot.format == "depth" or targets.texture(slot) is targets.output:
            return False
    return True
