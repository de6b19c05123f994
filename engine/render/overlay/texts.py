"""Builds the rows of text in the overlay's panels."""

import textwrap

from engine.components.settings import Settings
from engine.core.input_state import InputState
from engine.core.stats import Stats
from engine.render.overlay.panels import GAP, Row

PLAYING_ROWS: list[Row] = [("F8", "stop, and go back to editing")]

_ERROR_WIDTH, _ERROR_LINES = 80, 12
_MOVES = ("forward", "strafe_left", "backward", "strafe_right")
_ARROWS = ("up", "left", "down", "right")
_ENGINE_KEYS = (
    ("show_sandbox", "sandbox"),
    ("show_stats", "statistics"),
    ("next_view", "next view"),
    ("show_shadow_maps", "shadow maps"),
    ("show_lights", "light shapes"),
    ("switch_bounce", "bounce light"),
    ("fullscreen", "fullscreen"),
    ("screenshot", "screenshot"),
    ("show_keys", "hide these keys"),
)


def key_rows(
    controls: InputState, *, walking: bool, flying: bool, jumping: bool, flashlight: bool
) -> list[Row]:
    """Return the list of keys: the game's, those for moving, and the engine's."""

    def keys_of(name: str) -> list[str]:
        return [key for key in controls.keys(name) if not key.startswith("pad_")]

    def first_keys(*names: str) -> str:
        return "  ".join(controls.label(name) for name in names if keys_of(name))

    def cluster(keys: tuple[str, ...]) -> str:
        return "arrows" if keys == _ARROWS else " ".join(map(controls.label, keys))

    rows = [(first_keys(name), label) for name, label in controls.labelled_keys()]
    if flashlight:
        rows.append((first_keys("flashlight"), "flashlight"))
    if walking:
        layouts = zip(*map(keys_of, _MOVES), strict=False)
        rows += [GAP] * bool(rows)
        rows.append((", ".join(map(cluster, layouts)), "move"))
        rows += [(first_keys("rise", "sink"), "up, down")] * flying
        rows += [(first_keys("jump", "crouch"), "jump, crouch")] * (jumping and not flying)
        rows += [(first_keys("sprint"), "sprint"), ("Mouse, wheel", "look, zoom")]
    rows += [GAP] * bool(rows)
    rows += [(first_keys(name), label) for name, label in _ENGINE_KEYS]
    pausing = keys_of("pause") if "pause" in controls.game_bindings() else []
    if set(pausing) & set(keys_of("leave")):  # a PauseMenu takes the key first
        rows.append((first_keys("pause"), "menu"))
    else:
        rows.append((first_keys("leave"), "free the mouse, then quit" if walking else "quit"))
    return [row for row in rows if row[0] or row == GAP]  # an action may have no key


def stat_rows(stats: Stats, settings: Settings, frame_seconds: float) -> list[Row]:
    """Return the statistics. `frame_seconds` is the mean time of recent frames."""
    rate = f"{1000 * frame_seconds:.1f} ms, {1 / frame_seconds:.0f} fps" if frame_seconds else "-"
    width, height = stats.shadow_atlas_size
    return [
        ("frame", rate),
        *((f"   {name}", f"{time:.2f} ms") for name, time in stats.system_ms.items()),
        GAP,
        ("entities", f"{stats.entities:,}, {stats.meshes_visible:,} meshes in view"),
        ("lights", f"{stats.lights}, {stats.lights_visible} in view"),
        ("draws", f"{stats.draw_calls}, {stats.triangles:,} triangles"),
        ("shadows", f"{stats.lights_shadowed}, atlas {width} x {height}"),
        ("shadow maps", f"{stats.shadow_views}, {stats.shadow_views_drawn} redrawn"),
        ("settings", f"{settings.pipeline}, {settings.quality}, msaa {settings.msaa}"),
        ("view", settings.view),
    ]


def error_rows(message: str) -> list[Row]:
    """Return the panel that shows a game's error, wrapped and cut to fit."""
    lines = [part for line in message.splitlines() for part in textwrap.wrap(line, _ERROR_WIDTH)]
    rows = [("", line) for line in lines[:_ERROR_LINES]] or [("", "")]
    return [("Error", rows[0][1]), *rows[1:], GAP, ("", "Save again when it is mended.")]
