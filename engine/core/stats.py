"""Counters."""

from dataclasses import dataclass, field

from engine.extract.frame import Frame
from engine.gpu.device import Device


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

    def _take(self, frame: Frame | None, device: Device, entities: int) -> None:
        self.entities = entities
        self.draw_calls, self.triangles = device.draw_calls, device.triangles
        self.shadow_views_drawn = len(frame.shadows.jobs) if frame else 0
        if frame:
            self.meshes_visible = len(frame.opaque.slots) + len(frame.transparent.slots)
            self.lights = frame.lighting.switched_on
            self.lights_visible = len(frame.lighting.lights)
            self.lights_shadowed = int((frame.lighting.records["tile_count"] > 0).sum())
            self.shadow_views = len(frame.shadows.views)
            self.shadow_atlas_size = frame.shadows.atlas_size
