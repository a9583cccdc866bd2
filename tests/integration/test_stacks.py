"""Who may provision, where a stack goes, and what leaves with a component."""

import re

import pytest
from support.nodes import try_stack
from support.playbooks import run_on, run_playbook


def packaged(name):
    return {"origins": {"distro": {"packages": [name], "disk_mb": 1}}}


def test_a_user_becomes_root_with_the_flag_and_nothing_is_open_to_others(node, stack):
    node.sh("echo 'Defaults umask=0000, umask_override' >/etc/sudoers.d/open")
    run_on(node, stack("low"), "--become", user="admin")
    assert node.says("find /opt/railyard /etc/*.d/railyard* ! -type l -perm /022") == ""
    assert node.says("low; stat -c %U /opt/railyard/store/*", "plain") == "low plain root"


def test_a_user_becomes_root_without_the_flag_and_keeps_their_own_home(node, stack):
    run_on(node, stack("low", prefix="~/stack"), user="admin")
    assert node.says("low; command -v low", "admin").startswith("low plain /home/admin/stack/")
    again = run_on(node, stack("low", prefix="~/stack"), user="admin")
    assert again.changed("node") == 0 and "Up to date: low 1.0" in again.text and "Changed: nothing" in again.text
    assert len(again.output.splitlines()) <= 24


def test_a_user_without_root_builds_at_home_and_hears_what_is_missing(node, stack):
    at_home = {"prefix": "~/stack", "system_changes": "no", "components": {"editor": packaged("ed")}}
    refused = run_on(node, stack("low", "editor", **at_home), user="plain", succeeds=False)
    assert "Have these installed: ed" in refused.failure("node")
    assert "railyard_system_changes" in run_on(node, stack("low"), user="plain", succeeds=False).failure("node")
    assert node.changes() == []

    run_on(node, stack("low", **at_home), user="plain")
    assert node.says(". stack/stacks/default/env.sh; low", "plain") == "low plain"
    assert [line for line in node.changes() if not line.startswith("A /home/plain/stack")] == []


def test_a_named_stack_stands_beside_the_default(node, stack):
    run_on(node, stack("low"))
    before = node.stamps("/opt/railyard/stacks/default /etc")
    run_on(node, stack("low", stack="trial", low_build_args="WORD=trial"))
    assert node.says("low; . /opt/railyard/stacks/trial/env.sh; low") == "low plain low trial"
    assert node.stamps("/opt/railyard/stacks/default /etc") == before


TEXTS = {
    "QUOTED": 'it\'s "$(touch ran)" `touch ran` $HOME [exit] \\n ]===] { !',
    "SEVERAL": "one\n\ttwo \n",
    "FOREIGN": "-é 世界",
}
# What the module tools keep for themselves, and what tells a module from env.sh.
BOOKKEEPING = re.compile(r"_|LMOD_|MODULEPATH|LOADEDMODULES|RAILYARD_(MODULE|UNDO|VARIABLES)$")
SITE_MODULE = """mkdir -p /site; cat >/site/compiler <<END
#%Module
prepend-path PATH /site/bin
END"""


def versioned(stack, version, environment, /, **settings):
    """`side`, and `high` on a version of the library `low`, which says which it is."""
    low = stack()["railyard_components"]["low"]
    source = low["origins"]["source"]
    source.update(args=["WORD={version}"], releases=[{**source["releases"][0], "version": version}])
    return stack("high", "side", components={"low": {**low, "environment": environment}}, **settings)


def environment(node, script):
    """That of a user's login shell after a script. The shell has settings of its own, which the stacks also set."""
    own = "export SEVERAL=$'my\\nown ' PYTHONPATH=/mine PATH=$PATH:/home/josé/bin"
    printed = node.sh(f"{own}\n{{ {script}; }} >&2\nenv -0", "plain", login=True).stdout
    pairs = (item.split("=", 1) for item in printed.split("\0") if item)
    return {name: value for name, value in pairs if not BOOKKEEPING.match(name)}


