"""Bills of materials of file trees that hold what the planner's entries and sets would leave in their receipts."""

import hashlib
import json
from pathlib import Path

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.layout import Layout
from ansible_collections.railyard.gpu.plugins.module_utils._base.records import write_record
from ansible_collections.railyard.gpu.plugins.module_utils._probe.contents import RPM_BUILDS
from ansible_collections.railyard.gpu.plugins.module_utils._probe.evidence import collect_evidence
from ansible_collections.railyard.gpu.plugins.module_utils._probe.reader import RecordingReader, TreeReader
from ansible_collections.railyard.gpu.plugins.module_utils._store.entries import _RECEIPT_FIELDS
from ansible_collections.railyard.gpu.plugins.module_utils._system.receipts import describe_downloads
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import probe_request
from ansible_collections.railyard.gpu.plugins.plugin_utils._report.sbom import bill_of_materials
from support.planning import Planner, settings
from support.playbooks import run_playbook
from support.sbom import Bom, facts, sha256
from support.trees import system_files, write_files

COMMIT = "c0" * 20
STATUS = "Package: {}\nStatus: install ok {}\nArchitecture: {}\nVersion: {}\n{}\n"


def file(name):
    return {"name": name, "sha256": hashlib.sha256(name.encode()).hexdigest()}


class Tree(TreeReader):
    """A node's files. `rpm` is what that program would list."""

    def __init__(self, root, os="debian:13", rpm=None):
        super().__init__(str(write_files(root, system_files("hgx-h100", os))))
        self.root, self.layout, self.rpm = root, Layout(f"{root}/opt/railyard"), rpm

    def _output(self, command):
        return self.rpm if json.loads(command) == list(RPM_BUILDS) else None

    def add_stack(self, planner, stack="default"):
        state = planner.evidence["state"]
        for key, entry in state["entries"].items():
            receipt = {name: entry[name] for name in _RECEIPT_FIELDS}
            write_record(self.layout.store_receipts / f"{key}.json", {**receipt, "files": {}})
        for key, receipt in state["system"].items():
            self.add_set(key, receipt["spec"], {name: one["version"] for name, one in receipt["packages"].items()})
        write_record(self.layout.stack(stack) / "current/generation.json", {**state["generation"], "files": {}})
        return self

    def add_set(self, key, spec=None, packages=None, **more):
        receipt = {"spec": {"name": key, "origin": "vendor", **(spec or {})}, "boot_id": "", "built_against": {}}
        receipt["packages"] = {name: {"version": version, "files": {}} for name, version in (packages or {}).items()}
        write_record(self.layout.system_receipts / f"{key}.json", {"held": {}, "files": {}, **receipt, **more})
        return self

    def change(self, name, **fields):
        (path,) = self.layout.store_receipts.glob(f"{name}-*.json")
        write_record(path, {**json.loads(path.read_text()), **fields})
        return self.layout.store / path.stem

    def bom(self, kind="host", name="node07"):
        evidence = collect_evidence(self, {**probe_request(settings()), "contents": True})
        return Bom(json.dumps(bill_of_materials(name, kind, evidence)))


def converged(**variables):
    return Planner("hgx-h100", "debian:13", {}).converge(**{"profile": "none", "target": "container", **variables})


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)


@pytest.fixture
def demo(tree):
    recipe = {"builder": "make", "source": "https://example.org/demo-1.0.tar.gz"}
    return tree.add_stack(converged(components={"demo": recipe}))


@pytest.mark.parametrize(
    ("profile", "node", "kind"), [("auto", "p5.48xlarge", "machine_image"), ("nixl_bench", "hgx-h100", "container")]
)
def test_every_component_of_a_profile_is_listed(tree, profile, node, kind):
    planner = Planner(node, packages={}).converge(profile=profile, target=kind)
    bom = tree.add_stack(planner).bom(kind)
    listed = {
        (one["name"], one.get("version"), *facts(one, "origin")) for one in bom.all("generic/") if facts(one, "stack")
    }
    planned = planner.components(profile=profile, target=kind).values()
    assert listed == {(one["name"], one["version"], one["origin"]) for one in planned}
    assert tree.bom().document["metadata"]["component"]["type"] == "platform"
    ucx = bom.one("generic/ucx@")
    assert "cuda" in bom.needs(ucx) & {*facts(ucx, "feature")}


