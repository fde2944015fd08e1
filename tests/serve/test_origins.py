import http.client
from contextlib import closing

import pytest
from starlette.requests import HTTPConnection
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from deepspeech.serve import Allowed
from deepspeech.serve.origins import OriginGuard


def ask(address, method="POST", path="/subtitles/srt", **headers):
    with closing(http.client.HTTPConnection(address.removeprefix("http://"), timeout=60)) as client:
        client.request(method, path, b"[]", {name.replace("_", "-"): value for name, value in headers.items()})
        return client.getresponse()


def opens(address, origin):
    try:
        with connect(address.replace("http", "ws"), origin=origin, proxy=None):
            return True
    except InvalidStatus as error:
        assert error.response.status_code == 403
        return False


@pytest.mark.parametrize(
    "origin", ["https://other.example", "null", "", "http://127.0.0.1:1", "http://127.0.0.1.other.example", "http://["]
)
def test_foreign_pages_are_refused(server, origin):
    assert ask(server, origin=origin).status == 403
    assert ask(server, path="/v1/audio/transcriptions", origin=origin).status == 403
    assert not origin or not opens(server, origin)


def test_programs_and_the_servers_own_page_are_served(server):
    assert (ask(server).status, ask(server, origin=server).status) == (200, 200)
    assert opens(server, None) and opens(server, server)
    for host in ("localhost:8080", "[::1]:2700", "speech:2700", "host.docker.internal:2700"):
        assert ask(server, host=host, origin=f"http://{host}").status == 200


@pytest.mark.parametrize("host", ["other.example:2700", "localhost.other.example", "127.0.0.1.other.example."])
def test_a_rebound_name_is_refused(server, host):
    assert ask(server, host=host, origin=f"http://{host}").status == 403
    assert ask(server, "GET", "/metrics", host=host).status == 403


def test_a_server_with_a_key_goes_by_any_name(strict_server):
    page = {"host": "speech.example", "origin": "https://speech.example"}
    assert ask(strict_server, **page).status == 401
    assert ask(strict_server, **page, authorization="Bearer sesame").status == 200


def test_on_a_network_only_pages_need_a_known_name():
    def is_refused(**headers):
        scope = {"type": "http", "headers": [(name.encode(), value.encode()) for name, value in headers.items()]}
        return bool(OriginGuard(None, Allowed(), on_network=True, has_key=False)._refusal(HTTPConnection(scope)))

    assert not is_refused(host="speech.example:2700")
    assert not is_refused(host="192.0.2.7:2700", origin="http://192.0.2.7:2700")
    assert is_refused(host="speech.example:2700", origin="http://speech.example:2700")
    assert is_refused(host="192.0.2.7:2700", origin="http://other.example")


def test_allowed_pages_can_read_their_replies(start_server):
    app = "https://app.example"
    with start_server("--allow-origin", "https://App.example:443/", "--allow-host", "speech.example") as (_, address):
        asking = {"access_control_request_method": "POST", "access_control_request_headers": "authorization"}
        for reply in (ask(address, "OPTIONS", origin=app, **asking), ask(address, origin=app)):
            assert (reply.status, reply.getheader("access-control-allow-origin")) == (200, app)
        assert opens(address, app) and not opens(address, "http://app.example")
        assert ask(address, host="speech.example", origin="https://speech.example").status == 200


@pytest.mark.parametrize("origin", ["app.example", "https://app.example/page", "https://*.example", "http://a:b"])
def test_what_is_no_origin_is_refused(refuses, origin):
    refuses("serve", "--port", 0, "--allow-origin", origin, saying="--allow-origin takes")
