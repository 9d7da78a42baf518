import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cjl_mm.cli.main import main
from cjl_mm.exceptions import DataError
from cjl_mm.io import download, read_aariz
from cjl_mm.io.download import Archive, fetch_aariz


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        server.starts.append(start)
        if server.is_preparing:
            self.send_response(202)
            self.end_headers()
            return
        body = server.body[start:] if server.honours_ranges else server.body
        self.send_response(206 if server.honours_ranges else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: server.cut_after])


@pytest.fixture
def server(data_root, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with zipfile.ZipFile(body := io.BytesIO(), "w") as zipped:
        for path in (data_root / "aariz").rglob("*.*"):
            zipped.write(path, f"Aariz/{path.relative_to(data_root / 'aariz')}")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.starts = body.getvalue(), []
        server.honours_ranges, server.cut_after, server.is_preparing = True, None, False
        url = f"http://127.0.0.1:{server.server_port}/aariz.zip"
        server.archive = Archive(url, len(server.body), hashlib.md5(server.body).hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_the_command_unpacks_into_cjl_data_once(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "AARIZ", server.archive)
    monkeypatch.setenv("CJL_DATA", str(root := tmp_path / "new"))
    assert main(["data", "fetch", "aariz"]) == main(["data", "fetch", "aariz"]) == 0
    assert len(read_aariz(root / "aariz", "train")) == 2
    assert [each.name for each in root.iterdir()] == ["aariz"]
    assert server.starts == [0]


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_cut_download_goes_on(server, tmp_path, honours_ranges):
    server.cut_after, server.honours_ranges = 1000, honours_ranges
    with pytest.raises(DataError, match="again to resume"):
        fetch_aariz(tmp_path, server.archive)
    server.cut_after = None
    assert read_aariz(fetch_aariz(tmp_path, server.archive), "test")
    assert server.starts == [0, 1000]


def test_a_wrong_checksum_unpacks_nothing(server, tmp_path):
    with pytest.raises(DataError, match="MD5"):
        fetch_aariz(tmp_path, replace(server.archive, md5="0" * 32))
    assert not (tmp_path / "aariz").exists()


def test_a_users_own_folder_is_left_alone(server, tmp_path):
    (tmp_path / "aariz").mkdir()
    (tmp_path / "aariz" / "notes.txt").touch()
    with pytest.raises(DataError, match="other files"):
        fetch_aariz(tmp_path, server.archive)


def test_a_server_that_asks_us_to_wait_costs_nothing_that_was_downloaded(server, tmp_path):
    (tmp_path / "aariz.zip").write_bytes(server.body[:1000])
    server.is_preparing = True
    with pytest.raises(DataError, match="answers 202"):
        fetch_aariz(tmp_path, server.archive)
    assert (tmp_path / "aariz.zip").read_bytes() == server.body[:1000]
