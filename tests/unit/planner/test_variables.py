import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._base.errors import RailyardError
from ansible_collections.railyard.gpu.plugins.plugin_utils._planner.settings import read_settings
from support.planning import settings


def refusal(**variables):
    with pytest.raises(RailyardError) as raised:
        settings(**variables)
    return str(raised.value)


@pytest.mark.parametrize(
    ("component", "written", "meant"),
    [
        ("ucx", "v1.19.1", "1.19.1"),
        ("ucx", " 1.20 ", "1.20"),
        ("ucx", 1.19, "1.19"),
        ("cuda", 12.9, "12.9"),
        ("cuda", 13.0, "13.0"),
        ("cuda", 13, "13"),
        ("nccl", "v2.29.7-1", "2.29.7"),
        ("libfabric", 2.1, "2.1"),
        ("libfabric", "2.4.0amzn1.0", "2.4.0amzn1.0"),
        ("ucx", "", None),
    ],
)
def test_versions_as_people_write_them(component, written, meant):
    assert settings(**{f"{component}_version": written}).requests[component].version == meant


@pytest.mark.parametrize(("variable", "number"), [("ucx_version", 1.20), ("nccl_version", 2.30)])
def test_a_number_that_may_have_lost_a_zero_is_refused(variable, number):
    assert f'railyard_{variable}: "{number}0"' in refusal(**{variable: number})


@pytest.mark.parametrize(("written", "meant"), [("no", False), ("False", False), (0, False), (" YES ", True)])
def test_booleans(written, meant):
    assert settings(system_changes=written).system_changes is meant


@pytest.mark.parametrize("written", [["9.0", 80], "sm_90, 8.0", "90;80", '["SM90", "compute_80"]', [9.0, 8.0]])
def test_gpu_targets(written):
    assert settings(gpu_targets=written).gpu_targets == ["sm_90", "sm_80"]


def test_names_that_we_define_ignore_case():
    read = settings(profile="Starter ", ucx_origin="SOURCE", hardware="HGX-H100,p5.48xlarge", ucx_features="CUDA")
    assert (read.profile.name, read.requests["ucx"].origin, read.requests["ucx"].features) == (
        "starter",
        "source",
        ["cuda"],
    )
    assert [node["nics"][0]["kind"] for node in read.hardware] == ["mlx5", "efa"]


def test_names_of_variables_and_of_their_keys_ignore_case():
    read = read_settings({"RAILYARD_UCX_Version": "1.20", "railyard_hardware": {"GPU": "H100", "Gpus": 2}})
    assert (read.requests["ucx"].version, len(read.hardware[0]["gpus"])) == ("1.20", 2)
    with pytest.raises(RailyardError, match="railyard_stack and Railyard_Stack are one variable"):
        read_settings({"railyard_stack": "a", "Railyard_Stack": "b"})


@pytest.mark.parametrize("variable", ["profile", "reboot", "ucx_version"])
def test_a_comment_that_ini_left_in_a_value_is_named(variable):
    assert "a comment needs a line of its own" in refusal(**{variable: "none  # for now"})


def test_build_arguments_keep_their_commas_and_quotes():
    read = settings(ucx_build_args="--with-x 'LDFLAGS=-Wl,-z,now -s'")
    assert read.requests["ucx"].build_args == ["--with-x", "LDFLAGS=-Wl,-z,now -s"]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        (
            {"ucx_verison": "1.20"},
            "railyard_ucx_verison is not a Railyard variable. Did you mean railyard_ucx_version?",
        ),
        ({"profile": "startr"}, "railyard_profile is 'startr', which is unknown. Did you mean starter?"),
        ({"ucx_origin": "src"}, "Set it to one of: wheel, distro, source, image, existing."),
        ({"hardware": "p5.48xl"}, "Did you mean p5.48xlarge?"),
        ({"hardware": {"gpu": "H1000"}}, "Did you mean H100?"),
        ({"hardware": {"gpu": "H100", "count": 8}}, "railyard_hardware is not valid"),
        ({"cuda_version": "latest"}, "railyard_cuda_version is 'latest', which is no version"),
        ({"cuda_enabled": "maybe"}, "Set it to true or false"),
        ({"ucx_sha256": "abc"}, "railyard_ucx_sha256 is not a SHA-256"),
        (
            {"ucx_source": "ftp://example.com/ucx.tar.gz"},
            "railyard_ucx_source is 'ftp://example.com/ucx.tar.gz'. Set it to an https://",
        ),
        ({"mirror": "https://user:pa/ss@host/"}, "railyard_mirror is"),
        ({"prefix": "/opt/my stack"}, "railyard_prefix is '/opt/my stack'"),
        ({"prefix": "/"}, "railyard_prefix is '/'"),
        ({"stack": "../x"}, "railyard_stack is '../x'"),
        ({"build_jobs": "many"}, "whole number"),
        ({"ucx_features": ["ugni"]}, "railyard_ucx_features is 'ugni'"),
        ({"devices": {"10de:9999": {"model": "X"}}}, "arch: sm_90"),
        ({"components": {"x": {"origins": {"source": {}}}}}, "railyard_components.x.origins.source needs a `builder`"),
        ({"components": {"x": {"origins": {}, "auto": {"gpus": "nvidia"}}}}, "railyard_components.x tests gpus"),
        ({"components": {"x": {"origins": {}, "auto": "nvidia"}}}, "has the condition 'nvidia'. Write it as a mapping"),
        ({"components": {"x": {"origins": {}, "auto": {"not": ["gpu"]}}}}, "has the condition 'gpu'"),
        ({"hardware": {"gpus": 8}}, "railyard_hardware counts GPUs and does not say which"),
        ({"mirror": "https://mirror.example/?token=x"}, "railyard_mirror has a query"),
        ({"repositories": {"cdua": {}}}, "Did you mean cuda?"),
        ({"repositories": {"cuda": {"fingerprints": "3BF863CC"}}}, "A key ID is too short"),
        ({"profiles": {"p": {"extends": "p"}}, "profile": "p"}, "extends itself"),
    ],
)
def test_bad_input_names_the_variable_and_the_fix(variables, expected):
    assert expected in refusal(**variables)


def test_all_faults_are_reported_at_once():
    message = refusal(profile="x", ucx_version=1.2, cudaversion="13")
    assert all(name in message for name in ("railyard_profile", "railyard_ucx_version", "railyard_cudaversion"))


@pytest.mark.parametrize("address", ["ftp://user:hunter2@host/a.tar", "https://user:hunter2/x@host/a b.tar"])
def test_a_bad_url_does_not_show_its_password(address):
    assert "hunter2" not in refusal(ucx_source=address)


def test_a_profile_of_the_inventory_extends_ours():
    mine = {"extends": "starter", "components": {"nixl": {"enabled": False}, "cuda": {"version": "13.2"}}}
    requests = settings(profile="mine", profiles={"mine": mine}).profile.requests
    assert (requests["cuda"].version, requests["cuda"].origin) == ("13.2", "wheel")
    assert (requests["nixl"].enabled, requests["nccl"].enabled) == (False, True)


def test_a_profile_that_names_another_origin_does_not_inherit_the_source():
    mine = {"extends": "starter", "components": {"libfabric": {"origin": "distro"}}}
    request = settings(profile="mine", profiles={"mine": mine}).profile.requests["libfabric"]
    assert (request.origin, request.source, request.features) == ("distro", None, ["efa", "verbs", "cuda"])
