"""The benchmarks' images. Each is made once, from a seed and the test photographs."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

from setting import IMAGES, scratch

TYPES = {"u8": np.uint8, "u16": np.uint16, "i32": np.int32, "f32": np.float32, "f64": np.float64}


@cache
def mosaic():
    """Four photographs side by side, at their own resolution: 1024 x 1024, RGB."""
    sheet = Image.new("RGB", (1024, 1024))
    for index, name in enumerate(["astronaut.png", "coffee.png", "cell.png", "clock_motion.png"]):
        photograph = Image.open(IMAGES / name).convert("RGB").resize((512, 512), Image.LANCZOS)
        sheet.paste(photograph, (index % 2 * 512, index // 2 * 512))
    return sheet


@dataclass(frozen=True)
class Data:
    look: str = "photo"  # or flat, or noise
    width: int = 8192
    height: int = 8192
    type: str = "u8"
    channels: int = 1

    def __str__(self):
        color = "RGB " if self.channels == 3 else ""
        return f"{self.width} x {self.height} {color}{self.type}, {self.look}"

    @cache
    def path(self):
        path = scratch() / f"{self}.raw"
        self.make().astype(TYPES[self.type]).tofile(path)
        return path

    def array(self):
        shape = (self.height, self.width) + ((self.channels,) if self.channels > 1 else ())
        return np.fromfile(self.path(), TYPES[self.type]).reshape(shape)

    def make(self):
        shape = (self.height, self.width, self.channels)
        random = np.random.default_rng(1)
        kind = TYPES[self.type]
        if self.look == "flat":
            return np.full(shape, 100, kind)
        if self.look == "noise" and self.type[0] == "f":
            return random.random(shape, kind)
        if self.look == "noise":
            return random.integers(0, np.iinfo(kind).max, shape, kind, endpoint=True)
        tile = np.atleast_3d(mosaic().convert("RGB" if self.channels == 3 else "L"))
        if self.type == "u16":
            tile = tile * np.uint16(256) + random.integers(0, 256, tile.shape, np.uint16)
        elif self.type[0] == "f":
            tile = (tile / 255).astype(kind)
        repeats = (-(-self.height // 1024), -(-self.width // 1024), 1)
        return np.tile(tile, repeats)[: self.height, : self.width]


@cache
def large_photograph():
    """24 MP. Enlarged and given grain, since deflate would see through a tiled one."""
    pixels = np.array(Image.open(IMAGES / "coffee.png").resize((6000, 4000), Image.LANCZOS))
    grain = np.random.default_rng(1).integers(-3, 4, pixels.shape, np.int16)
    return np.clip(pixels + grain, 0, 255).astype(np.uint8)


@cache
def large_file(extension):
    path = scratch() / f"large.{extension}"
    Image.fromarray(large_photograph()).save(path)
    return path


@cache
def folder_of(count, width, height):
    """Different views of the mosaic, as RGB PNG files."""
    folder = scratch() / f"{count}-of-{width}"
    folder.mkdir()
    sheet = np.tile(np.array(mosaic()), (height // 1024 + 2, width // 1024 + 2, 1))
    views = min(count, 20)
    for index in range(count):
        path = folder / f"{index:05}.png"
        if index < views:
            Image.fromarray(sheet[index * 37 :, index * 23 :][:height, :width]).save(path)
        else:
            path.write_bytes((folder / f"{index % views:05}.png").read_bytes())
    return folder
