"""The Frame panel, which lists the passes in order, each with its times, draws and picture."""

from slimgui import imgui
from slimgui.imgui import WindowFlags

from engine.render.pass_pictures import PassPicture
from engine.render.pass_recorder import PassKey, PassRecord, PassRecorder
from engine.sandbox import theme
from engine.sandbox.gui import printable
from engine.sandbox.host import EditorHost
from engine.sandbox.outliner_rows import label_of
from engine.sandbox.painter import Painter
from engine.sandbox.viewport.projection import Area

_PICTURE, _ROW = (64, 36), 40  # points
_PERIOD = 0.25  # seconds over which times are averaged: faster than this, they cannot be read
_COLUMNS = {"CPU ms": 56, "GPU ms": 56, "Draws": 48, "Triangles": 76}  # with their widths
_FIXED = WindowFlags.NO_DECORATION | WindowFlags.NO_MOVE | WindowFlags.NO_FOCUS_ON_APPEARING
_AROUND_LARGE = 20, 66  # points that the large picture leaves to its margins and its words
_BAR = (0.45, 0.7, 1, 0.8)


class FrameView:
    """Has the renderer record its passes while the panel is shown, and not otherwise."""

    def __init__(self, host: EditorHost, painter: Painter) -> None:
        self._host, self._painter = host, painter
        self._recorder: PassRecorder | None = None
        self._samples: dict[PassKey, list[tuple[float, float | None]]] = {}
        self._times: dict[PassKey, tuple[float, float | None]] = {}  # CPU and GPU, in ms
        self._age = 0.0

    def set_shown(self, *, is_shown: bool) -> None:
        renderer = self._host.renderer
        if is_shown and not self._recorder:
            self._recorder = renderer.recorder = PassRecorder(renderer)
            self._samples, self._times = {}, {}
        elif self._recorder and not is_shown:
            self._recorder.delete()
            self._recorder = renderer.recorder = None

    def show(self) -> None:
        if not (recorder := self._recorder):
            return
        ratio, records = self._host.display.pixel_ratio, recorder.records
        recorder.room = _PICTURE[0] * ratio, _PICTURE[1] * ratio
        self._average(recorder)
        enabled = [it for it in records if it.is_enabled]
        flags = imgui.TableFlags.SCROLL_Y | imgui.TableFlags.PAD_OUTER_X
        if not imgui.begin_table("passes", 2 + len(_COLUMNS), flags):
            return
        imgui.table_setup_scroll_freeze(0, 2)
        for name, width in {"Picture": _PICTURE[0], "Pass": 0, **_COLUMNS}.items():
            fit = imgui.TableColumnFlags["WIDTH_FIXED" if width else "WIDTH_STRETCH"]
            imgui.table_setup_column(name, fit, width)
        for name in ("", "Pass", *_COLUMNS):
            imgui.table_next_column()
            imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + _indent(name) * (name in _COLUMNS))
            imgui.text_disabled(name)
        imgui.table_next_column()
        imgui.table_next_column()
        imgui.text_colored(theme.ACCENT, f"All {len(enabled)}")
        if off := [it.key[1] for it in records if not (it.is_enabled or it.camera)]:
            imgui.same_line()
            imgui.text_disabled(printable(f"off: {', '.join(off)}"))
        self._show_numbers(enabled, 0)
        longest = max((self._longest(it) for it in enabled), default=0)
        for record in enabled:
            self._show_row(recorder, record, self._longest(record) / (longest or 1))
        imgui.end_table()

    def show_enlarged(self, area: Area) -> None:
        """Cover the view with the picture that was clicked, if any."""
        if not ((recorder := self._recorder) and recorder.enlarged):
            return
        size, ratio = (
            (area.right - area.left, area.bottom - area.top),
            self._host.display.pixel_ratio,
        )
        across, down = (max(it - less, 1) for it, less in zip(size, _AROUND_LARGE, strict=True))
        recorder.large_room, (key, name) = (across * ratio, down * ratio), recorder.enlarged
        record = next((it for it in recorder.records if it.key == key and it.written), None)
        if not record or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            recorder.enlarged = None
            return
        imgui.set_next_window_pos((area.left, area.top))
        imgui.set_next_window_size(size)
        imgui.set_next_window_bg_alpha(1)
        if imgui.begin("enlarged", flags=_FIXED)[0]:
            if imgui.button("Close"):
                recorder.enlarged = None
            imgui.same_line()
            imgui.text_colored(theme.ACCENT, _name_of(record))
            imgui.same_line()
            imgui.set_next_item_width(170)
            if imgui.begin_combo("##slot", name):
                for slot in record.written:
                    if imgui.selectable(slot.name, slot.name == name)[0]:
                        recorder.enlarged = key, slot.name
                imgui.end_combo()
            if picture := record.large_picture:
                width, height = picture.source_size
                imgui.same_line()
                imgui.text_disabled(f"{width} x {height}, {picture.slot.format}")
                imgui.text_disabled(picture.words)
                self._draw(picture, (across, down))
        imgui.end()

    def _show_row(self, recorder: PassRecorder, record: PassRecord, share: float) -> None:
        imgui.table_next_row(min_row_height=_ROW)
        imgui.table_next_column()
        is_enlarged = bool(recorder.enlarged and recorder.enlarged[0] == record.key)
        corner, label = imgui.get_cursor_pos(), "##pass {1} {0} {2}".format(*record.key)
        flags = imgui.SelectableFlags.SPAN_ALL_COLUMNS
        if imgui.selectable(printable(label), is_enlarged, flags, (0, _PICTURE[1]))[0]:
            has_picture = record.written and not is_enlarged
            recorder.enlarged = (record.key, record.written[0].name) if has_picture else None
        imgui.set_cursor_pos(corner)
        if record.picture:
            self._draw(record.picture, _PICTURE)
        imgui.dummy(_PICTURE)
        imgui.table_next_column()
        (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()[0]
        imgui.set_cursor_screen_pos((x, y + 3))
        imgui.text(_name_of(record))
        if record.written:
            imgui.same_line()
            imgui.text_disabled(record.written[0].name)
        low, high = (x, y + 25), (x + max(width * share, 2), y + 29)
        imgui.get_window_draw_list().add_rect_filled(low, high, theme.packed(_BAR), 2)
        self._show_numbers([record], 10)

    def _show_numbers(self, records: list[PassRecord], lowered: float) -> None:
        times = [self._times[it.key] for it in records]
        known = [gpu for _, gpu in times if gpu is not None]
        for text in (
            f"{sum(cpu for cpu, _ in times):.2f}",
            f"{sum(known):.2f}" if known else "-",
            f"{sum(it.draw_calls for it in records):,}",
            f"{sum(it.triangles for it in records):,}",
        ):
            imgui.table_next_column()
            x, y = imgui.get_cursor_pos()
            imgui.set_cursor_pos((x + _indent(text), y + lowered))
            (imgui.text_disabled if text in ("0", "0.00", "-") else imgui.text)(text)

    def _draw(self, picture: PassPicture, room: tuple[float, float]) -> None:
        """Draw a picture in the middle of some room at the cursor, on whole pixels."""
        (x, y), ratio = imgui.get_cursor_screen_pos(), self._host.display.pixel_ratio
        width, height = (it / ratio for it in picture.texture.size)
        left, top = x + (room[0] - width) // 2, y + (room[1] - height) // 2
        image = self._painter.image_id(picture.texture)
        low, high = (left, top), (left + width, top + height)
        imgui.get_window_draw_list().add_image(image, low, high, (0, 1), (1, 0))

    def _longest(self, record: PassRecord) -> float:
        cpu, gpu = self._times[record.key]
        return max(cpu, gpu or 0)

    def _average(self, recorder: PassRecorder) -> None:
        self._age += self._host.clock.dt
        for it in recorder.records:
            sample = it.cpu_seconds, recorder.gpu_seconds.get(it.key)
            self._samples.setdefault(it.key, []).append(sample)
        if self._age >= _PERIOD or self._samples.keys() - self._times.keys():
            self._times = {}
            for key, samples in self._samples.items():
                cpu, gpu = [it for it, _ in samples], [it for _, it in samples if it is not None]
                mean = 1000 * sum(gpu) / len(gpu) if gpu else None
                self._times[key] = 1000 * sum(cpu) / len(cpu), mean
            self._samples, self._age = {}, 0


def _name_of(record: PassRecord) -> str:
    name = printable(record.key[1])
    return f"{name}, for {label_of(record.camera)}" if record.camera else name


def _indent(text: str) -> float:
    """Return the space that sets text flush right in its cell."""
    return max(imgui.get_content_region_avail()[0] - imgui.calc_text_size(text)[0], 0)
