"""The PyInstaller hook for Gloam, which PyInstaller finds through an entry point."""

from pathlib import Path


def hook_folders() -> list[str]:
    """Return the folders in which PyInstaller looks for hooks."""
    return [str(Path(__file__).parent)]
