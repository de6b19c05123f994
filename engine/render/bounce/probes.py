"""Traces and lights the probes of one view, a few phases of their rays at a time."""

from typing import Any

from engine.lighting.bounce_lights import PHOTON_COLUMNS, PHOTONS
from engine.lighting.probe_grid import HARMONICS, MOST_PROBES, PHASES, RAYS_PER_PHASE, ProbeGrid
from engine.render.own_draws import draw_bundled
from engine.render.pass_context import PassContext
from engine.render.slots import TextureSlot


def _kept(name: str, texel_format: str, size: tuple[int, int]) -> TextureSlot:
    return TextureSlot(name, texel_format, size=size, persistent=True, filter="nearest")


_PHASES_A_DRAW = 3
_PHOTON_SIZE = PHOTON_COLUMNS, PHOTONS // PHOTON_COLUMNS
PHOTON_PLACES = _kept("photon_places", "rgba32f", _PHOTON_SIZE)
PHOTON_COLORS = _kept("photon_colors", "rgba32ui", _PHOTON_SIZE)
# In each of these, a column is a probe.
PROBE_HITS = _kept("probe_hits", "rgba32ui", (MOST_PROBES, PHASES * RAYS_PER_PHASE))
PROBE_SAMPLES = _kept("probe_samples", "rgba32ui", (MOST_PROBES, _PHASES_A_DRAW * RAYS_PER_PHASE))
PROBE_PHASES = _kept("probe_phases", "rgba32f", (MOST_PROBES, PHASES * HARMONICS))
PROBE_HARMONICS = _kept("probe_harmonics", "rgba32f", (MOST_PROBES, HARMONICS))
# These two are uploaded, and take the size of their arrays.
PROBE_GRID = _kept("probe_grid", "rgba32f", (1, 1))
BOUNCE_LIGHTS = _kept("bounce_lights", "rgba32ui", (1, 1))
LIGHTS: dict[str, Any] = {"light_data": BOUNCE_LIGHTS}  # for a draw, in place of the view's

SLOTS = (
    *(PHOTON_PLACES, PHOTON_COLORS, BOUNCE_LIGHTS),
    *(PROBE_GRID, PROBE_HITS, PROBE_SAMPLES, PROBE_PHASES, PROBE_HARMONICS),
)


def shoot_photons(gpu: PassContext, uniforms: dict[str, Any]) -> None:
    draw_bundled(gpu, _draw_photons, **uniforms)


def _draw_photons(gpu: PassContext) -> None:
    # Its includes declare the two slots. Given them, it would be drawn into spare textures.
    unread: dict[str, Any] = dict.fromkeys((PHOTON_PLACES.name, PHOTON_COLORS.name))
    gpu.draw_fullscreen("photons.frag", (PHOTON_PLACES, PHOTON_COLORS), **LIGHTS, **unread)


def upload_grid(gpu: PassContext, grid: ProbeGrid) -> None:
    rows, is_whole = grid.changed_rows(gpu.frame.origin)
    if len(rows):
        gpu.upload(PROBE_GRID, rows, at=None if is_whole else (0, 0))


def update_phases(
    gpu: PassContext, grid: ProbeGrid, first: int, count: int, uniforms: dict[str, Any]
) -> None:
    """Light some phases of every probe's rays again, with the probes' light as it was before."""
    end, needs_tracing, left = max(grid.end, 1), grid.needs_tracing, count
    while phases := min(left, PHASES - first, _PHASES_A_DRAW):
        draw_bundled(gpu, _draw_phases, first, phases, end, needs_tracing, **uniforms)
        first, left = (first + phases) % PHASES, left - phases
    grid.finish_phases(count)


def _draw_phases(gpu: PassContext, first: int, count: int, end: int, needs_tracing: bool) -> None:
    rays = count * RAYS_PER_PHASE
    draws = (
        ("probe_hits.frag", PROBE_HITS, first * RAYS_PER_PHASE, rays),
        ("probe_samples.frag", PROBE_SAMPLES, 0, rays),
        ("probe_phase.frag", PROBE_PHASES, first * HARMONICS, count * HARMONICS),
        ("probe_sum.frag", PROBE_HARMONICS, 0, HARMONICS),
    )
    for shader, slot, first_row, rows in draws if needs_tracing else draws[1:]:
        area = 0, first_row, end, rows
        gpu.draw_fullscreen(shader, slot, area=area, first_phase=first, **LIGHTS)
