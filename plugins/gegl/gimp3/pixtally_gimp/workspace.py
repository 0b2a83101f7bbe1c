"""Runs the pixtally command on pixels of GIMP's, which pass through NPY files."""

import csv
import io
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gi.repository import Babl, Gegl, Gimp

from .procedure import Failure

# tools/gimp-install brings its own copy. Otherwise it is on the PATH.
OWN_COMMAND = Path(__file__).parent.parent / "cli" / "pixtally"
SAMPLES = {"u8": "u1", "u16": "u2", "u32": "u4", "half": "f2", "float": "f4", "double": "f8"}
MASK = "Y u8"


def area_of(layer: Any) -> Any:
    """In the image's coordinates, as are all areas here."""
    _, x, y = layer.get_offsets()
    return Gegl.Rectangle.new(x, y, layer.get_width(), layer.get_height())


def within(drawable: Any, area: Any) -> Any:
    _, x, y = drawable.get_offsets()
    return Gegl.Rectangle.new(area.x - x, area.y - y, area.width, area.height)


def stored_format(layer: Any) -> str:
    if layer.is_indexed():
        return "R'G'B'A u8" if layer.has_alpha() else "R'G'B' u8"
    return str(Babl.get_name(layer.get_format()))


def has_filters(layer: Any) -> bool:
    return any(each.get_visible() for each in layer.get_filters())


def read(drawable: Any, area: Any, babl: str) -> bytes:
    buffer = drawable.get_buffer()
    return bytes(buffer.get(within(drawable, area), 1, babl, Gegl.AbyssPolicy.NONE))


def read_as_seen(layer: Any, area: Any, babl: str) -> bytes:
    """A layer's buffer lacks its filters, and a group's may be old. So a copy is merged."""
    if not layer.is_group() and not has_filters(layer):
        return read(layer, area, babl)
    copy = layer.get_image().duplicate()
    try:
        twin = copy.get_layer_by_tattoo(layer.get_tattoo())
        Gimp.Selection.none(copy)
        twin.set_lock_content(False)
        if twin.is_group():
            twin.set_visible(True)
            twin = twin.merge()
        twin.merge_filters()
        return read(twin, area, babl)
    finally:
        copy.delete()


class Workspace:
    """A private folder for the command's files, and a progress bar."""

    def __init__(self, activity: str) -> None:
        self.temporary = TemporaryDirectory(prefix="pixtally-")
        self.folder = Path(self.temporary.name)
        Gimp.progress_init(activity)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        Gimp.progress_end()
        self.temporary.cleanup()

    def put(self, name: str, pixels: bytes, area: Any, babl: str) -> None:
        sample = SAMPLES[re.split("[ -]", babl)[1]]
        channels = len(pixels) // (area.width * area.height * int(sample[1]))
        shape = (area.height, area.width, channels)
        header = repr({"descr": f"<{sample}", "fortran_order": False, "shape": shape})
        with open(self.folder / name, "wb") as file:
            file.write(b"\x93NUMPY\x01\x00\x76\x00" + f"{header:117}\n".encode())
            file.write(pixels)

    def put_layer(self, name: str, layer: Any, area: Any, babl: str = "") -> None:
        babl = babl or stored_format(layer)
        self.put(name, read_as_seen(layer, area, babl), area, babl)

    def put_selection(self, name: str, image: Any, area: Any) -> None:
        self.put(name, read(image.get_selection(), area, MASK), area, MASK)

    def get(self, name: str) -> bytes:
        """The samples of an NPY file."""
        with open(self.folder / name, "rb") as file:
            file.seek(int.from_bytes(file.read(10)[8:], "little"), io.SEEK_CUR)
            return file.read()

    def run(self, words: str) -> str:
        """Returns what the command prints. The words hold no text of the user's."""
        command = str(OWN_COMMAND) if OWN_COMMAND.exists() else "pixtally"
        done = subprocess.run([command, *words.split()], cwd=self.folder, capture_output=True)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            said = re.sub(r"(?m)^pixtally: ([\w.-]+: )*", "", said)
            raise Failure(said[:1].upper() + said[1:] or "Pixtally has crashed.")
        return done.stdout.decode()

    def table(self, words: str) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.run(f"{words} --format csv"))))
