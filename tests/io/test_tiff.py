"""TIFF against tifffile and libtiff's own tools."""

import os
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from image_files import gray_tiff, noise
from paths import CASES, IMAGES, PIXTALLY

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


def write(path, array, planar=False, **options):
    channels = array.shape[2]
    if channels > 1:
        options["planarconfig"] = "separate" if planar else "contig"
    array = array[..., 0] if channels == 1 else np.moveaxis(array, 2, 0) if planar else array
    tifffile.imwrite(path, array, photometric="rgb" if channels == 3 else "minisblack", **options)


def by_libtiff(path):
    subprocess.run(["tiffcp", "-c", "none", path, "plain.tif"], check=True, capture_output=True)
    return tifffile.imread("plain.tif")


def test_random_layouts(pixtally):
    random = np.random.default_rng(3)
    Path("in").mkdir()
    arrays = []
    for index in range(240):
        dtype = random.choice([*TYPES, "f2"])
        shape = (*random.integers(2, 70, 2), random.choice([1, 2, 3, 7]))
        arrays.append(noise(shape, dtype, index))
        blocks = [{"tile": (16, 32)}, {"rowsperstrip": 5}, {}][random.integers(3)]
        compression = random.choice([None, "zlib", "lzma"], p=[0.45, 0.5, 0.05])
        predictor = bool(compression and dtype[0] != "f" and dtype[1] != "8" and random.integers(2))
        write(f"in/{index}.tif", arrays[-1], planar=random.integers(2), predictor=predictor,
              byteorder=random.choice(["<", ">"]), bigtiff=bool(random.integers(2)),
              compression=compression, **blocks)
    pixtally("convert", "in", "-o", "out/", "--format", "npy")
    for index, array in enumerate(arrays):
        assert np.array_equal(np.atleast_3d(np.load(f"out/{index}.npy")), array), index


@pytest.mark.parametrize("memory", ["2M", "1G"])
@pytest.mark.parametrize("options", [
    {"rowsperstrip": 9999, "compression": "zlib"},
    {"rowsperstrip": 9999, "compression": "zlib", "planar": True},
    {"rowsperstrip": 9999, "planar": True},
    {"rowsperstrip": 7, "compression": "zlib"},
    {"tile": (512, 256)},
])
def test_large_blocks(decode, options, memory):
    array = np.tile(noise((530, 100, 3), "u2"), (1, 16, 1))
    write("a.tif", array, **options)
    assert np.array_equal(decode("a.tif", "--memory", memory), array)


