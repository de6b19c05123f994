"""Defines `PassEncoder`, which keeps track of what one pass has bound while it draws."""

import functools
from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace

from engine.core.errors import GraphicsError, ShaderError
from engine.core.paths import PathLike
from engine.extract.frame import Rect
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer
from engine.render.game_shaders import ShaderCall
from engine.render.meshes import MeshPassState
from engine.render.pass_arguments import seen_from
from engine.render.pass_bindings import Attachments, FullscreenDraw, PassBindings, Textures
from engine.render.renderer import ShaderInputs
from engine.render.shaders import Stage
from engine.render.slots import TextureSlot
from engine.render.view_targets import ViewTargets
from engine.resources.shader_params import ShaderInstance

_DEFINED_FOR_GAMES = frozenset(["HDR", "ORTHOGRAPHIC"])  # those of a view's that #ifdef sees
_MULTISAMPLED = frozenset(["MULTISAMPLED"])


class PassEncoder:
    """Holds the private part of a `PassContext`: its target, its state and its shaders' inputs."""

    _attachments: Attachments | None = None
    _state = State()
    _options: object = None  # as `begin` was last given
    _area: Rect | None = None
    _bound: Framebuffer | None = None  # None if another may have been bound since
    _may_skip = False  # inside `only_if`

    def __init__(self, bindings: PassBindings, inputs: ShaderInputs, targets: ViewTargets) -> None:
        self._bindings, self._renderer = bindings, bindings.renderer
        self._inputs, self._targets = inputs, targets
        self._features = bindings.with_defines(inputs.features, targets)

    @functools.cached_property
    def _caster_state(self) -> MeshPassState:
        return self._inputs.for_depth({})

    def _prepare_fullscreen(
        self,
        key: Hashable,
        call: ShaderCall,
        features: frozenset[str],
        into: TextureSlot | tuple[TextureSlot, ...] | None,
        area: Rect | None,
        *,
        blend: bool,
    ) -> FullscreenDraw:
        chosen = (self._features | features) & call.outline.features
        if into is None:
            if area or blend:
                raise ValueError("`area` and `blend` need `into`: or give them to begin()")
            textures = self._bind_textures(call)
            return FullscreenDraw(self._begun(), self._state, textures, call, chosen)
        slots = (into,) if not isinstance(into, (tuple, list)) else tuple(into)
        return self._bindings.prepare_fullscreen(
            self._targets, key, call, chosen, slots, area, blend=blend, may_skip=self._may_skip
        )

    def _start(
        self, attachments: Attachments, state: State, area: Rect | None, options: object
    ) -> None:
        self._attachments, self._state, self._options = attachments, state, options
        self._bound, self._area, self._targets.has_rebound = attachments.framebuffer, area, False
        self._bound.begin(state, area)

    def _begun(self) -> Attachments:
        if not self._attachments:
            raise GraphicsError(f"{self._bindings.name} draws before it has called begin()")
        return self._attachments

    def _bind(self) -> Framebuffer:
        self._bound = self._targets.framebuffer(self._begun().slots)
        self._bound.begin(self._state, self._area)
        self._targets.has_rebound = False
        return self._bound

    def _bind_textures(self, call: ShaderCall, vertex: Stage | None = None) -> Textures:
        """Return the textures of a shader's slots, and leave what `begin` chose bound."""
        textures = self._bindings.bind(self._targets, call, self._begun().names, vertex)
        if self._targets.has_rebound or not self._bound:
            self._bind()
        return textures

    def _call(
        self,
        shader: PathLike | ShaderInstance,
        given: dict[str, object],
        features: frozenset[str],
        optional: Collection[str] = (),
    ) -> ShaderCall:
        bindings, inputs = self._bindings, self._inputs
        if not (bindings.is_engines and type(shader) is str):
            defined = features | self._features - (inputs.features - _DEFINED_FOR_GAMES)
            slots = bindings.by_sampler
            if call := bindings.game_shaders.call(shader, given, slots, inputs, defined, optional):
                return call
        return ShaderCall(name := str(shader), None, self._renderer.outlines[name], given, False)

    def _shading(
        self,
        shader: PathLike,
        features: Iterable[str],
        uniforms: dict[str, object],
        vertex: PathLike | None = None,
    ) -> MeshPassState:
        matrix, features = uniforms.pop("clip_from_world", None), frozenset(features)
        first = self._call(vertex, uniforms, features, optional=uniforms) if vertex else None
        call = self._call(shader, uniforms, features, optional=first.values if first else ())
        if effect := call.hooks or (first and first.hooks):
            raise ShaderError(f"{effect.path}: a shader that draws meshes must have `void main()`")
        if first:
            joined = call.outline.joined(first.outline), first.values | call.values
            call = ShaderCall(call.stage, None, *joined, call.is_games and first.is_games)
        values = call.values | self._bind_textures(call, first and first.stage)
        if matrix is not None:
            values |= seen_from(matrix)
        if self._bound and self._bound.samples:
            features |= _MULTISAMPLED
        chosen, is_lit = self._features | features, call.outline.visits_lights
        state = self._inputs.for_meshes(call.stage, chosen, values, is_lit=is_lit)
        return replace(state, vertex=first.stage) if first else state
