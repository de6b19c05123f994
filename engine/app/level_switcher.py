"""Switches level, and reloads saved files, between two frames."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from engine.app.level_files import LevelFiles
from engine.app.runtime import Runtime
from engine.core import paths
from engine.core.errors import GloamError, say
from engine.resources.shader_file import ShaderFile
from engine.scripting import error_reports
from engine.scripting.level import Level, LoadSteps

if TYPE_CHECKING:
    from engine.app.hot_reloader import FileChanges, HotReloader


class LevelSwitcher:
    """Runs each frame, after starting a new or reloaded level if one is due.

    With `forgiving`, an error in the game is shown and the game goes on. Otherwise it is raised.
    """

    def __init__(
        self, runtime: Runtime, files: LevelFiles, *, reload: bool, forgiving: bool
    ) -> None:
        self._runtime, self._files, self._is_forgiving = runtime, files, forgiving
        self._to_edit: tuple[Path, dict[Path, bytes]] | None = None
        self._reload_after_play: FileChanges | None = None
        self._lasting_fault = ""  # the error of a changed file that could not be reloaded
        self._has_run = False  # an error before that leaves no good version to go on with
        self.next_level: LoadSteps | None = None
        self.on_loading: Callable[[], object] = bool  # called before a level is built
        self._reloader: HotReloader | None = None
        self._deferred_reload: FileChanges | None = None
        self._shader_fault = ""  # an error in a saved shader, which leaves the level running
        if reload:
            from engine.app import hot_reloader

            self._reloader = hot_reloader.HotReloader()

    def play(self, frame: Callable[[], object]) -> None:
        """Run `frame` once: in a new level if one is due and loads, or else in the present one."""
        try:
            is_played = self._start_level(frame)
        except Exception as error:
            self.report_error(error)
            is_played = False
        try:
            if not is_played:
                frame()
        except GloamError as error:
            if not self._runtime.sandbox.handle_error(error):
                raise
        self._has_run = True

    def report_error(self, error: Exception) -> None:
        """Show an error in the game's code, or raise it if the game cannot go on."""
        if self._runtime.sandbox.handle_error(error):
            return
        if not (self._is_forgiving and self._has_run):
            raise error
        overlay, summary = self._runtime.overlay, error_reports.summary(error)
        if summary != overlay.fault:
            print(error_reports.report(error), end="", file=sys.stderr, flush=True)
        overlay.fault = summary
        paths.record_read(*error_reports.files(error))

    def edit(self, path: Path, unsaved: dict[Path, bytes]) -> None:
        self._to_edit = path, unsaved

    def follow_file(self, level: Level, path: Path) -> None:
        paths.record_read(path)
        level.file, level.load_steps = path, [self._files.editor_loader(path)]

    def begin_playtest(self, unsaved: dict[Path, bytes], prepare: Callable[[], object]) -> None:
        self._files.unsaved = unsaved
        self.on_loading()
        try:
            self._runtime.level_worlds.set_aside(prepare)
        except BaseException:
            self._files.unsaved = {}
            raise

    def end_play(self) -> None:
        self._files.unsaved, self.next_level = {}, None
        self._runtime.level_worlds.go_back()

    def forget_play_error(self) -> None:
        self._runtime.overlay.fault = self._lasting_fault

    def close(self) -> None:
        if self._reloader:
            self._reloader.close()

    def _start_level(self, frame: Callable[[], object]) -> bool:
        """Switch or reload if that is due, and return whether the new level has run `frame`."""
        levels, overlay = self._runtime.level_worlds, self._runtime.overlay
        sandbox = self._runtime.sandbox
        while sandbox.requests:
            sandbox.requests.popleft()(self)
        if self._to_edit:
            (path, self._files.unsaved), self._to_edit = self._to_edit, None
            try:
                self._replace([self._files.editor_loader(path)], frame)
            finally:
                self._files.unsaved = {}
            return True
        load_steps, self.next_level = self.next_level, None
        if load_steps is not None and sandbox.allows_switch(
            lambda: setattr(self, "next_level", load_steps)
        ):
            self._replace(load_steps, frame)
            return True
        saved, self._deferred_reload = self._deferred_reload, None
        if self._reload_after_play and not sandbox.is_trying:
            saved, self._reload_after_play = self._reload_after_play, None
        if self._reloader and not saved:
            is_broken = overlay.fault not in ("", self._shader_fault)
            saved = self._reloader.take_changes(levels.current.level.imports, is_broken=is_broken)
        if not saved:
            return False
        try:
            return self._reload(saved, frame)
        except Exception as error:
            self._lasting_fault = error_reports.summary(error)
            raise

    def _reload(self, saved: "FileChanges", frame: Callable[[], object]) -> bool:
        """Reload what has changed, and return whether a new level has run `frame`."""
        from engine.app.hot_reloader import PlayerSnapshot, reload_resources

        levels, sandbox = self._runtime.level_worlds, self._runtime.sandbox
        if saved.shaders:
            self._runtime.reload_shaders()
        reload_resources(saved.assets)
        if saved.user_shaders:
            self._reload_user_shaders(saved)
        if saved.level:
            if sandbox.is_trying:
                self._reload_after_play = saved
                return False
            if not sandbox.allows("Reloading", lambda: setattr(self, "_deferred_reload", saved)):
                return False
            ShaderFile.forget_all()  # a shader may have been refused only for the old params
            player = PlayerSnapshot(self._runtime.scene)

            def first_frame() -> None:
                player.restore()
                frame()

            self._replace(levels.current.level.load_steps, first_frame)
        self._runtime.overlay.fault = self._lasting_fault = ""
        say(f"reloaded {', '.join(file.name for file in saved.files)}")
        return saved.level

    def _reload_user_shaders(self, saved: "FileChanges") -> None:
        """Reload each shader that works, then raise the error of one that does not."""
        errors = []
        for shader in saved.user_shaders:
            try:
                self._runtime.renderer.shaders.reload_user_file(shader)
            except GloamError as error:
                errors.append(error)
        self._runtime.visibility.forget()
        if errors and not saved.level:
            self._shader_fault = error_reports.summary(errors[0])
            raise errors[0]

    def _replace(self, load_steps: LoadSteps, frame: Callable[[], object]) -> None:
        overlay, was_running = self._runtime.overlay, self._has_run
        shown_error, overlay.fault, self._has_run = overlay.fault, "", False
        try:
            self.on_loading()
            self._runtime.level_worlds.replace(load_steps, frame)
        except BaseException:
            overlay.fault = shown_error
            raise
        else:
            self._lasting_fault = ""
        finally:
            self._has_run = was_running