def test_equal_content_gives_equal_bytes_and_any_change_another_serial_number(tmp_path):
    planner = converged(ucx_enabled=True)
    first, second = (Tree(tmp_path / name).add_stack(planner) for name in "ab")
    write_files(second.root, {"proc/sys/kernel/osrelease": "9.9\n", "proc/sys/kernel/random/boot_id": "other\n"})
    assert first.bom().text == second.bom().text
    second.change("ucx", features=[])
    boms = [first.bom(), second.bom(), first.bom("container"), first.bom(name="node08")]
    assert len({bom.document["serialNumber"] for bom in boms}) == 4


def test_stacks_share_what_is_equal_and_an_entry_that_none_uses_is_left_out(tree):
    common = {"cuda_version": "13.0", "cuda_origin": "wheel", "nccl_enabled": True}
    for stack, version in (("default", "2.28.3"), ("default", "2.28.9"), ("next", "2.29.7")):
        tree.add_stack(converged(**common, nccl_version=version, stack=stack), stack)
    bom = tree.bom()
    assert facts(bom.one("generic/cuda@"), "stack") == ["default", "next"]
    found = {one["version"]: (facts(one, "stack"), "cuda" in bom.needs(one)) for one in bom.all("generic/nccl@")}
    assert found == {"2.28.9": (["default"], True), "2.29.7": (["next"], True)}


def test_a_build_has_its_arguments_in_order_and_without_credentials(tree):
    arguments = ["--b", "--with-cache=https://me:s3cret@example.org/c?token=s3cret", "--a"]
    bom = tree.add_stack(converged(ucx_enabled=True, ucx_build_args=arguments)).bom()
    assert facts(bom.one("generic/ucx@"), "build_arg")[-3:] == ["--b", "--with-cache=https://example.org/c", "--a"]
    assert "s3cret" not in bom.text


def test_a_source_build_has_its_tarball_patches_and_further_sources(demo):
    source = {
        "kind": "url",
        "url": "https://example.org/my demo.tar.gz",
        "version": "1",
        "files": [file("my demo.tar.gz")],
    }
    inner = {"path": "deep", "url": "git@example.org:team/inner.git", "commit": "ab" * 20}
    vendored = {"kind": "git", "url": "git+ssh://git@example.org/json.git@v3", "commit": COMMIT, "submodules": [inner]}
    extras = [
        {"use": {"patch": True}, "kind": "url", "url": "https://example.org/z.patch", "files": [file("z.patch")]},
        {"use": {"patch": True}, "kind": "local", "files": [file("a.patch")]},
        {"use": {"into": "third/json"}, **vendored, "files": [file("tree.tar")]},
        {"use": {"tools": True}, "kind": "wheels", "files": [file("meson-1.0-py3-none-any.whl")]},
    ]
    demo.change("demo", source=source, extras=extras)
    bom, digest = demo.bom(), source["files"][0]["sha256"]
    built = bom.one("generic/demo@")
    assert built["purl"].endswith(f"?checksum=sha256:{digest}&download_url=https://example.org/my%2520demo.tar.gz")
    assert [sha256(one) for one in built["pedigree"]["ancestors"]] == [digest]
    assert [one["diff"]["url"] for one in built["pedigree"]["patches"]] == ["https://example.org/z.patch", "a.patch"]
    assert facts(built, "patch") == [f"{file(name)['sha256']}  {name}" for name in ("z.patch", "a.patch")]
    assert (bom.needs(built), bom.all("pypi/"), len(facts(built, "build_tool"))) == ({"json", "inner"}, [], 1)
    assert bom.one("generic/json@")["purl"].endswith(f"=git%2Bssh://example.org/json.git%40{COMMIT}")
    assert bom.one("generic/inner@")["externalReferences"] == [
        {"type": "vcs", "url": "ssh://example.org/team/inner.git"}
    ]
    assert facts(bom.one("generic/inner@"), "path") == ["third/json/deep"]


