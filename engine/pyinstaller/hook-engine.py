"""Tells PyInstaller the modules, shaders and fonts that the engine loads at run time."""

from pathlib import Path

import pyglet
from PyInstaller.utils.hooks import collect_data_files, copy_metadata

from engine.core import paths
from engine.resources.font import FONT_PACKAGES

# pyglet chooses its modules by name as it runs, and importing one to list it may need a display.
_PYGLET = Path(pyglet.__file__).parent
hiddenimports = [
    ".".join(file.relative_to(_PYGLET.parent).with_suffix("").parts).removesuffix(".__init__")
    for file in _PYGLET.rglob("*.py")
]
hiddenimports.append("Imath")  # OpenEXR imports it from C++
datas = [(str(paths.SHADERS), "engine/_data/shaders")]
# The metadata holds the licences, which must ship with the game. slimgui also reads its own.
datas += copy_metadata("gloam", recursive=True)
for package in FONT_PACKAGES:
    hiddenimports.append(package)
    datas += collect_data_files(package, excludes=["*Italic*"])
