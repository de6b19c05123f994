"""What is drawn over the scene: the keys, a caption and the debug displays."""

from dataclasses import dataclass


@dataclass(slots=True)
class Overlay:
    """Which parts are shown. Each switch has a key."""

    keys: bool = False
    stats: bool = False
    shadow_maps: bool = False
    lights: bool = False
    sandbox: bool = False
    caption: str = ""
    fault: str = ""  # what is wrong with the last save

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("caption", "fault") and not isinstance(value, str):
            raise TypeError(f"overlay.{name} must be text, not {value!r}")
        object.__setattr__(self, name, value)
