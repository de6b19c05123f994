"""Defines `PassContext`, through which a `RenderPass` draws."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.core.errors import GraphicsError, unknown
from engine.core.paths import PathLike
from engine.extract.frame import DrawList, Frame, Rect, ShadowJob
from engine.gpu.device import Sides
from engine.gpu.queries import Query
from engine.gpu.state import BLEND_FACTORS, Blend, State
from engine.render import warming
from engine.render.pass_arguments import checked_area, checked_pair, seen_from
from engine.render.pass_bindings import FullscreenDraw, shape_of
from engine.render.pass_encoder import PassEncoder
from engine.render.shaders import UNLIT
from engine.render.slot_arrays import texels_for
from engine.render.slots import OUTPUT, SCENE_COLOR, Size, TextureSlot, checked_size
from engine.resources.shader_params import ShaderInstance


class PassContext(PassEncoder):
    """A PassContext is what `RenderPass.draw` draws with. It lasts for that one call.

    It gives each shader the view's uniforms, the slots that the pass reads, and their defines. A
    keyword that a drawing method does not name is a uniform's value, which may be a `TextureSlot`.
    """

    @property
    def frame(self) -> Frame:
        """What all the views share: `time`, `origin`, `environment`, `views` and `main`."""
        return self._inputs.frame

    @property
    def samples(self) -> int:
        """The MSAA samples in each pixel of `SCENE_COLOR` and `SCENE_DEPTH`, or 0 with no MSAA."""
        return self._targets.samples

    def begin(
        self,
        *slots: TextureSlot,
        area: Rect | None = None,
        blend: Blend = False,
        writes_color: bool = True,
        writes_depth: bool = True,
        depth_clamp: bool = False,
        polygon_offset: tuple[float, float] | None = None,
        wireframe: bool = False,
        depth_range: tuple[float, float] = (0, 1),
    ) -> None:
        """Choose the slots that the next draws go into, and the state that they are drawn with.

        Colour slots are a shader's outputs, in order. A depth slot switches the depth test on.
        `area` is a left, bottom, width and height in texels. `blend=True` is for premultiplied
        alpha, and "add" and "multiply" do that to all four channels. `depth_range` has the depths
        that the near and far planes get. A slot that is not persistent starts each view cleared.
        """
        if not self._bindings.is_engines:
            area, depth_range = checked_area(area), checked_pair(depth_range, "depth_range")
            if polygon_offset is not None:
                polygon_offset = checked_pair(polygon_offset, "polygon_offset")
            # GL refuses numpy's booleans, and the calls for a state are kept for any equal one.
            switches = depth_clamp, wireframe, writes_color, writes_depth
            depth_clamp, wireframe, writes_color, writes_depth = map(bool, switches)
        state = depth_clamp, polygon_offset, blend, wireframe, writes_color, writes_depth
        options, self._area = (slots, state, depth_range), area
        if self._bound and options == self._options:
            self._bound.restrict(area)
            return
        if blend not in BLEND_FACTORS:
            raise ValueError(f'blend must be True, False, "add" or "multiply", not {blend!r}')
        attachments = self._bindings.attach(self._targets, slots, blend=bool(blend))
        self._start(attachments, State(attachments.has_depth, *state, depth_range), area, options)

    def clear(self, color: Sequence[float] = (0, 0, 0, 0)) -> None:
        """Fill the `area` of the slots that `begin` chose with an RGBA colour and the far depth."""
        if len(color) != 4:
            raise ValueError(f"clear takes red, green, blue and alpha, not {color!r}")
        (self._bound or self._bind()).clear(color)

    def draw_fullscreen(
        self,
        shader: PathLike | ShaderInstance,
        /,
        into: TextureSlot | tuple[TextureSlot, ...] | None = None,
        *,
        area: Rect | None = None,
        blend: bool = False,
        features: Iterable[str] = (),
        **uniforms: object,
    ) -> None:
        """Run a fragment shader's file for each texel of `into`, or of its `area`.

        The file has a `main`, whose `in vec2 screen` runs from 0 to 1 across what is drawn, or an
        `effect` as a post effect has. It may sample a slot that it draws into, and sees what was
        there before. Without `into` it draws where `begin` chose, at the far plane. Each name in
        `features` is a GLSL constant that is true.
        """
        bindings, targets, inputs = self._bindings, self._targets, self._inputs
        key, features = None, frozenset(features)
        if not bindings.is_engines:
            area = checked_area(area)
        elif into and type(shader) is str:
            options = area is None, blend, self._may_skip, features, self._features
            key = bindings, shader, into, options, shape_of(uniforms) if uniforms else ()
        draw: FullscreenDraw | None = targets.cache.recall(key, targets)
        if not draw:
            call = self._call(shader, uniforms, features)
            draw = self._prepare_fullscreen(key, call, features, into, area, blend=bool(blend))
            uniforms = call.values
        attachments, state, textures, call, chosen, into_spares = draw
        if into is not None:
            self._start(attachments, state, area, None)
        values = uniforms | textures
        if bindings.has_blanks:
            values |= bindings.blanks(inputs.view, call, inputs.uniforms | values)
        if call.hooks:
            values["replaces_scene"] = SCENE_COLOR in attachments.slots[:1]
        variant = inputs.view.lighting.variant if call.outline.visits_lights else UNLIT
        self._renderer.fullscreen.draw(
            call.stage, values, chosen, variant, call.hooks, inputs.uniforms
        )
        if into_spares:
            self._bound = None
            for slot in attachments.slots:
                targets.take_spare(slot, area)

    def draw_meshes(
        self,
        meshes: DrawList,
        shader: PathLike,
        /,
        *,
        vertex: PathLike | None = None,
        sides: Sides | None = None,
        features: Iterable[str] = (),
        **uniforms: object,
    ) -> None:
        """Draw meshes, such as `view.opaque`, with a fragment shader's file, where `begin` chose.

        They are seen from the view's camera, unless `clip_from_world` gives another matrix.
        `vertex` is a vertex shader's file, to use in place of the engine's. `sides` is "front",
        "back" or "both": the sides of triangles to draw, whatever the materials say.
        """
        if sides is not None and sides not in get_args(Sides):
            raise ValueError(unknown("sides", sides, get_args(Sides)))
        if meshes.batches:
            state = self._shading(shader, features, uniforms, vertex)
            self._renderer.meshes.draw(meshes, state, sides)

    def draw_depth(self, meshes: DrawList, clip_from_world: ArrayLike | None = None) -> None:
        """Draw only the depth of meshes, from the view's camera or with another 4x4 matrix."""
        if not self._bound:
            self._bind()
        uniforms = {} if clip_from_world is None else seen_from(clip_from_world)
        self._renderer.meshes.draw(meshes, self._inputs.for_depth(uniforms))

    def draw_casters(
        self,
        job: ShadowJob,
        shader: PathLike | None = None,
        /,
        *,
        meshes: DrawList | None = None,
        **uniforms: object,
    ) -> None:
        """Draw the casters of one of `view.shadows.jobs` from its light, or just some `meshes`.

        A fragment `shader` may discard parts of them.
        """
        if shader is None and uniforms:
            raise TypeError(f"draw_casters has no shader to give {next(iter(uniforms))} to")
        state = self._shading(shader, (), uniforms) if shader else self._caster_state
        if not self._bound:
            self._bind()
        self._renderer.meshes.draw_casters([(job, meshes or job.casters)], state)

    def split(self, meshes: DrawList, entities: Iterable[int]) -> tuple[DrawList, DrawList]:
        """Return those of the meshes that belong to these entities, and then the others."""
        owners = self._inputs.frame.instances.entities[meshes.slots]
        is_chosen = np.isin(owners, np.fromiter(entities, np.int64))
        return meshes.where(is_chosen), meshes.where(~is_chosen)

    def precompile(
        self,
        shader: PathLike | None = None,
        *,
        features: Iterable[str] = (),
        blends: bool = False,
        only_transparent: bool = False,
        **uniforms: object,
    ) -> None:
        """Upload and compile for every mesh of the scene, so that none stalls when first seen.

        It prepares for `draw_meshes` with `shader`, or for `draw_depth`, where `begin` chose. With
        `blends`, the transparent meshes are prepared for blending, and with `only_transparent` the
        others are left out. It changes no texel.
        """
        target, renderer, features = self._bound or self._bind(), self._renderer, tuple(features)
        in_use, view = self._inputs.frame.instances.batch_keys, self._inputs.view
        if not renderer.precompiles:
            return
        if self._bindings.is_engines:  # whose shaders' names always mean the same files
            asked = str(shader), features, self._features, view.lighting.variant, self._state
            if not renderer.meshes.is_news((asked, target.formats), in_use):
                return
        state = self._shading(shader, features, uniforms) if shader else self._inputs.for_depth({})
        target = self._bound or self._bind()
        purpose = state.fragment, self._state, target.formats
        keys = renderer.meshes.prepare(in_use, state, purpose, only_transparent=only_transparent)
        if keys and renderer.canvas.has_window:
            warming.draw_clipped(renderer, keys, state, target, self._state, blends=blends)
            self._bind()

    def copy(self, source: TextureSlot, into: TextureSlot) -> None:
        """Copy one slot over the whole of another, and stretch it if their sizes differ."""
        self._bindings.check_copy(self._targets, source, into)
        self._bindings.start_copying(self._targets, into)
        self._targets.copy(source, into)
        self._bound = None

    def resize(self, slot: TextureSlot, size: Size | None) -> None:
        """Give a persistent slot a new width and height, which clears it. None frees it."""
        self._bindings.start_drawing(self._targets, (slot,), blend=False, clear=False)
        if not slot.persistent:
            raise ValueError(f"only a persistent slot can be resized, and {slot.name} is not")
        self._targets.resize(slot, size and checked_size(size, "a slot's size"))
        self._bound = None

    def upload(self, slot: TextureSlot, texels: ArrayLike, at: Size | None = None) -> None:
        """Write an array of shape (height, width, channels), bottom row first, into a slot.

        With `at`, the left and bottom texel, it fills a part. Otherwise a persistent slot takes the
        array's size. An array of shape (texels, channels) is wrapped into rows of 1024 texels.
        """
        self._bindings.start_drawing(self._targets, (slot,), blend=False, clear=at is not None)
        data = texels_for(slot, texels, may_wrap=at is None)
        height, width = data.shape[:2]
        if at is None and slot.persistent:
            self._targets.resize(slot, checked_size((width, height), "a slot's size"))
        texture, (left, bottom) = self._targets.texture(slot), at or (0, 0)
        spare = texture.size[0] - left - width, texture.size[1] - bottom - height
        if min(left, bottom, *spare) < 0 or (at is None and any(spare)):
            raise ValueError(
                f"{width}x{height} texels at {left}, {bottom} do not fit the slot {slot.name}, "
                f"which is {texture.size[0]}x{texture.size[1]}"
            )
        texture.write(bottom, width, height, data.view(np.uint8), left=left)
        self._bound = None

    def read(self, slot: TextureSlot) -> NDArray[Any]:
        """Return a slot as (height, width, channels), bottom row first. It waits for the GPU."""
        self._bindings.check_readable(self._targets, slot)
        self._renderer.shaders.compiler.refuse_to_read_skips()
        self._bound = None
        return self._targets.readable(slot).read_texels()

    def read_later(self, slot: TextureSlot) -> NDArray[Any] | None:
        """Start reading a colour slot, and return what it held two calls ago, without waiting.

        The first two calls return None, also after the slot has changed size.
        """
        self._bindings.check_readable(self._targets, slot)
        if slot.format == "depth" or slot is OUTPUT:
            raise ValueError(f"read_later cannot read {slot.name}: copy it to a slot of your own")
        self._renderer.shaders.compiler.refuse_to_read_skips()
        self._bound, source = None, self._targets.readable(slot)
        return self._renderer.pool.readback(self._targets.key(slot)).exchange(source)

    def is_empty(self, slot: TextureSlot) -> bool:
        """Return whether a slot has yet to be drawn into: in this view, or ever if persistent."""
        return not self._targets.has_contents(slot)

    def set_uniforms(self, **uniforms: object) -> None:
        """Give uniforms to the shaders of the later passes of this view.

        A pass that is not `per_view` gives them to every view, until it next draws.
        """
        if TextureSlot in map(type, uniforms.values()):
            name = next(name for name, it in uniforms.items() if type(it) is TextureSlot)
            raise TypeError(f"{name} is a slot: a later pass gets one by listing it in `reads`")
        self._bindings.published |= uniforms
        self._inputs.publish(uniforms)

    def query(self) -> contextlib.AbstractContextManager[Query]:
        """Return a context that asks whether the draws inside it leave any sample.

        Its value's `passed` is None until the GPU has answered, and reading that never waits.
        """
        return self._renderer.queries.watch()

    @contextlib.contextmanager
    def only_if(self, query: Query) -> Iterator[None]:
        """Return a context whose draws and clears the GPU skips unless a `query` passed.

        If it does skip them, a slot that only they draw into holds nothing of use.
        """
        if self._may_skip:
            raise GraphicsError(f"{self._bindings.name} has one only_if inside another")
        self._may_skip = True
        try:
            with self._renderer.queries.only_if(query), self._targets.resolving_again():
                yield
        finally:
            self._may_skip = False

    def keep(self, *slots: TextureSlot) -> None:
        """Keep the textures of slots that this frame does not use, and a later one may.

        They would be freed, and making one takes a driver time. Their contents are not kept.
        """
        used, targets = self._renderer.pool.used, self._targets
        used.update(map(targets.key, slots))
        used.update(targets.samples_key(it) for it in slots if it.multisampled)

    def flush(self) -> None:
        """Let the GPU start on what has been drawn, while the next passes are prepared."""
        self._renderer.device.flush()
