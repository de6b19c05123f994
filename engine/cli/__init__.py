"""The `gloam` command."""

from engine.cli.commands import main

__all__ = ["main"]
