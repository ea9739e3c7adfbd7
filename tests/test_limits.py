"""Input far past a stated limit is refused with its cause, by a process that could not hold it."""

import os
import socket
import subprocess
import sys
from zipfile import ZipFile

import pytest

from tests.support.participant import Participant
from tests.support.server import ServerProcess, add_study

MEMORY_CAP = 2**30
CPU_SECONDS_CAP = 30
HUGE = 8 * MEMORY_CAP

CAPPED = f"""
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_CAP},) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS_CAP},) * 2)
from app.cli import main
main()
"""


def refusal(*arguments):
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    assert result.returncode == 1, result.stderr
    (line,) = result.stderr.strip().splitlines()
    return line


def huge_file(path):
    """It takes no room on the disk."""
    with path.open("wb") as file:
        file.truncate(HUGE)
    return path


def test_a_study_file(tmp_path):
    assert "at most 1 MB" in refusal("study", "check", huge_file(tmp_path / "study.toml"))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("environments.web.branching = [1000000, 1000000, 1000000]", "at most 200 nodes"),
        ("steps.web.trials = 1000000000000", "5000"),
    ],
)
def test_a_design(tmp_path, setting, cause):
    (tmp_path / "study.toml").write_text(f'extends = "demo"\n{setting}')

    assert cause in refusal("study", "check", tmp_path / "study.toml")


def test_a_tree_too_large_to_solve():
    assert "states" in refusal("solve", "--branching", "5,5,5", "--values=1,2,3/1,2,3/1,2,3")


def test_a_file_to_import(tmp_path):
    assert "2 GB" in refusal("import", huge_file(tmp_path / "mouselab-mdp.csv"), "--out", tmp_path / "out")


def test_a_zip_to_import(tmp_path):
    with ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("mouselab-mdp.csv", "pid")
        archive.getinfo("mouselab-mdp.csv").file_size = HUGE

    assert "2 GB" in refusal("import", tmp_path / "data.zip", "--out", tmp_path / "out")


def test_a_request_is_refused_before_its_body_is_sent(app):
    person = Participant.from_prolific(app, add_study(app, "demo"))
    head = f"POST {person.page}/events HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {HUGE}\r\n\r\n"

    with (
        ServerProcess(app.config["DATA"], "--study", "demo", "--workers", 1) as server,
        socket.create_connection(("127.0.0.1", server.port), timeout=60) as connection,
    ):
        connection.sendall(head.encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")
