"""The queue and the list of runs."""

import re

import pytest
from dashboard_steps import RUNNER_TOKEN, exported, follow, serious_violations
from keyboard_steps import choose, tab_to
from playwright.sync_api import expect

from support.bundles import bundle, imported

HTML = "<img src=x onerror=alert(1)><b>bold</b>"


def test_run_named_with_html_shows_as_text_through_tagging_export_deletion_and_import(
    open_page, api, tmp_path
):
    run = api.run(f"name: '{HTML}'\ndescription: '{HTML}'\nsettings: {{algorithm: uov-ip}}")
    page = open_page(f"/runs/{run['id']}")
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML)
    expect(page.get_by_role("cell")).to_have_text("Unsupported")
    saved = exported(page, "the run", "The whole run", "Bundle")
    page.get_by_role("button", name="Actions for").click()
    page.get_by_role("menuitem", name="Edit tags").click()
    page.get_by_role("textbox", name="Tags").fill("<i>tag</i>")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save tags").click()
    expect(page.get_by_role("dialog")).to_have_count(0)

    follow(page, "Runs")
    page.get_by_label("Tag", exact=True).select_option("<i>tag</i>")
    expect(page.get_by_role("article")).to_contain_text([HTML])
    expect(page.get_by_role("article")).to_have_count(1)
    expect(page.locator("main img, main b, main i")).to_have_count(0)
    page.get_by_role("button", name="Actions for").click()
    page.get_by_role("menuitem", name="Delete").click()
    page.get_by_role("button", name="Delete run").click()
    expect(page.get_by_role("heading", name="No run matches")).to_be_visible()

    (tmp_path / "not-a-bundle").write_text("text")
    page.locator("input[type=file]").set_input_files(tmp_path / "not-a-bundle")
    expect(
        page.get_by_role("dialog", name="The bundle was not imported").get_by_role("alert")
    ).to_be_visible()
    page.keyboard.press("Escape")
    page.locator("input[type=file]").set_input_files(saved)
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML)


@pytest.fixture
def waiting(api):
    """What the list would say of a queued run. A real queue needs a real trial to hold it up."""
    with imported(api.url, RUNNER_TOKEN, bundle("name: waiting", [[40]])) as [id_]:
        yield api.ask("GET", f"/runs/{id_}") | {"status": "queued"}


def test_second_click_on_cancel_leaves_the_next_run_alone(open_page, waiting):
    queue = {letter * 12: f"run-{letter}" for letter in "abcd"}
    cancelled = []

    def list_queue(route):
        items = [
            waiting | {"id": id_, "name": name, "queue_position": position}
            for position, (id_, name) in enumerate(queue.items(), 1)
        ]
        route.fulfill(json={"total": len(items), "items": items})

    def cancel(route):
        cancelled.append(queue.pop(route.request.url.split("/")[-2]))
        route.fulfill(json=waiting)

    page = open_page("/nowhere")
    page.route("**/runs?status=running&*", list_queue)
    page.route("**/cancel", cancel)
    page.get_by_role("link", name="See all runs").click()
    card = page.get_by_role("region", name="Queue")
    buttons = card.get_by_role("button", name="Cancel")
    place = buttons.first.bounding_box()
    x, y = place["x"] + place["width"] / 2, place["y"] + place["height"] / 2
    page.mouse.click(x, y)
    expect(card).not_to_contain_text("number 4 in line")
    page.mouse.click(x, y)
    # A finger does not rest on the queue, so the rows move up between its two taps.
    page.mouse.move(0, 0)
    expect(card).not_to_contain_text("run-a")
    page.mouse.move(x, y)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.mouse.move(0, 0)
    buttons.last.press("Enter")
    expect(card).not_to_contain_text("run-d")
    assert cancelled == ["run-a", "run-d"]


