"""Files that would unpack to more than any film, tried under a cap on memory and time."""

import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib

import imagecodecs
import numpy as np
import pytest
from pydicom import uid

from tests.support import forms

CAPPED = """
import json, resource, sys, pathlib, zsdx
from zsdx.films.sources import in_paths
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 700 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for source in in_paths([pathlib.Path(sys.argv[1])]):
    try:
        print(json.dumps([source.name, str(source.read().pixels.shape)]))
    except zsdx.FilmError as error:
        print(json.dumps([source.name, error.reason]))
"""
SMALL = np.zeros((128, 128), np.uint8)


def deflated():
    whole = forms.saved(forms.dataset(SMALL, 8), uid.DeflatedExplicitVRLittleEndian)
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    block = packer.compress(bytes(10**7)) + packer.flush(zlib.Z_FULL_FLUSH)
    return whole[: 144 + int.from_bytes(whole[140:144], "little")] + block * 500


def lying(stream, marker, offset, sizes, syntax):
    """A stream that says it is far larger than its DICOM header does."""
    stream = bytearray(stream)
    at = stream.index(marker) + offset
    stream[at : at + len(sizes)] = sizes
    return forms.wrapped(stream, syntax, 8)


def png():
    content = bytearray(imagecodecs.png_encode(SMALL))
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return content


def archive(count, size, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as made:
        for number in range(count):
            made.writestr(str(number), bytes(size))
    return packed.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_each_is_refused_with_its_cause_and_the_batch_goes_on(tmp_path):
    short, long = struct.pack(">HH", 60_000, 60_000), struct.pack(">II", 60_000, 60_000)
    wrong = "not of the size"
    cases = {
        "deflated": (deflated(), "unpacks to more than 200 MB"),
        "jpeg": (lying(imagecodecs.jpeg8_encode(SMALL), b"\xff\xc0", 5, short, uid.JPEGExtended12Bit), wrong),
        "jpeg-ls": (
            lying(imagecodecs.jpegls_encode(SMALL), b"\xff\xf7", 5, short, uid.JPEGLSLossless),
            wrong,
        ),
        "jpeg-2000": (
            lying(imagecodecs.jpeg2k_encode(SMALL), b"\xff\x4f\xff\x51", 8, long, uid.JPEG2000),
            wrong,
        ),
        "deep": (forms.dicom(SMALL, 8, Rows=9000, Columns=9000, BitsAllocated=64), "larger than 200 MB"),
        "png": (png(), "megapixels"),
        "big-member": (archive(1, 201 * 10**6), "larger than 200 MB"),
        "bzip2": (archive(1, 1000, zipfile.ZIP_BZIP2), "compression"),
        "many": (archive(5001, 1), "over 5,000 files"),
        "sound": (forms.dicom(forms.bits(12)), "(978, 921)"),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, tmp_path], text=True, timeout=120)
    results = [json.loads(line) for line in lines.splitlines()]
    for (path, result), (name, (_, expected)) in zip(results, sorted(cases.items()), strict=True):
        assert name in path
        assert expected in result
