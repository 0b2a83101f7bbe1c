"""Taking JPEG files apart, and putting segments into them."""

import io
import struct

from PIL import Image

from paths import IMAGES

XMP_LABEL = b"http://ns.adobe.com/xap/1.0/\0"


def photo(mode="RGB", size=(1003, 701)):
    return Image.open(IMAGES / "coffee.png").resize(size).convert(mode)


def jpeg(image, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    return file.getvalue()


def segment(marker, payload):
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload


def with_segments(data, *segments):
    return data[:2] + b"".join(segments) + data[2:]


def coded_data(data):
    """All that follows the metadata at the start of the file."""
    at = 2
    while data[at + 1] >= 0xE0:
        at += 2 + struct.unpack_from(">H", data, at + 2)[0]
    return data[at:]


def xmp(attributes="", elements=""):
    return ('<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-'
            f'rdf-syntax-ns#"><rdf:Description rdf:about="" {attributes}>{elements}'
            "</rdf:Description></rdf:RDF></x:xmpmeta>").encode()
