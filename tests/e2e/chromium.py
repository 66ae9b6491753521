"""Drives the HTML report in a headless browser, as a reader would."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

BROWSER_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--window-size=1400,1000",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FRAME_HEIGHT = 19  # In pixels.


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in BROWSER_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path):
        self.browser.get(path.as_uri())
        self.wait_for_paint()

    def wait_for_paint(self):
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0])))")

    def find(self, selector):
        found = self.browser.find_element(By.CSS_SELECTOR, selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        return found

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def column(self, table, place):
        return self.texts(f"{table} tbody td:nth-child({place})")

    def click(self, selector, text):
        self.find(selector)
        found = self.browser.find_elements(By.CSS_SELECTOR, selector)
        found[self.texts(selector).index(text)].click()

    def choose(self, name, text):
        Select(self.find(f"select[name={name}]")).select_by_visible_text(text)

    def point(self, selector, across, y, click=False, left=0):
        """At a share of a drawing's width beyond `left`. Returns the lines of the tooltip."""
        box = self.browser.execute_script(
            "const canvas = arguments[0];"
            "canvas.scrollIntoView(); scrollBy(0, -innerHeight / 4);"
            "return canvas.getBoundingClientRect()", self.find(selector))
        actions = ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(
            box["x"] + left + across * (box["width"] - left), box["y"] + y)
        (actions.click() if click else actions).perform()
        return self.texts("#tooltip:not([hidden]) p")

    def frame(self, across, row, click=False):
        return self.point("#flame canvas", across, (row + 0.5) * FRAME_HEIGHT, click)

    def colour(self, selector, across, y):
        return self.browser.execute_script(
            "const [canvas, across, y] = arguments;"
            "return [...canvas.getContext('2d').getImageData(across * canvas.width, y, 1, 1).data]",
            self.find(selector), across, y)[:3]

    @property
    def status(self):
        return self.texts(".flame-status")[0]
