"""Defines `Overlay`, the switches of the debug displays that are drawn over the HUD."""

from dataclasses import dataclass


@dataclass(slots=True)
class Overlay:
    """`app.overlay` switches the debug displays on and off. Each field may be assigned."""

    keys: bool = False
    """Whether the list of keys is shown. F1 switches it. In a window it starts as True.

    In a shipped game it starts as False.
    """
    stats: bool = False
    """Whether the statistics of `App.stats` are shown. F3 switches it."""
    shadow_maps: bool = False
    """Whether the shadow maps are shown. F5 switches it."""
    lights: bool = False
    """Whether each light's cone, range and shadow frusta are drawn. F6 switches it."""
    sandbox: bool = False
    """Whether the editor is open. F2 switches it. See docs/sandbox.md."""
    caption: str = ""
    """Text that is shown at the top of the window, in the middle."""
    fault: str = ""
    """The error that is shown after a broken hot reload or an error in play, or ""."""
    colliders: bool = False
    """Whether the outlines of colliders, Characters and joints are drawn."""
    navigation: bool = False
    """Whether the navigation mesh near the camera, and the paths of NavAgents, are drawn."""

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("caption", "fault") and not isinstance(value, str):
            raise TypeError(f"overlay.{name} must be text, not {value!r}")
        object.__setattr__(self, name, value)
