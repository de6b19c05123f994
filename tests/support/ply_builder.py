"""Writes small PLY files for tests, binary or text."""

import struct

CODES = {"uchar": "B", "ushort": "H", "int": "i", "float": "f", "double": "d"}
FORMATS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
XYZ, RGB = "float x,float y,float z", "uchar red,uchar green,uchar blue"
INDICES = "list uchar int vertex_indices"


def ply(form="ascii", comment="", **elements):
    """Return a file. An element is its properties, separated by commas, and its rows."""
    header, body = f"ply\nformat {form} 1.0\ncomment {comment}\n", b""
    for name, (properties, rows) in elements.items():
        header += f"element {name} {len(rows)}\n"
        header += "".join(f"property {it}\n" for it in properties.split(","))
        for row in rows:
            numbers = []
            for words, value in zip(map(str.split, properties.split(",")), row, strict=True):
                is_list = words[0] == "list"
                numbers += [(words[1], len(value))] if is_list else []
                numbers += [(words[-2], it) for it in (value if is_list else [value])]
            if form == "ascii":
                body += " ".join(str(number) for _, number in numbers).encode() + b"\n"
            else:
                body += b"".join(struct.pack(FORMATS[form] + CODES[k], it) for k, it in numbers)
    return f"{header}end_header\n".encode() + body
