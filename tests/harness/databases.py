"""A real PostgreSQL and a real MariaDB on loopback, and a line to them that can be cut."""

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
import pymysql

from tests.harness.programs import installed
from tests.harness.server import free_port, until

PASSWORD = "s3cret#pass"
_USER = "nobody" if os.getuid() == 0 else None
"""The servers refuse to run as root."""


@dataclass(frozen=True)
class Server:
    port: int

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
            yield type(self)(listener.getsockname()[1])


class Postgres(Server):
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


class MariaDB(Server):
    def url(self, user="owner", password=PASSWORD):
        """`reader` may read every table and write none."""
        return f"mariadb://{user}:{password}@127.0.0.1:{self.port}/crm"

    def run(self, sql):
        """Names are quoted as in the other databases. Of several statements, the last gives the rows."""
        who = {"user": "owner", "password": PASSWORD, "database": "crm", "sql_mode": "ANSI_QUOTES"}
        several = pymysql.constants.CLIENT.MULTI_STATEMENTS
        with pymysql.connect(host="127.0.0.1", port=self.port, autocommit=True, client_flag=several, **who) as server:
            (cursor := server.cursor()).execute(sql)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)

    def is_ready(self):
        with suppress(pymysql.OperationalError):
            return self.run("SELECT 1")


@contextmanager
def _home():
    """A server's folder, and the options that run a program there."""
    with tempfile.TemporaryDirectory() as home:
        if _USER:
            shutil.chown(home, _USER)
        yield Path(home), {"cwd": home, "user": _USER, "stdout": subprocess.DEVNULL}


@contextmanager
def running_postgres():
    initdb = installed("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))
    server = Postgres(free_port())
    with _home() as (home, options):
        (home / "password").write_text(PASSWORD)
        made = ["-D", "data", "-U", "owner", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"]
        subprocess.run([initdb, *made, "--no-sync"], check=True, **options)
        command = [Path(initdb).resolve().with_name("postgres"), "-D", "data", "-F", "-k", "", "-h", "127.0.0.1"]
        with subprocess.Popen([*command, "-p", str(server.port)], stderr=subprocess.DEVNULL, **options) as process:
            try:
                until(server.is_ready, "PostgreSQL", 30)
                server.run(f"CREATE USER reader PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
                yield server
            finally:
                process.send_signal(signal.SIGINT)


@contextmanager
def running_mariadb():
    """With an old server's careless defaults: Latin-1, MyISAM, and values that are cut to fit."""
    mariadbd, server = installed("mariadbd"), MariaDB(free_port())
    with _home() as (home, options):
        (home / "start.sql").write_text(
            "CREATE DATABASE crm;\n"
            f"GRANT ALL ON *.* TO owner@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
            f"GRANT SELECT ON *.* TO reader@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        small = ["--no-defaults", f"--datadir={home}/data", "--innodb-log-file-size=4M", "--skip-name-resolve"]
        subprocess.run(["mariadb-install-db", *small, "--skip-test-db"], check=True, **options)
        careless = ["--character-set-server=latin1", "--default-storage-engine=MyISAM", "--sql-mode="]
        where = ["--bind-address=127.0.0.1", f"--port={server.port}", f"--socket={home}/socket"]
        command = [mariadbd, *small, *careless, *where, f"--init-file={home}/start.sql"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
            try:
                until(server.is_ready, "MariaDB", 60)
                yield server
            finally:
                process.kill()
