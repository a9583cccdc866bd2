"""The real uv resolves from where the real pip downloads. The indexes are on the loopback interface."""

import os
import subprocess
import sys
import zipfile

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.job import Job
from ansible_collections.railyard.gpu.plugins.module_utils._fetch.environment import fetch_environment
from ansible_collections.railyard.gpu.plugins.plugin_utils._catalog.catalog import load_catalog
from support.playbooks import serve

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """As the component uv lays them out."""
    home = tmp_path_factory.mktemp("tools")
    (version,) = load_catalog().recipes["uv"].origins["wheel"].versions
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", home / "libexec"]
    subprocess.run([*install, f"uv=={version}", "pip"], check=True)
    (home / "bin").symlink_to("libexec/bin")
    return home


def publish(directory, version):
    directory.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(directory / f"demo-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"demo-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: demo\nVersion: {version}\n")
        wheel.writestr(f"demo-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")


@pytest.mark.parametrize(
    ("settings", "wanted", "pin"),
    [
        ("extra-index-url = {server}/extra", "demo", "demo==1"),
        ("extra-index-url = {server}/extra", "demo>1", "demo==3"),
        ("no-index = true\nfind-links = {root}/gone {root}/extra/demo", "demo", "demo==1"),
        ("constraint = {root}/constraints.txt", "demo", "demo==2"),
    ],
)
def test_uv_follows_the_settings_of_pip(tools, tmp_path, monkeypatch, settings, wanted, pin):
    for index, version in (("extra", 1), ("main", 2), ("main", 3)):
        publish(tmp_path / index / "demo", version)
    (tmp_path / "constraints.txt").write_text("demo<3\n")
    for name in list(os.environ):
        if name.startswith(("PIP_", "UV_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    source = {"requirements": [wanted], "layers": [], "inherit": False}
    source["python"] = {"interpreter": sys.executable, "tools": str(tools)}
    (directory := tmp_path / "downloads/environment").mkdir(parents=True)
    with serve(tmp_path) as server:
        lines = f"[download]\nindex-url = {{server}}/main\n{settings}\n"
        (tmp_path / "pip.conf").write_text(lines.format(server=server.url, root=tmp_path))
        assert fetch_environment(Job(tmp_path / "logs"), source, directory) == {"pins": [pin]}
    assert [path.name for path in directory.glob("*.whl")] == [f"{pin.replace('==', '-')}-py3-none-any.whl"]
