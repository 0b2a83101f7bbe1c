"""GEGL with the built module, inside the test process and as the `gegl` command."""

import os
import subprocess
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from gegl import descriptors
from paths import BUILD, IMAGES

MODULE_FOLDER = BUILD / "plugins" / "gegl"
if not (MODULE_FOLDER / "pixtally.so").exists():
    pytest.skip("built without the GEGL module", allow_module_level=True)

import gi  # noqa: E402

gi.require_version("Gegl", "0.4")
from gi.repository import Gegl  # noqa: E402

SYSTEM_FOLDER = subprocess.check_output(
    ["pkg-config", "--variable=pluginsdir", "gegl-0.4"], text=True
).strip()
ENVIRONMENT = {
    "GEGL_PATH": f"{MODULE_FOLDER}:{SYSTEM_FOLDER}",
    "GEGL_SWAP": str(BUILD / "cache" / "gegl-swap"),
    "XDG_CACHE_HOME": str(BUILD / "cache"),
}

with mock.patch.dict(os.environ, ENVIRONMENT, PIXTALLY_PLUGIN_PATH=str(BUILD / "tests" / "gegl")):
    Gegl.init(None)

FILTERS = {d.name: d for d in descriptors.on_layers() if d.name != "sample"}
IMAGE_FILTERS = [name for name, d in FILTERS.items() if d.flags & descriptors.MAKES_IMAGE]
PLOT_FILTERS = [name for name in FILTERS if name not in IMAGE_FILTERS]

DEPTHS = {"uint8": "u8", "uint16": "u16", "uint32": "u32"}
DEPTHS |= {"float16": "half", "float32": "float", "float64": "double"}


def encoding(pixels, curve="'"):
    """The babl format of an array shaped height x width x channels."""
    channels = pixels.shape[2]
    model = "".join(name + curve for name in ("Y" if channels < 3 else "RGB"))
    return f"{model}{'' if channels % 2 else 'A'} {DEPTHS[pixels.dtype.name]}"


def picture(channels=3, dtype="uint8", name="astronaut.png"):
    """A part of a photograph with a face, in odd sizes, using all bits and all kinds of alpha."""
    random = np.random.default_rng(6)
    colour = np.asarray(Image.open(IMAGES / name).convert("L" if channels < 3 else "RGB"))
    values = np.atleast_3d(colour)[41:212, 140:319] / 255
    if dtype != "uint8":
        values = values * 0.9 + random.random(values.shape) / 255
    if channels % 2 == 0:
        alpha = np.ones(values.shape[:2])
        alpha[:9], alpha[-20:] = 0, random.random((20, values.shape[1]))
        values = np.dstack([values, alpha])
    whole = np.dtype(dtype).kind == "u"
    return (np.rint(values * np.iinfo(dtype).max) if whole else values).astype(dtype)


def tilted_page():
    """Lines that run off the page, so that the command would enlarge it."""
    y, x = np.mgrid[:200, :300]
    return np.where((y + x / 12) % 20 < 4, 20, 235).astype("uint8")[..., None]


def make_buffer(pixels, origin=(0, 0), babl=None):
    babl = babl or encoding(pixels)
    buffer = Gegl.Buffer.new(babl, *origin, pixels.shape[1], pixels.shape[0])
    buffer.set(buffer.get_extent(), babl, pixels.tobytes())
    return buffer


class Graph:
    """One operation between buffers."""

    def __init__(self, name, pixels=None, aux=None, origin=(0, 0), babl=None, **properties):
        self.root = Gegl.Node()
        self.operation = f"pixtally:{name}"
        self.node = self.root.create_child(self.operation)
        if pixels is not None:
            self.buffer = make_buffer(pixels, origin, babl)
            self.feed("input", "gegl:buffer-source", buffer=self.buffer)
        if aux is not None:
            self.feed("aux", "gegl:buffer-source", buffer=make_buffer(aux, (-7, 1000), babl))
        self.set(**properties)

    def feed(self, pad, operation, **properties):
        source = self.root.create_child(operation)
        for key, value in properties.items():
            source.set_property(key, value)
        assert source.connect_to("output", self.node, pad)

    def set(self, **properties):
        for key, value in properties.items():
            spec = Gegl.Operation.find_property(self.operation, key.replace("_", "-"))
            assert spec, f"{self.operation} has no {key}"
            if hasattr(spec, "enum_class"):
                value = choices(spec).index(value)
            self.node.set_property(spec.name, value)

    def paint(self, pixels):
        """Writes over the input's top left corner."""
        area = Gegl.Rectangle.new(0, 0, pixels.shape[1], pixels.shape[0])
        self.buffer.set(area, encoding(pixels), pixels.tobytes())

    def box(self):
        box = self.node.get_bounding_box()
        return box.x, box.y, box.width, box.height

    def render(self, like, chunk=None, babl=None, box=None):
        """The result, with the channels and depth of `like`."""
        x, y, width, height = box or self.box()
        babl = babl or encoding(like)
        result = Gegl.Buffer.new(babl, x, y, width, height)
        across, down = chunk or (width, height)
        for top in reversed(range(y, y + height, down)):
            for left in range(x, x + width, across):
                part = Gegl.Rectangle.new(left, top, across, down)
                self.node.blit_buffer(result, part, 0, Gegl.AbyssPolicy.NONE)
        data = result.get(result.get_extent(), 1, babl, Gegl.AbyssPolicy.NONE)
        return np.frombuffer(data, like.dtype).reshape(height, width, -1)


def choices(spec, field="value_nick"):
    # Debian 13's PyGObject gives the enum only through this method, which Debian 12's lacks.
    default = spec.get_default_value() if hasattr(spec, "get_default_value") else spec.default_value
    values = type(default).__enum_values__
    return [getattr(values[number], field) for number in range(len(values))]


def cli_result(pixtally, folder, name, pixels, aux=None, **options):
    """What the command makes of the same pixels, starting from the defaults of a layer."""
    descriptor = FILTERS[name]
    options = {p.key: p.initial for p in descriptor.every_param if p.layer_default} | options
    np.save(folder / "in.npy", pixels)
    if aux is not None:
        np.save(folder / "aux.npy", aux)
        options[descriptor.aux] = "aux.npy"
    flags = {p.key for p in descriptor.params if p.type == descriptors.BOOL}
    words = [f"--{key}={value}" for key, value in options.items() if key not in flags]
    words += [f"--{key}" for key, value in options.items() if key in flags and value == "true"]
    pixtally(name, *words, "in.npy", "-o", "out.npy")
    return np.atleast_3d(np.load(folder / "out.npy"))


def aux_for(name, channels=3, dtype="uint8"):
    return picture(channels, dtype, "coffee.png")[:90] if FILTERS[name].aux else None


def user_environment(home):
    """A new user's, with nothing that points to the build."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "GIMP2_", "GEGL_"))}
    return kept | {"HOME": str(home), "LC_ALL": "C.UTF-8"}


def run_gegl(folder, *words, env=None):
    """Runs the `gegl` command, and returns what it logged, less its complaint at exit about the
    cache that it fails to free after any whole-image operation."""
    log = subprocess.run(
        ["gegl", *words],
        cwd=folder,
        env={**os.environ, **ENVIRONMENT, **(env or {})},
        capture_output=True,
        text=True,
        timeout=300,
        check=True,
    ).stderr
    return "".join(line for line in log.splitlines() if "gegl_tile_cache_destroy" not in line)
