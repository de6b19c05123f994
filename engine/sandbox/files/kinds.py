"""Tells from a file's name what it is to the editor."""

from pathlib import Path

from engine.components.model import PREFAB_SUFFIX, SUFFIXES

SOUND_SUFFIXES = (".wav", ".ogg", ".flac", ".mp3")
HDR_SUFFIXES = (".hdr", ".exr")
_SUFFIXES = {
    "scene": (PREFAB_SUFFIX,),
    "model": SUFFIXES,
    "texture": (
        *(".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".gif", ".tif", ".tiff"),
        *(".dds", ".ktx2", ".basis", *HDR_SUFFIXES),
    ),
    "sound": SOUND_SUFFIXES,
    "shader": (".glsl", ".frag", ".vert"),
    "font": (".ttf", ".otf"),
}
KINDS = tuple(_SUFFIXES)
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes}


def kind_of(file: Path | str) -> str | None:
    """Return one of `KINDS`, or None for a file that the editor has no use for."""
    name = str(file)
    return _BY_SUFFIX.get(name[name.rfind(".") :].lower())
