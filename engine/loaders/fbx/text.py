"""Parses a text FBX file into records."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.core import limits
from engine.loaders.fbx.records import PackedArray, Record
from engine.loaders.text_numbers import NotANumberError, line_at, parse_numbers, refuse_utf16

_TOKEN = re.compile(
    rb"""(?:[\s,]++|;[^\r\n]*+)*+(?:
        "(?P<string>[^"]*+)"
      | (?P<whole>[-+]?\d{1,19})(?![^\s,;{}])
      | (?P<name>[A-Za-z_][\w|]*+)[ \t]*+:
      | \*(?P<length>\d{1,18})\s*+\{(?:\s++|;[^\r\n]*+)*+(?:a[ \t]*:)?(?P<array>[^{}]*+)\}
      | (?P<word>[^\s,;{}"*]++)
      | (?P<open>\{) | (?P<close>\}) | (?P<end>\Z) | (?P<stray>.)
    )""",
    re.VERBOSE,
)
_COMMENT = re.compile(rb";[^\r\n]*")
_VERSION = re.compile(rb";\s*FBX (\d)\.(\d)\.")
_ESCAPES = {"&quot;": '"', "&cr;": "\r", "&lf;": "\n"}
_NOT_FBX = "it is not an FBX file, binary or text"


def parse_text(data: bytes, report: Callable[[float], object]) -> tuple[Record, int]:
    """Return the record that holds all of a file's records, and the file's version."""
    limits.TEXT_FILE.check(len(data))
    refuse_utf16(data)
    data = data.removeprefix(b"\xef\xbb\xbf").rstrip(b"\0\x1a")
    root = Record("file", [], [])
    open_records, record = [root], None
    for count, token in enumerate(_TOKEN.finditer(data)):
        kind = token.lastgroup or "end"
        if kind == "name":
            record = Record(token[kind].decode(), [], [])
            open_records[-1].children.append(record)
        elif kind == "close" and len(open_records) > 1:
            open_records.pop()
            record = None
        elif kind == "end":
            break
        elif record is None or kind in ("close", "stray"):
            line, found = (
                line_at(data, token.start(kind)),
                token[kind][:40].decode(errors="replace"),
            )
            raise ValueError(
                f"line {line}: {found!r} is out of place" if root.children else _NOT_FBX
            )
        elif kind == "open":
            open_records.append(record)
            record = None
        else:
            record.values.append(_value(kind, token))
        if not count % 4096:
            limits.FBX_VALUES.check(count)
            report(token.end() / max(len(data), 1))
    if len(open_records) > 1:
        raise ValueError(f"it is cut short, inside {open_records[1].name[:60]}")
    if not root["Objects"] and not root["FBXHeaderExtension"]:
        raise ValueError(_NOT_FBX)
    heading = _VERSION.search(data, 0, 256)
    stated = 1000 * int(heading[1]) + 100 * int(heading[2]) if heading else 7400
    version = root["FBXHeaderExtension"]["FBXVersion"].number(stated)
    return root, version if isinstance(version, int) else stated


def _value(kind: str, token: re.Match[bytes]) -> Any:
    if kind == "whole":
        return int(token[kind])
    if kind == "array":
        return PackedArray(int(token["length"]), functools.partial(_parsed_array, token))
    text = token[kind].decode(errors="surrogateescape")
    if kind == "word":
        try:
            return float(text)
        except ValueError:
            return text
    for escape, letter in _ESCAPES.items() if "&" in text else ():
        text = text.replace(escape, letter)
    return text


def _parsed_array(token: re.Match[bytes]) -> NDArray[Any]:
    """Parse an array. It has whole numbers if all its words are such, since times need 64 bits."""
    text = _COMMENT.sub(b"", token["array"]).replace(b",", b" ")
    is_whole = not text.translate(None, b"0123456789+- \t\r\n")
    try:
        values = parse_numbers(text, np.int64 if is_whole else np.float64)
    except NotANumberError as error:
        line = line_at(token.string, token.start("array")) + line_at(text, error.offset) - 1
        raise ValueError(f"line {line}: {error}") from None
    if len(values) != (length := int(token["length"])):
        line = line_at(token.string, token.start("length"))
        raise ValueError(f"line {line}: it declares {length:,} numbers, and has {len(values):,}")
    return values
