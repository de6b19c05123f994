"""Defines `Stats`, the counts and times that F3 shows."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Stats:
    """`app.stats` holds the counts and times of the last frame. F3 shows them.

    The times are the CPU's. A GPU may still be drawing after a pass has ended.
    """

    entities: int = 0
    """The number of entities in the world."""
    meshes_visible: int = 0
    """The number of meshes that were left to draw after culling."""
    lights: int = 0
    """The number of lights that are switched on."""
    lights_visible: int = 0
    """The number of lights that reach into the camera's view."""
    lights_shadowed: int = 0
    """The number of visible lights that have shadow maps."""
    shadow_views: int = 0
    """The number of shadow maps in use. Each cascade and each cube face counts as one."""
    shadow_views_drawn: int = 0
    """The number of shadow maps that were redrawn. The others came from the cache."""
    shadow_atlas_size: tuple[int, int] = (0, 0)
    """The width and height of the shadow atlas, in texels."""
    draw_calls: int = 0
    """The number of GL draw calls, in all passes."""
    triangles: int = 0
    """The number of mesh triangles drawn. A mesh counts again in each pass and shadow map."""
    frame_ms: float = 0
    """How long the whole frame took, in milliseconds."""
    system_ms: dict[str, float] = field(default_factory=dict)
    """How long each system took, in milliseconds, by name. Yours go by their class names."""
