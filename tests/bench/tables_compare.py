"""`compare` on folders of screenshots beside odiff's server, and the cost of its leniency."""

import io
import json
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import timing
from inputs import mosaic
from rows import versus
from setting import PIXTALLY, program, scratch

WIDTH, HEIGHT, STEP = 1280, 800, 31
COUNT, VIEWS = 200, 10


@cache
def long_page(shift):
    """A table with photographs, drawn at twice the size so that `shift` is half a pixel."""
    page = Image.new("RGB", (2 * WIDTH, 2 * (HEIGHT + VIEWS * STEP)), "white")
    draw, font = ImageDraw.Draw(page), ImageFont.truetype("DejaVuSans.ttf", 28)
    for row, y in enumerate(range(20, page.height, 72)):
        cells = f"INV-{1000 + row}", f"Customer {row * 7919 % 1000} Ltd", f"${row * 137 % 900}.50"
        for column, text in enumerate(cells):
            draw.text((60 + 600 * column + shift, y), text, "#1f2937", font)
        draw.rectangle((48, y + 52, 1800, y + 53), "#d1d5db")
    page = page.reduce(2)
    for y in range(0, page.height, 400):
        page.paste(mosaic().resize((300, 300)), (950, y))
    return page


@cache
def screenshot(view, shift, has_digit):
    image = long_page(shift).crop((0, view * STEP, WIDTH, view * STEP + HEIGHT))
    if has_digit:
        font = ImageFont.truetype("DejaVuSans.ttf", 14)
        ImageDraw.Draw(image).text((800, 400), "7", "black", font)
    image.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def screenshots(shift):
    """Views of the page, of which every tenth gets one more digit in the second folder."""
    old, new = (scratch() / f"{side}-{shift}" for side in ("old", "new"))
    old.mkdir(), new.mkdir()
    for number in range(COUNT):
        (old / f"{number}.png").write_bytes(screenshot(number % VIEWS, 0, False))
        (new / f"{number}.png").write_bytes(screenshot(number % VIEWS, shift, number % 10 == 0))
    return old, new


def ask_odiff(server, requests):
    for request in requests:
        print(json.dumps(request), file=server.stdin, flush=True)
    return [json.loads(server.stdout.readline()) for _ in requests]


def odiff(old, new):
    """One server for each core, started beforehand. It insists on a path for the picture of a
    difference; an empty one makes it give up after comparing, which saves it that time."""
    command = program("odiff", "PIXTALLY_ODIFF"), "--server"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    requests = [
        {"requestId": n, "base": f"{old}/{n}.png", "compare": f"{new}/{n}.png"}
        | {"output": "", "options": {"antialiasing": True}}
        for n in range(COUNT)
    ]
    halves, times = (requests[: COUNT // 2], requests[COUNT // 2 :]), []
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        assert all(json.loads(server.stdout.readline())["ready"] for server in (one, other))
        for _ in range(4):
            start = time.perf_counter()
            replies = sum(ThreadPoolExecutor(2).map(ask_odiff, (one, other), halves), [])
            times.append(time.perf_counter() - start)
    differing = {reply["requestId"] for reply in replies if not reply.get("match")}
    assert differing >= set(range(0, COUNT, 10))
    assert all("match" in reply or "save diff" in reply["error"] for reply in replies)
    return 1e3 * statistics.median(times[1:])


def folder_row(work, shift, target):
    old, new = screenshots(shift)
    command = PIXTALLY, "compare", old, new, "--perceptual"
    files = json.loads(timing.call(*command, "--json", status=1))["files"]
    assert all(file["equal"] != file["name"].endswith("0.png") for file in files)
    ours = timing.command(*command, status=1, seconds=1)
    return versus(work, ours, {"odiff": partial(odiff, old, new)}, target)


def antialiasing_row(look):
    """From NPY files, so that no decoding flatters the ratio."""
    files = [scratch() / f"{look}{side}.npy" for side in (0, 1)]
    for side, path in enumerate(files):
        tile = np.array(mosaic() if look == "photo" else long_page(side).crop((0, 0, 900, 1024)))
        np.save(path, np.tile(tile, (2, 4, 1))[:2000, :3000] ^ np.uint8(side * (look == "photo")))
    command = PIXTALLY, "compare", *files
    exact, lenient = (
        json.loads(timing.call(*command, "--json", *option, status=1))
        for option in ([], ["--ignore-antialiasing"])
    )
    assert lenient["differing_pixels"] + lenient["antialiased_pixels"] == exact["differing_pixels"]
    ours = timing.command(*command, "--ignore-antialiasing", status=1, seconds=0.5)
    peers = {"our exact `compare`": lambda: timing.command(*command, status=1, seconds=0.5)}
    return versus(f"`--ignore-antialiasing`, 6 MP of {look} changed everywhere", ours, peers, 0.05)


def compare(_device):
    yield partial(folder_row, "`--perceptual`, 200 screenshots, 20 changed", 0, 2)
    yield partial(folder_row, "The same, with all text shifted by half a pixel", 1, None)
    yield partial(antialiasing_row, "photo")
    yield partial(antialiasing_row, "text")


TABLES = {"compare": (compare, "cpu", "cpu")}
