"""Text from the inventory and from a node stays text in every playbook, and the locale changes nothing."""

import json
import shlex

import pytest
from support.playbooks import run_on

pytestmark = pytest.mark.slow

READ_ONLY = ("plan", "verify", "snapshot", "sbom")


def odd(marker):
    """Each part makes the file `marker`, if a shell, Tcl or Jinja evaluates it."""
    return f"""日本語 é "a b" it's $(touch {marker}) `touch {marker}` [exec touch {marker}] \
{{{{ lookup('pipe', 'touch {marker}') }}}} {{% if %}} %h \\n"""


def unsafe(variables, **texts):
    """The inventory as YAML, with these texts marked as Ansible asks of those that hold braces."""
    written = json.dumps(variables)
    for placeholder, text in texts.items():
        written = written.replace(f'"{placeholder}"', f"!unsafe {json.dumps(text, ensure_ascii=False)}")
    return written


def test_neither_a_users_text_nor_a_nodes_is_evaluated(node, stack, tmp_path):
    text, marker = odd("/tmp/evaluated"), tmp_path / "evaluated"
    from_node = odd(marker)
    node.sh("apt-get -qq update; apt-get -qqy install --no-install-recommends lmod >/dev/null")
    node.sh(f"echo {shlex.quote(f'PRETTY_NAME={shlex.quote(from_node)}')} >>/etc/os-release")
    node.sh(f"echo {shlex.quote(f'echo {shlex.quote(from_node)}; exit 1')} >/tmp/hook")
    application = {"environment": {"ODD": "TEXT"}, "entrypoint": ["printf", "%s", "TEXT"], "workdir": "DIRECTORY"}
    application["files"] = [{"content": "TEXT", "dest": "/etc/odd"}]
    settings = {f"application_{name}": value for name, value in application.items()}

    def run(playbook, *enabled, **options):
        variables = stack(*enabled, scheduler="none", **settings)
        inventory = unsafe(variables, TEXT=from_node + text, DIRECTORY="/srv/日本 {{ 1 }} $(id)")
        return run_on(node, inventory, playbook=f"playbooks/{playbook}.yml", **options)

    assert "lookup('pipe'" in run("site", "low", succeeds=False).failure("node").replace("''", "'")
    assert "lookup('pipe'" in run("upgrade", "low", succeeds=False).text.replace("''", "'")
    node.sh("rm /tmp/hook")
    run("site", "low")
    run("upgrade", "low", "side")
    run("rollback", "low")
    assert run("site", "low").changed("node") == 0
    for playbook in READ_ONLY:
        run(playbook, "low")

    by_module = 'unset ODD; module load railyard/default; printf %s "$ODD"'
    for script in ("cat /etc/odd", "/opt/railyard/stacks/default/run", 'printf %s "$ODD"', by_module):
        assert node.sh(script, login=True).stdout == from_node + text, script
    assert node.says("/opt/railyard/stacks/default/run pwd") == "/srv/日本 {{ 1 }} $(id)"
    assert not marker.exists() and node.says("find /tmp -name evaluated") == ""


@pytest.mark.parametrize("locale", ["de_DE.UTF-8 UTF-8", "ja_JP.EUC-JP EUC-JP"])
def test_a_node_in_another_locale_gives_the_same_results(start_node, stack, locale):
    english, other, name = start_node(), start_node(), locale.split()[0]
    for node in (english, other):
        node.sh(
            "rm -f /etc/dpkg/dpkg.cfg.d/*; apt-get -qq update\n"
            "apt-get -qqy install --reinstall --no-install-recommends locales apt dpkg make >/dev/null\n"
            f"echo '{locale}' >/etc/locale.gen; locale-gen"
        )
    other.sh(f"sed -i '1i export LANG={name} LC_ALL={name} LANGUAGE={name[:2]}' /root/.bashrc")
    assert "Installed:" not in other.sh(". /root/.bashrc; apt-cache policy apt | iconv -t utf-8").stdout
    packaged = {"ed": {"origins": {"distro": {"packages": ["ed"]}}}}
    variables = stack("high", "ed", components=packaged, application_environment={"WORD": "größer 日本"})
    missing = stack("ed", components={"ed": {"origins": {"distro": {"packages": ["not-there"]}}}})

    def results(node):
        failure = run_on(node, missing, succeeds=False).failure("node")
        first, again = run_on(node, variables), run_on(node, variables)
        states = {finding["check"]: finding["status"] for finding in again.findings("node")}
        said = node.sh('. /opt/railyard/stacks/default/env.sh; high; echo "$WORD"').stdout
        return "Unable to locate" in failure, first.plan("node")["components"], states, said, again.changed("node")

    expected = results(english)
    assert (expected[0], *expected[3:]) == (True, "high plain\ngrößer 日本\n", 0)
    assert results(other) == expected
