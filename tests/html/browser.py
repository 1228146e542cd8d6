"""Usage: browser.py TEST_PROGRAM FOLDER

Opens the pages that the test program writes in headless Chromium, in light and dark and in a wide
and a narrow window, and checks what a reader would see. Leaves screenshots in FOLDER.
"""
import base64
import json
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import tempfile

# Runs in the page. Contrast is WCAG's ratio, against every background behind the text.
SURVEY = r"""(() => {
  const channels = color => color.match(/[\d.]+/g).map(Number);
  const behind = node => {
    const [r, g, b, alpha = 1] = channels(getComputedStyle(node).backgroundColor);
    if (alpha == 1) return [r, g, b];
    return behind(node.parentElement).map((under, i) => [r, g, b][i] * alpha + under * (1 - alpha));
  };
  const luminance = color => [.2126, .7152, .0722].reduce((sum, weight, i) => {
    const level = color[i] / 255;
    return sum + weight * (level <= .04045 ? level / 12.92 : ((level + .055) / 1.055) ** 2.4);
  }, 0);
  let contrast = 21;
  for (const node of document.querySelectorAll('body *:not(title)')) {
    if (![...node.childNodes].some(child => child.nodeType == 3 && child.data.trim())) continue;
    const style = getComputedStyle(node);
    const ink = luminance(channels(node instanceof SVGElement ? style.fill : style.color)) + .05;
    const paper = luminance(behind(node)) + .05;
    contrast = Math.min(contrast, Math.max(ink / paper, paper / ink));
  }
  const root = document.documentElement;
  return {contrast, dark: luminance(behind(document.body)) < .1, title: document.title,
          overflow: root.scrollWidth - root.clientWidth, height: root.scrollHeight,
          heading: document.querySelector('h1').textContent,
          active: document.querySelectorAll('script, img, a, iframe, link, object').length,
          marked: [...document.querySelectorAll('.route')].every(
              route => route.querySelectorAll('.bottleneck').length == 1)};
})()"""


class Browser:
    """Speaks the DevTools protocol over a pipe. No host name resolves, so nothing leaves."""

    def __init__(self, program, profile):
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", program, "--headless",
             "--remote-debugging-pipe", "--disable-gpu", "--disable-background-networking",
             "--disable-component-update", "--no-first-run", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
            start_new_session=True)
        self.unread, self.events, self.last_id, self.session = b"", [], 0, {}

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1(1 << 20)
            if not more:
                sys.exit("Chromium ended early")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            sys.exit(f"{method}: {reply['error']}")
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def attach(self):
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self.call(domain + ".enable")

    def open(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def problems_of(browser, page):
    browser.open(page.as_uri())
    for scheme, width in (("light", 1100), ("dark", 1100), ("light", 400)):
        browser.call("Emulation.setDeviceMetricsOverride",
                     width=width, height=800, deviceScaleFactor=1, mobile=False)
        browser.call("Emulation.setEmulatedMedia",
                     features=[{"name": "prefers-color-scheme", "value": scheme}])
        seen = browser.call("Runtime.evaluate", expression=SURVEY, returnByValue=True)
        seen = seen["result"]["value"]
        checks = {
            "follows the colour scheme": seen["dark"] == (scheme == "dark"),
            "has a contrast of 4.5 or more": seen["contrast"] >= 4.5,
            "fits the window": seen["overflow"] <= 0,
            "has nothing that runs or loads": seen["active"] == 0,
            "keeps its title": seen["title"].startswith("fullrate "),
            "marks one bottleneck on each route": seen["marked"],
            "shows markup in a name as text": page.stem != "hostile"
            or "<script>document.title='ran'</script><img src=x.png>&amp;" in seen["heading"],
        }
        yield from (f"{scheme}, {width} px: expected that it {claim}: {seen}"
                    for claim, holds in checks.items() if not holds)
        clip = {"x": 0, "y": 0, "width": width, "height": min(seen["height"], 3600), "scale": 1}
        shot = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True,
                            optimizeForSpeed=True)
        page.with_name(f"{page.stem}-{scheme}-{width}.png").write_bytes(
            base64.b64decode(shot["data"]))
    requests = [sent["request"]["url"] for sent in browser.seen("Network.requestWillBeSent")]
    if requests != [page.as_uri()]:
        yield f"it asked for {requests}"
    yield from (f"Chromium said: {said['entry']['text']}" for said in browser.seen("Log.entryAdded"))


def main():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        print("Chromium is not installed")
        return 1 if os.environ.get("CI") else 77
    folder = pathlib.Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([sys.argv[1], "--test-suite=pages", "--minimal"], check=True,
                   env={**os.environ, "FULLRATE_PAGES": str(folder)})
    pages = sorted(folder.glob("*.html"))
    with tempfile.TemporaryDirectory() as profile:
        browser = Browser(program, profile)
        try:
            browser.attach()
            problems = [f"{page.name}: {one}" for page in pages for one in problems_of(browser, page)]
        finally:
            browser.close()
    print(*problems, f"{len(pages)} pages, {len(problems)} problems", sep="\n")
    return 1 if problems or not pages else 0


if __name__ == "__main__":
    sys.exit(main())
