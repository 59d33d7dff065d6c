"""An annotator in Chromium, working Label Studio with mouse and keys."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.live.stack import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WORD_BOX = """([root, words]) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const at = walker.currentNode.data.toLowerCase().indexOf(words.toLowerCase());
        if (at < 0) continue;
        const range = document.createRange();
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + words.length);
        const boxes = [...range.getClientRects()], first = boxes[0], last = boxes.at(-1);
        return [first.left + 1, first.top + first.height / 2, last.right - 1, last.top + last.height / 2];
    }
}"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        yield browser
        browser.close()


def new_page(browser, **options):
    """A page that reaches only this machine: Label Studio would also fetch fonts and tips."""
    context = browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | options)
    context.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
    context.set_default_timeout(60_000)
    return context.new_page()


class Annotator:
    def __init__(self, browser, studio_url, login, password):
        self.url, self.page, self.task = studio_url, new_page(browser), None
        self.page.goto(f"{studio_url}/user/login/")
        self.page.fill("#email", login)
        self.page.fill("#password", password)
        with self.page.expect_navigation(wait_until="commit"):
            self.page.keyboard.press("Enter")

    def start(self, project):
        self.page.goto(f"{self.url}/projects/{project}/data")
        return self._advance(self.page.get_by_role("button", name="Label all").first.click)

    def highlight(self, words, key="k"):
        self.page.keyboard.press(key)
        left, top, right, bottom = self._box(words)
        self.page.mouse.move(left, top)
        self.page.mouse.down()
        self.page.mouse.move(right, bottom, steps=4)
        self.page.mouse.up()
        self.page.locator(".htx-highlight", has_text=words).first.wait_for()

    def click(self, words):
        left, top, _, _ = self._box(words)
        self.page.mouse.click(left + 3, top)

    def link(self, source, target):
        self.click(source)
        self.page.keyboard.press("Alt+r")
        self.click(target)
        self.page.keyboard.press("u")

    def name_concept(self, words, name):
        self.click(words)
        box = self.page.get_by_placeholder("File this highlight under a concept").first
        box.fill(name)
        box.press("Enter")
        self.page.locator(".dpbd-help").click()
        self.page.keyboard.press("u")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def ticked(self):
        return [box.get_attribute("name") for box in self.page.locator(".dpbd-rules input:checked").all()]

    def submit(self):
        return self._advance(lambda: self.page.keyboard.press("Control+Enter"))

    def skip(self):
        return self._advance(self.page.get_by_role("button", name="skip").first.click)

    def _advance(self, act):
        with self.page.expect_response(lambda response: "next_task" in response.url) as answer:
            act()
        self.task = answer.value.json()
        self.page.locator(".lsf-current-task__task-id", has_text=str(self.task["id"])).wait_for()
        self.page.locator(
            ".dpbd-rule" if "dpbd_helper" in self.task["data"] else ".dpbd-help"
        ).first.wait_for()
        # The editor binds its keys a moment after it draws.
        self.page.wait_for_timeout(400)
        return self.task

    def _box(self, words):
        return self.page.evaluate(WORD_BOX, [self.page.query_selector(".lsf-htx-richtext"), words])
