import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx

from tests.support.server import ServerProcess, add_study


def test_a_deployment_opens_nothing_unasked_and_logs_no_sign_in_link(app):
    for name in ("tutor", "shaping"):
        add_study(app, f'extends = "demo"\nname = "{name}"', status="paused")
    options = ["--data", app.config["DATA"], "--port=0", "--workers=1", "--public-url=https://study.example"]
    command = [sys.executable, "-m", "app", "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = []
            for line in server.stdout:
                lines.append(line.strip())
                if line.startswith("Sign in"):
                    break
            [address] = [line.split()[-1] for line in lines if line.startswith("Listening")]
            assert httpx.get(f"{address}/s/demo", timeout=60).status_code == 403
        finally:
            server.terminate()

    assert {"demo: draft, version 1", "tutor: paused, version 1"} <= set(lines)
    assert lines[-1].startswith("Sign in: https://study.example/admin/ (")


def test_spare_connections_hold_no_thread(tmp_path):
    with ServerProcess(tmp_path, "--study", "demo", "--workers", 1) as server, ExitStack() as spares:
        # Were each to hold one of the eight threads for gunicorn's 5 s, the request would time out.
        for _ in range(120):
            spares.enter_context(socket.create_connection(("127.0.0.1", server.port)))

        assert httpx.get(f"{server.url}/healthz", timeout=25).status_code == 200
