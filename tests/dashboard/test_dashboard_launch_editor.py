"""The YAML editor, and the keyboard's way through the Launch page."""

from dashboard_steps import serious_violations
from editor_steps import Held, field, launch_button, launched, write_yaml, yaml_editor
from keyboard_steps import tab_to
from playwright.sync_api import expect

WRONG = """\
# A comment.
name: &name "wrong"
seed: soon
settings: {zones.leaf.name: "\U0001f600", link: {dealy: 1ms, loss: 150%}}
matrix:
  algorithm: [ed25519, falcon512, mayo]
"""


def test_every_mistake_is_marked_at_its_place_in_either_theme(open_page):
    page = open_page("/launch/edit")
    write_yaml(page, WRONG)
    marks = page.locator(".cm-lintRange-error")
    expect(marks).to_have_text(["soon", '"\U0001f600"', "dealy", "150%", "falcon512", "mayo"])
    expect(page.get_by_role("alert").filter(has_text="Line 4: ")).to_have_count(3)
    expect(page.locator(".cm-lineNumbers .cm-gutterElement:visible")).to_have_text(list("1234567"))
    page.keyboard.press("F8")
    expect(page.locator(".cm-tooltip")).to_contain_text("seed is soon; use a whole number")
    assert serious_violations(page) == []
    page.emulate_media(color_scheme="dark")
    expect(page.get_by_role("button", name="Use the light theme")).to_be_visible()
    assert serious_violations(page) == []

    page.keyboard.type("7")
    expect(field(page, "Seed")).to_have_value("7")
    expect(marks).to_have_count(5)
    page.keyboard.press("Control+z")
    expect(field(page, "Seed")).to_have_value("soon")
    write_yaml(page, "name: a\nseed: 1: 2\n")
    expect(marks).to_have_text([": 2"])


def test_an_edit_in_the_form_loses_neither_the_cursor_nor_what_is_typed_before_it_shows(open_page):
    page = open_page("/launch/edit")
    editor = yaml_editor(page)
    write_yaml(page, "name: one\nseed: 4\nsettings: {link: {delay: 1ms}}\n")
    page.keyboard.press("Control+Home")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("End")
    field(page, "Delay").fill("2")
    expect(editor).to_contain_text("link.delay: 2ms")

    checks = Held(page, "**/check")
    field(page, "Loss").fill("3")
    # Within one task, as when a key follows at once on a busy machine.
    at_cursor = editor.evaluate("(editor) => (editor.focus(), getSelection().anchorNode.textContent)")
    assert at_cursor.endswith("4")
    page.keyboard.type("2")
    checks.release()
    expect(field(page, "Seed")).to_have_value("42")
    page.keyboard.type("1")
    expect(field(page, "Seed")).to_have_value("421")
    expect(launch_button(page)).to_be_disabled()
    page.keyboard.press("Shift+Tab")
    expect(editor).to_contain_text("link.loss: 3%")
    expect(editor).to_contain_text("seed: 421")
    expect(launch_button(page)).to_be_enabled()


def test_an_experiment_is_filled_in_and_launched_by_keyboard_alone(open_page, api):
    page = open_page("/launch")
    keys = page.keyboard
    tab_to(page, page.get_by_role("link", name="Blank experiment"))
    assert "cm-content" not in page.evaluate(
        "Promise.all(performance.getEntriesByType('resource').filter(({name}) => name.endsWith('.js'))"
        ".map(({name}) => fetch(name).then((reply) => reply.text()))).then(String)"
    )
    keys.press("Enter")
    tab_to(page, field(page, "Name"))
    keys.type("by-keyboard")
    tab_to(page, field(page, "Vary another setting"))
    keys.type("link.delay")
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(field(page, "link.delay")).to_be_focused()
    keys.type("500\n")
    expect(yaml_editor(page)).to_contain_text("link.delay: [10ms, 500ms]")

    tab_to(page, yaml_editor(page))
    keys.press("Control+End")
    keys.type("seed: 7")
    expect(field(page, "Seed")).to_have_value("7")
    keys.press("Tab")
    expect(yaml_editor(page)).not_to_be_focused()
    expect(launch_button(page)).to_be_enabled()
    tab_to(page, launch_button(page), "Shift+Tab")
    keys.press("Enter")
    run = launched(page, api)
    assert (run["name"], run["seed"]) == ("by-keyboard", "7")
    assert [cell["labels"] for cell in run["cells"]] == [{"link.delay": "10ms"}, {"link.delay": "500ms"}]
