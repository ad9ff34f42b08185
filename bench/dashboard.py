"""How long a run of 500 trials and a million samples takes to open in a browser with an empty cache."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from processes import isolate
from synthetic_runs import record

from pqlab.store.store import Store
from pqlab.system import executables

TARGET_S = 2
OPENINGS = 5
QUERIES = 2000
PATIENCE_MS = 300_000
EXPERIMENT = f"""
name: large
repetitions: 5
settings: {{workload: {{queries: {QUERIES}}}}}
matrix:
  algorithm: [ecdsa-p256, falcon-512, ml-dsa-44, ml-dsa-87, mayo-1]
  delivery: [tcp-fallback, arrf-parallel, qbf-1rtt, sl-dnssec]
  link.loss: [0%, 0.5%, 1%, 2%, 5%]
"""
# The page's own clock, from the start of navigation to the frame after the chart is in place.
STOPWATCH = """
window.opened = new Promise((resolve) => new MutationObserver((_, observer) => {
  if (!document.querySelector(".figure svg")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, {childList: true, subtree: true}));
"""


def opening_s(browser: Browser, url: str) -> float:
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.add_init_script(STOPWATCH)
        page.goto(url, wait_until="commit", timeout=PATIENCE_MS)
        deadline = f"new Promise((_, reject) => setTimeout(reject, {PATIENCE_MS}, 'no chart was drawn'))"
        return float(page.evaluate(f"Promise.race([window.opened, {deadline}])")) / 1000


def measure(url: str) -> list[float]:
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        return [opening_s(browser, url) for _ in range(OPENINGS)]


def main() -> int:
    isolate()
    with tempfile.TemporaryDirectory() as name:
        store = Store(Path(name))
        run_id = record(store, EXPERIMENT, QUERIES)
        store.close()
        command = [str(executables.require("pqlab")), "serve", f"--data={name}", f"--open={run_id}"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as service:
            try:
                assert service.stdout
                times_s = measure(service.stdout.readline().split()[-1])
            finally:
                service.terminate()
    median_s = statistics.median(times_s)
    print(
        "Openings:", ", ".join(f"{each:.2f} s" for each in times_s), f"at a load of {os.getloadavg()[0]:.1f}"
    )
    print(f"The run opens in {median_s:.2f} s at the median; the target is {TARGET_S} s.")
    return int(median_s > TARGET_S)


if __name__ == "__main__":
    sys.exit(main())
