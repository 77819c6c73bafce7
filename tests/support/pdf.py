"""Reading a PDF back."""

import io

from pypdf import PdfReader


def pages_of(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def text_of(pdf):
    return " ".join(pages_of(pdf))
