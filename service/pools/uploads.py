"""Taking in a file. It goes into the database, because workers share nothing else with us."""

import hashlib
import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile, ZipInfo

import sqlalchemy as sa
import structlog
from pydantic import Field

from sparseband.errors import InputError, SparsebandError
from sparseband.service import jobs, staging
from sparseband.service.context import Context
from sparseband.service.errors import DiskFullError
from sparseband.service.jobs import Claim, ClaimLostError
from sparseband.service.storage.faults import as_storage_error
from sparseband.service.storage.ids import unspent_id
from sparseband.service.storage.schema import uploads
from sparseband.tables.schema import ReadOptions

CHUNK_BYTES = 4 * 2**20
_PREFIX = "sparseband-import-"

log = structlog.get_logger()


class ImportOptions(ReadOptions):
    embeddings: bool = Field(False, description="Add sentence embeddings of the text columns.")
    merge_references: bool = Field(
        True, description="Ask once about references with one DOI, or nearly one title and year."
    )
    pixels: bool = Field(False, description="Learn from pictures' coarse pixels, with no network.")
    start_early: bool = Field(
        False,
        description="Be ready after the first pictures, and add the rest as they are encoded.",
    )


@contextmanager
def as_one_file(files: Sequence[tuple[str, BinaryIO]]) -> Iterator[tuple[str, BinaryIO]]:
    """Named files as one. Several become an archive, the same each time, which the reader joins."""
    if len(files) == 1:
        yield files[0]
        return
    with tempfile.TemporaryFile() as joined:
        with ZipFile(joined, "w") as archive:
            for number, (name, file) in enumerate(files, 1):
                member = name.strip("./_") or "upload"  # an archive's reader skips hidden files
                member = f"{number}/{member}" if member in archive.namelist() else member
                with archive.open(ZipInfo(member), "w", force_zip64=True) as content:
                    shutil.copyfileobj(file, content)
        joined.seek(0)
        yield f"{files[0][0]} and {len(files) - 1} more", joined


def receive_upload(
    context: Context, name: str, file: BinaryIO, options: ImportOptions, idempotency_key: str | None
) -> str:
    """Store the file and ask for its import. Returns the pool's id."""
    if not file.read(1):
        raise InputError("The file is empty. Upload one that has at least one row.")
    file.seek(0)
    digest = digest_of(file, options) if idempotency_key else None
    with context.database.write() as db:
        pool_id = unspent_id(db, idempotency_key)
        if staging.POOLS.has(db, pool_id, digest):
            return pool_id
        key = staging.POOLS.create(
            db, name=name, digest=digest, status="processing", options=options.model_dump()
        )
    with staging.POOLS.filling(context.database, key):
        store_file(context, uploads, key, file)
    with context.database.write() as db:
        if staging.POOLS.publish(db, key, pool_id):
            jobs.request(db, "import", key)
    return pool_id


def digest_of(file: BinaryIO, options: ReadOptions) -> bytes:
    reading = options.model_dump_json(exclude_defaults=True, exclude={"start_early"})
    digest = hashlib.sha256(reading.encode())
    while chunk := file.read(CHUNK_BYTES):
        digest.update(chunk)
    file.seek(0)
    return digest.digest()


def store_file(context: Context, chunks: sa.Table, key: int, file: BinaryIO) -> None:
    owner = chunks.primary_key.columns[0]
    for position, content in enumerate(iter(partial(file.read, CHUNK_BYTES), b"")):
        with context.database.bulk_step() as db:
            db.execute(chunks.insert(), {owner.name: key, "position": position, "content": content})


def read_upload(
    context: Context,
    claim: Claim,
    chunks: sa.Table,
    key: int,
    public_id: str,
    read: Callable[[Path], None],
) -> Exception | None:
    """Give `read` what `store_file` took in. Returns why it failed, if trying again is no use."""
    if claim.fatal_error:
        return SparsebandError(claim.fatal_error)
    remove_temporary_files(f"{public_id}-*")  # of a worker that was killed
    try:
        with tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{public_id}-{claim.token}") as folder:
            _copy_out(context, chunks, key, path := Path(folder, "upload"))
            read(path)
    except Exception as error:
        fault = as_storage_error(error)
        if isinstance(fault, DiskFullError):
            context.database.make_room()
            return fault
        if fault or isinstance(error, ClaimLostError | MemoryError):
            raise
        if isinstance(error, SparsebandError):
            return type(error)(str(error).replace("\0", ""))
        log.exception("import failed", exc_info=error)
        cause = f"{type(error).__name__}: {error}".replace("\0", "")
        return InputError(f"The file could not be read ({cause}).")
    return None


def remove_temporary_files(pattern: str) -> None:
    """They are named after the upload's id, and then the claim's token."""
    for folder in Path(tempfile.gettempdir()).glob(_PREFIX + pattern):
        shutil.rmtree(folder, ignore_errors=True)


def _copy_out(context: Context, chunks: sa.Table, key: int, path: Path) -> None:
    owned = sa.select(chunks.c.content).where(chunks.primary_key.columns[0] == key)
    with path.open("wb") as file, context.database.read() as db:
        for position in itertools.count():
            if (chunk := db.scalar(owned.where(chunks.c.position == position))) is None:
                break
            file.write(chunk)
