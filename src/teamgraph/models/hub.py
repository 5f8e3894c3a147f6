"""Files from Hugging Face, fetched and converted once."""

import asyncio
import errno
import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from teamgraph.errors import ModelError
from teamgraph.folders import cache_folder
from teamgraph.terminal import printable, progress_bar, stderr

Choose = Callable[[list[str]], Sequence[str]]
Convert = Callable[[Mapping[str, Path], Path], None]

_ATTEMPTS = 3


def keep(files: Mapping[str, Path], target: Path) -> None:
    """The conversion that changes nothing: a folder holding the files under their base names."""
    target.mkdir()
    for name, path in files.items():
        try:
            os.link(path.resolve(), target / Path(name).name)
        except OSError:
            shutil.copyfile(path, target / Path(name).name)


def prepared(
    repository: str,
    filenames: Sequence[str] | Choose,
    convert: Convert = keep,
    *,
    suffix: str = "",
    version: int | str = 1,
) -> Path:
    """The path of what `convert` made from a repository's files. Only the first call uses the network.

    `filenames` may be a function that picks from the repository's listing. `convert(files, target)` gets each
    name's local path, which it must leave untouched, and creates `target`, a file or a folder. A new
    `version` prepares the model afresh.
    """
    identity = repr((repository, version, None if callable(filenames) else sorted(filenames)))
    name = f"{repository.replace('/', '--')}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}{suffix}"
    try:
        target = cache_folder("models") / name
        if not target.exists():
            _abandonable(lambda stop: _prepare(_Repository(repository, stop), filenames, convert, target))
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else str(error)
        raise ModelError(
            f"Cannot store {repository}: {cause}. Make room, or set TEAMGRAPH_CACHE to another folder."
        ) from error
    return target


