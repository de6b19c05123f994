"""The names of keys and buttons, and those that each action has by default."""

import string

from engine.core.errors import unknown

WAYS = ("up", "left", "down", "right")
PAD_BUTTONS = ("a", "b", "x", "y", "back", "start")
PAD_BUTTONS_BY_SIDE = ("shoulder", "trigger", "stick")
FUNCTION_KEYS = tuple(f"f{number}" for number in range(1, 13))
MODIFIERS = frozenset(side + it for side in "lr" for it in ("shift", "ctrl", "alt", "command"))
KEYS = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *FUNCTION_KEYS,
        *(f"num_{digit}" for digit in string.digits),
        *("up", "down", "left", "right", "space", "enter", "escape", "tab", "backspace"),
        *("insert", "delete", "home", "end", "pageup", "pagedown"),
        *MODIFIERS,
        *("minus", "plus", "equal", "comma", "period", "slash", "backslash", "semicolon"),
        *("apostrophe", "grave", "bracketleft", "bracketright"),
        *("mouse_left", "mouse_middle", "mouse_right"),
        *(f"pad_{button}" for button in (*PAD_BUTTONS, *WAYS)),
        *(f"pad_{side}{button}" for side in "lr" for button in PAD_BUTTONS_BY_SIDE),
        *(f"pad_{side}stick_{way}" for side in "lr" for way in WAYS),
    ]
)
_COMMON_MISNAMES = {
    "esc": "escape",
    "return": "enter",
    "control": "lctrl",
    "click": "mouse_left",
    **{modifier: f"l{modifier}" for modifier in ("shift", "ctrl", "alt", "command")},
    **{f"{button}_mouse": f"mouse_{button}" for button in ("left", "middle", "right")},
}
DEFAULT_BINDINGS = {
    "forward": ("w", "up", "pad_lstick_up"),
    "strafe_left": ("a", "left", "pad_lstick_left"),
    "backward": ("s", "down", "pad_lstick_down"),
    "strafe_right": ("d", "right", "pad_lstick_right"),
    **{f"look_{way}": (f"pad_rstick_{way}",) for way in WAYS},
    "jump": ("space", "pad_a"),
    "crouch": ("c", "pad_b"),
    "rise": ("space", "pad_a"),
    "sink": ("c", "pad_b"),
    "sprint": ("lshift", "rshift", "pad_lstick"),
    "flashlight": ("f", "pad_y"),
    "show_keys": ("f1",),
    "show_sandbox": ("f2",),
    "show_stats": ("f3",),
    "next_view": ("f4",),
    "show_shadow_maps": ("f5",),
    "show_lights": ("f6",),
    "switch_bounce": ("f7",),
    "fullscreen": ("f11",),
    "screenshot": ("f12",),
    "leave": ("escape",),
}


def checked_key(key: str) -> str:
    """Return a key's name, or raise an error that suggests the right one."""
    if not isinstance(key, str):
        raise TypeError(f"a key is a name in quotes, each an argument of its own, not {key!r}")
    if key not in KEYS:
        refuse_misname(key)
        raise ValueError(unknown("key", key, sorted(KEYS)))
    return key


def refuse_misname(name: str) -> None:
    """Raise a ValueError for a name that people often give a key, such as "esc"."""
    if name in _COMMON_MISNAMES:
        raise ValueError(f"unknown key {name!r}: did you mean {_COMMON_MISNAMES[name]!r}?")
