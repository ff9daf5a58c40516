"""Downloads models from Hugging Face, and caches their converted forms beside them."""

import io
import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import (
    cached_assets_path,
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import EntryNotFoundError, HFValidationError, HTTPError
from huggingface_hub.file_download import repo_folder_name
from tqdm import tqdm

from research.errors import ServiceError
from research.events import Progress, Report

CONFIG_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
WEIGHTS_FILE = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
CONVERTED_FORMAT = "1"
# A read-only HF_HOME within the environment, where the image keeps the models that it comes with.
BUNDLED = Path(sys.prefix) / "models"


def download(repo: str, files: Sequence[str], report: Report) -> Path:
    """Return the folder that holds `files`. Files that are cached cost no request."""
    try:
        for cache in (BUNDLED / "hub", None):
            cached = [try_to_load_from_cache(repo, name, cache) for name in files]
            if all(isinstance(path, str) for path in cached):
                break
        else:
            cached = [*_download_files(repo, files, report)]
    except (OSError, HTTPError, HFValidationError, EntryNotFoundError) as error:
        raise ServiceError(
            f"Could not download the model {repo} from Hugging Face ({type(error).__name__}). "
            "Check the model's name, the network connection and the free disk space, then try again."
        ) from error
    return Path(str(cached[0])).parents[files[0].count("/")]


def _download_files(repo: str, files: Sequence[str], report: Report) -> list[str]:
    """One progress bar covers them all."""
    about = {name: get_hf_file_metadata(hf_hub_url(repo, name)) for name in files}
    total = sum(file.size or 0 for file in about.values())
    label = f"Downloading {repo.rpartition('/')[2]}, once"
    before = furthest = 0.0

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal furthest
            if total > 5e6 and before + self.n >= furthest:  # a download may drive several bars
                furthest = before + self.n
                text = f"{label}: {_megabytes(furthest)} of {_megabytes(total)}"
                report(Progress(text=text, fraction=min(furthest / total, 1)))

    paths = []
    for name, file in about.items():
        _remove_abandoned(repo, file.etag)
        paths.append(hf_hub_download(repo, name, tqdm_class=Bar))
        before += file.size or 0
    return paths


def _remove_abandoned(repo: str, etag: str | None) -> None:
    """A process that ends during a download leaves gigabytes behind, which the library neither resumes nor removes."""
    cache, name = Path(constants.HF_HUB_CACHE), repo_folder_name(repo_id=repo, repo_type="model")
    for leftover in (cache / name / "blobs").glob(f"{etag}.*.incomplete"):
        with FileLock(cache / ".locks" / name / f"{etag}.lock"):  # a download that is under way holds it
            leftover.unlink(missing_ok=True)


def _megabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def converted_folder(repo: str, converter: str) -> Path:
    place = ("research-assistant", repo.replace("/", "--"), converter.rpartition(".")[2])
    bundled = BUNDLED.joinpath("assets", *place, CONVERTED_FORMAT)
    return bundled if bundled.exists() else cached_assets_path(*place) / CONVERTED_FORMAT


def _list_weight_files(repo: str, report: Report) -> list[str]:
    """The shards that the checkpoint's index names, or the single weights file if it has no index."""
    if isinstance(try_to_load_from_cache(repo, WEIGHTS_FILE), str):
        return [WEIGHTS_FILE]
    try:
        index = download(repo, [SHARD_INDEX], report) / SHARD_INDEX
    except ServiceError:  # if the cause is not a missing index, the next download reports it
        return [WEIGHTS_FILE]
    return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))


def converted(repo: str, converter: str, report: Report) -> Path:
    """Return the folder that `python -m converter CHECKPOINT OUT` made of `repo`, making it if need be.

    A child process does the work, so its memory goes back to the system.
    """
    if (folder := converted_folder(repo, converter)).exists():
        return folder
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():  # another process has made it meanwhile
            return folder
        checkpoint = download(repo, [*CONFIG_FILES, *_list_weight_files(repo, report)], report)
        report(Progress(text=f"Preparing {repo.rpartition('/')[2]} for this computer, once. It can take a few minutes"))
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(checkpoint, draft, ignore=lambda _, names: [n for n in names if n not in CONFIG_FILES])
        command = [sys.executable, "-P", "-m", converter, str(checkpoint), str(draft)]
        child = subprocess.run(command, capture_output=True, text=True, check=False)
        if child.returncode:
            shutil.rmtree(draft, ignore_errors=True)  # it may be what filled the disk
            cause = child.stderr.strip().rpartition("\n")[2] or "it may have run out of memory"
            raise ServiceError(f"Could not prepare the model {repo}: {cause}")
        return draft.rename(folder)
