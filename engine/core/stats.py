"""Counters."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Stats:
    """What the last frame held and cost. Times are the CPU's: a GPU works on after a pass ends."""

    entities: int = 0
    meshes_visible: int = 0
    lights: int = 0  # that are switched on
    lights_visible: int = 0
    lights_shadowed: int = 0  # of the visible ones
    shadow_views: int = 0  # maps in the atlas
    shadow_views_drawn: int = 0
    shadow_atlas_size: tuple[int, int] = (0, 0)
    draw_calls: int = 0
    triangles: int = 0
    frame_ms: float = 0
    system_ms: dict[str, float] = field(default_factory=dict)
