"""Lists all that the engine does differently when a CPU draws in place of a GPU."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class SoftwareTuning:
    """Switches for the code that only a software rasteriser gains from. A GPU has them all off.

    `Driver.tuning` builds it, and other code reads these fields and never the driver's name.
    """

    # Compile only the code that the scene's lights need: see lighting/light_variant.py.
    unrolled_lights: bool = False
    # Bin lights in each frame that moves the camera. Shading with a margin would take longer.
    tight_clusters: bool = False
    # Filter colour maps with four taps in the shader. Mesa's own is several times slower.
    shader_anisotropy: bool = False
    # Flush a lit pass of many triangles in a few pieces. Mesa sets them up on the calling thread,
    # and its other threads shade none of them until a flush.
    early_flushes: bool = False
    # Spend a draw call to cull even a few back faces in a shadow map. A floor's would fill it.
    eager_culling: bool = False
    # Ask whether any light is bright enough to bloom, and skip the blurs if none is.
    conditional_bloom: bool = False
    # Enlarge the scene with a shader. Mesa's blit is several times slower.
    shader_upscale: bool = False
    # Keep a window's picture in the window's own layout, so that showing it is a plain copy.
    flipped_target: bool = False
    # Choose the render scale from whole frames' times, and not from GPU timer queries.
    frame_time_resolution: bool = False
    # Start a window on low quality with no MSAA, unless the game or the player chose otherwise.
    starts_on_low_quality: bool = False
    # Refine a window's view while it stands still: see app/refining/.
    refines_still_views: bool = False
    # Compile on threads even if the driver offers to. Mesa compiles most at the first draw.
    compiler_threads: bool = False

    @classmethod
    def all_on(cls) -> "SoftwareTuning":
        return cls(**{field.name: True for field in fields(cls)})
