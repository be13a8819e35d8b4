"""Downloading a model from a stand-in for the hub, on this machine."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from erl_core import ModelUnavailable
from erl_core.neural import model_files
from tests.harness.server import free_port


class Hub(BaseHTTPRequestHandler):
    """The model's name says how to fail."""

    def do_GET(self):
        if "hangs" in self.path:
            self.server.over.wait()
            return
        status, code = next(reply for name, reply in REPLIES.items() if name in self.path)
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.end_headers()


REPLIES = {"mistyped": (401, "RepoNotFound"), "gated": (403, "GatedRepo"), "fails": (500, "")}


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.over = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield
        server.over.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("someone/mistyped", "the hub has no public model of that name"),
        ("not a/name/at all", "the hub has no public model of that name"),
        ("someone/gated", "accept its terms"),
        ("someone/fails", "the hub answered with error 500"),
    ],
)
def test_a_refusal_is_explained(name, reason):
    with pytest.raises(ModelUnavailable, match=f"The model {name} .*{reason}"):
        model_files.locate(name)


def test_a_hub_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(model_files, "PATIENCE", 0.1)
    with pytest.raises(ModelUnavailable, match=r"did not answer in 0\.1 seconds"):
        model_files.locate("someone/hangs")


def test_a_hub_that_is_down_is_called_unreachable(monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(ModelUnavailable, match="cannot be reached"):
        model_files.locate("someone/model")
