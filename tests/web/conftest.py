import os
import shutil
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright
from synth import music, write, write_as

from timbrel.web.server import serving

_PATIENCE_MILLISECONDS = 30_000
_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture
def serve():
    """Starts a real server for a library, and gives its address."""
    with ExitStack() as stack:
        yield lambda library: stack.enter_context(serving(library, port=0))


@pytest.fixture
def connect(serve):
    with ExitStack() as stack:
        yield lambda library: stack.enter_context(
            httpx.Client(base_url=f"{serve(library)}api", trust_env=False, timeout=60)
        )


@pytest.fixture
def api(scanned, connect):
    return connect(scanned)


@pytest.fixture
def awkward(library, tmp_path):
    """Markup in tags, a name that is not UTF-8, a format that no browser plays, a cue sheet."""
    folder = tmp_path / "music"
    tags = {"genre": "<i>R&B", "artist": '"><b>Bold</b>', "title": "<script>1</script>"}
    write(folder / "html.flac", music("Rock"), album="<img src=x onerror=alert(1)>", **tags)
    write(folder / "plain.flac", music("Folk")).rename(folder / os.fsdecode(b"caf\xe9.flac"))
    write_as("wma", folder / "windows", music("Techno", seconds=14))
    write(folder / "live.flac", music("Ambient", seconds=20))
    (folder / "live.cue").write_text(
        'FILE "live.flac" WAVE\nTRACK 01 AUDIO\nTITLE "Opening"\nINDEX 01 00:00:00\n'
        'TRACK 02 AUDIO\nTITLE "Encore"\nINDEX 01 00:05:00\n'
    )
    (folder / "broken.mp3").write_text("not audio")
    library.scan(folder, workers=0)
    return library


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=_PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def visit(browser, serve):
    """Opens a library's page. A script error, a breach of policy or an outside request fails."""
    faults, contexts = [], []

    def visit(library, *, loaded=True, **options):
        address = library if isinstance(library, str) else serve(library)
        usual = {"viewport": {"width": 1100, "height": 700}, "reduced_motion": "reduce"}
        contexts.append(browser.new_context(**usual | options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address)
        if loaded:
            expect(page.locator("#notice")).to_be_hidden()
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
