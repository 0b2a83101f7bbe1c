"""Headless Chromium and Firefox, behind one small interface of keys, pointers and screenshots."""

import base64
import io
import json
import os
import socket
import subprocess
import time

import numpy as np
from PIL import Image


class Browser:
    def wait_for(self, code):
        poll = f"const poll = () => ({code}) ? done() : setTimeout(poll, 10); poll()"
        self.value(f"new Promise((done, fail) => {{ setTimeout(fail, 20000); {poll} }})")

    def texts(self, selector):
        """Of the elements that are shown."""
        found = f"[...document.querySelectorAll({selector!r})]"
        return self.value(f"{found}.filter(e => e.checkVisibility()).map(e => e.textContent)")

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def box(self, selector):
        return self.value(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def middle(self, selector):
        box = self.box(selector)
        return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)

    def click(self, selector, drag=0):
        x, y = self.middle(selector)
        self.drag((x, y), (x + drag, y))

    def look(self, selector, save_as=None):
        """The pixels of one element, once the pictures that are in view have loaded."""
        shown = "[...document.querySelectorAll('main img, [aria-current] img')]"
        self.value(f"Promise.allSettled({shown}.map(image => image.decode())).then(() => 0)")
        window = Image.open(io.BytesIO(self.screenshot())).convert("RGB")
        if save_as:
            window.save(save_as)
        box = self.box(selector)
        return np.array(window.crop([box[e] for e in ("left", "top", "right", "bottom")]), int)

    def close(self):
        self.process.terminate()
        self.process.communicate()


class Chromium(Browser):
    """Speaks the DevTools protocol over a pair of pipes, so it opens no port."""

    program = "chromium"
    FLAGS = (
        "--headless --disable-gpu --remote-debugging-pipe --no-first-run --no-proxy-server "
        "--disable-quic --disable-background-networking --disable-component-update --disable-sync"
    )

    def __init__(self, folder, *flags, env=None):
        self.events, self.session, self.unread = [], {}, b""
        flags += ("--no-sandbox",) * (os.geteuid() == 0)
        flags += ("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}")
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", "timeout", "900"]
            + [self.program, *self.FLAGS.split(), *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | (env or {}),
        )
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Network", "Page"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            block = self.process.stdout.read1()
            assert block, "Chromium ended"
            self.unread += block
        text, self.unread = self.unread.split(b"\0", 1)
        return json.loads(text)

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            self.events.append(reply)
        assert "result" in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def load(self, method, **params):
        before = len(self.seen("Page.loadEventFired"))
        self.call(method, **params)
        while len(self.seen("Page.loadEventFired")) == before:
            self.events.append(self.receive())

    def open(self, address):
        self.load("Page.navigate", url="about:blank")
        self.load("Page.navigate", url=address)

    def reload(self):
        self.load("Page.reload")

    def resize(self, width, height, phone=False, scale=1):
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": phone}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Emulation.setTouchEmulationEnabled", enabled=phone)

    def value(self, code):
        wait = {"returnByValue": True, "awaitPromise": True}
        reply = self.call("Runtime.evaluate", expression=code, **wait)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def press(self, *keys):
        for key in keys:
            text = key if len(key) == 1 else "\r" * (key == "Enter")
            code = {"Enter": 13, "Escape": 27}.get(key, 0)
            for kind in "keyDown", "keyUp":
                event = {"type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code}
                self.call("Input.dispatchKeyEvent", **event)

    def drag(self, start, end):
        for kind, (x, y) in ("Pressed", start), ("Moved", end), ("Released", end):
            button = {"button": "left", "buttons": int(kind != "Released"), "clickCount": 1}
            self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **button)

    def scroll(self, place, by):
        x, y = place
        self.call("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=0, deltaY=by)

    def touch(self, starts, ends):
        for kind, places in ("touchStart", starts), ("touchMove", ends), ("touchEnd", []):
            points = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(places)]
            self.call("Input.dispatchTouchEvent", type=kind, touchPoints=points)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot", optimizeForSpeed=True)["data"])


class Firefox(Browser):
    """Speaks Marionette, on a loopback port that Firefox picks and writes into its profile."""

    program = "firefox-esr"
    KEYS = {"Enter": "\ue006", "Escape": "\ue00c", "ArrowUp": "\ue013", "ArrowDown": "\ue015"}
    PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}

    def __init__(self, folder):
        lines = (f'user_pref("{k}", {json.dumps(v)});\n' for k, v in self.PREFERENCES.items())
        (folder / "user.js").write_text("".join(lines))
        options = ["--headless", "--marionette", "--no-remote", "--profile", folder]
        self.process = subprocess.Popen(
            ["timeout", "900", self.program, *options],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": str(folder)},
        )
        port = folder / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, "Firefox ended"
            time.sleep(0.1)
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text()))).makefile("rwb")
        self.receive()
        self.call("NewSession")

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox ended"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **params):
        message = json.dumps([0, 1, f"WebDriver:{command}", params]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def open(self, address):
        self.call("Navigate", url="about:blank")
        self.call("Navigate", url=address)

    def reload(self):
        self.call("Refresh")

    def resize(self, width, height, phone=False):
        """The window may stay wider than a phone, as Firefox has a least width."""
        frame = self.value("[outerWidth - innerWidth, outerHeight - innerHeight]")
        self.call("SetWindowRect", width=width + frame[0], height=height + frame[1])

    def value(self, code):
        return self.call("ExecuteScript", script=f"return {code}", args=[])["value"]

    def act(self, *sources):
        self.call("PerformActions", actions=sources)

    def press(self, *keys):
        kinds = "keyDown", "keyUp"
        steps = [{"type": kind, "value": self.KEYS.get(key, key)} for key in keys for kind in kinds]
        self.act({"type": "key", "id": "keys", "actions": steps})

    @staticmethod
    def stroke(kind, number, start, end):
        moves = [{"type": "pointerMove", "x": x, "y": y} for x, y in (start, end)]
        down, up = ({"type": name, "button": 0} for name in ("pointerDown", "pointerUp"))
        source = {"type": "pointer", "id": f"{kind}{number}", "parameters": {"pointerType": kind}}
        return source | {"actions": [moves[0], down, moves[1], up]}

    def drag(self, start, end):
        self.act(self.stroke("mouse", 0, start, end))

    def scroll(self, place, by):
        step = {"type": "scroll", "x": place[0], "y": place[1], "deltaX": 0, "deltaY": by}
        self.act({"type": "wheel", "id": "wheel", "actions": [step]})

    def touch(self, starts, ends):
        self.act(*(self.stroke("touch", i, *way) for i, way in enumerate(zip(starts, ends))))

    def screenshot(self):
        return base64.b64decode(self.call("TakeScreenshot", full=False)["value"])

    def close(self):
        self.stream.close()
        super().close()
