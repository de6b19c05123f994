"""The Files panel, which shows the game's files by folder and lets them be dragged."""

import math
from pathlib import Path

from slimgui import imgui
from slimgui.imgui import MouseButton

from engine.audio.mixer import Controls, Voice
from engine.core import paths
from engine.core.errors import GloamError
from engine.resources.audio import read_audio
from engine.sandbox import theme
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.files import tiles
from engine.sandbox.files.drops import Drops
from engine.sandbox.files.kinds import KINDS
from engine.sandbox.files.listing import MOST_ENTRIES, Entry, Folder, Listing, folded
from engine.sandbox.files.thumbnails import Thumbnail, Thumbnails
from engine.sandbox.gui import printable
from engine.sandbox.host import EditorHost
from engine.sandbox.painter import Painter

_HINTS = {
    "scene": "Drag it into the view as a prefab. A double click opens it.",
    "model": "Drag it into the view. A double click adds it.",
    "texture": "Drag it onto a mesh or a field, or a panorama onto the sky.",
    "sound": "Drag it into the view or onto a field. A double click plays it, or stops it.",
    "shader": "Drag it onto a mesh or a field.",
    "font": "Drag it onto a field.",
}
_TOOLTIP_WIDTH = 340  # points


class FilesPanel:
    """Shows one folder, or with a filter what matches in it and under it. It outlasts a level."""

    def __init__(self, host: EditorHost, files: FileCommands, painter: Painter) -> None:
        self._host, self._files, self._painter = host, files, painter
        self._thumbnails = Thumbnails(host.renderer.device)
        self._listing: Listing | None = None
        self._level: object = None
        self._folder: Folder = ()
        self._filter, self._kind = "", ""
        self._entries: tuple[object, object, list[Entry]] = None, None, []
        self._versions: dict[Entry, paths.Version] = {}
        self._chosen: Entry | None = None
        self._dragged: Entry | None = None
        self._voice: Voice | None = None

    @property
    def folder(self) -> Path | None:
        """The folder that was last shown, if any."""
        return self._listing.root.joinpath(*self._folder) if self._listing else None

    @property
    def dragged(self) -> Path | None:
        return self._listing.path_of(self._dragged) if self._listing and self._dragged else None

    def update(self, state: EditorState, drops: Drops, *, is_shown: bool) -> None:
        """Follow the level's folder, and take in thumbnails. Call it before `show`."""
        self._thumbnails.update(self._host.clock.dt)
        if not is_shown:
            self.stop_sound()
        is_cancelled = imgui.is_key_pressed(imgui.Key.KEY_ESCAPE)
        if not is_shown or is_cancelled or imgui.is_mouse_clicked(MouseButton.RIGHT):
            self._dragged = None
        if self._level != (level := (state, self._files.path)) and (is_shown or self._listing):
            self._level, root = level, drops.game_folder
            if not self._listing or self._listing.root != root:
                self._listing, self._folder, self._dragged = Listing(root), (), None
                self._versions.clear()

    def show(self, state: EditorState, drops: Drops) -> None:
        if not (listing := self._listing):
            return
        count = listing.count
        listing.update(self._host.clock.dt)
        if listing.count != count:
            self._versions.clear()
        while self._folder and self._folder not in listing.folders:
            self._folder = self._folder[:-1]
        self._show_header(listing)
        entries = self._matching(listing)
        imgui.push_id(printable(self._folder))  # so that each folder has its own scroll position
        if imgui.begin_child("tiles"):
            if not entries:
                imgui.text_wrapped(self._why_empty(listing))
            elif opened := self._show_tiles(listing, entries):
                state.set_status("")
                with state.showing_errors():
                    self._open(opened, listing.path_of(opened), drops)
        imgui.end_child()
        imgui.pop_id()

    def show_drag(self, words: str) -> None:
        """Draw the dragged file beside the mouse, with what dropping it there would do."""
        if not imgui.is_mouse_down(MouseButton.LEFT):
            self._dragged = None
        if (entry := self._dragged) and self._listing and imgui.begin_tooltip():
            thumbnail = self._thumbnail(self._listing, entry)
            tiles.draw_picture(entry, thumbnail, imgui.get_cursor_screen_pos(), self._painter)
            imgui.dummy((tiles.SIDE, tiles.SIDE))
            imgui.same_line()
            imgui.begin_group()
            imgui.text(printable(entry.name))
            imgui.text_colored(theme.ACCENT, words)
            imgui.end_group()
            imgui.end_tooltip()

    def close(self) -> None:
        self.stop_sound()
        self._thumbnails.close()

    def _show_header(self, listing: Listing) -> None:
        right = imgui.get_cursor_pos_x() + imgui.get_content_region_avail()[0]
        names = listing.root.name or str(listing.root), *self._folder
        for depth, name in enumerate(names):
            if depth and depth < len(names) - 3:
                continue
            if depth:
                imgui.text_disabled("/")
                imgui.same_line()
            if imgui.button(f"{printable(name)[:20].replace('##', '# #')}##folder {depth}"):
                self._folder, self._filter = self._folder[:depth], ""
            imgui.same_line()
        if listing.is_cut_short:
            imgui.text_colored(theme.ERROR, f"Only the first {MOST_ENTRIES:,} are listed")
            imgui.same_line()
        imgui.set_cursor_pos_x(max(imgui.get_cursor_pos_x(), right - 257))
        imgui.set_next_item_width(90)
        if imgui.begin_combo("##kind", f"{self._kind.title()}s" if self._kind else "All"):
            for kind in ("", *KINDS):
                if imgui.selectable(f"{kind.title()}s" if kind else "All", kind == self._kind)[0]:
                    self._kind = kind
            imgui.end_combo()
        imgui.same_line()
        imgui.set_next_item_width(-1)
        _, self._filter = imgui.input_text_with_hint("##file filter", "Filter", self._filter)

    def _matching(self, listing: Listing) -> list[Entry]:
        wanted = self._folder, self._filter, self._kind
        if self._entries[0] is not listing.folders or self._entries[1] != wanted:
            words, depth = folded(self._filter).split(), len(self._folder)
            found = listing.folders.get(self._folder, [])
            if words or self._kind:
                kinds = [self._kind] if self._kind else KINDS
                under = sorted(it for it in listing.folders if it[:depth] == self._folder)
                found = [it for at in under for it in listing.folders[at] if it.kind in kinds]
            for word in words:
                found = [it for it in found if word in it.key]
            self._entries = listing.folders, wanted, found
        return self._entries[2]

    def _why_empty(self, listing: Listing) -> str:
        if not listing.count:
            return "Looking for files."
        if self._filter or self._kind:
            return "No file matches."
        where = printable(listing.root)
        return f"{where} has no models, textures, sounds or scenes yet. Drop some on this window."

    def _show_tiles(self, listing: Listing, entries: list[Entry]) -> Entry | None:
        """Draw the rows that are in view, and return an entry that was double-clicked."""
        width, height = imgui.get_content_region_avail()
        columns, opened = max(int(width // tiles.WIDTH), 1), None
        first, scroll = int(imgui.get_scroll_y() // tiles.HEIGHT), imgui.get_scroll_y()
        end = math.ceil((scroll + height) / tiles.HEIGHT)
        for index in range(first * columns, min(end * columns, len(entries))):
            entry, (row, column) = entries[index], divmod(index, columns)
            imgui.set_cursor_pos((column * tiles.WIDTH, row * tiles.HEIGHT))
            imgui.push_id(index)
            imgui.invisible_button(printable(entry.name), (tiles.WIDTH, tiles.HEIGHT))
            imgui.pop_id()
            thumbnail = self._thumbnail(listing, entry)
            tiles.draw_tile(entry, thumbnail, self._painter, is_chosen=entry == self._chosen)
            if imgui.is_item_clicked():
                self._chosen = entry
                opened = entry if imgui.is_mouse_double_clicked(MouseButton.LEFT) else None
            if entry.kind == "folder":
                continue
            if imgui.is_item_active() and imgui.is_mouse_dragging(MouseButton.LEFT):
                if self._chosen == entry:  # a drag that was cancelled does not begin again
                    self._dragged, self._chosen = entry, None
            elif not self._dragged:
                _show_tooltip(entry, thumbnail)
        imgui.set_cursor_pos((0, math.ceil(len(entries) / columns) * tiles.HEIGHT))
        imgui.dummy((0, 0))
        return opened

    def _thumbnail(self, listing: Listing, entry: Entry) -> Thumbnail | None:
        if entry.kind == "folder":
            return None
        if entry not in self._versions:
            self._versions[entry] = paths.version_of(path := listing.path_of(entry))
            self._thumbnails.check(path)
        side = round(tiles.SIDE * self._host.display.pixel_ratio)
        return self._thumbnails.get(self._versions[entry], listing.root, side)

    def _open(self, entry: Entry, path: Path, drops: Drops) -> None:
        if entry.kind == "folder":
            self._folder = *entry.folder, entry.name
        elif entry.kind == "scene":
            self._files.open(path)
        elif entry.kind == "model":
            drops.add_ahead(path)
        elif entry.kind == "sound":
            audio, voice = read_audio(path), self._voice
            self.stop_sound()
            if voice and voice.audio is audio and not voice.has_ended:
                return
            if not (mixer := self._host.speakers and self._host.speakers.mixer()):
                raise GloamError(f"{entry.name} cannot be played: there is no sound device")
            self._voice = Voice(audio, Controls())
            mixer.play([self._voice])

    def stop_sound(self) -> None:
        if self._voice:
            self._voice.stop()
        self._voice = None


def _show_tooltip(entry: Entry, thumbnail: Thumbnail | None) -> None:
    if not imgui.begin_item_tooltip():
        return
    imgui.push_text_wrap_pos(_TOOLTIP_WIDTH)
    imgui.text(printable(Path(*entry.folder, entry.name)))
    if thumbnail and thumbnail.error:
        imgui.text_colored(theme.ERROR, printable(" ".join(thumbnail.error.split())))
    else:
        if thumbnail and thumbnail.note:
            imgui.text_colored(theme.ACCENT, printable(thumbnail.note))
        imgui.text_disabled(_HINTS[entry.kind])
    imgui.pop_text_wrap_pos()
    imgui.end_tooltip()
