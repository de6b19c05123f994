"""What `gloam render` writes: one frame, numbered frames, or an animation."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from engine.app.app import App
from engine.core.errors import BadFileError
from engine.core.progress import Progress
from engine.core.writing import drafting, writing

_RATE = 60  # frames a second
_NUMBER = re.compile("#+")


def shoot(app: App, count: int, path: Path) -> None:
    if path.suffix.lower() not in Image.registered_extensions():
        raise BadFileError(f"{path} does not end like a picture: try .png")
    if Image.registered_extensions()[path.suffix.lower()] not in Image.SAVE:
        raise BadFileError(f"Pillow reads {path.suffix} but cannot write it: try .png")
    if not path.parent.is_dir():  # now, and not after all the frames
        raise BadFileError(f"{path} cannot be written: there is no folder {path.parent}")
    with Progress(f"drawing {path.name}") as progress:

        def frames() -> Iterator[int]:
            for number in range(1, count + 1):
                app.step(1 / _RATE)
                progress.report(number / count)
                yield number

        if places := _NUMBER.search(path.stem):
            for number in frames():
                stem = _NUMBER.sub(str(number).zfill(len(places[0])), path.stem, count=1)
                save(app.screenshot(), path.with_stem(stem))
        elif path.suffix.lower() == ".webp" and count > 1:
            _animate((app.screenshot() for _ in frames()), count, path)
        else:
            for _ in frames():
                pass
            save(app.screenshot(), path)


def save(image: Image.Image, path: Path) -> None:
    with drafting(path) as draft, writing(path):
        image.save(draft)


def _animate(pictures: Iterator[Image.Image], count: int, path: Path) -> None:
    """As one image that is drawn again at each `seek`, or Pillow would hold every frame at once."""
    reel = next(pictures)

    def seek(frame: int) -> None:
        if frame:
            reel.paste(next(pictures))

    vars(reel).update(n_frames=count, seek=seek)
    durations = [1000 * (frame + 1) // _RATE - 1000 * frame // _RATE for frame in range(count)]
    encoded = io.BytesIO()  # the game runs meanwhile, and its errors are not the file's
    reel.save(encoded, "WEBP", save_all=True, duration=durations, quality=90)
    with drafting(path) as draft, writing(path):
        draft.write_bytes(encoded.getvalue())
