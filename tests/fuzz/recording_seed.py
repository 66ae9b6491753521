"""Writes the records of a real recording and of made-up ones, once for each format."""

import struct
import sys
import tempfile
import zlib
from pathlib import Path

import invented
from harness import ROOT

FILE_HEADER_BYTES = CHUNK_HEADER_BYTES = 12
FORMATS = 9


def records_of(path):
    rest, stored = path.read_bytes()[FILE_HEADER_BYTES:], b""
    while rest:
        end = CHUNK_HEADER_BYTES + struct.unpack_from("<I", rest)[0]
        stored += rest[CHUNK_HEADER_BYTES:end]
        rest = rest[end:]
    return zlib.decompressobj(wbits=-15).decompress(stored)


with tempfile.TemporaryDirectory() as scratch:
    for recording in (ROOT / "tests/recordings/version-1.ptr",
                      invented.everything(Path(scratch, "everything")),
                      invented.waiting(Path(scratch, "waiting"))):
        for choice in range(FORMATS):
            seed = bytes([choice, 0]) + records_of(recording)
            Path(sys.argv[1], f"{recording.stem}-{choice}").write_bytes(seed)
