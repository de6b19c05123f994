"""Holds a pass to the slots that it declares, and turns those slots into uniforms and defines."""

from collections.abc import Container, Hashable, Mapping, Sequence
from functools import lru_cache, partial
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from engine.core.errors import GraphicsError
from engine.extract.frame import Rect, View
from engine.gpu.samplers import SMOOTH, Sampled
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer
from engine.gpu.textures import Texture, TextureShape
from engine.render.game_shaders import GameShaders, ShaderCall
from engine.render.renderer import Renderer
from engine.render.shader_outlines import ShaderOutline
from engine.render.shaders import FEATURES, OFF, Stage
from engine.render.slots import FORMATS, OUTPUT, SCENE_COLOR, SHADOW_ATLAS, TextureSlot, size_in
from engine.render.view_targets import SCENE, ViewTargets
from engine.render.view_uniforms import SHADOW_DEPTHS

if TYPE_CHECKING:
    from engine.render.render_pass import RenderPass

_NEVER_CLEARED = SCENE | {OUTPUT.name}  # the lit and post passes fill these
_UNFILTERED = SMOOTH._replace(minify="nearest", magnify="nearest")
_MIPMAPPED = SMOOTH._replace(mipmaps="linear")
_NAME, _IS_SLOT = attrgetter("name"), TextureSlot.__instancecheck__
_INTEGERS = ("rgba32ui", "r32ui")

Textures = dict[str, object]  # by the names of their samplers


class Attachments(NamedTuple):
    """Holds the slots that a pass draws into, and their framebuffer."""

    slots: tuple[TextureSlot, ...]
    names: tuple[str, ...]  # of their textures
    has_depth: bool
    framebuffer: Framebuffer


class FullscreenDraw(NamedTuple):
    """Holds all of a fullscreen draw but its area and the numbers of its uniforms."""

    attachments: Attachments
    state: State
    textures: Textures
    call: ShaderCall
    features: frozenset[str]
    into_spares: bool = False  # whether it draws into spare textures, since it samples its slots


