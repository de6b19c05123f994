"""The editor's child process that makes thumbnails. Each line of input or output is JSON."""

import base64
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from engine.app.app import App, runtime_of
from engine.components import Camera, LightComponent
from engine.components.settings import Settings
from engine.core import paths
from engine.core.errors import GloamError, GraphicsError
from engine.maths import geometry
from engine.maths.color import linear_to_srgb
from engine.resources.audio import read_audio
from engine.resources.font import read_font
from engine.resources.image_data import ImageData
from engine.resources.shader_file import ShaderFile
from engine.resources.sky_images import read_light
from engine.sandbox.files.kinds import kind_of

Made = tuple[Image.Image | None, str]  # a picture, and a few words on the file

_OVERSAMPLING = 2
_BACK = np.array([0.5, 0.45, 0.74]) / np.linalg.norm([0.5, 0.45, 0.74])  # towards the camera
_FIELD_OF_VIEW = 24  # degrees
_SKY = "#e4e8f0", "#b4b8c0", "#55524e"
_WAVE, _LETTERS = (115, 215, 160), (220, 222, 230)


class Studio:
    """Draws models and scenes, one after another, in an App with no window."""

    def __init__(self) -> None:
        self._app: App | None = None

    def draw(self, path: Path, game: Path, side: int) -> Made:
        size = side * _OVERSAMPLING
        if not self._app:
            settings = Settings(quality="low", msaa=0, bounce=False, sky=_SKY, render_scale=1)
            self._app = App((size, size), headless=True, settings=settings)
            self._app.spawn(
                LightComponent("directional"), position=(-1, 3, 2), look_at=(0, 0, 0), shadow=False
            )
        app, runtime = self._app, runtime_of(self._app)
        app.resize((size, size))
        runtime.overrides.speed, runtime.overrides.hides_hud = 0, True
        runtime.current.level.registry.keeps_unknown = True
        with paths.relative_to_script(sys._getframe(), game / path.name):  # noqa: SLF001
            root = app.spawn(path)
        try:
            made = self._photograph(app)
        except BaseException:
            self.close()  # whatever the file has left in the world goes with it
            raise
        app.destroy(root)
        return made

    def close(self) -> None:
        if self._app:
            self._app.close()
        self._app = None

    def _photograph(self, app: App) -> Made:
        runtime = runtime_of(app)
        app.step(0, only=["transforms"])
        runtime.raycaster.catch_up()
        points = runtime.raycaster.hull_points(np.flatnonzero(runtime.scene.entities))
        if not len(points):
            return None, "it has no mesh"
        centre, extent = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        seen = (points - centre) @ geometry.basis_facing(_BACK[None])[0]
        reach = np.abs(seen[:, :2]).max(axis=1) / np.tan(np.radians(_FIELD_OF_VIEW / 2))
        distance = max(float((1.08 * reach + seen[:, 2]).max()), 1e-4)
        lens = Camera(fov=_FIELD_OF_VIEW, near=distance / 50, far=distance * 4)
        camera = app.spawn(lens, position=centre + _BACK * distance, look_at=centre)
        app.step(0)
        picture = app.screenshot()
        picture.putalpha(Image.fromarray(np.isfinite(app.capture("depth"))).convert("L"))
        app.destroy(camera)
        size = " x ".join(f"{it:.3g}" for it in extent)
        return picture.reduce(_OVERSAMPLING), f"{size} m"


def answer(request: dict[str, Any], studio: Studio) -> dict[str, Any]:
    """Return a file's thumbnail and a note on it, or the error that reading it gives."""
    path, game, side = Path(request["file"]), Path(request["game"]), request["side"]
    try:
        paths.set_game_folder(game)
        if (kind := kind_of(path)) in ("model", "scene"):
            picture, note = studio.draw(path, game, side)
        else:
            picture, note = _MAKERS[kind or "texture"](path, side)
    except GraphicsError as error:  # the file may be sound
        return {"note": f"no thumbnail: {error}"}
    except (GloamError, OSError, ValueError) as error:
        return {"error": str(error).replace(f"{game}{os.sep}", "")}
    if picture is None:
        return {"note": note}
    pixels = base64.b64encode(picture.convert("RGBA").tobytes()).decode()
    return {"note": note, "size": picture.size, "pixels": pixels}


def _texture(path: Path, side: int) -> Made:
    if (light := read_light(path)) is not None:
        step = max(max(light.shape) // (2 * side), 1)
        small, size = light[::step, ::step], light.shape[1::-1]
        picture = Image.fromarray((255 * linear_to_srgb(small / (1 + small))).astype(np.uint8))
    else:
        picture = Image.fromarray(ImageData.of(path).pixels)
        size = picture.size
    scale = side / max(picture.size)
    width, height = (max(round(it * scale), 1) for it in picture.size)
    resample = Image.Resampling.NEAREST if scale > 1 else Image.Resampling.BOX
    return picture.resize((width, height), resample), f"{size[0]} x {size[1]} pixels"


def _sound(path: Path, side: int) -> Made:
    audio, bars = read_audio(path), 19
    parts = np.array_split(audio.samples, bars)
    peaks = np.array([max(int(it.max(initial=0)), -int(it.min(initial=0))) for it in parts])
    picture = Image.new("RGBA", (4 * side, 4 * side), (*_WAVE, 0))
    pitch, middle = 4 * side / (bars + 3), 2 * side
    for index, peak in enumerate(peaks / max(peaks.max(), 1)):
        left, half = pitch * (index + 1.7), max(1.2 * side * peak, 0.3 * pitch)
        box = left, middle - half, left + 0.6 * pitch, middle + half
        ImageDraw.Draw(picture).rounded_rectangle(box, 0.25 * pitch, _WAVE)
    channels = "mono" if audio.samples.shape[1] == 1 else "stereo"
    return picture.reduce(4), f"{audio.seconds:.3g} s, {channels}"


def _shader(path: Path, side: int) -> Made:
    return None, ", ".join(ShaderFile(path).code.uniforms)


def _font(path: Path, side: int) -> Made:
    picture, font = Image.new("RGBA", (side, side), (*_LETTERS, 0)), read_font(path)
    ImageDraw.Draw(picture).text((side / 2,) * 2, "Aa", _LETTERS, font.sized(side // 2), "mm")
    return picture, ""


_MAKERS = {"texture": _texture, "sound": _sound, "shader": _shader, "font": _font}


def main() -> None:
    """Answer each line of the input, until the editor closes it."""
    studio = Studio()
    with os.fdopen(os.dup(1), "w") as answers:
        os.dup2(2, 1)  # what a library prints must not pass for an answer
        for line in sys.stdin:
            ShaderFile.forget_all()
            with paths.recording_reads() as read:
                made = answer(json.loads(line), studio)
            own = (it for it in read.values() if not it[0].is_relative_to(paths.SHADERS))
            made["read"] = [(str(path), *stamp) for path, *stamp in own]
            print(json.dumps(made), file=answers, flush=True)
    studio.close()


if __name__ == "__main__":
    main()
