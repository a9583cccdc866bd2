import re
from pathlib import Path

import pytest
from support.nodes import PROGRAMS, try_stack

STACK = "/opt/railyard/stacks/default/current"
FORK = "git+https://github.com/crazyguitar/nvshmem"


@pytest.fixture(scope="module")
def run(node):
    """Runs a script in the stack, with no route out. The files beside this one are in /tmp/job."""
    node.put(Path(__file__).parent, "/tmp/job")
    node.put(PROGRAMS / "nvshmem_name.cu", "/tmp/job/nvshmem_name.cu")
    return lambda script: node.sh(script, login=True, isolated=True).stdout


def test_what_the_base_had_is_gone(node, run):
    assert not {"libnccl2", "libnccl-dev", "cuda-compat-12-8", "mpich", "infiniband-diags"} & node.packages().keys()
    left = "/opt/hpcx /usr/local/mpi /usr/local/ucx /etc/ld.so.conf.d/hpcx.conf"
    assert node.sh(f"ls -d {left}", check=False).stdout == ""
    assert run("echo ${OPAL_PREFIX-unset}") == "unset\n"


def test_the_installer_ran_once_as_in_a_container(node):
    log = node.sh("cat /var/log/standin-efa-installer.log").stdout
    assert log == "--yes --no-verify --skip-kmod --skip-limit-conf\n"


def test_the_environment(run):
    variables = dict(line.partition("=")[::2] for line in run("env").splitlines())
    for name, file in {
        "CUDA_HOME": "bin/nvcc",
        "NCCL_HOME": "include/nccl.h",
        "NVSHMEM_HOME": "include/nvshmem.h",
        "NVSHMEM_DIR": "include/nvshmem.h",
        "GDRCOPY_HOME": "include/gdrapi.h",
        "MPI_HOME": "include/mpi.h",
        "UCX_HOME": "bin/ucx_info",
    }.items():
        run(f"test -e {variables[name]}/{file}")
    assert (variables["NVSHMEM_REMOTE_TRANSPORT"], variables["NVSHMEM_LIBFABRIC_PROVIDER"]) == ("libfabric", "efa")
    assert [name for name in variables if re.match("LD_PRELOAD|FI_|RDMAV_", name)] == []
    assert "/opt/amazon/ofi-nccl/lib" in variables["LD_LIBRARY_PATH"].split(":")
    run("echo '#include <mpi.h>' | gcc -fsyntax-only -xc -")


def test_the_tools_are_on_the_path(run):
    run("aws --version; cargo --version; gdb --version; etcd --version; nvshmrun --version; fi_info -l | grep -x efa:")
    run("command -v gdrcopy_sanity all_reduce_perf nixlbench")
    # Hydra's would come first.
    assert run("command -v mpirun") == "/opt/amazon/openmpi/bin/mpirun\n"


@pytest.mark.parametrize(("step", "expected"), [("nccl", "NCCL 2.29.3"), ("ucx", "UCX 1.13.1")])
def test_a_program_runs_against_the_real_library(node, step, expected):
    assert try_stack(node, step).splitlines()[-1] == expected


@pytest.mark.parametrize(
    ("file", "library", "directory"),
    [
        ("ucx/lib/ucx/libuct_cuda_gdrcopy.so", "libgdrapi", "/opt/railyard/store/gdrcopy-"),
        ("gdrcopy/bin/gdrcopy_sanity", "libgdrapi", "/opt/railyard/store/gdrcopy-"),
        ("nvshmem/lib/nvshmem_transport_libfabric.so", "libfabric", "/opt/amazon/efa/"),
        ("nvshmem/lib/nvshmem_bootstrap_pmix.so", "libpmix", "/opt/amazon/openmpi/../pmix/"),
        ("nixl/lib/plugins/libplugin_UCX.so", "libucp", "/opt/railyard/store/ucx-"),
        ("nixl/lib/plugins/libplugin_LIBFABRIC.so", "libfabric", "/opt/amazon/efa/"),
        ("nixl/lib/libnixl.so", "libetcd-cpp-api", "/opt/railyard/store/etcd_cpp-"),
    ],
)
def test_a_build_finds_its_dependency_without_the_stacks_environment(node, file, library, directory):
    assert re.search(rf"{library}\S* => (\S+)", node.sh(f"ldd {STACK}/{file}").stdout)[1].startswith(directory)


def test_one_cmake_target_links_both_halves_of_nvshmem(run):
    built = run('cd "$(mktemp -d)"; cmake /tmp/job; cmake --build .; ./nvshmem_name')
    assert built.splitlines()[-1] == "NVSHMEM v3.6.5 (stand-in)"


