"""oTree's production server, from PyPI, in an environment of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from websockets.sync.client import ClientConnection, connect

from benchmarks.support.processes import free_port, listening

VERSION = "6.0.15"


def install_otree() -> Path:
    """The folder of its programs. It is kept for the next run."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    programs = cache / "mouselab-server" / f"otree-{VERSION}" / "bin"
    if not (programs / "otree").exists():
        print(f"Installing oTree {VERSION} in {programs.parent}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
        subprocess.run([programs / "pip", "install", "--quiet", f"otree=={VERSION}"], check=True)
    return programs


@contextmanager
def serving_otree(folder: Path, participants: int) -> Iterator[tuple[int, list[ClientConnection]]]:
    """On SQLite. Gives its process id, and each participant's open WebSocket."""
    programs, port = install_otree(), free_port()
    project = shutil.copytree(Path(__file__).parents[1] / "otree_project", folder / "otree")
    (project / "_static").mkdir()
    env = {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "OTREE_PRODUCTION": "1",
        "DATABASE_URL": "sqlite:///db.sqlite3",
    }
    with ExitStack() as stack:
        pid = stack.enter_context(listening(["otree", "prodserver", f"127.0.0.1:{port}"], port, project, env))
        browser = stack.enter_context(
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}", follow_redirects=True, timeout=60, trust_env=False
            )
        )
        wanted = {"session_config_name": "clicks", "num_participants": participants}
        session = browser.post("/api/sessions", json=wanted).raise_for_status().json()["code"]
        sockets = []
        for person in browser.post(f"/api/get_session/{session}", json={}).json()["participants"]:
            page = browser.get(f"/InitializeParticipant/{person['code']}").raise_for_status().text
            live = re.findall(r"/live\?[^\"']+", page)[0].replace("&amp;", "&")
            socket = connect(f"ws://127.0.0.1:{port}{live}", compression=None, proxy=None, ping_interval=None)
            sockets.append(stack.enter_context(socket))
        yield pid, sockets


def click_in_otree(socket: ClientConnection, node: int) -> None:
    socket.send(json.dumps({"node": node, "client_ms": 1234.5}))
    if json.loads(socket.recv())["live_method_payload"] != {"value": node}:
        raise RuntimeError("oTree did not store the click.")
