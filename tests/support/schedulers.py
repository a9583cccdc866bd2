"""A real Slurm and a real Kubernetes API server, each in a container with no route out. Needs root.

They know the nodes by name only: Slurm's daemons run beside its controller, and there is no kubelet.
"""

import fcntl
import json
import secrets
import shlex
import shutil
import subprocess
import time
from typing import ClassVar

from . import nodes
from .sources import conda

nodes.IMAGES["slurm"] = (
    "trixie",
    "ca-certificates iproute2 slurmctld slurmd slurm-client munge openssh-server sudo python3",
)

# Slurm does not work on lo alone. The address is reserved for documentation.
_NETWORK = """ip link add veth0 type veth peer name veth1
ip address add 192.0.2.1/24 dev veth0
for device in lo veth0 veth1; do ip link set $device up; done"""

_SLURM_CONF = """ClusterName=test
SlurmctldHost=head(192.0.2.1)
SlurmUser=root
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd-%n
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdLogFile=/var/log/slurmd-%n.log
SlurmctldLogFile=/var/log/slurmctld.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdTimeout=20
SchedulerParameters=batch_sched_delay=0
Epilog=/etc/slurm/epilog
RebootProgram=/bin/true
PartitionName=all Nodes=ALL Default=YES
"""
# A test holds a job in the state COMPLETING with /tmp/epilog-holds, and fails its epilog with /tmp/epilog-fails.
_EPILOG = "#!/bin/sh\nwhile [ -e /tmp/epilog-holds ]; do /bin/sleep 0.2; done\n[ ! -e /tmp/epilog-fails ]\n"

_KUBERNETES = """cd /root
openssl genrsa -out accounts.key 2048
echo {token},admin,admin,system:masters >tokens
setsid etcd --unsafe-no-fsync --data-dir=etcd >etcd.log 2>&1 &
setsid kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir=certificates --token-auth-file=tokens \\
    --bind-address=127.0.0.1 --advertise-address=192.0.2.1 --service-cluster-ip-range=198.51.100.0/24 \\
    --service-account-issuer=test --service-account-key-file=accounts.key --authorization-mode=RBAC \\
    --service-account-signing-key-file=accounts.key --disable-admission-plugins=ServiceAccount >server.log 2>&1 &
kubectl config set-cluster test --server=https://127.0.0.1:6443 --certificate-authority=certificates/apiserver.crt
kubectl config set-credentials admin --token={token}
kubectl config set-context test --cluster=test --user=admin
"""


def eventually(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.3)
    return answer


class _Head:
    """The machine on which the scheduler and its client run."""

    def __init__(self, names, mounts=()):
        self.names, self._mounts = list(names), mounts
        self.container = f"railyard-head-{secrets.token_hex(3)}"

    def __enter__(self):
        options = ["--detach", "--init", "--network=none", "--pull=never", "--hostname=head", "--cap-add=NET_ADMIN"]
        options += [f"--name={self.container}", "--add-host=head:192.0.2.1", *(f"-v{m}:ro" for m in self._mounts)]
        try:
            subprocess.run(["podman", "run", *options, nodes.build_image("slurm"), "sleep", "infinity"], check=True)
            self.sh(_NETWORK)
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        subprocess.run(["podman", "rm", "--force", "--ignore", "--time=0", self.container], check=True)

    def sh(self, script, check=True):
        return nodes.Node(self.container).sh(script, check=check).stdout

    def inventory(self):
        """This machine as a host named head, outside the group gpu_nodes."""
        variables: ClassVar = {
            **nodes.Node(self.container).inventory_vars(),
            "ansible_python_interpreter": "/usr/bin/python3",
        }
        return {"all": {"hosts": {"head": variables}}}


