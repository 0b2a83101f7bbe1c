"""The report, used as a reviewer would, in headless Chromium and Firefox.

Screenshots are left in the tests' folders; --basetemp says where those are.
"""

import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from compare.browsers import Chromium, Firefox
from compare.drawings import LINES, edited, text_page
from compare.test_trees import contents
from paths import IMAGES, PIXTALLY

pytestmark = pytest.mark.optional
MARKUP = "<img src=x onerror=document.title='run'>.png"
PAGE = text_page()
BLACK = np.zeros((20, 30), np.uint8)


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def running(request, tmp_path_factory):
    if not shutil.which(request.param.program):
        pytest.skip(f"{request.param.program} is not installed")
    browser = request.param(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def review(running, pixtally, save, tmp_path):
    """Takes pairs of images by name, and opens their report."""

    def start(pairs, *options, size=(1280, 720)):
        for name, images in pairs.items():
            for side, image in zip(("old", "new"), images):
                if image is not None:
                    save(f"{side}/{name}", image)
        pixtally("compare", "old", "new", "--report", "report", *options, status=1)
        running.resize(*size, phone=size[0] < 500)
        running.open((tmp_path / "report/index.html").as_uri())
        return running

    yield start
    if isinstance(running, Chromium):
        assert not running.seen("Runtime.exceptionThrown")
        sent = running.seen("Network.requestWillBeSent")
        assert all(each["request"]["url"].startswith(("file:", "data:")) for each in sent)


def red_pixels(pixels):
    return ((pixels[..., 0] > 240) & (pixels[..., 1:].max(axis=2) < 80)).sum()


def numbered(count):
    return {f"{number:02}.png": (BLACK, BLACK + 1) for number in range(count)}


def test_list_and_views(review):
    photo = np.array(Image.open(IMAGES / "coffee.png"))
    large = np.array(Image.fromarray(photo).resize((3000, 2000)))
    touched = large.copy()
    touched[1500, 2500, 2] ^= 1
    pairs = {"cup.png": (photo, 255 - photo), "large.npy": (large, touched), MARKUP: (None, BLACK)}
    browser = review(pairs | {"same.png": (BLACK, BLACK), "gone.png": (BLACK, None)})

    assert browser.texts(".name") == ["cup.png", "large.npy", MARKUP, "gone.png"]
    browser.click("label.equal")
    browser.click("label.missing")
    assert browser.texts(".name") == ["cup.png", "large.npy", MARKUP, "same.png"]
    assert browser.texts(".caption") == ["Expected", "Actual"]

    browser.click("[data-mode=slider]")
    before = browser.look(".pane img")
    browser.click(".divider", drag=200)
    middle = before.shape[1] // 2
    swept = (before + browser.look(".pane img"))[50:-10, middle + 10 : middle + 190]
    assert abs(swept - 255).max() <= 2

    browser.click("#search")
    browser.press(*"LARGE")
    assert browser.texts(".name") == browser.texts("#name") == ["large.npy"]
    browser.click("[data-mode=difference]")
    assert red_pixels(browser.look("#panes")) > 0
    assert red_pixels(browser.look("[aria-current=true] img")) > 0
    browser.press("c", *"+++")
    assert browser.text("#zoom") == "3200%" and red_pixels(browser.look("#panes")) == 32 * 32
    left = browser.box(".bounds")["left"]
    browser.click(".pane", drag=64)
    assert browser.box(".bounds")["left"] == left + 64
    browser.scroll(browser.middle(".pane"), 300)
    browser.wait_for("parseFloat(document.getElementById('zoom').textContent) < 3200")
    assert browser.value("document.title") == "Pixtally comparison"


def test_the_address_names_the_file(review):
    odd = "z/50% a+b&page=1#\u00e9.png"
    browser = review(numbered(2) | {odd: (BLACK, BLACK + 1), "same.png": (BLACK, BLACK)})
    browser.press("ArrowDown", "ArrowDown")
    address = browser.value("location.href")
    for move, name in ("back", "01.png"), ("back", "00.png"), ("forward", "01.png"):
        browser.value(f"history.{move}()")
        browser.wait_for(f"document.getElementById('name').textContent == '{name}'")
    browser.reload()
    assert browser.text("#name") == "01.png"
    browser.open(address)
    assert browser.text("#name") == odd
    browser.open(address.split("#")[0] + "#same.png")
    assert browser.text("[aria-current=true] .name") == "same.png"


def test_a_review_ends_in_a_command(review, pixtally, save, tmp_path):
    odd = ["-it's $(touch x) [1]*.png", os.fsdecode(b"\xff.png")]
    pairs = numbered(30) | {"deep/00.png": (BLACK, BLACK + 1), "gone.png": (BLACK, None)}
    browser = review(pairs | {name: (None, BLACK) for name in odd} | {"kept.png": (BLACK, None)})
    old, new = contents(tmp_path / "old"), contents(tmp_path / "new")
    browser.press(*"arjaa", "k", "u")
    assert browser.text("#place") == "5 of 35"
    marks = ["\u2713 accepted", "\u2717 rejected", "seen", "\u2713 accepted", "seen", "seen", ""]
    assert browser.texts(".mark")[:7] == marks
    browser.press(*"j" * 27, *"aaa")
    browser.reload()
    assert browser.text("#progress") == "5 accepted, 1 rejected, 29 left"
    browser.value("addEventListener('copy', e => window.copied = e.target.value)")
    browser.press("y")
    assert browser.text("#copy") == "Copied"

    env = os.environ | {"PATH": f"{PIXTALLY.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(browser.value("window.copied"), shell=True, cwd=tmp_path, env=env, check=True)
    del old["gone.png"]
    accepted = {name: new[name] for name in ["00.png", "03.png", *odd]}
    assert contents(tmp_path / "old") == old | accepted and not (tmp_path / "x").exists()

    save("new/03.png", BLACK + 9)
    pixtally("compare", "old", "new", "--report", "report", status=1)
    browser.reload()
    assert browser.text("#progress").startswith("0 accepted, 1 rejected")


def test_c_visits_each_change_and_page(review):
    pages = np.zeros((5, 900, 1200), np.uint8)
    changed = pages.copy()
    changed[1, 20:22, 30:32] = changed[1, 850:853, 1100:1103] = 50
    changed[4, 400, 600] = 200
    browser = review({"book.tif": (pages, changed)})
    browser.press("3")
    visits = ("1 of 2", 1, 4, 50), ("2 of 2", 1, 9, 50), ("1 of 1", 4, 1, 200)
    for change, page, pixels, largest in visits:
        browser.press("c")
        zoom = float(browser.text("#zoom")[:-1]) / 100
        assert browser.text("#change") == change and 3 < zoom <= 8
        assert red_pixels(browser.look("#panes")) == pytest.approx(pixels * zoom**2, rel=0.3)
        facts = dict(zip(browser.texts("dt"), browser.texts("dd")))
        assert facts["Page"].startswith(f"{page} ") and facts["Largest difference"] == str(largest)
    browser.reload()
    assert browser.value("document.getElementById('page').value") == "Page 4"
    browser.press("[", "C")
    assert browser.text("#change") == "2 of 2"


def test_dark_text_stays_visible_when_shrunk(review, tmp_path):
    old, new = (np.tile(PAGE, (5, 6, 1)) for _ in range(2))
    new[-1, -1] = 0
    browser = review({"text.png": (old, new)})
    browser.press("3")
    for selector in ".difference", ".thumbnail":
        green = browser.look(selector, tmp_path / "fitted.png")[..., 1]
        rows = green[green.shape[0] // 4 : -green.shape[0] // 4, 10:-10]
        assert np.percentile(rows, 95) - np.percentile(rows, 5) > 30


def test_inserted_rows_face_a_gap(review, tmp_path):
    longer = LINES[:3] + ["A late fee"] + edited(8, ".35", ".85")[3:]
    browser = review({"bill.png": (PAGE, text_page(longer))})
    expected, actual = browser.look("img.expected", tmp_path / "a.png"), browser.look("img.actual")
    assert expected.shape[0] == actual.shape[0] and browser.text("#change") == "2 changes"
    assert expected[expected.shape[0] * 7 // 26].max() < 160


def test_on_a_phone(review, tmp_path):
    pair = PAGE, text_page(edited(5, ".35", ".85"))
    browser = review(numbered(9) | {"+.png": pair}, size=(390, 720))
    browser.look("#panes", tmp_path / "phone.png")
    for selector in "img.expected", "img.actual", "#accept":
        box = browser.box(selector)
        assert 0 <= box["top"] < box["bottom"] <= 720 and box["width"] > 80
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    width, (x, y) = browser.box("img.expected")["width"], browser.middle(".pane")
    browser.touch([(x - 30, y), (x + 30, y)], [(x - 90, y), (x + 90, y)])
    browser.wait_for(f"Math.abs(document.querySelector('img.expected').width - {3 * width}) < 9")
    browser.click("#accept")
    assert browser.text("#place") == "2 of 10" and browser.value("scrollY") == 0


def test_focus_and_keys(review):
    browser = review(numbered(12))
    focused = "document.activeElement.querySelector('.name').textContent"
    browser.press("ArrowDown", "ArrowDown", "ArrowUp")
    assert browser.value(focused) == "01.png"
    browser.press("/", *"1.", "Enter", "3", "ArrowDown")
    assert browser.value("document.getElementById('search').value") == "1."
    assert browser.value(focused) == "11.png" and browser.texts(".caption") == ["Red: differs."]
    assert {*"jkaruycC[]123+-0/"} < {*browser.texts("#keys kbd")}


def test_the_filter_tells_what_it_hides(review):
    browser = review({"cafe\u0301.png": (BLACK, BLACK + 1), "same.png": (BLACK, BLACK)})
    browser.press("/", *"caf\u00e9", "Enter")
    assert browser.texts(".name") == ["cafe\u0301.png"] and not browser.texts("#nothing")
    browser.press("/", *"same")
    assert browser.text("#nothing span") == "1 equal image is hidden."
    browser.click("#reveal")
    assert browser.texts(".name") == browser.texts("#name") == ["same.png"]
    browser.press("/", *"other")
    assert browser.text("#nothing span") == "No image matches."


def test_missing_pictures_say_so(review, tmp_path):
    browser = review(numbered(1) | {"gone.png": (BLACK, None)})
    browser.press("j")
    assert browser.texts(".notice") == ["There is no actual image."]
    shutil.move(tmp_path / "report/index.html", tmp_path)
    browser.open((tmp_path / "index.html").as_uri())
    browser.wait_for("!document.querySelector('img')")
    assert ["is missing" in text for text in browser.texts(".notice")] == [True, True]
    assert browser.texts(".absent") == ["picture missing"] * 2


def test_2000_files(review, save, tmp_path):
    for side, image in ("old", PAGE[:48]), ("new", text_page(edited(1, ".35", ".85")[:2])):
        first = tmp_path / save(f"{side}/0.png", image)
        for number in range(1, 2000):
            os.link(first, first.with_name(f"{number}.png"))
    browser = review({})
    browser.press("/", *"199", "Enter", *"aaa", "/", "Escape")
    assert browser.text("#place") == "4 of 12"
    browser.open(browser.value("location.href"))
    browser.look("#panes", tmp_path / "many.png")
    assert browser.text("#place") == "1,992 of 2,000"
    row, rows = browser.box("[aria-current=true]"), browser.box("#files")
    assert rows["top"] - 1 <= row["top"] < row["bottom"] <= rows["bottom"] + 1
    assert browser.value("[...document.images].filter(image => image.naturalWidth).length") < 200