def test_runs_are_searched_tagged_compared_and_deleted_by_keyboard(open_page, api):
    runs = [bundle(f"name: by-keys-{name}", [[40, 50]]) for name in ("one", "two")]
    with imported(api.url, RUNNER_TOKEN, *runs):
        page = open_page("/runs")
        keys, dialog = page.keyboard, page.get_by_role("dialog")
        actions = page.get_by_role("button", name="Actions for by-keys-two")
        tab_to(page, page.get_by_role("searchbox"))
        keys.type("by-keys")
        expect(page.get_by_role("article")).to_have_count(2)

        choose(page, actions, "Edit tags")
        assert serious_violations(page) == []
        expect(dialog.get_by_role("textbox", name="Tags")).to_be_focused()
        keys.type("x" * 61 + "\n")
        tab_to(page, dialog.get_by_role("button", name="Save tags"))
        keys.press("Enter")
        expect(dialog.get_by_role("alert")).to_have_text("Tag 1 has 61 characters; use at most 60.")
        tab_to(page, dialog.get_by_role("textbox", name="Tags"))
        keys.press("Backspace")
        keys.type("typed\n")
        tab_to(page, dialog.get_by_role("button", name="Save tags"))
        keys.press("Enter")
        expect(actions).to_be_focused()
        expect(page.get_by_role("article").first).to_contain_text("typed")

        def select(*names):
            for name in names:
                tab_to(page, page.get_by_role("checkbox", name=f"Select by-keys-{name}"))
                keys.press("Space")

        select("two", "one")
        tab_to(page, page.get_by_role("button", name="Compare 2 selected"))
        keys.press("Enter")
        expect(page.get_by_role("main")).to_contain_text("Baseline")
        page.go_back()

        select("two", "one")
        choose(page, actions, "Delete")
        assert serious_violations(page) == []
        expect(dialog.get_by_role("button", name="Keep it")).to_be_focused()
        keys.press("Escape")
        expect(actions).to_be_focused()
        choose(page, actions, "Delete")
        expect(dialog.get_by_role("button", name="Keep it")).to_be_focused()
        keys.press("Tab")
        keys.press("Enter")
        expect(page.get_by_role("article")).to_have_count(1)
        expect(page.get_by_role("main")).to_be_focused()
        expect(page.get_by_role("button", name="Compare 1 selected")).to_be_visible()
        page.go_forward()
        expect(page.get_by_role("main")).to_contain_text("There is no run")
        expect(page.get_by_role("main")).not_to_contain_text("by-keys-two")


def _delete(page):
    page.get_by_role("button", name="Actions for").click()
    page.get_by_role("menuitem", name="Delete").dblclick()
    page.get_by_role("button", name="Delete run").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_focus_leaves_a_deleted_run_that_is_still_listed(open_page, api):
    with imported(api.url, RUNNER_TOKEN, bundle("name: lingers", [[40]])):
        page = open_page("/runs?search=lingers")
        expect(page.get_by_role("article")).to_have_count(1)
        # Each later list is the first one again, so the row outlasts the dialog.
        lists = "**/api/v1/runs?*search=lingers*"
        with page.expect_response(lists) as listed:
            page.reload()
        stale = listed.value.json()
        page.route(lists, lambda route: route.fulfill(json=stale))
        _delete(page)
        expect(page.get_by_role("article")).to_have_count(1)
        expect(page.get_by_role("main")).to_be_focused()


def test_deleted_run_is_gone_from_the_history(open_page, api):
    with imported(api.url, RUNNER_TOKEN, bundle("name: soon-gone", [[40]])) as [id_]:
        page = open_page(f"/runs/{id_}")
        follow(page, "Trials and logs")
        _delete(page)
        expect(page.get_by_role("heading", level=1)).to_have_text("Runs")
        page.go_back()
        expect(page.get_by_text(f"There is no run {id_}.")).to_be_visible()
        expect(page.get_by_role("heading", level=1)).to_have_text("Not found")


def test_list_leaves_an_emptied_page_and_follows_the_address(open_page, api):
    paged, other = bundle("name: paged", [None]), bundle("name: unlike", [None])
    with imported(api.url, RUNNER_TOKEN, *[paged] * 26, other):
        page = open_page("/runs?search=paged&page=2")
        rows, search = page.get_by_role("article"), page.get_by_role("searchbox")
        page.get_by_role("checkbox").check()
        _delete(page)
        expect(rows).to_have_count(25)
        expect(page.get_by_role("button", name="Compare selected")).to_be_disabled()
        expect(page).to_have_url(re.compile(r"/runs\?search=paged$"))

        follow(page, "Runs")
        expect(search).to_have_value("")
        expect(rows.first).to_contain_text("unlike")
        page.go_back()
        expect(search).to_have_value("paged")
        expect(rows.first).to_contain_text("paged")


def test_refusals_are_in_plain_words_and_sizes_in_a_fitting_unit(open_page, api):
    sizes = {
        "unsigned_bytes": 512,
        "signed_bytes": 3620,
        "sign_memory_bytes": 999_700,
        "verify_memory_bytes": 2.5e9,
    }
    with imported(api.url, RUNNER_TOKEN, bundle("kind: signing", [sizes])) as [id_]:
        page = open_page(f"/runs/{id_}/trials/1")
        expect(page.get_by_role("region", name="Readings").get_by_role("definition")).to_have_text(
            ["512 B", "3.62 kB", "1 MB", "2.5 GB"]
        )
    page.goto("/runs/nope")
    expect(page.get_by_text("The run's identifier cannot be nope.")).to_be_visible()
    follow(page, "Runs")
    page.locator("input[type=file]").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": b"a"}
    )
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("alert")).to_have_text(
        re.compile("^This is not a pqlab bundle: it is not a ZIP file")
    )
    expect(dialog.get_by_role("button", name="Close")).to_be_focused()
    assert serious_violations(page) == []
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Import")).to_be_focused()
