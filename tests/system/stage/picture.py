"""Real images, each of them different."""

import struct
import zlib


def png(label: str) -> bytes:
    """One row of grey pixels, whose shades are the label's bytes."""
    row = label.encode()
    header = struct.pack(">IIBBBBB", len(row), 1, 8, 0, 0, 0, 0)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(b"\0" + row)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(name, data) for name, data in chunks)


def chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
