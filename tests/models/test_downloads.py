"""First downloads, by the real client from a hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from filelock import FileLock
from huggingface_hub import constants

from research.errors import ServiceError
from research.models.chat import CONVERTER
from research.models.hub import CONFIG_FILES, WEIGHTS_FILE, converted, converted_folder, download

CHECKPOINT = (*CONFIG_FILES, WEIGHTS_FILE)
REPO = "acme/tiny"
FILES = {
    "config.json": b'{"model_type": "bert"}',
    "tokenizer.json": b"t" * 6_000_000,
    "tokenizer_config.json": b"{}",
    "model.safetensors": b"w" * 14_000_000,
}
WEIGHTS = hashlib.sha256(FILES["model.safetensors"]).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        data = FILES.get(self.path.rpartition("/")[2], b"")
        self.send_response(200 if data else 404)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path / "assets"))
        yield
        server.shutdown()


@pytest.fixture
def leftover(tmp_path):
    file = tmp_path / "hub" / "models--acme--tiny" / "blobs" / f"{WEIGHTS}.742e261f.incomplete"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"w" * 100)
    return file


def test_one_bar_covers_all_of_a_models_files():
    shown = []
    download(REPO, CHECKPOINT, shown.append)
    fractions = [progress.fraction for progress in shown]
    assert fractions == sorted(fractions)
    assert all(progress.text.endswith("of 20 MB") for progress in shown)
    assert fractions[-1] == 1


def test_what_an_interrupted_download_left_is_removed(leftover):
    folder = download(REPO, CHECKPOINT, lambda _: None)
    assert (folder / "model.safetensors").read_bytes() == FILES["model.safetensors"]
    assert not leftover.exists()


def test_a_download_that_is_under_way_elsewhere_is_left_alone(leftover, tmp_path):
    second = threading.Thread(target=download, args=(REPO, ["model.safetensors"], lambda _: None))
    with FileLock(tmp_path / "hub" / ".locks" / "models--acme--tiny" / f"{WEIGHTS}.lock"):
        second.start()
        second.join(0.5)
        assert leftover.exists()
    second.join()


def test_a_failed_conversion_says_why_and_leaves_no_draft(tmp_path):
    with pytest.raises(ServiceError, match="only plain Llama-style models"):
        converted(REPO, CONVERTER, lambda _: None)
    folder = converted_folder(REPO, CONVERTER).parent
    assert folder.is_relative_to(tmp_path)
    assert not any(path.is_dir() for path in folder.iterdir())
