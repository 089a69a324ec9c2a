"""Runs the labelling server, and uses its page as a person would."""

import asyncio
import re
import shutil
import signal
import subprocess
import threading
from concurrent.futures import Future
from contextlib import contextmanager

from scrapy_srv.labeling.server import serving
from scrapy_srv.labeling.workspace import Workspace
from tests.crawling import scrapy_command

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def launch_chromium(driver):
    return driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


def open_tab(browser, **options):
    context = browser.new_context(viewport={"width": 1280, "height": 800}, **options)
    context.route(re.compile(r"^(?!http://127\.0\.0\.1[:/])"), lambda route: route.abort())
    context.set_default_timeout(15_000)
    return context.new_page()


@contextmanager
def serving_in_thread(store):
    workspace, started, done = Workspace(store), Future(), threading.Event()

    async def serve():
        async with serving(workspace) as url:
            started.set_result(url)
            await asyncio.to_thread(done.wait)

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    try:
        yield started.result(timeout=30)
    finally:
        done.set()
        thread.join()
        workspace.learner.stop()


@contextmanager
def label_command(folder, *arguments):
    command = scrapy_command("srv", "label", "--no-browser", *arguments)
    # A background job ignores Ctrl-C, and so do its children, unless it has a handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
            server.send_signal(signal.SIGINT)
            assert server.wait(timeout=30) == 0
        finally:
            server.kill()


class Labeller:
    def __init__(self, tab, url):
        self.tab = tab
        self.saved_page = tab.frame_locator("iframe")
        tab.goto(url)
        self.settle()

    @property
    def url(self):
        return self.tab.inner_text("#url")

    @property
    def toast(self):
        return self.tab.text_content("#toast")

    def settle(self):
        self.tab.wait_for_selector("body[aria-busy=false], body:has(dialog[open])")

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)
            self.settle()

    def type(self, value):
        self.press("e")
        self.tab.keyboard.type(value)
        self.submit()

    def open(self, number):
        """The page of the queue whose URL ends in that number."""
        self.use(f"#queue .page[title$='/{number}']")

    def in_another_tab(self):
        return Labeller(self.tab.context.new_page(), self.tab.url)

    def use(self, selector):
        """Click something of the labelling page's own."""
        self.tab.click(selector)
        self.settle()

    def click(self, selector):
        """On the element's first word, or its middle if it has none."""
        self.saved_page.locator(selector).first.scroll_into_view_if_needed()
        self.tab.mouse.click(*self._point(selector, None, 0.5))
        self.settle()

    def select(self, selector, text):
        """Playwright's own drag waits for a timer, which a frame without scripts never fires."""
        mouse = self.tab.context.new_cdp_session(self.tab)
        for kind, along in [("mousePressed", 0), ("mouseMoved", 1), ("mouseReleased", 1)]:
            x, y = self._point(selector, text, along)
            event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
            mouse.send("Input.dispatchMouseEvent", event)
        self.settle()

    def name_field(self, name, form="text", shape="one", parts=()):
        """Fill in the dialog of a new field."""
        dialog = self.tab.locator("#field-dialog")
        dialog.locator("[name=name]").fill(name)
        dialog.locator("[name=form]").select_option(form)
        dialog.locator(f"[value={shape}]").check()
        for index, (part, part_form) in enumerate(parts):
            dialog.locator("[name=partName]").nth(index).fill(part)
            dialog.locator("[name=partForm]").nth(index).select_option(part_form)
        self.submit()

    def submit(self):
        """The open dialog. Its action goes on when it closes, and may open it again."""
        self.tab.evaluate(
            """() => new Promise((closed) => {
                const dialog = document.querySelector("dialog[open]");
                dialog.addEventListener("close", closed, { once: true });
                dialog.querySelector("[value=ok]").click();
            })"""
        )
        self.settle()

    def change_field(self, number, *, name=None, form=None):
        self.press(str(number), "r")
        if name:
            self.tab.fill("#field-dialog [name=name]", name)
        if form:
            self.tab.select_option("#field-dialog [name=form]", form)
        self.submit()

    def add_field(self, *arguments, **options):
        self.press("n")
        self.name_field(*arguments, **options)

    def values(self, field):
        return self.tab.locator(f"[data-field={field}] .value").all_text_contents()

    def wait_until_taught(self, pages):
        """Until the page shows the answers of a model that has learned from that many pages."""
        self.tab.wait_for_selector(f"#learner:has-text('from {pages} page')")
        self.settle()

    def confirm(self):
        """Save the answers, again if they were too fresh to have been read."""
        for _ in range(5):
            self.tab.evaluate("document.getElementById('toast').textContent = ''")
            self.press("Enter")
            if "just appeared" not in self.toast:
                return
            self.tab.wait_for_timeout(450)
        raise AssertionError("The answers keep changing.")

    def _point(self, selector, text, along):
        x, y = self.saved_page.locator(selector).first.evaluate(
            """(element, [text, along]) => {
                const range = document.createRange();
                const node = [...element.childNodes].find(
                    (child) => child.data?.trim() && child.data.includes(text ?? ""));
                if (node) {
                    const wanted = text ?? node.data.trim().split(" ")[0];
                    range.setStart(node, node.data.indexOf(wanted));
                    range.setEnd(node, node.data.indexOf(wanted) + wanted.length);
                }
                const box = (node ? range : element).getBoundingClientRect();
                return [box.left + 1 + (box.width - 2) * along, box.top + box.height / 2];
            }""",
            [text, along],
        )
        frame = self.tab.locator("iframe").bounding_box()
        return frame["x"] + x, frame["y"] + y
