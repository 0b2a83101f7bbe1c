"""AVIF and HEIC files as phones make them, put together from pictures that libvips has coded."""

import struct
import subprocess
import tempfile
from dataclasses import dataclass, field

from PIL import Image


def box(name, body=b""):
    return struct.pack(">I4s", 8 + len(body), name.encode()) + body


def full_box(name, body=b"", version=0, flags=0):
    return box(name, struct.pack(">I", version << 24 | flags) + body)


def first_box(data, name):
    start = data.index(name.encode()) - 4
    return data[start:start + int.from_bytes(data[start:start + 4], "big")]


def size(width, height):
    return full_box("ispe", struct.pack(">II", width, height))


def nclx(primaries, transfer):
    return box("colr", b"nclx" + struct.pack(">HHHB", primaries, transfer, 6, 0x80))


@dataclass
class Item:
    kind: str
    data: bytes
    properties: list = field(default_factory=list)
    references: dict = field(default_factory=dict)  # from a type to items' numbers, from 1
    hidden: bool = False


def coded(pixels, suffix, *properties, quality=90, **more):
    """One picture. HEVC pads sides that are odd or shorter than 64."""
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(pixels).save(f"{folder}/a.ppm")
        subprocess.run(["vips", "copy", "a.ppm", f"a.{suffix}[Q={quality},effort=0,strip]"],
                       cwd=folder, check=True)
        with open(f"{folder}/a.{suffix}", "rb") as file:
            data = file.read()
    kind, setup = ("av01", "av1C") if suffix == "avif" else ("hvc1", "hvcC")
    return Item(kind, first_box(data, "mdat")[8:],
                [first_box(data, setup), size(*pixels.shape[1::-1]), *properties], **more)


def grid(columns, rows, width, height, tiles, *properties):
    return Item("grid", struct.pack(">4B2H", 0, 0, rows - 1, columns - 1, width, height),
                [size(width, height), *properties], {"dimg": list(tiles)})


def exif_item(block, *described):
    return Item("Exif", b"\0\0\0\6Exif\0\0" + block, references={"cdsc": described}, hidden=True)


def xmp_item(packet, *described):
    return Item("mime", packet, references={"cdsc": described}, hidden=True)


def property_boxes(items):
    known = list(dict.fromkeys(each for item in items for each in item.properties))
    essential = (b"av1C", b"hvcC", b"irot", b"imir", b"clap", b"auxC")
    lists = b"".join(struct.pack(">HB", number, len(item.properties)) + bytes(
        known.index(each) + 1 | (each[4:8] in essential) << 7 for each in item.properties)
        for number, item in enumerate(items, 1))
    return box("iprp", box("ipco", b"".join(known)) +
               full_box("ipma", struct.pack(">I", len(items)) + lists))


def container(*items, more=b""):
    """The first item is the primary one."""
    brand = b"avif" if any(item.kind == "av01" for item in items) else b"heic"
    infos = references = b""
    for number, item in enumerate(items, 1):
        content = b"application/rdf+xml\0" if item.kind == "mime" else b""
        infos += full_box("infe", struct.pack(">HH4sx", number, 0, item.kind.encode()) + content,
                          2, item.hidden)
        for kind, targets in item.references.items():
            references += box(kind, struct.pack(f">{2 + len(targets)}H", number, len(targets),
                                                *targets))

    def head(offset):
        places = struct.pack(">HH", 0x4400, len(items))
        for number, item in enumerate(items, 1):
            places += struct.pack(">HHHII", number, 0, 1, offset, len(item.data))
            offset += len(item.data)
        return box("ftyp", brand + bytes(4) + b"mif1miaf" + brand) + full_box("meta", (
            full_box("hdlr", bytes(4) + b"pict" + bytes(13)) + full_box("pitm", b"\0\1") +
            full_box("iinf", struct.pack(">H", len(items)) + infos) + full_box("iloc", places) +
            (full_box("iref", references) if references else b"") + property_boxes(items) + more))

    return head(len(head(0)) + 8) + box("mdat", b"".join(item.data for item in items))