async def off_loop[T](function: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, for work that may download: a closing event loop does not wait for it."""
    pool = ThreadPoolExecutor(1)
    try:
        return await asyncio.get_running_loop().run_in_executor(pool, copy_context().run, function)
    finally:
        pool.shutdown(wait=False)


def _abandonable(job: Callable[[threading.Event], None]) -> None:
    """Run a job, and give up on it at Ctrl-C or exit, which would otherwise wait for a worker thread."""
    stop, outcome = threading.Event(), Future[None]()

    def work() -> None:
        try:
            job(stop)
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="teamgraph-download", daemon=True).start()
    try:
        with ThreadPoolExecutor(1) as probe:
            while not wait([outcome], 0.1).done:
                # Raises once Python is exiting: the only public sign that comes before threads are joined.
                probe.submit(int)
    except BaseException:
        stop.set()
        wait([outcome], 0.5)
        stderr().show_cursor()
        raise
    outcome.result()


def _prepare(repository: _Repository, filenames: Sequence[str] | Choose, convert: Convert, target: Path) -> None:
    lock = FileLock(f"{target}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        stderr().print(printable(f"Waiting for another run that is preparing {repository.name}"), soft_wrap=True)
        lock.acquire()
    try:
        if target.exists():
            return
        # One fixed folder, so that the next run resumes the downloads and clears whatever a kill left.
        work = Path(f"{target}.partial")
        files = repository.fetch(filenames, work / "downloads")
        shutil.rmtree(work / "output", ignore_errors=True)
        draft = work / "output" / target.name
        draft.parent.mkdir(parents=True)
        try:
            convert(files, draft)
            for path in filter(Path.is_file, draft.parent.rglob("*")):
                if path.stat().st_nlink == 1:
                    _flush(path)
            draft.replace(target)
        except ModelError:
            shutil.rmtree(work)  # The files are unusable, so no later run wants them.
            raise
        finally:
            shutil.rmtree(work if target.exists() else draft.parent, ignore_errors=True)
    finally:
        lock.release()


def _flush(path: Path) -> None:
    """Without this, a power cut can leave a renamed file empty."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@dataclass(frozen=True)
class _Remote:
    url: str
    size: int
    sha256: str | None

    @property
    def key(self) -> str:
        return hashlib.sha256(self.url.encode()).hexdigest()[:16]


class _Repository:
    """Imports huggingface_hub late, since a prepared model needs none of it."""

    def __init__(self, name: str, stop: threading.Event) -> None:
        self.name, self.stop = name, stop
        self.endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")

    def fetch(self, filenames: Sequence[str] | Choose, folder: Path) -> dict[str, Path]:
        held = self._in_users_cache()
        if not callable(filenames) and held.keys() >= set(filenames):
            return {name: held[name] for name in filenames}
        try:
            commit, listing = self._listing()
        except ModelError as unreachable:
            try:
                return {name: held[name] for name in _chosen(filenames, held)}
            except KeyError, ModelError:
                raise unreachable from unreachable.__cause__
        names = _chosen(filenames, listing)
        if absent := [name for name in names if name not in listing]:
            raise ModelError(f"{self.name} has no file {', '.join(absent)}.")
        held = self._in_users_cache(commit)
        wanted = {folder / listing[name].key: listing[name] for name in names if name not in held}
        if wanted:
            self._download_all(wanted, folder)
        return {name: held.get(name) or folder / listing[name].key for name in names}

    def _in_users_cache(self, commit: str | None = None) -> dict[str, Path]:
        from huggingface_hub import CacheNotFound, scan_cache_dir

        try:
            repositories = scan_cache_dir(os.environ.get("HF_HUB_CACHE")).repos
        except CacheNotFound, OSError, ValueError:
            return {}
        return {
            file.file_path.relative_to(revision.snapshot_path).as_posix(): file.file_path
            for repository in repositories
            if (repository.repo_type, repository.repo_id) == ("model", self.name)
            for revision in repository.revisions
            if (revision.commit_hash == commit if commit else "main" in revision.refs)
            for file in revision.files
        }

    def _listing(self) -> tuple[str | None, dict[str, _Remote]]:
        from huggingface_hub import HfApi, RepoFile, hf_hub_url

        api = HfApi(self.endpoint)
        try:
            commit = api.model_info(self.name, timeout=30).sha
            tree = list(api.list_repo_tree(self.name, revision=commit, recursive=True))
        except Exception as error:
            raise self._explained(error) from error
        return commit, {
            file.path: _Remote(
                hf_hub_url(self.name, file.path, revision=commit, endpoint=self.endpoint),
                file.size,
                file.lfs.sha256 if file.lfs else None,
            )
            for file in tree
            if isinstance(file, RepoFile)
        }

    def _download_all(self, wanted: Mapping[Path, _Remote], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for outdated in set(folder.iterdir()) - wanted.keys():
            outdated.unlink()
        remaining = sum(remote.size - _size(path) for path, remote in wanted.items())
        if remaining > shutil.disk_usage(folder).free:
            raise OSError(f"the disk has no room for {remaining / 1e9:.1f} GB")
        with progress_bar(f"Downloading {self.name}", remaining or None, in_bytes=True) as advance:
            for path, remote in wanted.items():
                self._download(remote, path, advance)
                with path.open("rb") as file:
                    intact = remote.sha256 in (None, hashlib.file_digest(file, "sha256").hexdigest())
                if not intact or _size(path) != remote.size:
                    path.unlink()
                    raise ModelError(f"A file of {self.name} came damaged from {self.endpoint}. Run again.")
                _flush(path)

    def _download(self, remote: _Remote, path: Path, advance: Callable[[int], None]) -> None:
        """`hf_hub_download` would start gigabytes afresh after an interruption, and cannot be stopped."""
        from huggingface_hub import constants, get_session, hf_raise_for_status

        # Both are in its `__all__`, which is computed, so mypy cannot read it.
        from huggingface_hub.utils import build_hf_headers, httpx  # type: ignore[attr-defined]

        failures = 0
        path.touch()
        while (start := _size(path)) < remote.size:
            headers = build_hf_headers() | {"Accept-Encoding": "identity"}
            if start:
                headers["Range"] = f"bytes={start}-"
            timeout = max(30, constants.HF_HUB_DOWNLOAD_TIMEOUT)
            try:
                with get_session().stream(
                    "GET", remote.url, headers=headers, timeout=timeout, follow_redirects=True
                ) as response:
                    hf_raise_for_status(response)
                    with path.open("ab" if response.status_code == 206 else "wb") as file:
                        for chunk in response.iter_bytes():
                            if self.stop.is_set():
                                raise InterruptedError
                            advance(file.write(chunk))
                return
            except httpx.TransportError as error:
                failures = 0 if _size(path) > start else failures + 1
                if failures == _ATTEMPTS or self.stop.wait(failures / 2):
                    raise self._explained(error) from error
            except httpx.HTTPError as error:
                raise self._explained(error) from error

    def _explained(self, error: Exception) -> ModelError:
        from huggingface_hub import errors

        status = getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(error, errors.GatedRepoError):
            return ModelError(
                f"{self.name} is gated. Accept its terms at {self.endpoint}/{self.name}, and set HF_TOKEN."
            )
        if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
            return ModelError(
                f"{self.endpoint} has no model {self.name}, or refuses it. "
                "Check the name; a private repository needs HF_TOKEN."
            )
        if isinstance(error, errors.OfflineModeIsEnabled):
            return ModelError(f"{self.name} is not downloaded yet. Unset HF_HUB_OFFLINE for one run.")
        cause = f"HTTP {status}" if status else str(error).partition("\n")[0] or type(error).__name__
        return ModelError(
            f"Cannot download {self.name} from {self.endpoint} ({cause}). Check the connection and run "
            "again, or set HF_ENDPOINT to a mirror of Hugging Face."
        )


def _chosen(filenames: Sequence[str] | Choose, listing: Mapping[str, object]) -> Sequence[str]:
    return filenames(sorted(listing)) if callable(filenames) else filenames


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
