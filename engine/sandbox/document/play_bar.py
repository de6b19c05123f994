"""The buttons for Play and Stop, and the marks that show which mode the sandbox is in."""

from slimgui import imgui

from engine.core.editor_overrides import EditorOverrides
from engine.sandbox import theme
from engine.sandbox.commands import Command
from engine.sandbox.document.play_mode import PlayMode

_PLAYING: theme.Rgba = (0.3, 0.85, 0.55, 1)
_BORDER = 3  # points
_LIVE = "Play and Step run the game itself, with all its tasks and no way back."
_KEEP = "Stop, and make the changes from play again."


def play_commands(play: PlayMode, overrides: EditorOverrides) -> list[Command]:
    """Return the bar's buttons. Live and Keep are among them only while they apply."""
    keep = [Command("Keep", "K", play.keep, tip=_KEEP)] if play.has_tuning else []
    live = Command("Live", "L", play.switch_to_game, play.runs_game_itself, tip=_LIVE)
    return [
        Command("Pause" if overrides.speed else "Play", "Space", play.play, overrides.speed > 0),
        Command("Step", ".", play.step),
        Command("Stop", "Shift+Space", play.stop if play.is_playing else None),
        *[live] * play.is_live,
        *keep,
    ]


def show_speed(play: PlayMode, overrides: EditorOverrides) -> None:
    imgui.set_next_item_width(90)
    flags = imgui.SliderFlags.ALWAYS_CLAMP
    _, play.speed = imgui.slider_float("##speed", play.speed, 0.02, 1, "speed %.2f", flags)
    overrides.speed = overrides.speed and play.speed


def mode_of(play: PlayMode, overrides: EditorOverrides) -> tuple[str, theme.Rgba]:
    """Return the name and the colour of the present mode."""
    if play.is_playing:
        return "Playing" if overrides.speed else "Playing, paused", _PLAYING
    if overrides.speed and play.runs_game_itself:
        return "Game running", theme.ACCENT
    return "Game held" if play.is_live else "Editing", theme.DISABLED


def frame_the_view(play: PlayMode, corner: tuple[float, float], end: tuple[float, float]) -> None:
    """Draw a coloured border inside a rectangle of the window, while a level is being played."""
    if play.is_playing:
        inset = _BORDER / 2
        low, high = (corner[0] + inset, corner[1] + inset), (end[0] - inset, end[1] - inset)
        draw_list = imgui.get_background_draw_list()
        draw_list.add_rect(low, high, theme.packed(_PLAYING), thickness=_BORDER)
