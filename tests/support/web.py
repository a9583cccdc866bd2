"""nginx on the loopback interface, with TLS from a private authority and a password."""

import contextlib
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from .networks import MIRROR_PASSWORD, make_authority

_SETTINGS = """daemon off;
master_process off;
pid {home}/nginx.pid;
events {{}}
http {{
    log_format short '$status $request_uri';
    access_log {home}/access.log short;
    {scratch}
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {home}/server.pem;
        ssl_certificate_key {home}/server.key;
        location /gpu/ {{
            alias {directory}/;
            auth_basic "builds";
            auth_basic_user_file {home}/passwords;
        }}
    }}
}}
"""


@dataclass
class WebServer:
    server_port: int
    authority: Path

    @property
    def url(self):
        return f"https://127.0.0.1:{self.server_port}/gpu"

    @property
    def login(self):
        return self.url.replace("//", f"//me:{quote(MIRROR_PASSWORD, safe='')}@")

    def served(self, ending):
        """How often it sent a file whose name ends so."""
        lines = (line.split() for line in self.authority.with_name("access.log").read_text().splitlines())
        return sum(status == "200" and path.endswith(ending) for status, path in lines)


@contextlib.contextmanager
def nginx(directory, home):
    """Serves `directory`, and keeps its own files in `home`."""
    home.mkdir()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    authority = make_authority(home)
    scratch = " ".join(f"{kind}_temp_path {home};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (home / "passwords").write_text(f"me:{{PLAIN}}{MIRROR_PASSWORD}\n")
    (home / "nginx.conf").write_text(_SETTINGS.format(home=home, port=port, directory=directory, scratch=scratch))
    with subprocess.Popen(["nginx", "-e", "stderr", "-c", home / "nginx.conf"]) as process:
        try:
            # It writes this once it listens.
            while not (home / "nginx.pid").exists():
                assert process.poll() is None, "nginx did not start"
                time.sleep(0.02)
            yield WebServer(port, authority)
        finally:
            process.kill()
