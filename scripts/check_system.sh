#!/bin/sh
# Names whatever `make setup` needs and this machine lacks, before anything is downloaded.
python=$1
missing=
lacks() { missing="$missing $1"; }

for tool in gcc g++ cmake; do
    command -v $tool >/dev/null || lacks $tool
done
if ! command -v "$python" >/dev/null; then
    lacks "python3 python3-venv python3-dev"
elif ! "$python" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))'; then
    echo "make setup needs Python 3.10 to 3.12, as ROS 2 and NumPy 1.26 do. Try: make PYTHON=python3.12" >&2
    exit 1
else
    "$python" -c 'import ensurepip' 2>/dev/null || lacks python3-venv
    [ -f "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] || lacks python3-dev
fi

if [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "The ROS 2 wheels exist for x86-64 Linux only. See docs/install.md for other machines." >&2
    exit 1
fi
if [ -n "$missing" ]; then
    echo "Missing system packages. On Debian or Ubuntu, run: sudo apt install$missing" >&2
    exit 1
fi
