"""One real chest film, written in each form that users bring."""

import io
from functools import cache

import imagecodecs
import numpy as np
import pydicom
from PIL import Image, ImageOps
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate
from pydicom.tag import Tag

from tests.support.samples import CHEST
from zsdx.films.quiet import QUIET


@cache
def levels():
    """RG1 as displayed, from 0 to 1, at half size to keep the tests quick."""
    stored = pydicom.dcmread(CHEST).pixel_array.astype(np.float32)
    return 1 - np.clip(np.asarray(Image.fromarray(stored).reduce(2)) / 30000, 0, 1)


def bits(count, inverted=False):
    values = 1 - levels() if inverted else levels()
    return np.rint(values * (2**count - 1)).astype("u1" if count == 8 else "u2")


def dataset(pixels, stored=12, photometric="MONOCHROME2", **attributes):
    ds = Dataset()
    ds.SOPClassUID, ds.Modality = uid.ComputedRadiographyImageStorage, "CR"
    ds.set_pixel_data(pixels, photometric, stored)
    ds.update(attributes)
    return ds


def saved(ds, syntax=None):
    if syntax:
        ds.file_meta.TransferSyntaxUID = syntax
    out = io.BytesIO()
    pydicom.dcmwrite(out, ds, enforce_file_format=True)
    return out.getvalue()


def dicom(*args, **attributes):
    return saved(dataset(*args, **attributes))


def careless(ds, **attributes):
    """The file, with these attributes' bytes stored as they are."""
    ds = pydicom.dcmread(io.BytesIO(saved(ds)))
    for keyword, value in attributes.items():
        representation = pydicom.datadict.dictionary_VR(keyword)[:2]
        value += b" " * (len(value) % 2)
        ds[keyword] = RawDataElement(Tag(keyword), representation, len(value), value, 0, False, True)
    ds.set_original_encoding(False, True, ds._character_set)
    with QUIET:
        pydicom.dcmwrite(out := io.BytesIO(), ds)
    return out.getvalue()


def item(**attributes):
    """A sequence of one item."""
    made = Dataset()
    made.update(attributes)
    return [made]


def patient(name, number, date="20260102", pixels=None, **attributes):
    """A film in a study of its own."""
    return dicom(
        bits(8)[::2, ::2] if pixels is None else pixels,
        8,
        SpecificCharacterSet="ISO_IR 192",
        PatientName=name,
        PatientID=number,
        StudyDate=date,
        StudyInstanceUID=uid.generate_uid(),
        SeriesInstanceUID=uid.generate_uid(),
        **attributes,
    )


def wrapped(stream, syntax, stored=12):
    ds = dataset(bits(stored), stored, PixelData=encapsulate([bytes(stream)]))
    ds["PixelData"].VR = "OB"
    return saved(ds, syntax)


def compressed(syntax):
    ds = dataset(bits(12))
    ds.compress(syntax)
    return saved(ds)


def bare():
    ds, out = dataset(bits(12)), io.BytesIO()
    del ds.file_meta
    pydicom.dcmwrite(out, ds, implicit_vr=True)
    return out.getvalue()


def table(values, first=0, count=None):
    made = Dataset()
    made.add_new("LUTDescriptor", "US", [(count or len(values)) % 2**16, first, 16])
    made.add_new("LUTData", "OW", np.asarray(values).astype("<u2").tobytes())
    return [made]


def palette():
    ds = dataset(bits(8, inverted=True), 8, "PALETTE COLOR")
    for colour in ("Red", "Green", "Blue"):
        ds.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        ds.add_new(
            f"{colour}PaletteColorLookupTableData", "OW", (np.arange(256)[::-1] * 257).astype("<u2").tobytes()
        )
    return saved(ds)


def labelled():
    pixels = bits(12)
    pixels[20:50, 20:150] = 65535
    return dicom(pixels, 16)


def overlaid():
    pixels = bits(12)
    pixels[::7] |= 0x9000
    return dicom(bits(12), PixelData=pixels.tobytes())


def grey():
    return Image.fromarray(bits(8))


def picture(image, kind="PNG", **options):
    out = io.BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def exif_turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return picture(grey().rotate(90, expand=True), "JPEG", exif=exif, quality=95)


def resized(width):
    return grey().resize((width, round(width * grey().height / grey().width)), Image.Resampling.LANCZOS)


def ybr():
    colours = np.asarray(grey().convert("RGB").convert("YCbCr"))
    return dicom(colours, 8, "YBR_FULL")


