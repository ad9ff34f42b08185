"""Using a page without a pointer."""

from playwright.sync_api import expect

_MOST_STOPS = 150


def tab_to(page, target, key="Tab"):
    expect(target).to_be_visible()
    for _ in range(_MOST_STOPS):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press(key)
    raise AssertionError(f"{key} does not reach {target}")


def choose(page, button, item):
    """Opens a menu, and goes down to one of its items."""
    tab_to(page, button)
    page.keyboard.press("Enter")
    # The arrow keys pass over the others.
    items = page.get_by_role("menuitem", disabled=False)
    expect(items.first).to_be_focused()
    for _ in range([text.startswith(item) for text in items.all_inner_texts()].index(True)):
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("menu")).to_have_count(0)
