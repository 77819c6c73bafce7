"""Reading a PDF back."""

import io

from pypdf import PdfReader


def text_of(pdf):
    return " ".join(" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages)