FORMS = {
    "full-size original": CHEST.read_bytes,
    "plain DICOM": lambda: dicom(bits(12)),
    "MONOCHROME1": lambda: dicom(bits(12, True), 12, "MONOCHROME1"),
    "MONOCHROME1 and INVERSE": lambda: dicom(
        bits(12, True), 12, "MONOCHROME1", PresentationLUTShape="INVERSE"
    ),
    "INVERSE": lambda: dicom(bits(12, True), PresentationLUTShape="INVERSE"),
    "several windows": lambda: dicom(bits(12), WindowCenter=[2048, 300], WindowWidth=[4096, 100]),
    "empty window": lambda: dicom(bits(12), WindowCenter=None, WindowWidth=None),
    "window of no width": lambda: dicom(bits(12), WindowCenter=0, WindowWidth=0),
    "wide window": lambda: dicom(bits(12), 16, WindowCenter=32768, WindowWidth=65536),
    "sigmoid": lambda: dicom(bits(12), WindowCenter=2400, WindowWidth=3500, VOILUTFunction="SIGMOID"),
    "VOI LUT beside a window": lambda: dicom(
        bits(12) + 500, 16, VOILUTSequence=table(np.arange(4096) * 16, 500), WindowCenter=10, WindowWidth=20
    ),
    "VOI LUT of 65,536 entries": lambda: dicom(bits(16), 16, VOILUTSequence=table(np.arange(65536))),
    "modality LUT": lambda: dicom(bits(12, True), ModalityLUTSequence=table(np.arange(4096)[::-1])),
    "signed and rescaled": lambda: dicom(
        bits(12).astype("i2") - 2048, RescaleSlope=2, RescaleIntercept=100, WindowCenter=100, WindowWidth=8192
    ),
    "padding": lambda: dicom(np.pad(bits(12), 150, constant_values=60000), 16, PixelPaddingValue=60000),
    "burnt-in label": labelled,
    "overlay in the unused bits": overlaid,
    "8 bits": lambda: dicom(bits(8), 8),
    "implicit": lambda: saved(dataset(bits(12)), uid.ImplicitVRLittleEndian),
    "big endian": lambda: saved(
        dataset(bits(12), PixelData=bits(12).astype(">u2").tobytes()), uid.ExplicitVRBigEndian
    ),
    "deflated": lambda: saved(dataset(bits(12)), uid.DeflatedExplicitVRLittleEndian),
    "no preamble": bare,
    "RLE": lambda: compressed(uid.RLELossless),
    "JPEG-LS": lambda: compressed(uid.JPEGLSLossless),
    "JPEG 2000": lambda: compressed(uid.JPEG2000Lossless),
    "full-size JPEG 2000": (CHEST.parent / "RG1_J2KR.dcm").read_bytes,
    "HTJ2K": lambda: wrapped(imagecodecs.htj2k_encode(bits(16), reversible=True), uid.HTJ2KLossless, 16),
    "JPEG baseline": lambda: wrapped(picture(grey(), "JPEG", quality=95), uid.JPEGBaseline8Bit, 8),
    "JPEG 12-bit": lambda: wrapped(
        imagecodecs.jpeg8_encode(bits(12), 95, bitspersample=12), uid.JPEGExtended12Bit
    ),
    "JPEG lossless": lambda: wrapped(
        imagecodecs.jpeg8_encode(bits(12), lossless=True, bitspersample=12), uid.JPEGLosslessSV1
    ),
    "RGB capture": lambda: dicom(np.asarray(grey().convert("RGB")), 8, "RGB"),
    "YBR capture": ybr,
    "palette capture": palette,
    "one frame of many": lambda: dicom(bits(12), NumberOfFrames=1),
    "non-square pixels": lambda: dicom(np.repeat(bits(12), 2, axis=1), PixelSpacing=[0.4, 0.2]),
    "PNG": lambda: picture(grey()),
    "JPEG": lambda: picture(grey(), "JPEG", quality=85),
    "16-bit PNG": lambda: picture(Image.fromarray(bits(16))),
    "12 bits in a TIFF": lambda: picture(Image.fromarray(bits(12)), "TIFF"),
    "RGBA": lambda: picture(grey().convert("RGBA")),
    "palette PNG": lambda: picture(grey().convert("RGB").quantize(256, Image.Quantize.MEDIANCUT)),
    "dithered palette": lambda: picture(grey().convert("RGB").convert("P")),
    "CMYK": lambda: picture(grey().convert("CMYK"), "JPEG", quality=95),
    "tinted": lambda: picture(ImageOps.colorize(grey(), "black", "white", "#6080a8")),
    "WebP": lambda: picture(grey(), "WEBP", quality=90),
    "BMP": lambda: picture(grey(), "BMP"),
    "EXIF orientation": exif_turned,
    "black border": lambda: picture(ImageOps.expand(grey(), (300, 40), 0)),
    "white border": lambda: picture(ImageOps.expand(grey(), (60, 200), 255)),
    "gamma": lambda: picture(grey().point(lambda v: 255 * (v / 255) ** 1.5)),
    "256 px": lambda: picture(resized(256)),
    "512 px": lambda: picture(resized(512)),
    "5,000 px": lambda: picture(resized(4700), "JPEG", quality=90),
    "negative": lambda: picture(ImageOps.invert(grey())),
    "sideways": lambda: picture(grey().rotate(90, expand=True)),
    "upside down negative": lambda: picture(ImageOps.invert(grey()).rotate(180)),
}

MALFORMED = [
    *(
        b"",
        b" ",
        b"\\",
        b"\0\0",
        b"0",
        b"0\\0",
        b"-1",
        b"1e999",
        b"1e38",
        b"NaN",
        b"inf\\-inf",
        b"1,5",
        b"1.2.3",
    ),
    *(b"unknown", b"N/A", b"12\\13\\14", b"99999999", b"\xff\xfe\xfd", b"a\tb\x01", b"x" * 100),
]
"""Values that careless software leaves in any attribute."""
