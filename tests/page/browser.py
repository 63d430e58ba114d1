"""Drives Debian's Chromium. Each input returns once the page has handled it, so nothing waits or polls."""
import re
from dataclasses import dataclass

import chromium
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

# A canvas keeps no text, so this notes what is written on each since it was last cleared.
NOTE_TEXTS = """
const pen = CanvasRenderingContext2D.prototype, fillText = pen.fillText;
pen.fillText = function (text, x, y, most) {
    const { width } = this.measureText(text), left = this.textAlign === "right" ? x - width : x;
    this.canvas.texts.push({ text, left, right: left + width, y, ink: this.fillStyle, squeezed: width > most });
    fillText.apply(this, arguments);
};
const { get, set } = Object.getOwnPropertyDescriptor(HTMLCanvasElement.prototype, "width");
Object.defineProperty(HTMLCanvasElement.prototype, "width", {
    get, set(width) { this.texts = []; set.call(this, width); },
});
"""


def start_chromium():
    driver = chromium.start()
    driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NOTE_TEXTS})
    return driver


@dataclass
class Text:
    text: str
    left: float
    right: float
    y: float
    ink: str
    squeezed: bool

    @property
    def at(self):
        return (self.left + self.right) / 2, self.y


class Chart:
    """A canvas. Points are in its own pixels, and are found from its labels, as a reader finds them."""

    def __init__(self, page, canvas):
        self.page, self.canvas = page, canvas

    def texts(self):
        return [Text(**text) for text in self.page.script("return arguments[0].texts", self.canvas)]

    def find(self, text):
        [found] = [each for each in self.texts() if each.text == text]
        return found

    def clocks(self):
        return [each.text for each in self.texts() if re.fullmatch(r"\d\d:\d\d", each.text)]

    def x_of(self, clock):
        """A label stands 4 pixels after its line."""
        def minutes(text):
            return int(text[:2]) * 60 + int(text[3:])
        first, *_, last = map(self.find, self.clocks())
        scale = (last.left - first.left) / (minutes(last.text) - minutes(first.text))
        return first.left - 4 + (minutes(clock) - minutes(first.text)) * scale

    def pixel(self, x, y):
        source = "const [canvas, x, y] = arguments; return [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"
        return tuple(self.page.script(source, self.canvas, x, y))

    def in_window(self, x, y):
        source = "arguments[0].scrollIntoView({block: 'nearest'}); return arguments[0].getBoundingClientRect()"
        box = self.page.script(source, self.canvas)
        return {"x": box["x"] + x, "y": box["y"] + y}

    def mouse(self, kind, point, **more):
        self.page.command("Input.dispatchMouseEvent", type=kind, **self.in_window(*point), **more)

    def point(self, x, y):
        self.mouse("mouseMoved", (x, y))
        return self.page.tooltip()

    def drag(self, start, end, shift=False):
        held = {"button": "left", "modifiers": 8 * shift}
        self.mouse("mousePressed", start, clickCount=1, **held)
        self.mouse("mouseMoved", end, buttons=1, **held)
        self.mouse("mouseReleased", end, clickCount=1, **held)

    def tap(self, x, y):
        self.page.command("Input.dispatchTouchEvent", type="touchStart", touchPoints=[self.in_window(x, y)])
        self.page.command("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        return self.page.tooltip()


class Page:
    def __init__(self, driver, path, width=1300, scheme="light"):
        self.driver, self.script, self.width = driver, driver.execute_script, width
        is_phone = width < 600
        self.command("Emulation.setDeviceMetricsOverride", width=width, height=844, deviceScaleFactor=1,
                     mobile=is_phone)
        self.command("Emulation.setTouchEmulationEnabled", enabled=is_phone)
        self.command("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        driver.get(path.as_uri())
        self.gantt = Chart(self, self.find("#gantt"))

    def command(self, name, **parameters):
        self.driver.execute_cdp_cmd(name, parameters)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def usage(self, title):
        return Chart(self, self.find(f'canvas[aria-label^="{title} "]'))

    def tooltip(self):
        """Its facts, with its heading under "". Empty if it does not show."""
        return self.script("""
            const tooltip = document.getElementById("tooltip");
            if (!tooltip.checkVisibility()) return {};
            const facts = [...tooltip.querySelectorAll("dt")].map((dt) => [dt.innerText, dt.nextSibling.innerText]);
            return Object.fromEntries([["", tooltip.firstChild.innerText], ...facts]);""")

    def rows(self, table="#bookings"):
        """The text of each row's last cell, by that of its first."""
        source = """return [...document.querySelectorAll(arguments[0] + " tbody tr")].map(
            (row) => [row.firstChild.innerText, row.lastChild.innerText])"""
        return dict(self.script(source, table))

    def filter(self, *keys):
        self.find("#filter").send_keys(Keys.CONTROL + "a" + Keys.NULL, Keys.BACKSPACE, *keys)
        return list(self.rows())

    def fits_across(self, selector):
        box = self.script("return arguments[0].getBoundingClientRect()", self.find(selector))
        return box["width"] > 0 and box["left"] >= 0 and box["right"] <= self.width
