"""An export as a stream of bytes, or as a folder."""

import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from app.dataset.cells import codebook_chunks
from app.errors import UserError
from app.export import dataset, toolbox
from app.export.plugin_steps import remove_step_tables, step_table, step_tables
from app.export.selection import Format, Options, Selection
from app.storage.database import snapshot

_PIECE_BYTES = 2**20

FILES: dict[Format, dict[str, dataset.Writer]] = {"dataset": dataset.FILES, "mcl-toolbox": toolbox.FILES}


def files_of(selection: Selection) -> dict[str, dataset.Writer]:
    """Those of the format and, in a dataset, a table for each kind of step that has columns."""
    files = FILES[selection.options.format]
    if selection.options.format != "dataset":
        return files
    tables = step_tables(selection)
    own = {f"{name}.csv": partial(step_table, name) for name in tables}
    return files | own | {"codebook.csv": lambda _: codebook_chunks(dataset.tables_of(selection) | tables)}


class _Outflow(io.RawIOBase):
    """Takes what a zip file writes, until it is drained."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._written += data
        return len(data)

    def drain(self) -> bytes:
        drained, self._written = bytes(self._written), bytearray()
        return drained


def stream_file(study_id: int, options: Options, name: str) -> Iterator[bytes]:
    with snapshot() as connection:
        selection = Selection(connection, study_id, options)
        for chunk in files_of(selection)[name](selection):
            yield chunk.encode()


def stream_zip(study_id: int, options: Options) -> Iterator[bytes]:
    outflow = _Outflow()
    with snapshot() as connection, ZipFile(outflow, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        selection = Selection(connection, study_id, options)
        for name, chunks in files_of(selection).items():
            with archive.open(name, "w", force_zip64=True) as member, ThreadPoolExecutor(1) as other_core:
                # Each piece is compressed while the next is made.
                writing = other_core.submit(member.write, b"")
                for piece in _in_pieces(chunks(selection)):
                    writing.result()
                    compressed, writing = outflow.drain(), other_core.submit(member.write, piece)
                    if compressed:
                        yield compressed
                writing.result()
    yield outflow.drain()


def _in_pieces(chunks: Iterator[str]) -> Iterator[bytearray]:
    """Large enough that handing one to another thread is worth it."""
    piece = bytearray()
    for chunk in chunks:
        piece += chunk.encode()
        if len(piece) >= _PIECE_BYTES:
            yield piece
            piece = bytearray()
    yield piece


def write_folder(
    study_id: int, options: Options, folder: Path, on_file: Callable[[str], None] = lambda name: None
) -> int:
    """Returns the number of participants. An earlier export there is replaced only by a whole new one."""
    for other_format, other_files in FILES.items():
        if other_format != options.format and all((folder / name).exists() for name in other_files):
            raise UserError(f"{folder} holds an export in the format {other_format}; choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch, snapshot() as connection:
        selection = Selection(connection, study_id, options)
        files = files_of(selection)
        for name, chunks in files.items():
            on_file(name)
            with Path(scratch, name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(chunks(selection))
        remove_step_tables(folder)
        for name in files:
            Path(scratch, name).replace(folder / name)
        return selection.count()
