"""Starts Debian's Chromium, which can reach no host but this one."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = [
    "--headless", "--disable-dev-shm-usage", "--no-first-run", "--disable-smooth-scrolling",
    "--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe",
]


def start(*more_flags):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.ignore_local_proxy_environment_variables()
    for flag in [*FLAGS, *more_flags] + ["--no-sandbox"] * (os.geteuid() == 0):  # its sandbox does not start as root
        options.add_argument(flag)
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
