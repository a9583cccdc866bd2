"""The build cache, with fleets of containers that are reached by SSH."""

import hashlib
import json
import subprocess
import time

import pytest
from support import networks
from support.images import Workshop
from support.nodes import build_image
from support.playbooks import start_playbook
from support.web import nginx

COUNT = "echo 'echo $1 >>/tmp/compiled' >/tmp/hook; touch /tmp/compiled"
HOLD = "touch /tmp/hold; echo 'while [ -e /tmp/hold ]; do sleep 0.1; done' >>/tmp/hook"
AWAIT_BUILD = "until [ -s /tmp/compiled ]; do sleep 0.1; done"
KILL_JOB = """for process in /proc/[0-9]*; do
    if [ "$(readlink $process/fd/* | grep -c work/job.lock)" != 0 ]; then kill -9 ${process#/proc/}; fi
done"""


class Fleet(dict):
    def start(self, variables, *args, user="root", playbook="site.yml", **options):
        hosts = {name: node.inventory_vars(user) for name, node in self.items()}
        return start_playbook(playbook, hosts, variables, *args, **options)

    def converge(self, variables, *args, **options):
        result = self.start(variables, *args, **options).finish()
        assert (result.rc, "Traceback" in result.output) == (0, False)
        return result

    def compiled(self):
        return sorted(word for node in self.values() for word in node.says("cat /tmp/compiled").split())

    def all_say(self, script):
        (said,) = {node.says(script, "plain") for node in self.values()}
        return said

    def wipe(self):
        for node in self.values():
            node.sh("rm -rf /opt/railyard; : >/tmp/compiled")


@pytest.fixture
def fleet(start_node):
    def start(names):
        nodes = Fleet({name: start_node() for name in names})
        for node in nodes.values():
            node.sh(COUNT)
        return nodes

    return start


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "builds"


def archive_of(cache, name):
    (archive,) = cache.glob(f"entries/{name}-*/*.tar.gz")
    return archive


