"""Fetches CPLID from its authors."""

import hashlib
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path

from insuray.errors import UserError

CPLID = (
    "https://github.com/InsulatorData/InsulatorDataSet/archive/1f6349f619237344d49905090ecf2704505394a4.zip"
)
CHECKSUM = "4c902de4f708c1ba6381cf447d19e42fb9158ef1087c626a29a23885301ffc77"
"""Of the files, since GitHub does not promise to pack a commit alike twice."""
CREDIT = (
    "CPLID, the Chinese Power Line Insulator Dataset: Tao, Zhang, Wang, Liu, Zhang and Xu, IEEE Transactions "
    "on Systems, Man, and Cybernetics: Systems, 2018. Images from State Grid Corporation of China; data set "
    "by Wang Zi-Hao. It states no licence, so ask its authors before you pass it on."
)
_MOST_BYTES, _CHUNK = 1e9, 1 << 20


def download_cplid(out: Path, url: str = CPLID, checksum: str = CHECKSUM) -> Iterator[None]:
    """Yields after each megabyte. Nothing reaches `out` unless all of it is right."""
    with tempfile.TemporaryFile() as packed:
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                while (chunk := response.read(_CHUNK)) and packed.tell() < _MOST_BYTES:
                    packed.write(chunk)
                    yield
            archive = zipfile.ZipFile(packed)
            members = {own.filename.partition("/")[2]: own for own in archive.infolist() if not own.is_dir()}
            sane = sum(own.file_size for own in members.values()) < _MOST_BYTES
            files = {name: archive.read(own) for name, own in members.items()} if sane else {}
        except (OSError, ValueError, HTTPException, zipfile.BadZipFile) as error:
            raise UserError(
                f"Cannot fetch {url}: {error}. Try again, or name a mirror with --url."
            ) from error
    if checksum_of(files) != checksum:
        raise UserError(f"What {url} gave does not have CPLID's checksum, so nothing was kept.")
    for name, content in files.items():
        (file := out / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    (out / "CREDIT.md").write_text(f"{CREDIT}\n")


def checksum_of(files: dict[str, bytes]) -> str:
    """That of `git ls-tree -r COMMIT | awk '{print $3, $4}' | LC_ALL=C sort | sha256sum`."""
    blobs = {name: hashlib.sha1(b"blob %d\0%b" % (len(own), own)).hexdigest() for name, own in files.items()}
    return hashlib.sha256(
        "".join(sorted(f"{blob} {name}\n" for name, blob in blobs.items())).encode()
    ).hexdigest()