class Slurm(_Head):
    variables: ClassVar = {"railyard_scheduler": "slurm", "railyard_scheduler_host": "head"}

    def _start(self):
        lines = [f"NodeName={n} NodeHostname=head Port={7000 + i} CPUs=1\n" for i, n in enumerate(self.names)]
        self.sh(
            f"cd /etc/slurm; echo {shlex.quote(''.join(lines) + _SLURM_CONF)} >slurm.conf\n"
            f"echo CgroupPlugin=disabled >cgroup.conf; echo {shlex.quote(_EPILOG)} >epilog; chmod +x epilog\n"
            "mkdir -p /run/munge /var/spool/slurmctld; munged --force 2>/dev/null; slurmctld"
        )
        for name in self.names:
            self.sh(f"mkdir -p /var/spool/slurmd-{name}; slurmd -N {name}")
        eventually(lambda: all(self.state(name) == ("idle", "none") for name in self.names))

    def state(self, name):
        """As sinfo shows them: the state, and the reason."""
        return tuple(self.sh(f"sinfo -h -n {name} -o '%T|%E'", check=False).strip().split("|", 1))

    def start_job(self, name):
        """It runs until `end_job`, and leaves /tmp/ended-<name> if nothing killed it."""
        script = f"until [ -e /tmp/end-{name} ]; do sleep 0.2; done; touch /tmp/ended-{name}"
        job = self.sh(f"rm -f /tmp/end*-{name}; sbatch --parsable -w {name} --wrap '{script}'").strip()
        eventually(lambda: self.sh(f"squeue -h -j {job} -o %T").strip() == "RUNNING")
        return job

    def end_job(self, name):
        self.sh(f"touch /tmp/end-{name}")
        eventually(lambda: self.sh(f"ls /tmp/ended-{name}", check=False))

    def time_out(self, name):
        """Stop a node's daemon, until the controller has given the node up."""
        self.sh(f"kill $(cat /run/slurmd-{name}.pid)")
        eventually(lambda: "State=DOWN" in self.sh(f"scontrol show node {name}"))

    def boot(self, name):
        """Start a node's daemon as after a reboot, which is what Slurm's own option -b is for."""
        self.sh(f"slurmd -b -N {name}")


class Kubernetes(_Head):
    variables: ClassVar = {
        "railyard_scheduler": "kubernetes",
        "railyard_scheduler_host": "head",
        "railyard_scheduler_path": "/opt/kubernetes/bin",
        "railyard_kubeconfig": "/root/kubeconfig",
        "railyard_kube_context": "test",
    }
    _ENTER = "export PATH=/opt/kubernetes/bin:$PATH KUBECONFIG=/root/kubeconfig\n"

    def __init__(self, names):
        home = nodes.STATE / "kubernetes"
        nodes.STATE.mkdir(parents=True, exist_ok=True)
        with open(f"{home}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (home / "complete").exists():
                shutil.rmtree(home, ignore_errors=True)
                conda(home, "kubernetes-server", "kubernetes-client", "etcd")
                (home / "complete").touch()
        super().__init__(names, [f"{home}:/opt/kubernetes"])

    def _start(self):
        self.sh(self._ENTER + _KUBERNETES.format(token=secrets.token_hex()))
        eventually(lambda: self.kubectl("get namespace default", check=False))
        for name in self.names:
            self.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {"gpu": "yes"}}})

    def kubectl(self, arguments, check=True):
        return self.sh(f"{self._ENTER}kubectl --context=test {arguments}", check)

    def create(self, document):
        self.kubectl(f"create -f - <<<{shlex.quote(json.dumps(document))}")

    def set_status(self, what, status):
        """What the kubelet or a controller would report."""
        self.kubectl(f"patch {what} --subresource=status --type=merge -p {shlex.quote(json.dumps({'status': status}))}")

    def node(self, name):
        return json.loads(self.kubectl(f"get node {name} -o json"))

    def start_pod(self, name, node, owner=None):
        owners = [{"apiVersion": "apps/v1", "kind": owner, "name": name, "uid": name, "controller": True}]
        metadata = {"name": name, "labels": {"app": name}, "ownerReferences": owners if owner else []}
        spec = {"nodeName": node, "containers": [{"name": "main", "image": "localhost/none"}]}
        self.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        self.set_status(f"pod {name}", {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})

    def set_budget(self, pod, allowed):
        if not self.kubectl(f"get pdb {pod} --ignore-not-found"):
            self.kubectl(f"create pdb {pod} --selector=app={pod} --min-available=1")
        status = {"disruptionsAllowed": allowed, "currentHealthy": 1 + allowed, "desiredHealthy": 1}
        self.set_status(f"pdb {pod}", {**status, "observedGeneration": 1, "expectedPods": 2})

    def evicted(self):
        """With no kubelet, these stay until `end_pod`."""
        pods = json.loads(self.kubectl("get pods -o json"))["items"]
        return [pod["metadata"]["name"] for pod in pods if "deletionTimestamp" in pod["metadata"]]

    def end_pod(self, name):
        self.kubectl(f"delete pod {name} --force --grace-period=0")
