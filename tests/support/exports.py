"""A study's export, as rows of text."""

import csv
import io
import json
from zipfile import ZipFile

from app.export.selection import Options
from app.export.writing import stream_zip
from app.runs.catalog import require_study


def unzipped(content):
    """Each table's rows by its name, and the manifest under "dataset"."""
    with ZipFile(io.BytesIO(content)) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist()}
    return {
        name.rpartition(".")[0]: (
            json.loads(text)
            if name.endswith(".json")
            else list(csv.DictReader(io.StringIO(text, newline="")))
        )
        for name, text in texts.items()
    }


def exported(app, study, **options):
    with app.app_context():
        return unzipped(b"".join(stream_zip(require_study(study).id, Options(**options))))
