# Sourced by the other scripts. Each function installs only what is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian packages, through sudo for anyone but root.
need_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2

# Fail without the real recordings, photos and avatars. The tests that need them would only be skipped.
need_data() {
    local folder=${ROOMGAZE_DATA:-../shared/data}
    [[ -d $folder ]] && return
    echo "No test data in $folder. Set ROOMGAZE_DATA to its folder." >&2
    return 1
}

# use_environment FOLDER PIP_ARGUMENT...: a virtual environment, installed once for each state of the requirements.
use_environment() {
    local folder=$1 wanted
    shift
    wanted=$(echo "$PWD" "$@" | cat - pyproject.toml requirements.lock | sha256sum)
    if [[ $(cat "$folder/installed" 2>/dev/null) != "$wanted" ]]; then
        need_packages python3-venv ca-certificates
        echo "Installing into $folder" >&2
        python3 -m venv "$folder"
        "$folder/bin/pip" install --quiet "$@" >&2
        echo "$wanted" >"$folder/installed"
    fi
    PATH="$(realpath "$folder")/bin:$PATH"
}

# All that the tests and checks use.
use_development_environment() {
    need_packages ffmpeg mosquitto mosquitto-clients libegl1 libgl1 libgl1-mesa-dri openssl chromium \
        gcc pkg-config python3-dev libsystemd-dev # systemd-python has no wheel
    use_environment .venv --constraint requirements.lock --editable '.[calibrate,demo,systemd,tools,dev]'
    use_conda_program .venv/conda mediamtx # Debian has no RTSP server that fits
}

# use_conda_program FOLDER NAME [VERSION]: a program from conda-forge. It needs the development environment.
use_conda_program() {
    [[ -x $1/bin/$2 ]] || python - "$1" "$2${3:+==$3}" <<'PYTHON'
import asyncio
import sys

import rattler


async def install(folder: str, spec: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [spec], virtual_packages=machine)
    await rattler.install(records, folder, show_progress=False)


asyncio.run(install(*sys.argv[1:]))
PYTHON
    PATH="$PATH:$PWD/$1/bin"
}
