"""Downloads into the user's cache. A file gets there only once it has been read to its end."""

import os
import zipfile
from pathlib import Path
from typing import Any

import pooch

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.text.lines import read_lines


def cache_folder() -> Path:
    return Path(os.environ.get("GXAI_CACHE_DIR") or pooch.os_cache("gxai")).expanduser()


def download(address: str, mirror: str | None) -> Path:
    """The file at the address, or the one of the same name under the mirror."""
    name = address.rsplit("/", 1)[1]
    url = f"{mirror.rstrip('/')}/{name}" if mirror else address
    cure = "Check the connection and try again, or give another address with --mirror."

    def checked(url: str, temporary: str, _: Any) -> None:
        note(f"Downloading {url}")
        # Under its own name, since that tells how to read it.
        named = Path(f"{temporary}-{name}")
        try:
            pooch.HTTPDownloader(timeout=60, chunk_size=1 << 20)(url, str(named), None)
            if not _is_whole(named):
                raise InputError(f"{url} sent a web page or a damaged file, not the data. {cure}")
            named.replace(temporary)
        except OSError as error:  # requests' errors too
            raise InputError(f"Could not download {url}: {error}. {cure}") from None
        finally:
            named.unlink(missing_ok=True)

    pooch.get_logger().setLevel("WARNING")
    # No hash is known: the sources publish none, and Reactome's file changes with each release.
    return Path(pooch.retrieve(url, None, name, cache_folder() / "downloads", downloader=checked))


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        lines = read_lines(path)
        first = next(lines, "")
        return "\t" in first and not first.lstrip().startswith("<") and sum(1 for _ in lines) > 0
    except (InputError, zipfile.BadZipFile):
        return False