def test_python_packages_have_their_wheels_index_licence_and_needs(demo):
    wheels = [file("torch-2.9.0+cu130-cp312-none-any.whl"), file("Typing_Extensions-4.0-py3-none-any.whl")]
    home = demo.change(
        "demo", origin="wheel", source={"kind": "wheels", "url": "https://example.org/whl", "files": wheels}
    )
    torch = "Name: torch\nVersion: 2.9.0+cu130\nLicense-Expression: BSD-3-Clause\nRequires-Dist: typing_extensions>=4\n"
    metadata = {
        "torch": f"{torch}Requires-Dist: optree; extra == 'optree'\n\nName: part of the description\n",
        "typing": "Name: Typing_Extensions\nVersion: 4.0\n",
        "optree": "Name: optree\nVersion: 1\n",
        "damaged": "",
    }
    write_files(home, {f"python/{name}.dist-info/METADATA": text for name, text in metadata.items()})
    bom = demo.bom()
    torch = bom.one("pypi/torch@2.9.0%2Bcu130?repository_url=https://example.org/whl")
    assert [sha256(torch), sha256(bom.one("pypi/typing-extensions@4.0"))] == [one["sha256"] for one in wheels]
    assert (torch["licenses"], bom.needs(torch)) == ([{"expression": "BSD-3-Clause"}], {"typing-extensions"})
    assert (len(bom.all("pypi/")), "pedigree" in bom.one("generic/demo@")) == (3, False)


def test_a_model_has_its_commit_and_the_hash_of_each_file(tree):
    tree.add_stack(converged(huggingface_models=["Org/Tiny@main"]))
    use, weights = {"model": "Org/Tiny", "revision": "main"}, file("file-1_Pooling%2Fconfig.json")
    tree.change("huggingface", extras=[{"use": use, "commit": COMMIT, "files": [weights]}])
    model = tree.bom().one(f"huggingface/Org/Tiny@{COMMIT}")
    assert model["type"] == "machine-learning-model"
    assert [(one["name"], sha256(one)) for one in model["components"]] == [("1_Pooling/config.json", weights["sha256"])]


def test_debian_packages_are_those_installed_now_and_say_whose_they_are(tree):
    rows = [
        ("libfoo1", "installed", "amd64", "1:2.0+b1", "Source: foo (1:2.0)\n"),
        ("libfoo1", "installed", "i386", "1:2.0+b1", "Source: foo (1:2.0)\n"),
        ("theirs", "installed", "all", "3", ""),
        ("unrelated", "installed", "all", "4", ""),
        ("removed", "config-files", "all", "5", ""),
    ]
    write_files(tree.root, {"var/lib/dpkg/status": "".join(STATUS.format(*row) for row in rows)})
    write_record(tree.layout.package_ledger, {"installed": ["libfoo1", "removed"], "begun": []})
    repository = {"url": "https://mirror.example.org/vendor", "vendor_url": "https://vendor.example.org"}
    packages = {"libfoo1": "1:1.0", "theirs": "3", "removed": "5"}
    bom = tree.add_set(
        "driver", {"version": "2", "repositories": [repository]}, packages, held={"libfoo1": "1:1.0"}
    ).bom()
    foo = "pkg:deb/debian/libfoo1@1:2.0%2Bb1?arch={}&distro=debian-13&upstream=foo%401:2.0"
    assert {one["purl"]: facts(one, "installed_by") + facts(one, "held") for one in bom.all("deb/")} == {
        foo.format("amd64"): ["railyard", "true"],
        foo.format("i386"): ["railyard", "true"],
        "pkg:deb/debian/theirs@3?arch=all&distro=debian-13": ["other"],
    }
    source = {one["name"]: one["value"] for one in bom.all("deb/debian/libfoo1")[0]["properties"]}
    assert [source[f"aquasecurity:trivy:Src{key}"] for key in ("Name", "Epoch", "Version")] == ["foo", "1", "2.0"]
    driver = bom.one("generic/driver@2")
    assert bom.needs(driver) == {"libfoo1", "theirs"}
    assert [one["url"] for one in driver["externalReferences"]] == ["https://vendor.example.org"]
    assert "mirror.example.org" not in bom.text