def alter(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


def test_a_later_run_neither_compiles_nor_downloads(fleet, stack, server, tmp_path):
    nodes, home = fleet("a"), {"XDG_CACHE_HOME": tmp_path}
    nodes.converge(stack("low"), env=home)
    assert (nodes.compiled(), (tmp_path / "railyard/builds").stat().st_mode & 0o777) == (["low"], 0o700)
    nodes.wipe()
    downloads = len(server.requests)
    result = nodes.converge(stack("low"), env=home)
    assert (nodes.compiled(), len(server.requests), nodes.all_say("low")) == ([], downloads, "low plain")
    assert "download" not in result.module_calls


@pytest.mark.slow
def test_eight_new_nodes_compile_each_key_once_and_different_keys_at_once(fleet, stack, cache):
    nodes, variables = fleet("abcdefgh"), stack("high", "side", cache=str(cache))
    for node in nodes.values():
        node.sh(HOLD)
    with nodes.start(variables, user="admin") as run:
        run.wait_for("Finish the build", timeout=900)
        deadline = time.monotonic() + 120
        while nodes.compiled() != ["low", "side"]:
            assert time.monotonic() < deadline, "the two builds do not run at the same time"
        for node in nodes.values():
            node.sh("rm /tmp/hold")
        result = run.finish()
    assert (result.rc, nodes.compiled()) == (0, ["low", "side"])
    # CMake's project has no hook, but only a builder's log has the compiler.
    assert (
        sum(bool(node.says("grep -l 'Building C' /opt/railyard/logs/high-* || true")) for node in nodes.values()) == 1
    )
    assert nodes.all_say("high; side") == "high plain side plain"
    assert sorted(path.name for path in cache.glob("entries/*/*") if path.suffix != ".gz") == ["entry.json"] * 3


@pytest.mark.slow
@pytest.mark.parametrize("forks", ["-f1", "-f5"])
def test_with_no_cache_two_nodes_still_exchange_their_builds(fleet, stack, tmp_path, forks):
    nodes = fleet("ab")
    nodes.converge(stack("low", "side", cache="none"), forks, env={"XDG_CACHE_HOME": tmp_path})
    assert (nodes.compiled(), list(tmp_path.iterdir())) == (["low", "side"], [])


@pytest.mark.slow
@pytest.mark.parametrize(("keyword", "place"), [("serial: 1", "none"), ("strategy: free", None)])
def test_a_play_that_does_not_keep_in_step_still_compiles_once(fleet, stack, tmp_path, keyword, place):
    nodes, playbook = fleet("ab"), tmp_path / "play.yml"
    playbook.write_text(f"- {{hosts: gpu_nodes, gather_facts: false, {keyword}, roles: [railyard.gpu.engine]}}\n")
    for node in nodes.values():
        node.sh("echo 'sleep 15' >>/tmp/hook")
    result = nodes.converge(stack("low", cache=place), playbook=playbook)
    assert (nodes.compiled(), nodes.all_say("low")) == (["low"], "low plain")
    assert result.text.count("Go on to the next round") < 4


@pytest.mark.slow
def test_a_damaged_entry_is_named_once_rebuilt_once_and_replaced(fleet, stack, cache, server):
    nodes, variables = fleet("abc"), stack("high", "side", cache=str(cache))
    nodes.converge(variables)
    alter(archive_of(cache, "low"))
    archive_of(cache, "side").write_bytes(b"cut")
    archive_of(cache, "high").with_name("entry.json").write_text("{")
    (source,) = cache.glob("sources/high-*")
    source.write_text(source.read_text().replace('"sha256": "', '"sha256": "0'))
    nodes.wipe()
    downloads = len(server.requests)
    result = nodes.converge(variables)
    reasons = ("does not have the recorded SHA-256", "its archive has 3 bytes", "its record is damaged")
    assert [result.text.count(reason) for reason in reasons] == [1, 1, 2]
    assert (nodes.compiled(), nodes.all_say("high; side")) == (["low", "side"], "high plain side plain")
    # Where the cache knew the source, only the builder fetched it.
    fetched = sorted(path[1:].partition("-")[0] for path in server.requests[downloads:])
    assert fetched == ["high", "high", "high", "low", "side"]

    nodes.wipe()
    assert "is not used" not in nodes.converge(variables).text
    assert nodes.compiled() == []


@pytest.mark.slow
def test_an_entry_that_fails_its_proofs_is_replaced_and_an_odd_node_builds_its_own(fleet, stack, cache, tmp_path):
    nodes, variables = fleet("abc"), stack("low", cache=str(cache), build_host="a")
    variables["railyard_components"]["low"]["proofs"].append({"run": ["sh", "-c", ". /tmp/proof"]})
    for node in nodes.values():
        node.sh("touch /tmp/proof")
    nodes.converge(variables, "-l", "a")
    record = archive_of(cache, "low").with_name("entry.json")
    empty = subprocess.run(["tar", "-czf", "-", "-T", "/dev/null"], capture_output=True, check=True).stdout
    digest = hashlib.sha256(empty).hexdigest()
    record.with_name(f"{digest}.tar.gz").write_bytes(empty)
    record.write_text(json.dumps({**json.loads(record.read_text()), "sha256": digest, "size": len(empty)}))
    nodes.wipe()
    # Only what this node compiled itself works on it.
    nodes["c"].sh("echo 'test -s /tmp/compiled' >/tmp/proof")
    result = nodes.converge(variables)
    assert result.text.count(f"in the build cache {cache} is not used: it fails its proofs") == 1
    assert "c: another node's build of low-1.0" in result.text
    assert [node.says("cat /tmp/compiled") for node in nodes.values()] == ["low", "", "low"]
    assert archive_of(cache, "low").name != f"{digest}.tar.gz"


def kill_job(node):
    node.sh(KILL_JOB)


def stop_node(node):
    subprocess.run(["podman", "kill", node.name], check=True, capture_output=True)


def freeze_node(node):
    """Its connections stay open and silent, as after a loss of power."""
    node.sh("kill -STOP $(grep -l '^sshd' /proc/[0-9]*/comm | cut -d / -f 3)")


@pytest.mark.slow
@pytest.mark.parametrize("end", [kill_job, stop_node, freeze_node])
def test_a_builder_that_dies_is_replaced(fleet, stack, cache, end):
    nodes = fleet("abc")
    nodes["a"].sh(HOLD)
    with nodes.start(stack("low", cache=str(cache), build_host="a")) as run:
        run.wait_for("Finish the build")
        nodes["a"].sh(AWAIT_BUILD)
        end(nodes.pop("a"))
        # Well within the ten minutes for which a node on its own may reconnect.
        run.wait_for("because the build host a has failed", timeout=240)
        result = run.finish()
    assert ("without a result" if end is kill_job else "stopped answering while it built") in result.failure("a")
    assert (nodes.compiled(), nodes.all_say("low")) == (["low"], "low plain")
    assert archive_of(cache, "low") and not list(cache.glob("entries/*/claim*"))


@pytest.mark.slow
def test_a_second_controller_waits_for_a_claim_and_takes_over_when_its_owner_is_killed(fleet, stack, cache):
    first, second, variables = fleet("a"), fleet("b"), stack("low", cache=str(cache))
    first["a"].sh(HOLD)
    with first.start(variables) as holder:
        first["a"].sh(AWAIT_BUILD)
        with second.start(variables) as waiter:
            waiter.wait_for("is being built for another run")
            (claim,) = cache.glob("entries/*/claim.0")
            touched = claim.stat().st_mtime
            waiter.wait_for("waiting for low-1.0")
            assert (claim.stat().st_mtime > touched, second.compiled()) == (True, [])
            holder.kill()
            holder.finish()
            assert waiter.finish().rc == 0
    assert (second.compiled(), list(cache.glob("entries/*/claim*"))) == (["low"], [])


@pytest.mark.slow
def test_the_build_host_builds_what_it_plans_and_the_run_says_why_another_does(fleet, stack):
    nodes = fleet("ab")
    # With one fork, the build host is the last to begin.
    nodes.converge(stack("low", "side", build_host="b"), "-f1")
    assert [node.says("cat /tmp/compiled") for node in nodes.values()] == ["", "low side"]
    nodes["a"].sh("rm -rf /opt/railyard")
    result = nodes.converge(stack("low", "side", build_host="b, z"))
    assert "because the build host b does not need it, and the build host z is not in this run" in result.text
    assert nodes["a"].says("cat /tmp/compiled") == "low side"


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_does_not_fail_the_run(fleet, stack):
    nodes = fleet("ab")
    result = nodes.converge(stack("low", "side", cache="/proc/railyard"))
    assert (result.text.count("cannot be written"), nodes.compiled()) == (1, ["low", "side"])


@pytest.mark.slow
def test_nodes_fetch_from_a_web_server_and_get_past_its_damage_and_a_killed_builder(fleet, stack, cache, tmp_path):
    nodes = fleet("abc")
    nodes.converge(stack("high", "side", cache=str(cache)), "-l", "a")
    with nginx(cache, tmp_path / "web") as web, networks.proxy(tmp_path) as proxy:
        variables = stack("high", "side", cache=web.login, ca_certificate=str(web.authority), proxy=proxy.url)
        nodes.wipe()
        result = nodes.converge(variables, "-vvv")
        assert (nodes.compiled(), nodes.all_say("high; side")) == ([], "high plain side plain")
        assert (web.served("entry.json") >= 3, web.served(".tar.gz")) == (True, 9)
        assert proxy.connections_to(web) == web.served("")
        stored = nodes["a"].sh("tar -cf - /opt/railyard | tr -d '\\0'").stdout
        assert [secret for secret in networks.SECRETS if secret in result.output + result.trace + stored] == []

        alter(archive_of(cache, "low"))
        nodes.wipe()
        nodes["a"].sh(HOLD)
        own = tmp_path / "own"
        with nodes.start({**variables, "railyard_cache": [web.login, str(own)], "railyard_build_host": "a"}) as run:
            nodes["a"].sh(AWAIT_BUILD)
            kill_job(nodes.pop("a"))
            result = run.finish()
        assert result.text.count(f"in the build cache {web.url} is not used") == 1
        assert "without a result" in result.failure("a")
        assert (nodes.compiled(), nodes.all_say("high")) == (["low"], "high plain")
        assert [path.name[:3] for path in own.glob("entries/*")] == ["low"]


@pytest.mark.slow
def test_hosts_machine_images_and_container_images_share_their_builds(fleet, stack, cache):
    nodes = fleet("a")
    nodes.converge(stack("low", cache=str(cache), target="host"))
    with Workshop(build_image("tools")) as shop:
        image = shop.build(stack("low", "side", cache=str(cache)))
        assert (image.compiled, image.says("sh", "-c", "low; side").split()) == (
            ["side"],
            ["low", "plain", "side", "plain"],
        )
    nodes.wipe()
    nodes.converge(stack("high", "side", cache=str(cache), target="machine_image"))
    assert (nodes.compiled(), nodes.all_say("high; side")) == ([], "high plain side plain")
    nodes.wipe()
    assert "a: building" not in nodes.converge(stack("high", "side", cache=str(cache), target="host")).text
    assert nodes.all_say("high; side") == "high plain side plain"
