"""picture.py PAGE PICTURE: photographs a page of `jsl schedule --html`, down to the end of its first chart."""
import base64
import sys
from pathlib import Path

from browser import Page, start_chromium

WIDTH, MARGIN = 1000, 12

if __name__ == "__main__":
    with start_chromium() as driver:
        page = Page(driver, Path(sys.argv[1]).resolve(), WIDTH)
        chart = page.find("section").rect
        clip = {"x": 0, "y": 0, "width": page.script("return document.documentElement.clientWidth"),
                "height": round(chart["y"] + chart["height"]) + MARGIN, "scale": 1}
        picture = driver.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip})
    Path(sys.argv[2]).write_bytes(base64.b64decode(picture["data"]))