@pytest.mark.parametrize("bits", [1, 2, 3, 7, 9, 12, 15, 17, 31, 33, 47, 63])
@pytest.mark.parametrize("predictor", [1, 2])
def test_shallow_pictures_are_scaled_and_deep_ones_keep_their_values(decode, bits, predictor):
    top = 2**bits - 1
    values = [0, top, 1, top // 3, top - 1, top // 2, top, 0, 1, 1, top]
    stored = values if predictor == 1 else [b - a & top for a, b in zip([0] + values, values)]
    text = "".join(f"{value:0{bits}b}" for value in stored)
    row = int(text + "0" * (-len(text) % 8), 2).to_bytes((len(text) + 7) // 8, "big")
    data = gray_tiff(len(values), 2, zlib.compress(row * 2), bits, {259: 8, 317: predictor})
    Path("a.tif").write_bytes(data)
    white = max(top, 255)
    assert decode("a.tif").tolist() == [[(v * white + top // 2) // top for v in values]] * 2


def test_floats_of_24_bits(decode):
    data = bytes.fromhex("00003f" "0080bf" "00003e" "00007f")
    Path("a.tif").write_bytes(gray_tiff(4, 1, data, 24, {339: 3}))
    assert decode("a.tif").tolist() == [[1, -1.5, 0.5, np.inf]]


@pytest.mark.parametrize("kind, stored, straight", [
    ("unassalpha", [200, 100, 50, 128], [200, 100, 50, 128]),
    ("assocalpha", [100, 50, 25, 128], [199, 100, 50, 128]),
])
def test_alpha_is_straight(pixtally, kind, stored, straight):
    tifffile.imwrite("a.tif", np.array([[stored]], "u1"), photometric="rgb", extrasamples=[kind])
    pixtally("convert", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.asarray().ravel().tolist() == straight
        assert file.pages[0].extrasamples == (2,)


def test_an_extra_band_is_not_alpha(pixtally):
    tifffile.imwrite("a.tif", noise((5, 6, 4)), photometric="rgb", extrasamples=["unspecified"])
    pixtally("convert", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert (file.pages[0].photometric, file.pages[0].extrasamples) == (2, (0,))
    assert "write TIFF or NPY" in pixtally("convert", "a.tif", "-o", "b.png", status=2).stderr


def test_cmyk_stays_in_tiff_only(pixtally, decode):
    inks = np.array([[[0, 0, 0, 0], [255, 0, 0, 0], [0, 0, 0, 255], [51, 102, 0, 51]]], "u1")
    tifffile.imwrite("a.tif", inks, photometric="separated")
    pixtally("convert", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert file.pages[0].photometric == 5 and np.array_equal(file.asarray(), inks)
    assert decode("a.tif").tolist() == [[[255] * 3, [0, 255, 255], [0] * 3, [163, 122, 204]]]


def test_tiles_left_out_are_nodata(decode):
    tile = noise((16, 16), "i2")
    tifffile.imwrite("a.tif", iter([tile, None]), shape=(16, 32), dtype="i2", tile=(16, 16),
                     compression="zlib", extratags=[(42113, "s", 0, "-9999", True)])
    assert np.array_equal(decode("a.tif"), np.hstack([tile, np.full((16, 16), -9999)]))


def test_pages(pixtally, decode):
    pages = noise((5, 6, 7), "u2")
    with tifffile.TiffWriter("a.tif") as file:
        for page in pages:
            file.write(page, metadata=None)
            file.write(page[::2, ::2], subfiletype=1, metadata=None)
    pixtally("convert", "a.tif", "-o", "b.tif")
    assert np.array_equal(tifffile.imread("b.tif"), pages)
    assert np.array_equal(decode("a.tif"), pages[..., None])
    assert np.array_equal(decode("a.tif", "--page", 3), pages[3])
    assert "--page" in pixtally("convert", "a.tif", "-o", "b.png", status=2).stderr
    assert "no page 5" in pixtally("convert", "a.tif", "--page", 5, "-o", "b.png", status=2).stderr


def test_pages_of_different_kinds(pixtally):
    pages = [noise((3, 5)), noise((7, 2, 3), "u2"), noise((4, 4), "f4")]
    for page in pages:
        tifffile.imwrite("a.tif", page, append=True, compression="zlib" if page.ndim == 3 else None)
    pixtally("convert", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert [page.compression for page in file.pages] == [1, 8, 1]
        assert all(np.array_equal(ours.asarray(), page) for ours, page in zip(file.pages, pages))
    assert "--page" in pixtally("convert", "a.tif", "-o", "b.npy", status=2).stderr


def test_imagej_stack_with_one_directory(decode, refuse):
    pages = noise((4, 6, 8), "u2")
    tifffile.imwrite("a.tif", pages, imagej=True, truncate=True, byteorder=">")
    assert np.array_equal(decode("a.tif")[..., 0], pages)
    assert "truncated" in refuse(Path("a.tif").read_bytes()[:-100])


@pytest.mark.parametrize("name, code", [
    ("none", 1), ("deflate", 8), ("lzw", 5), ("zstd:3", 50000), ("lzma", 34925), ("packbits", 32773)
])
def test_libtiff_reads_what_is_written(pixtally, name, code):
    Path("in").mkdir()
    arrays = [noise((9, 11, 1 + i % 6), dtype) for i, dtype in enumerate(TYPES)]
    arrays.append(np.tile(noise((601, 10, 1)), (1, 100, 1)))
    for index, array in enumerate(arrays):
        np.save(f"in/{index:02}.npy", array)
    pixtally("convert", "in", "-o", "out/", "--format", "tiff", "--compression", name)
    done = subprocess.run(["tiffcp", "-c", "none", *sorted(Path("out").iterdir()), "all.tif"],
                          check=True, capture_output=True)
    assert not done.stderr
    with tifffile.TiffFile("all.tif") as file:
        assert len(file.pages) == len(arrays)
        for page, array in zip(file.pages, arrays):
            assert page.dtype == array.dtype
            assert np.array_equal(np.atleast_3d(page.asarray()), array)
    with tifffile.TiffFile(min(Path("out").iterdir())) as file:
        assert file.pages[0].compression == code


@pytest.mark.parametrize("quality", [80, 95])
def test_jpeg_compression(pixtally, quality):
    photo = IMAGES / "coffee.png"
    pixtally("convert", photo, "-o", "a.tif", "--compression", "jpeg", "--quality", quality)
    assert cv2.PSNR(cv2.imread("a.tif"), cv2.imread(str(photo))) > 32


@pytest.mark.parametrize("theirs, dtype, code, predictor", [
    ("lzw:2", "u2", 5, 2), ("lzw", "u2", 5, 1), ("zip:3", "f4", 8, 3), ("zstd", "u1", 50000, 1),
    ("zstd:3", "f4", 50000, 3), ("jpeg", "u1", 7, 1),
])
def test_the_compression_is_kept(pixtally, theirs, dtype, code, predictor):
    tifffile.imwrite("plain.tif", noise((16, 24), dtype))
    subprocess.run(["tiffcp", "-c", theirs, "plain.tif", "a.tif"], check=True)
    pixtally("convert", "a.tif", "-o", "b.tif")
    with tifffile.TiffFile("b.tif") as file:
        assert (file.pages[0].compression, file.pages[0].predictor) == (code, predictor)
    assert np.array_equal(by_libtiff("b.tif"), by_libtiff("a.tif"))


@pytest.mark.parametrize("compression", ["lzw", "zip", "zstd", "packbits", "jpeg", "g4"])
@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_a_strip_that_ends_early(refuse, compression, memory):
    pixels = noise((800, 800))
    tifffile.imwrite("plain.tif", pixels > 127 if compression == "g4" else pixels)
    subprocess.run(["tiffcp", "-r", "800", "-c", compression, "plain.tif", "a.tif"], check=True)
    with tifffile.TiffFile("a.tif", mode="r+b") as file:
        counts = file.pages[0].tags["StripByteCounts"]
        counts.overwrite(counts.value[0] // 2)
    assert "corrupt" in refuse(Path("a.tif").read_bytes(), "--memory", memory)


@pytest.mark.parametrize("memory", ["1M", "1G"])
@pytest.mark.parametrize("compression", ["jbig", "lerc", "g3:2d", "lzma", "none"])
def test_rarer_codecs_with_reversed_bits(decode, compression, memory):
    bilevel = compression in ("jbig", "g3:2d")
    pixels = np.tile(noise((800, 8)), (1, 100))
    tifffile.imwrite("plain.tif", pixels > 127 if bilevel else pixels, photometric="minisblack")
    made = subprocess.run(["tiffcp", "-r", "800", "-f", "lsb2msb", "-c", compression, "plain.tif",
                           "a.tif"], capture_output=True)
    if made.returncode:
        pytest.skip(f"this libtiff lacks {compression}")
    expected = (pixels > 127) * 255 if bilevel else pixels
    assert np.array_equal(decode("a.tif", "--memory", memory), expected)


@pytest.mark.parametrize("photometric", ["cielab", "ycbcr"])
@pytest.mark.parametrize("blocks", [{"tile": (16, 16)}, {"rowsperstrip": 7}])
def test_colours_that_libtiff_converts(decode, photometric, blocks):
    tifffile.imwrite("a.tif", noise((37, 41, 3)), photometric=photometric, **blocks)
    subprocess.run(["tiff2rgba", "-c", "none", "a.tif", "b.tif"], check=True)
    assert np.array_equal(decode("a.tif"), tifffile.imread("b.tif")[..., :3])


def test_a_missing_palette_is_not_gray(refuse):
    assert "palette" in refuse(gray_tiff(2, 2, bytes(4), more={262: 3}))


def test_malformed_directories(refuse):
    assert "loop" in refuse(gray_tiff(2, 2, bytes(4), next_directory=12))
    assert "truncated" in refuse(gray_tiff(2, 2, bytes(4), next_directory=5000))
    assert "complex" in refuse(gray_tiff(1, 1, bytes(8), 64, {339: 6}))
    assert "compression 12345" in refuse(gray_tiff(2, 2, bytes(4), more={259: 12345}))
    assert "too few strips" in refuse(gray_tiff(2, 9, bytes(4), more={259: 8, 278: 1}))


@pytest.mark.optional
def test_bigtiff_past_four_gigabytes(pixtally):
    pixels = np.lib.format.open_memmap("a.npy", "w+", "u2", (47000, 47000))
    pixels[-1, -3:] = 1, 2, 3
    pixels.flush()
    pixtally("convert", "a.npy", "-o", "a.tif")
    with tifffile.TiffFile("a.tif") as file:
        assert file.is_bigtiff
    assert tifffile.memmap("a.tif")[-1, -4:].tolist() == [0, 1, 2, 3]
    Path("a.tif").unlink()


@pytest.mark.parametrize("side, memory, more", [
    (60, "1G", {}), (600, "1M", {}), (60, "1G", {317: 2}), (600, "1M", {317: 2}),
    (64, "1G", {322: 64, 323: 64}), (60, "1G", {256: 20, 262: 8, 277: 3}),
])
def test_deflated_data_that_is_too_long(refuse, decode, side, memory, more):
    """libtiff takes as much as it needs, and never gets to the checksum."""
    rows = (noise((side + 1, side)) // 64).tobytes()

    def tiff(stream):
        return gray_tiff(side, side, stream, more={259: 8, **more})

    exact, padded = zlib.compress(rows[:-side], 0), zlib.compress(rows, 0)
    Path("exact.tif").write_bytes(tiff(exact))
    Path("padded.tif").write_bytes(tiff(padded + b"\0\0"))
    assert decode("padded.tif", "--memory", memory).shape == decode("exact.tif").shape
    assert "checksum" in refuse(tiff(padded[:99] + b"\xff" + padded[100:]), "--memory", memory)


@pytest.mark.parametrize("tags", [
    {262: 3, 320: (3, 768, 12)}, {33550: (12, 192, 12)}, {34675: (7, 1536, 12)},
])
def test_tags_that_are_cut_off(refuse, decode, tags):
    head = len(gray_tiff(2, 2, bytes(4), more=tags))
    at_end = {tag: (*value[:2], head) if tag != 262 else value for tag, value in tags.items()}
    data = gray_tiff(2, 2, bytes(4), more=at_end) + bytes(1536)
    Path("a.tif").write_bytes(data)
    assert not decode("a.tif").any()
    assert "truncated" in refuse(data[:-1])


@pytest.mark.parametrize("nodata", [None, 77])
def test_absent_tiles_are_background(pixtally, nodata):
    tile = noise((16, 16, 1), "u2")[..., 0]
    tags = [(42113, "s", 0, str(nodata))] if nodata else []
    coded = zlib.compress(tile.tobytes())
    tifffile.imwrite("a.tif", iter([b"", coded, coded, b""]), shape=(21, 30), dtype="u2",
                     tile=(16, 16), compression="zlib", extratags=tags)
    pixtally("convert", "a.tif", "-o", "b.npy")
    blank = np.full_like(tile, nodata or 0)
    expected = np.block([[blank, tile], [tile, blank]])[:21, :30]
    assert np.array_equal(np.load("b.npy").squeeze(), expected)


def test_alpha_goes_back_where_it_stood(pixtally):
    pixels = noise((8, 6, 4))
    extras = ["unspecified", "unassalpha", "unspecified"]
    tifffile.imwrite("a.tif", pixels, photometric="minisblack", extrasamples=extras)
    pixtally("convert", "a.tif", "-o", "b.npy")
    assert np.array_equal(np.load("b.npy"), pixels)
    for name in ("a.tif", "b.npy"):
        pixtally("convert", name, "-o", "c.tif")
        with tifffile.TiffFile("c.tif") as file:
            assert file.pages[0].extrasamples == (0, 2, 0)
            assert np.array_equal(file.asarray(), pixels)
    pixtally("equalize", CASES / "grey-alpha-extra.tif", "-o", "d.tif")
    alpha = tifffile.imread(CASES / "grey-alpha-extra.tif")[..., 1]
    assert 128 in alpha and np.array_equal(tifffile.imread("d.tif")[..., 1], alpha)


def test_signed_samples_of_an_odd_depth_keep_their_values(decode):
    Path("a.tif").write_bytes(gray_tiff(4, 1, bytes.fromhex("7ff800fff12c"), 12, {339: 2}))
    assert decode("a.tif").tolist() == [[2047, -2048, -1, 300]]


def test_a_raw_file_is_not_its_preview(refuse):
    assert "raw file" in refuse((CASES / "preview-first.dng").read_bytes())
    with tifffile.TiffWriter("a.nef") as file:
        file.write(noise((4, 6, 3)), subfiletype=1, subifds=1)
        file.write(noise((40, 60), "u2"))
    assert "raw file" in refuse(Path("a.nef").read_bytes())


def test_lab_of_16_bits(decode):
    colors = {(100, 0, 0): (255, 255, 255), (0, 0, 0): (0, 0, 0), (50, 0, 0): (119, 119, 119),
              (54.29, 80.81, 69.89): (255, 0, 0), (29.57, 68.30, -112.03): (0, 0, 255)}
    lab = np.rint(np.array([list(colors)]) * (655.35, 256, 256)).astype("i4").astype("u2")
    tifffile.imwrite("a.tif", lab, photometric="cielab", byteorder=">")
    ours = decode("a.tif")
    assert ours.dtype == "u2" and np.abs(ours[0] / 257 - list(colors.values())).max() < 1


@pytest.mark.parametrize("seed", range(6))
def test_the_output_format_changes_no_result(pixtally, decode, seed):
    random = np.random.default_rng(seed)
    dtype, channels = random.choice(["u1", "u2"]), random.choice([1, 3])
    pixels = noise((*random.integers(20, 50, 2), channels), dtype, seed) // 16 * 3
    tags = [(274, "H", 1, int(random.integers(1, 9))), (42113, "s", 0, "3")]
    write("a.tif", pixels, extratags=tags[: 1 + seed % 2])
    for chain in (["equalize"], ["clahe"], ["mean-pool", "--size", 3],
                  ["crop", "--region", "1,2,15,11", "then", "stretch"]):
        for name in ("b.npy", "b.tif", "b.png"):
            pixtally(*chain, "a.tif", "-o", name)
        expected = np.atleast_3d(np.load("b.npy"))
        for name in ("b.tif", "b.png"):
            assert np.array_equal(np.atleast_3d(decode(name))[..., :channels], expected), chain


@pytest.mark.parametrize("compression, side", [("zstd:19", 1500), ("lzma:9", 1100)])
def test_high_levels_stay_near_the_budget(compression, side):
    pixels = np.tile(noise((side, 10, 3)), (1, side // 10, 1))
    np.save("a.npy", pixels)

    def peak(method):
        done = subprocess.run(
            ["time", "-f", "%M", PIXTALLY, "convert", "a.npy", "-o", "b.tif", "--compression",
             method, "--threads", "8", "--memory", "16M", "--device", "cpu"],
            capture_output=True, text=True, check=True)
        return int(done.stderr.split()[-1]) / 1024

    extra = -peak("lzw") + peak(compression)
    assert np.array_equal(by_libtiff("b.tif"), pixels)
    assert extra < 24 or os.environ.get("PIXTALLY_SANITIZER")
