#!/bin/sh
# The Containerfile's one step: brings Ansible, provisions the container that it runs in, and takes Ansible away again.
set -eu
since=$(date +%s)
collection=$(cd "$(dirname "$0")/.." && pwd)
tools=/opt/.railyard-controller
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C.UTF-8

if command -v apt-get >/dev/null; then
    python=python3
    apt-get -q update
    DEBIAN_FRONTEND=noninteractive apt-get -qy --no-install-recommends install python3-venv ca-certificates
else
    # Their python3 is too old for ansible-core.
    python=python3.12
    dnf -y install python3 $python
fi
$python -m venv $tools
$tools/bin/pip install --quiet --no-cache-dir --no-compile "$ANSIBLE_CORE"
mkdir -p $tools/ansible_collections/railyard
# Not /tmp, which is swept while Ansible still runs.
export TMPDIR=$tools/scratch
mkdir -m 1777 $TMPDIR
ln -s "$collection" $tools/ansible_collections/railyard/gpu

cd /mnt/railyard
set -- --inventory "${INVENTORY:-localhost,}" --extra-vars "_railyard_since=$since railyard_output_dir=$tools/output"
[ -z "$INVENTORY" ] || [ -e "$INVENTORY" ] || { echo "INVENTORY is $INVENTORY, which the context lacks." >&2 && exit 1; }
[ -z "$VARIABLES" ] || set -- "$@" --extra-vars "$VARIABLES"
[ ! -s /run/secrets/railyard ] || set -- "$@" --extra-vars @/run/secrets/railyard
RAILYARD_BUILDING_IMAGE=1 PYTHONDONTWRITEBYTECODE=1 ANSIBLE_COLLECTIONS_PATH=$tools ANSIBLE_HOME=$tools/home \
    XDG_CACHE_HOME=$tools/cache ANSIBLE_REMOTE_TMP=$tools/tmp ANSIBLE_PIPELINING=true ANSIBLE_DISPLAY_SKIPPED_HOSTS=false \
    $tools/bin/ansible-playbook "$@" "$collection/container/provision.yml" </dev/null
rm -rf $tools
