#!/usr/bin/env bash
# Sets up .venv if needed, then runs the study, the tests or JupyterLab.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
bin="$root/.venv/bin"

find_python() {
  for candidate in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "run_all.sh: Python 3.11 or newer is needed. Install it, or name it in \$PYTHON." >&2
  exit 2
}

pip_in_root() { (cd "$root" && "$bin/python" -m pip --disable-pip-version-check "$@"); }

# Both builds of FAISS install the same module, so one leaves before the other comes.
use_faiss_gpu() {
  pip_in_root uninstall --quiet --yes faiss-cpu
  if ! { pip_in_root install --quiet -c constraints.txt faiss-gpu &&
    "$bin/python" -c 'import faiss, sys; sys.exit(not faiss.get_num_gpus())'; }; then
    echo "run_all.sh: faiss-gpu does not work here, so search will use faiss-cpu." >&2
    pip_in_root uninstall --quiet --yes faiss-gpu
    pip_in_root install --quiet -c constraints.txt faiss-cpu
  fi
}

# The stamp is written last, so an interrupted set-up is taken up again.
set_up() {
  local stamp="$root/.venv/.installed" wanted python
  wanted=$({ echo "$root" && cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum)
  if [ -x "$bin/python" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then return; fi
  echo "Installing into $root/.venv. The first time, this takes a few minutes." >&2
  if ! "$bin/python" -m pip --version >/dev/null 2>&1; then
    python=$(find_python)
    "$python" -m venv --clear "$root/.venv"
  fi
  if pip_in_root show --quiet faiss-gpu 2>/dev/null; then
    pip_in_root uninstall --quiet --yes faiss-gpu faiss-cpu
  fi
  pip_in_root install --quiet -c constraints.txt -e '.[dev]'
  if nvidia-smi -L 2>/dev/null | grep '^GPU' >/dev/null; then use_faiss_gpu; fi
  echo "$wanted" >"$stamp"
}

case "${1:-}" in
  -h | --help)
    cat <<'USAGE'
./run_all.sh [OPTIONS]   set up if needed, then run the study (the sample, by default)
./run_all.sh test        set up, then run the tests
./run_all.sh lab         set up, then open JupyterLab
./run_all.sh setup       set up alone

OPTIONS, described in docs/running.md:
  --profile sample|study|paper|FILE   --only 03,04   --from RUN_DIR   --out DIR   -p NAME VALUE
USAGE
    ;;
  setup) set_up ;;
  test) # Two workers share the cores, so a thread that waits must not spin.
    set_up; cd "$root"
    OMP_WAIT_POLICY=PASSIVE exec "$bin/python" -m pytest -n 2 --dist worksteal "${@:2}" ;;
  lab) set_up; cd "$root"; PATH="$bin:$PATH" exec "$bin/python" -m jupyterlab "${@:2}" ;;
  *) set_up; exec "$bin/python" -m goldless run "$@" ;;
esac