def test_python_has_the_bindings_and_no_second_nvshmem(node, run):
    script = (
        "import Cython, pynvml, cuda.pathfinder as finder, nvshmem.bindings as bindings;"
        "print(finder.load_nvidia_dynamic_lib('nvshmem_host').abs_path, bindings.info_get_name())"
    )
    path, name = run(f'python3 -c "{script}"').split(maxsplit=1)
    assert name == "NVSHMEM v3.6.5 (stand-in)\n"
    assert run(f"dirname $(realpath {path})") == run("realpath $NVSHMEM_HOME/lib")
    assert node.sh("find /opt/railyard -ipath '*nvidia*nvshmem*' -not -path '*/logs/*'").stdout == ""
    assert node.sh("/usr/bin/python3 -c 'import Cython'", check=False).returncode


def test_mpirun_starts_a_rank_through_the_jobs_sshd(run):
    job = "mpicc /tmp/job/ranks.c -o ranks; mpirun --allow-run-as-root -n 2 -H localhost,192.0.2.2 ./ranks"
    assert sorted(run(f". /tmp/job/worker.sh; {job}").splitlines()) == ["launcher 3 inside", "worker 3 inside"]


def test_neither_side_trusts_another_key(run):
    said = run(
        ". /tmp/job/worker.sh; ssh-keygen -q -t ed25519 -N '' -f other\n"
        "RAILYARD_SSH_KEY=$PWD/other railyard-ssh 192.0.2.2 true 2>&1 || echo refused\n"
        "ssh -p 2222 -i other -o BatchMode=yes -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=known"
        " 192.0.2.2 true 2>&1 || echo refused"
    )
    assert re.search(r"(?s)Host key verification failed\.\s+refused.*Permission denied \(publickey\)\.\s+refused", said)


def test_each_start_makes_a_new_host_key(run):
    scan = ". /tmp/job/worker.sh; ssh-keyscan -p 2222 -t ed25519 192.0.2.2 | grep ssh-ed25519"
    assert run(scan) != run(scan)


def test_sshd_without_a_key_says_what_to_do(node):
    refused = node.sh("railyard-sshd", login=True, isolated=True, check=False, timeout=20)
    assert refused.returncode == 2 and "set RAILYARD_SSH_KEY" in refused.stderr


def test_an_image_keeps_no_host_key_and_a_running_sshd_keeps_its_own(node, fresh, play):
    image = fresh(image="bare")
    assert play("sshd", on=image).rc == 0
    assert image.sh("test -x /usr/sbin/sshd; find /etc/ssh -name 'ssh_host_*'").stdout == ""
    assert [change for change in node.changes() if " /etc/ssh" in change] == []


@pytest.mark.slow
def test_the_fork_is_built_and_can_be_locked_to_the_commit_that_the_plan_prints(node, mirror, site):
    fork = FORK.replace("https://", f"{mirror.url}/")
    branch = {"railyard_stack": "fork", "railyard_nvshmem_source": f"{fork}@hotfix/efa-rx-round-robin"}
    assert site(**branch).rc == 0
    assert "fork" in node.sh("/opt/railyard/stacks/fork/run nvshmem-info").stdout
    commit = re.search(r"nvshmem is at the commit (\w+)", site(playbook="playbooks/plan.yml", **branch).text)[1]
    locked = site(**branch | {"railyard_nvshmem_source": f"{fork}@{commit}"})
    assert locked.rc == 0 and "fork" in node.sh("/opt/railyard/stacks/fork/run nvshmem-info").stdout


@pytest.mark.slow
def test_nvidias_own_bindings_load_the_stacks_nvshmem(node, site):
    wheels = {"railyard_nvshmem_origin": "wheel", "railyard_nvshmem_version": "3.6.5"}
    wheels |= {"railyard_nvshmem4py_enabled": True, "railyard_nvshmem4py_origin": "wheel"}
    assert site(railyard_stack="wheels", railyard_profile="none", railyard_python_version="3.12", **wheels).rc == 0
    script = "import nvshmem.core as core; print(core.get_version().libnvshmem_version)"
    assert node.sh(f"/opt/railyard/stacks/wheels/run python3 -c '{script}'", isolated=True).stdout == "3.6.5\n"
    assert node.sh("find /opt/railyard/store/{venv,nvshmem4py}-* -name 'libnvshmem*'").stdout == ""


@pytest.mark.slow
def test_the_distributions_rust_and_aws_cli(node, site):
    tools = {f"railyard_{name}_enabled": True for name in ("rust", "aws_cli")}
    tools |= {f"railyard_{name}_origin": "distro" for name in ("rust", "aws_cli")}
    assert site(railyard_stack="distro", railyard_profile="none", **tools).rc == 0
    build = "cd $(mktemp -d); cargo init --quiet --vcs none --name hello; cargo run --quiet --offline"
    assert node.sh(f"/opt/railyard/stacks/distro/run sh -ec '{build}'", isolated=True).stdout == "Hello, world!\n"
