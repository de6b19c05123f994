"""Writes the output of `gloam render`: one frame, numbered frames, or an animation."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from engine.app.app import App
from engine.core.errors import BadFileError
from engine.core.progress import Progress
from engine.core.writing import atomic_write, writing

_FRAME_RATE = 60  # frames a second
_NUMBER = re.compile("#+")


def export_frames(app: App, count: int, path: Path) -> None:
    """Run `count` frames and save them to `path`.

    A run of # in the name is replaced by each frame's number. A .webp file holds several frames as
    an animation. Any other path gets the last frame only. The first frame that is saved is settled.
    """
    if path.suffix.lower() not in Image.registered_extensions():
        raise BadFileError(f"{path} does not end like a picture: try .png")
    if Image.registered_extensions()[path.suffix.lower()] not in Image.SAVE:
        raise BadFileError(f"Pillow reads {path.suffix} but cannot write it: try .png")
    if not path.parent.is_dir():  # fail now, not after drawing every frame
        raise BadFileError(f"{path} cannot be written: there is no folder {path.parent}")
    with Progress(f"drawing {path.name}") as progress:

        def frames(settled: int) -> Iterator[int]:
            for number in range(1, count + 1):
                app.step(1 / _FRAME_RATE)
                if number == settled:
                    app.settle()
                progress.report(number / count)
                yield number

        if digits := _NUMBER.search(path.stem):
            for number in frames(settled=1):
                stem = _NUMBER.sub(str(number).zfill(len(digits[0])), path.stem, count=1)
                save(app.screenshot(), path.with_stem(stem))
        elif path.suffix.lower() == ".webp" and count > 1:
            _save_animation((app.screenshot() for _ in frames(settled=1)), count, path)
        else:
            for _ in frames(settled=count):
                pass
            save(app.screenshot(), path)


def save(image: Image.Image, path: Path) -> None:
    """Save an image, so that a failure leaves any old file whole."""
    with atomic_write(path) as draft, writing(path):
        image.save(draft)


def _save_animation(images: Iterator[Image.Image], count: int, path: Path) -> None:
    """Save frames as an animated WebP, with only one of them in memory at a time.

    Pillow is given a single image whose `seek` draws the next frame into it.
    """
    image = next(images)

    def seek(frame: int) -> None:
        if frame:
            image.paste(next(images))

    vars(image).update(n_frames=count, seek=seek)
    durations = [
        1000 * (frame + 1) // _FRAME_RATE - 1000 * frame // _FRAME_RATE for frame in range(count)
    ]
    encoded = io.BytesIO()  # so that an error in the game is not reported as a write error
    image.save(encoded, "WEBP", save_all=True, duration=durations, quality=90)
    with atomic_write(path) as draft, writing(path):
        draft.write_bytes(encoded.getvalue())
