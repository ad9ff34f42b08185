"""See screenshots.sh. An argument replaces `measurement.tolerance`, for a busy machine."""

import sys
import tempfile
from pathlib import Path

import yaml
from playwright.sync_api import expect

from support.browser import PATIENCE_S, Api, chromium, serving, settled
from support.programs import ROOT

# By file: the view, the theme, and a card that must be on show.
PICTURES = {
    "dashboard-run.png": ("overview", "light", "Latency at the client"),
    "dashboard-query.png": ("query", "dark", "Packets of one query"),
}


def main() -> None:
    experiment = yaml.safe_load((ROOT / "experiments/first-look.yaml").read_text())
    if sys.argv[1:]:
        experiment["settings"]["measurement"] = {"tolerance": sys.argv[1]}
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), "serve") as url:
        run = Api(url).run(yaml.safe_dump(experiment, sort_keys=False))
        if run["status"] != "done":
            sys.exit(run["reason"])
        with chromium() as browser:
            for name, (view, theme, card) in PICTURES.items():
                page = browser.new_page(
                    viewport={"width": 1200, "height": 700}, device_scale_factor=1.5, color_scheme=theme
                )
                page.set_default_timeout(PATIENCE_S * 1000)
                page.goto(f"{url}runs/{run['id']}/{view}")
                expect(page.get_by_role("region", name=card)).to_be_visible()
                settled(page)
                page.screenshot(path=ROOT / "docs/images" / name, full_page=True)
                print(f"Wrote docs/images/{name}")


if __name__ == "__main__":
    main()
