"""Third-party files, against their recorded sums and against second decoders."""

import csv
import subprocess
from pathlib import Path

import cv2
import numpy as np
import png
import pytest
import tifffile

from paths import CORPUS, PIXTALLY

REFUSED = ("off_l16.tif", "off_luv32.tif", "logluv-3c-16b.tiff")


def rows(verdict):
    with open(CORPUS / "expected.tsv") as table:
        return [row for row in csv.DictReader(table, delimiter="\t") if row["verdict"] == verdict]


@pytest.fixture(scope="module")
def decoded(tmp_path_factory):
    """Each readable row with its pages. Uncompressed TIFF keeps CMYK and the stored orientation."""
    if not CORPUS.is_dir():
        pytest.skip("no third-party image corpus: set PIXTALLY_CORPUS")
    folder = tmp_path_factory.mktemp("corpus")
    good = [row for row in rows("ok") if not row["path"].endswith(REFUSED)]
    for index, row in enumerate(good):
        (folder / f"{index}-{row['path'].split('/')[-1]}").symlink_to(CORPUS / row["path"])
    inputs = sorted(folder.iterdir(), key=lambda path: int(path.name.split("-")[0]))
    done = subprocess.run(
        [PIXTALLY, "convert", *inputs, "-o", f"{folder}/out/{{stem}}.tif", "--compression", "none"],
        capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = []
    for row, path in zip(good, inputs):
        output = folder / "out" / f"{path.stem}.tif"
        result.append((row, np.atleast_3d(tifffile.imread(output, key=0)), count_pages(output)))
    return result


def count_pages(path):
    if path.suffix in (".png", ".jpg"):
        return 1
    with tifffile.TiffFile(path) as file:
        return max(1, sum(not (page.is_reduced or page.is_mask) for page in file.pages))


def test_sizes_and_sums(decoded):
    for row, pixels, pages in decoded:
        name, kind, bits = row["path"], row["sample_type"][0], int(row["sample_type"][1:])
        assert pixels.shape == tuple(int(row[key]) for key in ("height", "width", "channels")), name
        widened = min(b for b in ((32, 64) if kind == "f" else (8, 16, 32, 64)) if b >= bits)
        assert (pixels.dtype.kind, pixels.itemsize * 8) == (kind, widened), name
        assert pages == (1 if row["pages"] == "1" else count_pages(CORPUS / name)), name
        if row["sums"] != "-":
            sums = pixels.sum(axis=(0, 1), dtype=np.float64 if kind == "f" else np.uint64).tolist()
            expected = [(float if kind == "f" else int)(text) for text in row["sums"].split(",")]
            assert sums == (pytest.approx(expected, rel=1e-9) if kind == "f" else expected), name


def by_pypng(path):
    reader = png.Reader(filename=str(path))
    reader.preamble()
    reader.sbit = None
    width, height, lines, info = reader.asDirect()
    pixels = np.array([list(line) for line in lines]).reshape(height, width, -1)
    return pixels * (255 // (2 ** info["bitdepth"] - 1)) if info["bitdepth"] < 8 else pixels


def unpack_strips(path, page):
    """The stored values of uncompressed strips, at any depth."""
    data, bits = path.read_bytes(), page.bitspersample
    raw = b"".join(data[at : at + n] for at, n in zip(page.dataoffsets, page.databytecounts))
    planes, _, height, width, samples = page.shaped
    lines = planes * height
    raw = np.frombuffer(raw, "u1", lines * ((width * samples * bits + 7) // 8)).reshape(lines, -1)
    if bits == 24 and page.parent.byteorder == "<":
        raw = raw.reshape(lines, -1, 3)[..., ::-1].reshape(lines, -1)
    digits = np.unpackbits(raw, axis=1)[:, : width * samples * bits]
    values = digits.reshape(planes, height, width, samples, bits) @ 2 ** np.arange(bits)[::-1]
    return np.moveaxis(values, 0, 2).reshape(height, width, -1)


def stored_values(path, page):
    if page.bitspersample not in (1, 8, 16, 32, 64) and page.compression == 1:
        return unpack_strips(path, page)
    if page.compression != 1:
        subprocess.run(["tiffcp", "-c", "none", f"{path},0", "plain.tif"], check=True,
                       capture_output=True)
        with tifffile.TiffFile("plain.tif") as file:
            return stored_values(Path("plain.tif"), file.pages[0])
    pixels = np.atleast_3d(page.asarray())
    pixels = pixels.transpose(1, 2, 0) if page.axes[0] == "S" else pixels
    return pixels.astype("u1") if pixels.dtype == bool else pixels


def by_other_tiff_decoders(path, dtype):
    with tifffile.TiffFile(path) as file:
        page = file.pages[0]
        if page.photometric == 6:
            subprocess.run(["tiff2rgba", "-c", "none", path, "plain.tif"], check=True,
                           capture_output=True)
            return tifffile.imread("plain.tif", key=0)[..., :3]
        values = stored_values(path, page)
        if page.photometric == 3:
            return (page.colormap >> (8 if page.colormap.max() > 255 else 0)).T[values[..., 0]]
        if dtype.kind != "u":
            return values
        white, top = np.iinfo(dtype).max, 2**page.bitspersample - 1
        if top > 255:
            white = top
        elif top != white:
            values = (values.astype("i8") * white + top // 2) // top
        if page.extrasamples[-1:] == (1,):
            colors, alpha = values[..., :-1].astype("i8"), values[..., -1:].astype("i8")
            straight = np.minimum((colors * white + alpha // 2) // np.maximum(alpha, 1), white)
            values = np.dstack([np.where(alpha, straight, colors), alpha])
        return white - values if page.photometric == 0 else values


def test_pixels_match_a_second_decoder(decoded):
    wrong = []
    for row, pixels, _ in decoded:
        path = CORPUS / row["path"]
        if row["path"].startswith("photos/"):
            theirs = np.atleast_3d(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))[..., ::-1]
        elif path.suffix == ".png":
            theirs = by_pypng(path)
        else:
            theirs = by_other_tiff_decoders(path, pixels.dtype)
        if not np.array_equal(pixels, theirs, equal_nan=pixels.dtype.kind == "f"):
            wrong.append(row["path"])
    assert not wrong


def test_invalid_files_are_refused(corpus, pixtally, tmp_path):
    for row in rows("invalid"):
        done = pixtally("convert", corpus / row["path"], "-o", "out.npy", status=2)
        assert row["path"] in done.stderr
    assert not list(tmp_path.iterdir())


def test_log_encodings_are_refused_clearly(corpus, pixtally):
    for row in rows("ok"):
        if row["path"].endswith(REFUSED):
            done = pixtally("convert", corpus / row["path"], "-o", "out.tif", status=2)
            assert "LogLuv are not supported" in done.stderr