@pytest.mark.parametrize("tool", ["lmod", pytest.param("environment-modules", marks=pytest.mark.slow)])
def test_modules_switch_between_stacks_that_share_the_store(node, stack, tool):
    node.sh(f"apt-get -q update; apt-get -qy install --no-install-recommends {tool} tcsh; {SITE_MODULE}")
    trial = versioned(stack, "2.0", {**TEXTS, "PYTHONPATH": "/trial"}, stack="trial")
    assert run_on(node, trial).actions("node") == {"low": "build", "high": "build", "side": "build"}
    assert node.says("command -v high || module load railyard/trial; high", "plain") == "high 2.0"

    assert run_on(node, versioned(stack, "1.0", {"OLD": "1", "QUOTED": "old"})).actions("node")["side"] == "use"
    assert node.says("ls /opt/railyard/store | cut -d- -f1,2") == "high-1.0 high-1.0 low-1.0 low-2.0 side-1.0"
    steps = [
        "",
        "module load railyard/trial",
        "module load railyard/default",
        "module load railyard/trial",
        "module purge",
    ]
    said = node.says("".join(f"{step}\nhigh\n" for step in steps), "plain")
    assert said == "high 1.0 high 2.0 high 1.0 high 2.0 high 1.0"

    login, loaded = environment(node, ":"), environment(node, "module load railyard/trial")
    assert loaded == environment(node, ". /opt/railyard/stacks/trial/env.sh")
    assert loaded.items() >= {**TEXTS, "PYTHONPATH": "/trial:/mine"}.items()
    assert "OLD" not in loaded and not [value for value in loaded.values() if "stacks/default" in value]
    assert node.says("ls", "plain") == ""
    left = environment(node, "module load railyard/default; module load railyard/trial; module unload railyard/trial")
    assert left == login

    with_site = "module use /site; module load railyard/trial compiler; module unload railyard/trial"
    assert sorted(environment(node, with_site)["PATH"].split(":")) == sorted([*login["PATH"].split(":"), "/site/bin"])
    sourced = "module load railyard/trial; . /opt/railyard/stacks/default/env.sh; high; echo ${LOADEDMODULES:-none}"
    assert node.says(sourced, "plain") == "high 1.0 none"
    init = "/usr/share/lmod/lmod/init/tcsh" if tool == "lmod" else "/usr/share/modules/init/tcsh"
    assert node.says(f"tcsh -f <<END\nsource {init}\nmodule load railyard/trial\nhigh\nEND", "plain") == "high 2.0"

    # A shell that outlives its generation.
    node.sh("module load railyard/trial; export -p >shell", "plain", login=True)
    run_on(node, versioned(stack, "3.0", {}, stack="trial"))
    assert node.says("module load railyard/trial; high; module load railyard/trial/1; high") == "high 3.0 high 2.0"
    resumed = "unset OLD; . ./shell; high; module unload railyard/trial; high; echo $OLD $QUOTED ${FOREIGN-unset}"
    assert node.says(resumed, "plain") == "high 2.0 high 1.0 1 old unset"
    assert run_on(node, versioned(stack, "3.0", {}, stack="trial")).changed("node") == 0


def test_a_disabled_component_takes_only_our_packages_with_it(node, stack):
    components = {"ours": packaged("ed"), "foreign": packaged("meson")}
    present = "for name in low ed meson; do ! command -v $name >/dev/null || echo $name; done"
    run_on(node, stack("low", "ours", "foreign", components=components))
    assert node.says(present) == "low ed meson"
    run_on(node, stack(components=components, low_enabled="no", ours_enabled=False, foreign_enabled=False))
    assert node.says(present) == "meson"


def test_roles_work_alone_in_a_play_and_merge(node, server, tmp_path):
    for role in ("ucx", "libfabric"):
        (tmp_path / "play.yml").write_text(f"- {{hosts: all, gather_facts: false, roles: [railyard.gpu.{role}]}}")
        variables = {"railyard_hardware": "cpu", "railyard_mirror": server.url}
        result = run_on(node, variables, playbook=tmp_path / "play.yml")
    assert result.actions("node") == {"ucx": "keep", "libfabric": "install"}
    for component in result.plan("node")["components"]:
        assert component["origin"] == "distro"
        assert component["version"].rpartition(".")[0] in try_stack(node, component["name"]).splitlines()[-1]


@pytest.mark.slow
def test_a_node_with_python_3_9_builds_and_converges(start_node, stack):
    node = start_node("python39")
    hosts = {"node": {**node.inventory_vars(), "ansible_python_interpreter": "/usr/bin/python3.9"}}
    assert run_playbook("site.yml", hosts, stack("low", waive="platform")).rc == 0
    assert node.says("low") == "low plain"
