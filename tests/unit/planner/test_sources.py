"""Where a component's source comes from, when that rebuilds it, and where its credentials go."""

import json
from dataclasses import replace

import pytest
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.plan import make_plan
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.sources import address_with_credentials
from support.planning import Planner, actions, settings
from support.trees import write_files

GIT = "git+https://git.example.com/shunt.git@main"
TARBALL = "https://files.example.com/shunt-1.4.tar.gz"
OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def node():
    return Planner("v100", packages={})


def own(source=GIT, **fields):
    """A component in the short form, one that is compiled against it, and one that is not."""
    other = {"source": "https://files.example.com/other.tar.gz", "builder": "make"}
    components = {"shunt": {"source": source, "builder": "cmake", **fields}, "user": {**other, "needs": ["shunt"]}}
    return {"profile": "none", "components": {**components, "bystander": other}}


def long_form(url, version="1.4"):
    recipe = {"origins": {"source": {"builder": "make", "url": url, "releases": [{"version": version}]}}}
    return {"profile": "none", "shunt_enabled": True, "components": {"shunt": recipe}}


def downloads(plan, name="shunt"):
    groups = [*plan.work["sources"].values(), *(entry.get("downloads", []) for entry in plan.work["entries"])]
    return [source for group in groups for source in group if source["name"] == name]


def addresses(node, **variables):
    return [address_with_credentials(s, settings(**variables)) or s["url"] for s in downloads(node.plan(**variables))]


@pytest.mark.parametrize(
    ("source", "kind", "version"),
    [
        (TARBALL, "url", "1.4"),
        ("git+ssh://git@git.example.com:2222/shunt.git@v2.1", "git", "2.1"),
        ("git+https://git.example.com/shunt-9.9@feature/x", "git", "0"),
        (f"git+file:///srv/shunt@{OLD}", "git", "0"),
    ],
)
def test_the_short_form_takes_each_kind_of_url(node, source, kind, version):
    (download,) = downloads(node.plan(**own(source)))
    assert (download["url"], download["kind"], download["version"]) == (source, kind, version)


def test_a_variable_beats_the_short_form(node):
    assert addresses(node, **own(), shunt_source=TARBALL) == [TARBALL]
    assert list(node.components(**own(), shunt_enabled=False, user_enabled=False)) == ["bystander"]


def test_editing_a_local_tree_rebuilds_it_and_its_dependants_and_undoing_that_builds_nothing(node, tmp_path):
    variables = own(str(write_files(tmp_path / "my {tree} $(x)", {"main.c": "1"})))
    assert actions(node.converge(**variables).components(**variables)) == {}
    write_files(tmp_path / "my {tree} $(x)", {"main.c": "2"})
    assert actions(node.components(**variables)) == {"shunt": "rebuild", "user": "rebuild"}
    node.converge(**variables)
    write_files(tmp_path / "my {tree} $(x)", {"main.c": "1"})
    assert actions(node.components(**variables)) == {"shunt": "use", "user": "use"}


def move_branch(node, **record):
    """What a new download of the branch leaves."""
    kept = next(kept for name, kept in node.evidence["state"]["sources"].items() if name.startswith("shunt-"))
    kept.update(commit=NEW, files=[{"name": "tree.tar", "sha256": "b" * 64}], **record)


@pytest.mark.parametrize("event", [move_branch, lambda node: node.evidence["state"]["sources"].clear()])
def test_a_branch_stays_when_another_stack_moves_it_or_its_download_is_deleted(node, event):
    commit = node.converge(**own()).components(**own())["shunt"]["commit"]
    event(node)
    assert not node.plan(**own()).work["pending"]
    (again,) = downloads(node.plan(**own(), shunt_debug=True))
    assert again["recorded"]["commit"] == commit != NEW


def test_railyard_update_fetches_a_branch_once_in_each_run(node):
    variables = {**own(), "update": "shunt"}
    (download,) = downloads(node.converge(**own()).plan(**variables))
    assert (download["recorded"], download["refresh"]) == (None, "plan")
    move_branch(node, refresh="plan")
    assert actions(node.components(**variables)) == {"shunt": "rebuild", "user": "rebuild"}
    assert node.converge(**variables).components(**own())["shunt"]["commit"] == NEW
    assert downloads(make_plan("node07", node.evidence, replace(settings(**variables, sysroot="/"), run="next")))


def test_railyard_update_leaves_a_pinned_commit_alone(node):
    variables = {**own(), "checksums": {GIT: OLD}}
    assert node.converge(**variables).components(**variables)["shunt"]["commit"] == OLD
    assert not node.plan(**variables, update="shunt").work["pending"]


@pytest.mark.parametrize("url", [TARBALL, TARBALL.replace("://", "://me:s3cret@"), f"{TARBALL}?token=s3cret"])
def test_railyard_checksums_takes_a_url_with_or_without_its_credentials(node, url):
    for key in (url, TARBALL):
        assert downloads(node.plan(**own(url), checksums={key: "c" * 64}))[0]["sha256"] == "c" * 64