class PassBindings:
    """Holds what follows from one pass's `reads` and `writes`, for as long as it is installed."""

    def __init__(self, owner: "RenderPass", renderer: Renderer) -> None:
        self.owner, self.name, self.renderer = owner, type(owner).__name__, renderer
        reads, writes = owner.reads, owner.writes
        self.declared = reads[:], writes[:]
        self.is_engines = type(owner).__module__.startswith("engine.")
        self.has_blanks = self.is_engines and renderer.device.driver.tuning.compiler_threads
        self.game_shaders = GameShaders(self.name, renderer)
        self.published: dict[str, object] = {}  # by `set_uniforms`, when it last drew
        self.read_names = {slot.name for slot in reads}
        self.written_names = {slot.name for slot in writes}
        self.uses_scene = bool((self.read_names | self.written_names) & SCENE)
        self.persistent_names = {slot.name for slot in writes if slot.persistent}
        self.has_history = False  # it is one of the engine's, and may have filled those slots
        self.layers = [slot.layer for slot in writes if slot.layer]
        self.by_sampler = {slot.name: slot for slot in (*reads, *writes)}
        if SHADOW_ATLAS.name in self.by_sampler:
            self.by_sampler[SHADOW_DEPTHS] = SHADOW_ATLAS
        self.by_sampler |= {slot.layer[0]: slot for slot in reads if slot.layer}
        self._defined = tuple((slot.name, slot.define) for slot in reads if slot.define)
        self._lasting_defines = [slot for slot in writes if slot.persistent and slot.define]

    def attach(
        self, targets: ViewTargets, slots: tuple[TextureSlot, ...], *, blend: bool
    ) -> Attachments:
        """Return what draws into these slots, after clearing those that another frame left."""
        key = (self, slots, blend) if self.is_engines else None
        found: Attachments | None = targets.cache.recall(key, targets)
        if found:
            return found

        def find() -> Attachments:
            has_depth = self.start_drawing(targets, slots, blend=blend, clear=True)
            return Attachments(slots, _texture_names(slots), has_depth, targets.framebuffer(slots))

        return targets.cache.remember(key, targets, find, drawn=slots)

    def bind(
        self,
        targets: ViewTargets,
        call: ShaderCall,
        attached: tuple[str, ...],
        vertex: Stage | None = None,
    ) -> Textures:
        """Return the textures of the slots that a shader samples, while some are `attached`."""
        is_engines = self.is_engines and not call.is_games
        key = (self, call.stage, vertex, attached, *shape_of(call.values)) if is_engines else None
        found: Textures | None = targets.cache.recall(key, targets)
        if found is not None:
            return found
        sampled = self._sampled_by(call)
        find = partial(self._sample, targets, call.outline, sampled, attached)
        return targets.cache.remember(key, targets, find, sampled=sampled.values())

    def prepare_fullscreen(
        self,
        targets: ViewTargets,
        key: Hashable,
        call: ShaderCall,
        features: frozenset[str],
        slots: tuple[TextureSlot, ...],
        area: Rect | None,
        *,
        blend: bool,
        may_skip: bool,
    ) -> FullscreenDraw:
        """Do both `attach` and `bind`, with no needless clear or copy, and remember that as `key`.

        `may_skip` says that the GPU may leave the draw out.
        """
        sampled, draws_every_texel = self._sampled_by(call), not (blend or call.outline.discards)

        def find() -> FullscreenDraw:
            is_partial = bool(area) or not draws_every_texel
            has_depth = self.start_drawing(targets, slots, blend=blend, clear=is_partial)
            names = _texture_names(slots)
            spares = (
                draws_every_texel
                and not may_skip
                and any(slot.name in names for slot in sampled.values())
                and _can_draw_into_spares(targets, slots, area)
            )
            textures = self._sample(targets, call.outline, sampled, () if spares else names)
            attachments = Attachments(
                slots, names, has_depth, targets.framebuffer(slots, spare=spares)
            )
            state = State(depth_test=has_depth, blend=blend)
            return FullscreenDraw(attachments, state, textures, call, features, spares)

        return targets.cache.remember(key, targets, find, drawn=slots, sampled=sampled.values())

    def with_defines(self, features: frozenset[str], targets: ViewTargets) -> frozenset[str]:
        """Add the features that say which of the slots that it reads have been written."""
        return (
            _with_defines(features, self._defined, targets.written) if self._defined else features
        )

    def count_persistent_as_written(self, targets: ViewTargets) -> None:
        """Set the defines of its persistent slots, which it need not draw into in every frame."""
        for slot in self._lasting_defines:
            if targets.has_contents(slot):
                targets.written |= {slot.name}

    def start_drawing(
        self, targets: ViewTargets, slots: Sequence[TextureSlot], *, blend: bool, clear: bool
    ) -> bool:
        """Check that the pass may draw into these slots, and return whether one holds depths.

        With `clear`, a slot that holds what another frame left is wiped.
        """
        depths = 0
        for slot in slots:
            if type(slot) is not TextureSlot:
                raise TypeError(f"a pass draws into TextureSlots, not into {slot!r}")
            name, is_depth = slot.name, slot.format == "depth"
            if name not in self.written_names:
                raise GraphicsError(f"{self.name} draws into {name}: add it to its `writes`")
            if blend and slot.format in _INTEGERS:
                raise GraphicsError(f"{self.name} cannot blend into the integers of {name}")
            depths += is_depth
            if not targets.has_contents(slot):
                targets.written |= {name}
                is_stale = clear or is_depth  # the depth test would read it
                if is_stale and not (slot.persistent or name in _NEVER_CLEARED):
                    targets.clear(slot)
        if depths > 1 or not slots:
            raise GraphicsError(f"{self.name} must draw into some slot, and into at most one depth")
        return depths == 1

    def start_copying(self, targets: ViewTargets, slot: TextureSlot) -> None:
        """Check that the pass may replace a slot. Even a depth slot then needs no clearing."""
        if type(slot) is TextureSlot and slot.name in self.written_names:
            targets.written |= {slot.name}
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

    def blanks(self, view: View, call: ShaderCall, values: Mapping[str, object]) -> Textures:
        """Return a texture of zeros for each sampler of `values` whose persistent slot is left out.

        It is of the slot's kind, or Mesa would compile the program again once that has contents.
        """
        blanks: Textures = {}
        for name, slot in (self.by_sampler | self._sampled_by(call)).items():
            if values.get(name, True) is None and slot.persistent and "rgba" in slot.format:
                blank = self.renderer.blanks[
                    TextureShape.of(size_in(view, slot), FORMATS[slot.format])
                ]
                is_exact = slot.filter == "nearest" or slot.format in _INTEGERS
                blanks[name] = self.renderer.samplers.read(
                    blank, _UNFILTERED if is_exact else SMOOTH
                )
        return blanks

    def _sampled_by(self, call: ShaderCall) -> dict[str, TextureSlot]:
        """Return the slots that a shader samples, by their samplers' names."""
        declared = () if call.is_games else call.outline.uniforms
        values = {name: it for name, it in self.by_sampler.items() if name in declared}
        return {name: it for name, it in (values | call.values).items() if type(it) is TextureSlot}

    def _sample(
        self,
        targets: ViewTargets,
        outline: ShaderOutline,
        slots: Mapping[str, TextureSlot],
        attached: Container[str],
    ) -> Textures:
        """Return a texture for each of `slots`. Those that are named in `attached` are copies."""
        for slot in slots.values():
            if slot.name not in self.by_sampler:
                raise self._undeclared(slot)
        kinds = outline.uniforms
        return {
            name: self._texture(targets, it, kinds.get(name), attached)
            for name, it in slots.items()
        }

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
        return read(texture, _UNFILTERED if is_exact else SMOOTH)


@lru_cache(maxsize=64)
def _with_defines(
    features: frozenset[str], defined: tuple[tuple[str, str], ...], written: frozenset[str]
) -> frozenset[str]:
    on = (define for name, define in defined if name in written)
    off = (OFF + it for name, it in defined if name not in written and it not in FEATURES)
    return features.union(on, off)


def shape_of(uniforms: Mapping[str, object]) -> tuple[Hashable, ...]:
    """Return what decides which slots a draw's uniforms give to which samplers."""
    values = uniforms.values()
    return *uniforms, *map(type, values), *map(_NAME, filter(_IS_SLOT, values))


def _texture_names(slots: Sequence[TextureSlot]) -> tuple[str, ...]:
    """Return the name of each slot's texture, which for a layer is its array."""
    return tuple(slot.layer[0] if slot.layer else slot.name for slot in slots)


def _can_draw_into_spares(
    targets: ViewTargets, slots: Sequence[TextureSlot], area: Rect | None
) -> bool:
    """Return whether spare textures can take the place of targets that a shader samples.

    That saves copying the targets first, which `PassBindings.bind` does in any other case.
    """
    for slot in slots:
        if slot.multisampled and targets.samples:
            return area is None and tuple(slots) == (SCENE_COLOR,)
    for slot in slots:
        if slot.layer or slot.format == "depth" or targets.texture(slot) is targets.output:
            return False
    return True
