"""Where an eviction is sent. kubectl 1.32 and 1.34 both post to --server followed by --raw."""

import json

import pytest
from ansible_collections.railyard.gpu.plugins.module_utils._scheduler.kubernetes import Kubernetes
from ansible_collections.railyard.gpu.plugins.module_utils._scheduler.scheduler import ClientError

EVICTION = "/api/v1/namespaces/web/pods/shop/eviction"
POD = {"metadata": {"namespace": "web", "name": "shop", "uid": "1"}}


@pytest.mark.parametrize(
    ("server", "expected"),
    [
        ("https://api.example.com:6443/", [f"--raw={EVICTION}"]),
        (None, [f"--raw={EVICTION}"]),
        (
            "https://rancher.example.com/k8s/clusters/c-1",
            [f"--raw=/k8s/clusters/c-1{EVICTION}", "--server=https://rancher.example.com"],
        ),
    ],
)
def test_an_eviction_goes_below_the_path_of_the_server(server, expected):
    sent = []

    class Recording(Kubernetes):
        def client(self, argv, environment, stdin=""):
            if argv[1] == "config" and not server:
                raise ClientError("kubectl failed: error: current-context must exist in order to minify")
            sent.append(argv)
            return {"config": server, "get": json.dumps({"items": [POD]})}.get(argv[1], "")

    assert Recording({"node": "node07", "kubeconfig": None, "context": None, "evict": ["Pod"]}).vacate()
    assert sent[-1] == ["kubectl", "create", *expected, "--filename=-"]
