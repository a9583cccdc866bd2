# Shared by scripts/test and scripts/demo, which run from the repository's root.
. scripts/lib/env.sh

say() { printf '\n==> %s\n' "$*"; }
die() { echo "$*" >&2; exit 1; }
nodes() { python tests/support/nodes.py "$@"; }

# Usage: become_root SCRIPT ARGUMENT...
become_root() {
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || die "Run $1 as root: it installs packages and starts containers."
        say "Continuing through sudo, to install packages and start containers"
        # Keep the user's Python, proxy and index, and keep root's caches out of the checkout.
        exec sudo --preserve-env env -u XDG_RUNTIME_DIR PATH="$PATH:/usr/sbin:/sbin" HOME=~root \
            PYTHONPYCACHEPREFIX="$RAILYARD_STATE/pycache" RUFF_CACHE_DIR="$RAILYARD_STATE/ruff" \
            MYPY_CACHE_DIR="$RAILYARD_STATE/mypy" PYTEST_ADDOPTS="-p no:cacheprovider ${PYTEST_ADDOPTS-}" bash "$@"
    fi
    mkdir -p "$RAILYARD_STATE"
}

# Usage: locked NAME COMMAND...  The command does not inherit the lock, or a container would keep it.
locked() (
    name=$1
    shift
    exec 9>"$RAILYARD_STATE/$name.lock"
    flock --nonblock 9 || { say "Waiting for another run to finish with $name" && flock 9; }
    ("$@") 9>&-
)

install_packages() {
    command -v apt-get >/dev/null || die "This script needs Debian or Ubuntu."
    local package missing=()
    for package in "$@"; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    say "Installing with apt: ${missing[*]}"
    # A broken third-party source is no reason to stop; the install says if something is really missing.
    apt-get -qq update || true
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
        "${missing[@]}" >/dev/null
}

install_container_tools() {
    install_packages podman runc catatonit uidmap mmdebstrap debian-archive-keyring gpg ca-certificates iproute2
}

# Usage: [VENV=DIRECTORY PYTHON=PROGRAM] install_python REQUIREMENT...
install_python() {
    local venv=${VENV:-$RAILYARD_STATE/venv} wanted
    install_packages python3-venv ca-certificates
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        rm -rf "$venv"
        hash -r
        "${PYTHON:-python3}" -m venv "$venv"
    fi
    wanted=$venv/installed-$(echo "$*" | sha256sum | cut -c1-12)
    [ ! -e "$wanted" ] || return 0
    say "Installing with pip into $venv: $*"
    # Compiling Ansible's thousands of unused modules would take longer than all the rest.
    "$venv/bin/python" -m pip install --quiet --no-compile "$@"
    # Its core is imported by every run, also where Python may not keep what it compiles.
    "$venv/bin/python" -m compileall -q "$venv"/lib/python3*/site-packages/{ansible,jinja2,yaml} >/dev/null || true
    touch "$wanted"
}

# Usage: requirements [NAME]  Prints the lines of tests/requirements.txt, or the one for NAME.
requirements() { grep -E "^${1:-[a-z][A-Za-z0-9-]*}[[<>=]" tests/requirements.txt; }
