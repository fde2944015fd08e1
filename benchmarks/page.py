"""How fast the web page answers with a long transcript, in Chromium.

Usage: python benchmarks/page.py RECORDING [--hours H]

The recording is repeated to that length and transcribed through the page. An action's time is what the page's main
thread spends on it, with layout and painting, so other work on the machine hardly changes it.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
from common import describe_machine, print_header, print_row, serving
from playwright.sync_api import Page, sync_playwright

from deepspeech import audio
from deepspeech.audio import SAMPLE_RATE

PAINTED = "new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recording", type=Path)
parser.add_argument("--hours", type=float, default=3)
options = parser.parse_args()


def measure(page: Page) -> None:
    metrics = page.context.new_cdp_session(page)
    metrics.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        return next(
            x["value"] for x in metrics.send("Performance.getMetrics")["metrics"] if x["name"] == "TaskDuration"
        )

    def report(name: str, action: Callable[[], object], times: int = 30) -> None:
        spent = []
        for _ in range(times):
            before = busy()
            action()
            page.evaluate(PAINTED)
            spent.append(1000 * (busy() - before))
        print_row(name, f"{np.median(spent):.0f}", f"{max(spent):.0f}")

    press, paragraphs = page.keyboard.press, page.locator(".text")
    print_header("Action", "Median, ms", "Worst, ms")
    report("Show the transcript", lambda: page.evaluate("document.querySelector('.kept .name').click()"), 3)
    paragraphs.nth(paragraphs.count() // 2).focus()
    report("Type a letter", lambda: press("x"))
    report("Split a paragraph", lambda: press("Enter"))
    report("Undo", lambda: press("Control+z"))
    report("Next doubtful word", lambda: press("Tab"))
    press("Control+f")
    page.fill("#find-text", "the")
    page.fill("#replacement", "ye")
    count = page.text_content("#find-count").partition(" of ")[2]
    report("Next match", lambda: page.evaluate("document.getElementById('find-next').click()"))
    report(f"Replace all ({count})", lambda: page.evaluate("document.getElementById('replace-all').click()"), 1)
    press("Escape")
    report("Scroll a screen", lambda: page.evaluate("scrollBy(0, innerHeight)"))
    page.evaluate("player.pause(), document.getElementById('play').click()")
    report("Play for a second", lambda: time.sleep(1), 10)


describe_machine("playwright")
server = serving("--model", "bundled", cores=1)
with tempfile.TemporaryDirectory() as folder, server as (address, _), sync_playwright() as playwright:
    samples = np.resize(audio.read(options.recording), round(options.hours * 3600 * SAMPLE_RATE))
    soundfile.write(path := f"{folder}/long.wav", samples, SAMPLE_RATE)
    browser = playwright.chromium.launch_persistent_context(
        f"{folder}/profile", executable_path=shutil.which("chromium")
    )
    browser.set_default_timeout(0)
    page = browser.new_page()
    page.goto(f"http://{address}")
    page.wait_for_selector("body:not([inert])")
    page.set_input_files("#file", path)
    page.wait_for_selector(".job", state="detached")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.wait_for_selector("body:not([inert])")
    print(f"After a reload: {page.text_content('#size')}; {page.text_content('#clock')}\n")
    measure(page)
