"""Measures `compare --perceptual` on generated pages, and prints the tables of the manual.

Usage: rates.py FOLDER [FIRST_SEED [PAGES]]. Screenshots that are in FOLDER already are kept.
"""

import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))
from compare.browsers import Chromium  # noqa: E402
from compare.pages import CHANGES, page  # noqa: E402
from paths import PIXTALLY  # noqa: E402

# Each browser's hinting and order of subpixels, and what it renders.
RENDERERS = [
    ("none", "none", ["plain", "shift", *CHANGES]),
    ("none", "rgb", ["lcd"]),
    ("slight", "none", ["slight"]),
    ("full", "none", ["full"]),
]
NOISES = {
    "lcd": "LCD anti-aliasing",
    "slight": "Slight hinting",
    "shift": "A shift of 0.2 to 0.5 pixels",
    "jpeg90": "JPEG at quality 90",
    "jpeg75": "JPEG at quality 75",
    "full": "Full hinting",
}
USUAL_NOISES = "lcd", "slight", "shift", "jpeg90"
FONT_SETTINGS = """<fontconfig><dir>/usr/share/fonts</dir><cachedir>/var/cache/fontconfig</cachedir>
<match target="font"><edit name="hintstyle"><const>hint{}</const></edit>
<edit name="rgba"><const>{}</const></edit>
<edit name="lcdfilter"><const>lcddefault</const></edit></match></fontconfig>"""


def render(folder, seeds, hinting, subpixels, variants):
    wanted = [(s, v) for s in seeds for v in variants if not (folder / v / f"{s}.png").exists()]
    if not wanted:
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        fonts = Path(scratch, "fonts.conf")
        fonts.write_text(FONT_SETTINGS.format(hinting, subpixels))
        flags = [f"--font-render-hinting={hinting}", "--hide-scrollbars"]
        flags += ["--disable-lcd-text" if subpixels == "none" else "--enable-lcd-text"]
        flags += ["--enable-font-subpixel-positioning"] * (hinting != "full")
        browser = Chromium(Path(scratch, "user"), *flags, env={"FONTCONFIG_FILE": str(fonts)})
        browser.resize(720, 800)
        for seed, variant in wanted:
            shift = (0.2 + seed % 4 / 10, seed % 3 / 10) if variant == "shift" else (0, 0)
            browser.value(f"document.body.innerHTML = {json.dumps(page(seed, variant, shift))}")
            height = round(browser.box("main")["height"])
            (folder / variant).mkdir(parents=True, exist_ok=True)
            image = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
            image.crop((0, 0, 720, height)).save(folder / variant / f"{seed}.png", compress_level=1)
        browser.close()


def compress(folder, seeds, quality):
    (folder / f"jpeg{quality}").mkdir(exist_ok=True)
    for seed in seeds:
        if not (path := folder / f"jpeg{quality}/{seed}.png").exists():
            data = io.BytesIO()
            Image.open(folder / f"plain/{seed}.png").save(data, "JPEG", quality=quality)
            Image.open(data).save(path, compress_level=1)


def count_changed(folder, expected, actual):
    command = [PIXTALLY, "compare", folder / expected, folder / actual, "--perceptual", "--json"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)["counts"]["changed"]


def main(folder, first=100, pages=30):
    seeds = range(first, first + pages)
    for renderer in RENDERERS:
        render(folder, seeds, *renderer)
    for quality in 90, 75:
        compress(folder, seeds, quality)
    print(f"| Noise | False alarms in {pages} |\n| --- | --- |")
    for noise, title in NOISES.items():
        print(f"| {title} | {count_changed(folder, 'plain', noise)} |")
    noisy = pages * len(USUAL_NOISES)
    print(f"\n| Change | Missed in {pages} | Missed under noise, in {noisy} |\n| --- | --- | --- |")
    for change, title in CHANGES.items():
        found = sum(count_changed(folder, noise, change) for noise in USUAL_NOISES)
        print(f"| {title} | {pages - count_changed(folder, 'plain', change)} | {noisy - found} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
