"""The modules' documentation, the catalog and the docs agree with the code."""

import importlib
import re
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest
import yaml
from ansible_collections.railyard.gpu.plugins.doc_fragments.common import ModuleDocFragment
from ansible_collections.railyard.gpu.plugins.module_utils._build.builders import BUILDERS
from ansible_collections.railyard.gpu.plugins.module_utils._checks.checks import CHECKS
from ansible_collections.railyard.gpu.plugins.module_utils._probe.node_types import NODE_TYPES
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog import recipe
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog.catalog import load_catalog, table
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import CATALOG_VARIABLES, GENERAL, GROUPS

REPOSITORY = Path(__file__).resolve().parents[2]
PLUGINS = "ansible_collections.railyard.gpu.plugins"
# No checksum or commit of these releases is known. The plan says so, and the first download's is enforced.
NIXL_TAGS = {"1.3.2", "1.2.0", "1.1.0", "1.0.1", "1.0.0"}
UNCHECKED = {
    "aws_ofi_nccl": {"1.23.0", "1.22.0", "1.21.1", "1.20.0"},
    "aws_sdk_cpp": {"1.11.760", "1.11.581"},
    "flash_attn": {"2.8.3", "2.7.4.post1"},
    "kvbench": NIXL_TAGS,
    "nccl": {"2.30.7"},
    "nccl_tests": {"2.18.3", "2.17.9"},
    "nixl": NIXL_TAGS,
    "nixlbench": NIXL_TAGS,
}


@pytest.mark.parametrize("name", sorted(path.stem for path in (REPOSITORY / "plugins/modules").glob("*.py")))
def test_a_module_documents_its_options(name):
    module = importlib.import_module(f"{PLUGINS}.modules.{name}")
    documentation = yaml.safe_load(module.DOCUMENTATION)
    documented = dict(documentation["options"])
    for fragment in documentation["extends_documentation_fragment"]:
        text = getattr(ModuleDocFragment, (fragment.split(".")[3:] or ["documentation"])[0].upper())
        documented.update(yaml.safe_load(text)["options"])
    options = getattr(module, "OPTIONS", None) or importlib.import_module(f"{PLUGINS}.action.{name}").OPTIONS

    def compared(specs):
        keys = ("type", "elements", "default", "choices", "required")
        return {option: {key: spec.get(key) for key in keys} for option, spec in specs.items()}

    assert compared(documented) == compared(options)
    assert any(f"railyard.gpu.{name}" in task for task in yaml.safe_load(module.EXAMPLES))
    assert yaml.safe_load(module.RETURN)


@pytest.mark.parametrize(
    ("kind", "files"), [("module", "plugins/modules/*.py"), ("role", "roles/*/meta/argument_specs.yml")]
)
def test_ansible_doc_renders_each(kind, files):
    names = [f"railyard.gpu.{path.parents[1].name if kind == 'role' else path.stem}" for path in REPOSITORY.glob(files)]
    command = [Path(sys.executable).with_name("ansible-doc"), "--type", kind, *names]
    done = subprocess.run(command, cwd=REPOSITORY, input="", capture_output=True, text=True, check=True)
    assert [name for name in names if name not in done.stdout.lower()] == []
    # ansible-doc 2.22 warns of a collection of its own.
    assert [line for line in done.stderr.splitlines() if "WARNING" in line and "/_protomatter" not in line] == []


def test_the_catalog_names_the_builders_that_the_node_has():
    assert set(recipe.BUILDERS) == set(BUILDERS) == set(table("platforms")["builders"])


def test_every_release_has_a_checksum_of_its_own_a_commit_or_a_signature():
    origins = [(name, origin) for name, one in load_catalog().recipes.items() for origin in one.origins.values()]
    checksums, unchecked = [row["sha256"] for row in table("known_files")], {}
    for name, origin in origins:
        is_signed = "signer" in ((origin.system or {}).get("installer") or {})
        checksums += [row["sha256"] for row in origin.releases if row["sha256"]]
        for row in origin.releases:
            if not (row["sha256"] or row["commit"] or is_signed):
                unchecked.setdefault(name, set()).add(row["version"])
    assert unchecked == UNCHECKED
    assert all(re.fullmatch(r"[0-9a-f]{64}", checksum) for checksum in checksums)
    assert len(set(checksums)) == len(checksums)


def test_the_docs_list_every_variable_node_type_and_check():
    text = "".join(page.read_text() for page in (REPOSITORY / "docs").glob("*.md"))
    variables = [f"railyard_{name}" for name in chain(GENERAL, CATALOG_VARIABLES, *GROUPS.values())]
    names = [*variables, *NODE_TYPES, *CHECKS, *load_catalog().profiles]
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_links_between_the_docs_lead_somewhere():
    broken = []
    for page in [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (file or page.name)).read_text(errors="replace"))
            if anchor not in ["", *(re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings)]:
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