@pytest.mark.parametrize("source", [None, "distro"])
def test_railyard_checksums_replaces_the_catalogs(node, source):
    variables = {"profile": "none", "libfabric_enabled": True, "libfabric_origin": "source", "libfabric_source": source}
    (listed,) = downloads(node.plan(**variables), "libfabric")
    assert downloads(node.plan(**variables, checksums={listed["url"]: "c" * 64}), "libfabric")[0]["sha256"] == "c" * 64


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"shunt_debug": True}, "its build type"),
        ({"shunt_build_args": "-DX=1"}, "its build arguments"),
        ({"shunt_patches": "https://files.example.com/fix.patch"}, "its patches"),
    ],
)
def test_debug_arguments_and_patches_rebuild_with_their_reason(node, change, reason):
    planned = {c["name"]: c for c in node.converge(**own()).resolve(**own(), **change).document["components"]}
    assert actions(planned) == {"shunt": "rebuild", "user": "rebuild"}
    assert planned["shunt"]["reason"].startswith(reason)


def test_the_content_and_the_order_of_patches_count_and_their_names_do_not(node, tmp_path):
    write_files(tmp_path, {"a": "1", "b": "2", "renamed": "1"})

    def key(*names):
        return node.entries(**own(patches=[str(tmp_path / name) for name in names]))["shunt"]["id"]

    assert key("a", "b") == key("renamed", "b") != key("b", "a")


def test_a_role_keeps_the_patches_and_the_build_type_of_the_others(node):
    variables = {"profile": "none", "ucx_enabled": True, "ucx_debug": True}
    node.converge(**variables, ucx_patches="https://me:s3cret@files.example.com/fix.patch")
    assert node.components(["etcd"])["ucx"]["action"] == "keep"


def test_build_arguments_stay_text(node):
    words = ["-DA=a b", "-DB='$(id)'", "-DC={braces}", '-DD="${HOME}"']
    assert node.entries(**own(), shunt_build_args=words)["shunt"]["args"] == words


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (own(url), [url])
        for url in (
            "https://me:s3cret@files.example.com/shunt.tar.gz?token=s3cret",
            "git+https://s3cret@git.example.com/shunt.git@main",
            "git+ssh://git:s3cret@git.example.com/shunt.git@main",
        )
    ]
    + [
        (own(patches="https://me:s3cret@example.com/a"), [GIT, "https://me:s3cret@example.com/a"]),
        (
            own(patches=[{"url": f"https://example.com/p?id=s3cret{n}", "sha256": n * 64} for n in "12"]),
            [GIT, "https://example.com/p?id=s3cret1", "https://example.com/p?id=s3cret2"],
        ),
        (
            own(downloads=[{"url": "https://me:s3cret@example.com/{name}.zip", "into": "x"}]),
            [GIT, "https://me:s3cret@example.com/shunt.zip"],
        ),
        (
            long_form("https://me:s3cret@example.com/{series}/get?v={version}&token=s3cret", "1.4.2"),
            ["https://me:s3cret@example.com/1.4/get?v=1.4.2&token=s3cret"],
        ),
        (
            {**long_form("git+https://example.com/shunt@v{version}"), "mirror": "https://me:s3cret@mirror.example.com"},
            ["git+https://me:s3cret@mirror.example.com/example.com/shunt@v1.4"],
        ),
    ],
)
def test_credentials_reach_the_download_and_no_plan_or_receipt(node, variables, expected):
    assert addresses(node, **variables) == expected
    plan = node.plan(**variables)
    assert "s3cret" not in json.dumps([plan.document, plan.work, node.converge(**variables).evidence["state"]])


def test_a_version_in_the_query_of_a_recipes_url_is_another_download_and_a_new_token_is_not(node):
    url = "https://files.example.com/get?v={version}"
    assert downloads(node.converge(**long_form(url)).plan(**long_form(url, "1.5")))[0]["recorded"] is None
    assert not node.converge(**own(f"{TARBALL}?token=1")).plan(**own(f"{TARBALL}?token=2")).work["pending"]


@pytest.mark.parametrize(
    ("variables", "fix"),
    [
        (own("https://me:s3cret@git.example.com/shunt.git"), "git+https://host/path@ref"),
        (own("git@git.example.com:shunt.git"), "git+https://host/path@ref"),
        (own("git+https://git.example.com/shunt@--upload-pack=x"), "git+https://host/path@ref"),
        (own("/no/such/tree"), "Correct the path in the railyard_shunt_ variables"),
        (own(__file__, sha256="c" * 64), "Correct the checksum"),
        (own(sha256="c" * 64), "write the commit after the @"),
        (own(builder=None), "needs a `source` and a `builder`"),
        (own(patches=GIT), "List each patch itself"),
        (own(patches="/"), "List each patch itself"),
        (own(TARBALL, builder="archive", patches=__file__), "railyard_shunt_patches would have no effect"),
        (own(patches=[f"https://example.com/p?id=s3cret{n}" for n in "12"]), "give their paths"),
        (own(downloads=[{"url": "files/x.zip", "into": "x"}]), "an absolute path on the controller"),
        ({**own(), "update": "shnut"}, "Did you mean shunt?"),
        ({**own(), "checksums": {GIT: "abc1234"}}, "all of its 40 hexadecimal digits"),
    ],
)
def test_bad_input_names_its_fix(node, variables, fix):
    refusal = node.refusal(**variables)
    assert fix in refusal
    assert "s3cret" not in refusal
