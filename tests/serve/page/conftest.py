import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import repeated, write_wav
from tests.serve.page.relay import Relay
from tests.serve.page.user import visit

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
# The address bar's pop-ups would each take a process in every new profile.
SWITCHES = ["--deny-permission-prompts", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"]


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop, which other tests need
def browser(tmp_path_factory, speech):
    """Its microphone says the example over and over."""
    if not BROWSER:
        pytest.skip("needs Chromium")
    voice = write_wav(tmp_path_factory.mktemp("microphone") / "a.wav", repeated(speech, 1, pause=1.5))
    fakes = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={voice}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=[*fakes, *SWITCHES])


@pytest.fixture
def context(browser):
    """A new profile, in which no script may fail or ask for anything from another machine."""
    context, faults = browser.new_context(permissions=["microphone"]), []
    context.set_default_timeout(60_000)
    context.on("weberror", lambda failure: faults.append(failure.error))
    context.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield context
    context.close()
    assert not faults


@pytest.fixture
def network(server):
    with Relay(server) as relay:
        yield relay


@pytest.fixture
def page(context, network):
    return visit(context.new_page(), network.address)


@pytest.fixture(scope="session")
def thrice(tmp_path_factory, speech):
    """A recording that gives three paragraphs."""
    return write_wav(tmp_path_factory.mktemp("thrice") / "thrice.wav", repeated(speech, 3, pause=3))
