"""The report, used with mouse and keys in headless Chromium.

Screenshots are left in the test's folder; --basetemp says where that is.
"""

import base64
import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

from paths import IMAGES

pytestmark = pytest.mark.optional
MARKUP = "<img src=x onerror=document.title='run'>.png"


class Browser:
    """Speaks the DevTools protocol over a pair of pipes, so it opens no port."""

    def __init__(self, folder):
        self.folder = folder
        self.events = []
        self.session = {}
        options = "--headless --no-sandbox --disable-gpu --remote-debugging-pipe --no-first-run"
        offline = "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", "timeout", "120", "chromium"]
            + [*options.split(), "--no-proxy-server", *offline, f"--user-data-dir={folder}/user"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Network", "Page"):
            self.call(f"{domain}.enable")
        screen = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)

    def receive(self):
        text = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "Chromium ended"
            text += byte
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            pass
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.call("Page.navigate", url=path.as_uri())
        self.value("document.readyState == 'complete' || new Promise(done => onload = done)")

    def value(self, code):
        wait = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=code, **wait)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.value(f"{found}.filter(e => e.offsetParent).map(e => e.textContent)")

    def box(self, selector):
        return self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def mouse(self, kind, selector, dx=0, **more):
        box = self.box(selector)
        x, y = box["x"] + box["width"] / 2 + dx, box["y"] + box["height"] / 2
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def click(self, selector, drag=0):
        self.mouse("mousePressed", selector, button="left", clickCount=1)
        self.mouse("mouseMoved", selector, drag, button="left", buttons=1)
        self.mouse("mouseReleased", selector, button="left", clickCount=1)

    def screenshot(self, name, selector):
        """Saves the window, and returns the pixels of one element."""
        self.value("Promise.all([...document.querySelectorAll('main img')].map(i => i.decode()))")
        data = base64.b64decode(self.call("Page.captureScreenshot")["data"])
        (self.folder / f"{name}.png").write_bytes(data)
        box = self.box(selector)
        edges = [box[edge] for edge in ("left", "top", "right", "bottom")]
        return np.array(Image.open(io.BytesIO(data)).convert("RGB").crop(edges)).astype(int)

    def close(self):
        self.process.terminate()
        self.process.communicate()


@pytest.fixture
def browser(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    opened = Browser(tmp_path)
    yield opened
    opened.close()


def red_pixels(pixels):
    return ((pixels[..., 0] > 240) & (pixels[..., 1:].max(axis=2) < 80)).sum()


def test_report(pixtally, save, browser, tmp_path):
    photo = np.array(Image.open(IMAGES / "coffee.png"))
    large = np.array(Image.fromarray(photo).resize((3000, 2000)))
    files = {"old/cup.png": photo, "new/cup.png": 255 - photo, "old/large.png": large}
    files |= {"old/same.png": photo, "new/same.png": photo, "old/gone.png": photo}
    for name, image in (files | {f"new/{MARKUP}": photo}).items():
        save(name, image)
    large[1500, 2500, 2] ^= 1
    save("new/large.png", large)
    pixtally("compare", "old", "new", "--report", "report", status=1)
    browser.open(tmp_path / "report/index.html")

    assert browser.texts(".name") == ["cup.png", "large.png", MARKUP, "gone.png"]
    browser.click("label.equal")
    browser.click("label.missing")
    assert browser.texts(".name") == ["cup.png", "large.png", MARKUP, "same.png"]
    assert browser.texts(".caption") == ["Expected", "Actual"]
    browser.screenshot("side", "#panes")

    browser.click("[data-mode=slider]")
    before = browser.screenshot("slider", ".pane img")
    browser.click(".divider", drag=200)
    after = browser.screenshot("slider-moved", ".pane img")
    middle = before.shape[1] // 2
    swept = (before + after)[50:-10, middle + 10 : middle + 190]
    assert abs(swept - 255).max() <= 2

    browser.click("#search")
    browser.call("Input.insertText", text="LARGE")
    assert browser.texts(".name") == browser.texts("#name") == ["large.png"]
    browser.click("[data-mode=difference]")
    assert red_pixels(browser.screenshot("difference", "#panes")) > 0
    assert red_pixels(browser.screenshot("difference", "#files li:not([hidden]) img")) > 0
    browser.call("Input.dispatchKeyEvent", type="keyDown", key="c")
    assert browser.texts("#zoom") == ["3200%"]
    assert red_pixels(browser.screenshot("zoomed", "#panes")) == 32 * 32
    left = browser.box(".bounds")["left"]
    browser.click(".pane", drag=64)
    assert browser.box(".bounds")["left"] == left + 64
    browser.mouse("mouseWheel", ".pane", deltaX=0, deltaY=300)
    browser.screenshot("panned", "#panes")
    assert browser.texts("#zoom") == ["1600%"]

    assert browser.value("document.title") == "Pixtally comparison"
    assert not browser.seen("Runtime.exceptionThrown")
    requests = browser.seen("Network.requestWillBeSent")
    assert all(sent["request"]["url"].startswith(tmp_path.as_uri()) for sent in requests)
    assert not [f for f in browser.seen("Network.loadingFailed") if not f.get("canceled")]