@pytest.mark.parametrize(
    ("listing", "purl"),
    [
        (
            "foo 3:2-1.el9 x86_64 f-2-1.el9.src.rpm\n",
            "2-1.el9?arch=x86_64&distro=rocky-9&epoch=3&upstream=f-2-1.el9.src.rpm",
        ),
        ("foo 2-1 (none) (none)\n", "2-1?distro=rocky-9"),
        (None, "1-1?distro=rocky-9"),
    ],
)
def test_rpm_packages_have_their_epoch_apart(tmp_path, listing, purl):
    tree = Tree(tmp_path, "rocky:9", listing).add_set("driver", packages={"foo": "1-1"})
    write_files(tmp_path, {"etc/os-release": "ID=rocky\nVERSION_ID=9\n"})
    assert tree.bom().one("rpm/")["purl"] == f"pkg:rpm/rocky/foo@{purl}"


def test_an_installer_is_listed_after_its_download_is_gone_and_a_private_file_is_not(tree, tmp_path):
    elsewhere = Layout(str(tmp_path / "builder"))
    for name in ("installer.tar.gz", "token"):
        record = {"id": name, "kind": "url", "url": f"https://example.org/{name}", "refresh": "a run"}
        write_record(elsewhere.source_record(name), {**record, "files": [file(name)]})
    spec = {"download": "installer.tar.gz", "copies": [{"download": "token", "mode": 0o600}]}
    downloads = describe_downloads(elsewhere, spec)
    assert "a run" not in json.dumps(downloads)
    bom = tree.add_set("efa", spec, downloads=downloads).bom()
    assert sha256(bom.one("generic/installer.tar.gz")) == file("installer.tar.gz")["sha256"]
    assert "token" not in bom.text


def test_an_entry_without_its_receipt_is_marked(demo):
    assert facts(demo.bom().one("generic/demo@"), "drifted") == []
    Path(demo.layout.store_receipts, f"{demo.change('demo').name}.json").write_text("{")
    assert facts(demo.bom().one("generic/demo@"), "drifted") == ["true"]


def test_the_usual_probe_reads_none_of_this(demo):
    write_files(demo.change("demo"), {"python/a.dist-info/METADATA": "Name: a\nVersion: 1\n"})
    reader = RecordingReader(demo)
    assert "contents" not in collect_evidence(reader, probe_request(settings()))
    assert "dist-info" not in json.dumps(reader.answers)


def test_the_playbook_fails_only_the_node_that_has_nothing_of_ours(demo, tmp_path):
    roots = {"ours": demo.root, "bare": Tree(tmp_path / "bare").root}
    hosts = {name: {"ansible_connection": "local", "railyard_sysroot": str(root)} for name, root in roots.items()}
    result = run_playbook("playbooks/sbom.yml", hosts, {"railyard_target": "machine_image"})
    assert "Railyard has installed nothing in /opt/railyard on bare" in result.failure("bare")
    assert [path.name for path in result.output_dir.iterdir()] == ["ours.cdx.json"]
    assert Bom((result.output_dir / "ours.cdx.json").read_text()).document == demo.bom("machine_image", "ours").document
