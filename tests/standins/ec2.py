"""A stand-in for EC2's DescribeInstances. Usage: ec2.py COMMAND...  Runs the command against it, on loopback."""

import http.server
import os
import subprocess
import sys
import threading
from urllib.parse import parse_qsl

INSTANCES = [
    ("i-01", "p5.48xlarge", "running", {"Cluster": "training", "Builder": "true"}),
    ("i-02", "p5.48xlarge", "running", {"Cluster": "training"}),
    ("i-03", "p5.48xlarge", "stopped", {"Cluster": "training"}),
    ("i-04", "p5.48xlarge", "running", {"Cluster": "other"}),
    ("i-05", "m7i.large", "running", {"Cluster": "training"}),
]


def describe(name, kind, state, tags):
    pairs = "".join(f"<item><key>{key}</key><value>{value}</value></item>" for key, value in tags.items())
    return (
        f"<item><instanceId>{name}</instanceId><instanceType>{kind}</instanceType><tagSet>{pairs}</tagSet>"
        f"<instanceState><name>{state}</name></instanceState><privateIpAddress>192.0.2.{int(name[2:])}"
        "</privateIpAddress><placement><availabilityZone>us-east-1a</availabilityZone></placement></item>"
    )


def passes(asked, state, tags):
    facts = {"instance-state-name": state, **{f"tag:{key}": value for key, value in tags.items()}}
    filters = {key.removesuffix("Name"): name for key, name in asked.items() if key.endswith(".Name")}
    return all(
        facts.get(name) in [value for key, value in asked.items() if key.startswith(f"{stem}Value.")]
        for stem, name in filters.items()
    )


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        asked = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if asked["Action"] != "DescribeInstances":
            return self.send_error(400)
        found = "".join(describe(*instance) for instance in INSTANCES if passes(asked, *instance[2:]))
        self.send_response(200)
        self.end_headers()
        reservation = f"<ownerId>1</ownerId><reservationId>r-1</reservationId><instancesSet>{found}</instancesSet>"
        body = f"<reservationSet><item>{reservation}</item></reservationSet>"
        self.wfile.write(f"<DescribeInstancesResponse>{body}</DescribeInstancesResponse>".encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("AWS_") and "proxy" not in name.lower()
    }
    environment.update(AWS_URL=f"http://127.0.0.1:{server.server_port}", AWS_EC2_METADATA_DISABLED="true")
    environment.update(AWS_ACCESS_KEY_ID="stand-in", AWS_SECRET_ACCESS_KEY="stand-in")
    environment.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
    sys.exit(subprocess.call(sys.argv[1:], env=environment))
