"""Gives the engine's own passes more than a `PassContext` offers to a game's."""

# ruff: noqa: SLF001

import contextlib
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TypeVarTuple

from engine.extract.frame import DrawList, Rect, ShadowJob
from engine.extract.particles import ParticleList
from engine.gpu.state import State
from engine.gpu.targets import Framebuffer
from engine.render import warming
from engine.render.pass_bindings import Attachments
from engine.render.pass_context import PassContext

_Arguments = TypeVarTuple("_Arguments")
_Begun = tuple[Attachments | None, State, object, Rect | None, Framebuffer | None]


def draw_bundled(
    gpu: PassContext,
    draw: Callable[[PassContext, *_Arguments], None],
    /,
    *arguments: *_Arguments,
    **uniforms: object,
) -> None:
    """Call `draw(gpu, *arguments)`, or replay the GL calls that it made with equal arguments.

    `draw` must choose its own slots and do nothing but draw. It may go by its arguments and by
    `gpu.samples`, and by nothing else of the frame. A `DrawList` must be the first argument. All
    its shaders get `uniforms`, whose values may differ each time, but may not be slots.
    """
    inputs = gpu._inputs
    shared = inputs.uniforms | uniforms if uniforms else inputs.uniforms

    def draw_afresh() -> _Begun:
        gpu._inputs = replace(inputs, uniforms=shared) if uniforms else inputs
        gpu._attachments = gpu._bound = None
        try:
            draw(gpu, *arguments)
        finally:
            gpu._inputs = inputs
        return gpu._attachments, gpu._state, gpu._options, gpu._area, gpu._bound

    context = draw, gpu._bindings, gpu._features, inputs.view.lighting.variant, gpu._may_skip
    given: tuple[object, ...] = arguments
    if meshes := given[0] if given and isinstance(given[0], DrawList) else None:
        news = gpu._renderer.meshes.news(inputs.frame.instances.batch_keys)  # for `precompile`
        name: Hashable = context, given[1:], news
    else:
        name = context, given
    begun = gpu._targets.bundles.draw(name, meshes, gpu._targets, shared, draw_afresh)
    gpu._attachments, gpu._state, gpu._options, gpu._area, gpu._bound = begun


def draw_particles(gpu: PassContext, particles: ParticleList, **uniforms: object) -> None:
    state = gpu._shading("particle.frag", (), uniforms, "particle.vert")
    assert gpu._renderer.particles
    gpu._renderer.particles.draw(particles.rows, state)


def redraw_tiles(gpu: PassContext, jobs: list[ShadowJob]) -> None:
    """Clear and draw the jobs' tiles, or just their patches, with the state of `begin`."""
    target = gpu._bound or gpu._bind()
    areas = [it for job in jobs for it in (job.patch.areas if job.patch else [job.viewport])]
    gpu._renderer.depth_clearer.clear(target, areas)
    gpu._renderer.device.apply(gpu._state)
    maps = [(job, job.patch.casters if job.patch else job.casters) for job in jobs]
    gpu._renderer.meshes.draw_casters(maps, gpu._caster_state, target.restrict)
    target.restrict(gpu._area)


def can_rehearse(gpu: PassContext) -> bool:
    """Return whether a window is in mid-play, and has nothing to compile."""
    compiler = gpu._renderer.shaders.compiler
    is_idle = compiler.linker and compiler.may_substitute and not compiler.pending
    return bool(is_idle and gpu._inputs is gpu._renderer.main)


def rehearsing(gpu: PassContext) -> contextlib.AbstractContextManager[None]:
    return warming.rehearsing(gpu._renderer)


def shares_depth(gpu: PassContext) -> bool:
    return gpu._targets.shares_depth
