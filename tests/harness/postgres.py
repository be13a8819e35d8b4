"""A real PostgreSQL on loopback, and a line to it that can be cut."""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.harness.server import free_port, until

PASSWORD = "s3cret#pass"
INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)


@dataclass(frozen=True)
class Postgres:
    port: int

    def url(self, user="owner", password=PASSWORD):
        """`reader` may read every table and write none."""
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/postgres"

    def connect(self):
        who = {"user": "owner", "password": PASSWORD, "dbname": "postgres"}
        return psycopg.connect(host="127.0.0.1", port=self.port, autocommit=True, **who)

    def run(self, sql):
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def is_ready(self):
        with suppress(psycopg.OperationalError):
            return self.run("SELECT 1")

    @contextmanager
    def cut_after(self, size):
        """The same server, behind a relay that drops any connection once this many bytes have passed."""

        def relay(client):
            with client, socket.create_connection(("127.0.0.1", self.port)) as server, suppress(OSError):
                other, left = {client: server, server: client}, size
                while left > 0 and (data := (end := select.select(list(other), [], [])[0][0]).recv(min(left, 2**16))):
                    other[end].sendall(data)
                    left -= len(data)

        def accept():
            with suppress(OSError):
                while True:
                    relay(listener.accept()[0])

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=accept, daemon=True).start()
            yield Postgres(listener.getsockname()[1])


@contextmanager
def running_postgres():
    server, user = Postgres(free_port()), "nobody" if os.getuid() == 0 else None  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as home:
        Path(home, "password").write_text(PASSWORD)
        if user:
            shutil.chown(home, user)
        options = {"cwd": home, "user": user, "stdout": subprocess.DEVNULL}
        made = ["-D", "data", "-U", "owner", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"]
        subprocess.run([INITDB, *made, "--no-sync"], check=True, **options)
        command = [Path(INITDB).resolve().with_name("postgres"), "-D", "data", "-F", "-k", "", "-h", "127.0.0.1"]
        with subprocess.Popen([*command, "-p", str(server.port)], stderr=subprocess.DEVNULL, **options) as process:
            try:
                until(server.is_ready, "PostgreSQL", 30)
                server.run(f"CREATE USER reader PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
                yield server
            finally:
                process.send_signal(signal.SIGINT)
