"""Headless Chromium, driven over its DevTools pipe."""

import base64
import json
import os
import subprocess


class Browser:
    """One tab. `faults` lists what the open page has logged or thrown, and has tried to fetch."""

    def __init__(self, program, profile):
        its_input, ours = os.pipe()
        theirs, its_output = os.pipe()
        self._to, self._from = open(ours, "wb", buffering=0), open(theirs, "rb")  # noqa: SIM115
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
        flags += ["--remote-debugging-pipe", f"--user-data-dir={profile}", "--no-first-run"]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags],
            stdin=its_input,
            stdout=its_output,
        )
        os.close(its_input)
        os.close(its_output)
        self._session, self._url, self._unread, self._calls = {}, None, b"", 0
        self.faults = []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self._call(f"{domain}.enable")
        self.resize(1200, 900)

    def close(self):
        self._to.close()  # At which it exits.
        self._process.wait()
        self._from.close()

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path):
        """Returns when the report has been drawn, or has failed."""
        self.faults, self._url = [], path.absolute().as_uri()
        self._call("Page.navigate", url=self._url)
        while not self.faults and not self.value("document.querySelector('body.drawn') !== null"):
            self.value("new Promise((done) => setTimeout(done, 100))")

    def value(self, script):
        answer = self._call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def screenshot(self, path):
        size = self._call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self._call(
            "Page.captureScreenshot", captureBeyondViewport=True, clip=size | {"scale": 1}
        )
        path.write_bytes(base64.b64decode(shot["data"]))

    def _call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params} | self._session
        self._to.write(json.dumps(request).encode() + b"\0")
        while (message := self._read()).get("id") != self._calls:
            self._hear(message.get("method"), message.get("params"))
        assert "error" not in message, message
        return message["result"]

    def _read(self):
        while b"\0" not in self._unread:
            more = self._from.read1(1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        message, self._unread = self._unread.split(b"\0", 1)
        return json.loads(message)

    def _hear(self, event, details):
        if event == "Network.requestWillBeSent":
            url = details["request"]["url"]
            if url != self._url and not url.startswith(("data:", "blob:")):
                self.faults.append(url)
        elif event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.faults.append(details)
