"""Parses the JSON of a scene file, and words its syntax errors."""

import collections
import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec

from engine.core import limits
from engine.loaders.scene.format import VERSION, SceneFile


def read_scene(path: Path) -> bytes:
    """Return a scene file's contents, unless it is too large."""
    limits.TEXT_FILE.check(path.stat().st_size)
    return path.read_bytes()


def digest_of(data: bytes) -> str:
    """Return what tells one version of a scene file from another."""
    return hashlib.sha256(data).hexdigest()


def parse(data: bytes) -> tuple[SceneFile, str]:
    """Return a file's tables and its text. Raises ValueError, naming the place of an error."""
    try:
        text = data.decode(json.detect_encoding(data), "surrogatepass")
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: {_cause(error)}") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start} is not UTF-8: save the file as UTF-8") from None
    except RecursionError:
        raise ValueError("its brackets are nested too deeply for a scene") from None
    # Before the rest: a later version's keys would only be reported as unknown.
    version = document.get("version", VERSION) if isinstance(document, dict) else VERSION
    if isinstance(version, int) and not 1 <= version <= VERSION:
        remedy = "update Gloam" if version > VERSION else f'write "version": {VERSION}'
        raise ValueError(f"it is version {version}, and this Gloam reads 1 to {VERSION}: {remedy}")
    return msgspec.convert(document, SceneFile), text


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 20]
    # Python 3.13 points at the comma, and earlier ones at the bracket.
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no comma after the last item"
    if after.startswith(("/", "#")):
        return "JSON allows no comments"
    return f"{error.msg}, but found {after!r}" if after else "the file ends too soon"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    merged = dict(pairs)
    if len(merged) < len(pairs):
        [(key, _)] = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} stands twice in the object with {', '.join(merged)}")
    return merged
