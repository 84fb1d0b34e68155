"""The page, in a real browser: Chromium, or Firefox with BOARDLEARN_BROWSER=firefox.

Playwright 1.58 can drive Firefox 153 ESR. Playwright 1.66 sends it a command that it does not know.
"""

import os
import shutil

from playwright.sync_api import expect

IS_FIREFOX = os.environ.get("BOARDLEARN_BROWSER") == "firefox"
NAMES = ["firefox", "firefox-esr"] if IS_FIREFOX else ["chromium", "chromium-browser", "google-chrome"]
PROGRAM = next(filter(None, map(shutil.which, NAMES)), None)
expect.set_options(timeout=20_000)


def cell(page, name):
    return page.locator(f'#board [aria-label="{name}"], #board [aria-label^="{name},"]').first


def click(page, *names):
    page.bring_to_front()  # a tab that is behind is slow to take a click
    for name in names:
        expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
        cell(page, name).click()


def press(page, name):
    page.bring_to_front()
    page.get_by_role("button", name=name).click()


def played(page):
    return page.locator("#played span")


def box(page):
    return page.get_by_label("Position", exact=True)


def set_up(page, text):
    box(page).fill(text)
    press(page, "Set up")
    expect(box(page)).to_have_value("")


def status(page):
    return page.get_by_role("status")


def alert(page):
    return page.get_by_role("alert")


def settled(page, plies):
    """Waits until so many plies are played, and the person is to move."""
    expect(played(page)).to_have_count(plies)
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    expect(status(page)).to_contain_text("Your move")


def stop(server):
    server.shutdown()
    server.server_close()
    return server.server_port
