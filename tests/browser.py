"""Chromium without a screen, driven through chromedriver's HTTP interface."""

import base64
import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection

IS_INSTALLED = bool(shutil.which("chromium") and shutil.which("chromedriver"))
_ARGUMENTS = [
    "--headless",
    "--no-sandbox",  # It cannot start as root otherwise.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND",  # Pages must work without a network.
]
_WHEN_DRAWN = """
return new Promise((done) =>
    new PerformanceObserver((marks) => done(marks.getEntries()[0].startTime))
        .observe({type: "mark", buffered: true}));
"""


class Browser:
    def __init__(self, port):
        self._port, self._session = port, "/session"
        options = {"binary": shutil.which("chromium"), "args": _ARGUMENTS}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self._session += "/" + self.ask("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def ask(self, command, method="POST", **arguments):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=120)
        body = json.dumps(arguments) if method == "POST" else None
        connection.request(method, self._session + command, body)
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value
        return value

    def open(self, path, link="", width=1200):
        """The seconds until the page had drawn its genes."""
        self.ask("/url", url="about:blank")
        screen = {"width": width, "height": 1100, "deviceScaleFactor": 1, "mobile": False}
        self.ask("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=screen)
        self.ask("/url", url=path.absolute().as_uri() + link)
        return self.run(_WHEN_DRAWN) / 1000

    def run(self, script, *arguments):
        return self.ask("/execute/sync", script=script, args=arguments)

    def texts(self, selector):
        """Without the marks that isolate right-to-left text."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return [re.sub("[\u2066\u2069]", "", text) for text in self.run(script, selector)]

    def use(self, selector, value=None):
        """Click on it or give it a value. The seconds until the view was drawn anew."""
        script = """
        const [selector, value] = arguments, target = document.querySelector(selector);
        const began = performance.now();
        return new Promise((done) => {
            new MutationObserver(() => done((performance.now() - began) / 1000))
                .observe(document.getElementById("view"), {childList: true});
            if (value !== null) target.value = value;
            for (const name of value === null ? ["click"] : ["input", "change"])
                target.dispatchEvent(new Event(name, {bubbles: true}));
        });
        """
        return self.run(script, selector, value)

    def errors(self):
        return [e["message"] for e in self.ask("/se/log", type="browser") if e["level"] == "SEVERE"]

    def photograph(self, path):
        path.write_bytes(base64.b64decode(self.ask("/screenshot", "GET")))


@contextmanager
def chromium():
    with subprocess.Popen(
        ["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as driver:
        try:
            lines = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = Browser(int(next(filter(None, lines))[1]))
            try:
                yield browser
            finally:
                browser.ask("", "DELETE")
        finally:
            driver.terminate()
