"""A download of weights that fails, against a local stand-in for the hub."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pixlabel.features.transformer.weights import FILES

SCRIPT = """
import sys, time, pixlabel
from pixlabel.features.dinov2 import download
time.sleep = lambda seconds: None
try:
    download("some/model", None)
except pixlabel.InputError as error:
    sys.exit(str(error))
"""


class Hub(BaseHTTPRequestHandler):
    """As a proxy it refuses. As the hub, it lists the files and breaks off each transfer."""

    def do_CONNECT(self):
        self.send_error(403)

    def do_HEAD(self, length=5000):
        self.send_response(200)
        for header in {"Content-Length": length, "ETag": len(self.path), "X-Repo-Commit": "a" * 40}.items():
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        tree = [{"type": "file", "path": name, "size": 5000, "oid": "b" * 40} for name in FILES]
        model = {"id": "some/model", "sha": "a" * 40, "siblings": [{"rfilename": name} for name in FILES]}
        body = json.dumps(tree if "/tree/" in self.path else model).encode()
        self.do_HEAD(len(body) if "/api/" in self.path else 5000)
        self.wfile.write(body)


@pytest.mark.parametrize("scheme", ["http", "https"], ids=["breaking", "refusing proxy"])
def test_it_ends_in_one_message(scheme, tmp_path):
    pytest.importorskip("huggingface_hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        environment |= {"HF_ENDPOINT": f"{scheme}://{address}", "https_proxy": f"http://{address}"}
        environment |= {"HF_HOME": str(tmp_path), "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
        server.shutdown()
    (line,) = done.stderr.splitlines()
    assert line.startswith("backbone: some/model is not a folder, and the Hugging Face hub did not deliver")
