# Source this, as root, to use molecule, pytest and podman by hand. scripts/test installs them.
RAILYARD_STATE=/var/cache/railyard-dev
export CONTAINERS_CONF=$RAILYARD_STATE/containers.conf
export PATH=$RAILYARD_STATE/venv/bin:$PATH
# Without this, Molecule asks for the scenarios to move to extensions/.
export MOLECULE_GLOB='molecule/*/molecule.yml'
# ansible-core 2.19 trips this warning of cryptography's on every run.
export PYTHONWARNINGS='ignore:DSA is deprecated'
