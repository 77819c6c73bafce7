"""A pydicom decoder for JPEG-LS and for lossless and 12-bit JPEG, on imagecodecs.

pydicom's own decoders for these are under the GPL, abort the process on a broken file, or hold up
every other thread.
"""

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

NAME = "zsdx"
DECODER_DEPENDENCIES = dict.fromkeys(
    (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes),
    ("imagecodecs",),
)


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def decode_frame(source: bytes, runner: DecodeRunner) -> memoryview:
    if b"\xff\xd9" not in source[-64:]:  # libjpeg would fill the rest with grey
        raise ValueError("The JPEG stream has no end marker.")
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        runner.set_option("planar_configuration", 0)
        values = imagecodecs.jpegls_decode(source)
    else:
        if runner.samples_per_pixel == 3:
            runner.set_option("photometric_interpretation", "RGB")
        values = imagecodecs.jpeg8_decode(source)
    return values.astype(f"<u{runner.bits_allocated // 8}", copy=False).ravel().view("u1").data


for _syntax in DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin(NAME, (__name__, "decode_frame"))
