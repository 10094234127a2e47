# Sourced by the scripts that make their own virtual environment, after they set $checkout.

find_python() {
    for candidate in ${PYTHON:-python3 python3.11 python3.12 python3.13 python3.14 python}; do
        "$candidate" -c 'import sys; assert sys.version_info >= (3, 11); print(sys.executable)' \
            2>/dev/null && return
    done
    echo "Python 3.11 or newer is needed. Install it, or name it with PYTHON=/path/to/python." >&2
    return 2
}

# make_venv [--no-compile] DIRECTORY REQUIREMENT...
make_venv() {
    python=$(find_python) && "$python" "$checkout/tools/make_venv.py" "$@"
}

# use_project DIRECTORY EXTRA: install the checkout, editable, and put its commands on PATH.
use_project() {
    make_venv "$1" -e ".[$2]"
    PATH=$checkout/$1/bin:$PATH
    # Every service process imports these, and PYTHONDONTWRITEBYTECODE may be set.
    python -m compileall -qq "$checkout/accel_agent" "$checkout/accel_drivers" || true
}
