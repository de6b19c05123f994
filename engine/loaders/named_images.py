"""Finds and decodes the images of an FBX or a PLY file, which loads without any that is missing."""

import contextlib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

from engine.core import limits
from engine.core.errors import BadFileError, LimitError
from engine.loaders.confinement import OutsideFolderError, is_file
from engine.loaders.load_context import LoadContext
from engine.resources.image_data import ImageData, pixel_count

_FOLDERS = ("textures", "../textures", "../../textures")  # where asset packs keep their images
_EXPORTED = (".png", ".jpg", ".jpeg", ".tga")  # what packs ship in place of the artist's .psd


def find_image(names: Sequence[str], context: LoadContext) -> Path | None:
    """Return the image that the first of `names` to be found means, or warn and return None.

    Failing those, it is looked for in the usual folders, and then with other suffixes.
    """
    problem, folders = None, dict[Path, str]()
    own = PureWindowsPath(names[0]) if names else PureWindowsPath()
    usual = [f"{folder}/" for folder in (".", f"{context.path.stem}.fbm", *_FOLDERS) if own.name]
    for folder, name in [*(("", it) for it in names), *((it, own.name) for it in usual)]:
        try:
            path = context.confinement.find(folder + name, image=True)
        except OutsideFolderError as error:
            problem = problem or f"it is drawn without a texture: {error}"
            continue
        if is_file(path):
            return path
        problem = problem or f"there is no {path}, so it is drawn without that texture"
        if folder:
            folders[path.parent] = folder
    for place, folder in folders.items():
        for name in _exported_copies(own.stem, place):
            with contextlib.suppress(OutsideFolderError):
                if is_file(path := context.confinement.find(folder + name, image=True)):
                    return path
    context.warn(problem or "a texture names no file, and is left out")
    return None


def decode_images(
    sources: Iterable[Path | bytes], context: LoadContext
) -> dict[Path | bytes, ImageData]:
    """Decode files and embedded images in parallel. Warn of any that is damaged, and omit it."""
    sources = list(dict.fromkeys(sources))
    limits.MODEL_PIXELS.check(sum(map(pixel_count, sources)))
    images = {}
    with ThreadPoolExecutor() as pool:
        tasks = {it: pool.submit(ImageData.of, it, upright=False) for it in sources}
        for source, task in tasks.items():
            try:
                images[source] = task.result()
            except LimitError:
                raise
            except BadFileError as error:
                context.warn(f"it is drawn without a texture: {error}")
    return images


def _exported_copies(stem: str, folder: Path) -> list[str]:
    """Return the names in a folder that have this stem and the suffix of a common image format."""
    wanted = {(stem + suffix).casefold() for suffix in _EXPORTED}
    with contextlib.suppress(OSError):
        return sorted(it.name for it in folder.iterdir() if it.name.casefold() in wanted)
    return []
