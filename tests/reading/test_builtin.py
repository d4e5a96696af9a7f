import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from pixlabel.config.builtin import DEMO_CLASSES, builtin_dataset
from pixlabel.core.errors import InputError
from pixlabel.datasets.builtin import demo, download
from reading.drawn_sets import run, save, truths

MEMBERS = {
    "v2/Images/1_1_s.bmp": b"photo" * 99,
    "v2/GroundTruth/1_1_s_GT.bmp": b"mask",
    "v2/Finer/1_1_s.bmp": b"x",
}


def packed(members, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


GOOD, WRONG = packed(MEMBERS), packed(MEMBERS | {"v2/GroundTruth/1_1_s_GT.bmp": b"other"})


def expect(monkeypatch, port):
    digest = download.content_digest(Path(save("reference.zip", GOOD)), is_zip=True)
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setattr(
        download, "DOWNLOADS", {"msrc9": (download.Download(f"http://127.0.0.1:{port}/a.zip", digest),)}
    )
    monkeypatch.setenv("PIXLABEL_DATA", "store")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def replies(monkeypatch):
    """What a local server sends next, as (announced length, body)."""
    queue = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            length, body = queue.pop(0)
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        expect(monkeypatch, server.server_port)
        yield queue
        server.shutdown()


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())


def test_a_broken_transfer_is_tried_again(replies):
    replies += [(len(GOOD), GOOD[:100]), (len(GOOD), GOOD)]
    download.obtain("msrc9", Path("out"))
    assert files("out") == ["images/1_1_s.bmp", "masks/1_1_s_GT.bmp"]
    assert files("store") == ["a.zip"]


def test_a_wrong_file_leaves_nothing(replies):
    replies += [(len(WRONG), WRONG)] * download.ATTEMPTS
    with pytest.raises(InputError, match=r"a\.zip could not be downloaded: what arrived is damaged"):
        download.obtain("msrc9", Path("out"))
    assert files("out") == files("store") == []


def test_a_stored_file_is_used_however_it_was_packed(replies):
    save("store/a.zip", packed(dict(reversed(MEMBERS.items())), zipfile.ZIP_DEFLATED))
    download.obtain("msrc9", Path("out"))
    assert Path("out/masks/1_1_s_GT.bmp").read_bytes() == b"mask"


@pytest.mark.parametrize("content", [WRONG, GOOD[:-40], b""], ids=["wrong", "cut", "empty"])
def test_a_corrupt_stored_file_is_named(replies, content):
    save("store/a.zip", content)
    with pytest.raises(InputError, match=r"store/a\.zip is damaged"):
        download.obtain("msrc9", Path("out"))


def test_without_a_network_the_message_says_what_to_put_where(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        expect(monkeypatch, deaf.getsockname()[1])
        with pytest.raises(InputError, match=r"/a\.zip\n    as store/a\.zip"):
            download.obtain("msrc9", Path("out"))


def test_the_demo_reads_back_as_drawn(monkeypatch):
    monkeypatch.setattr(demo, "SCENES", 8)
    download.obtain("demo", Path("demo"))
    found = run(**builtin_dataset("demo", "demo").model_dump())
    assert found.classes == tuple(DEMO_CLASSES)
    assert len(found.samples) == 8
    assert np.array_equal(truths(found)["synthetic_03"], demo.draw_scene(3)[1])


def test_msrc_classes():
    assert [len(builtin_dataset(name, "x").classes) for name in ("msrc21", "msrc9")] == [21, 10]
