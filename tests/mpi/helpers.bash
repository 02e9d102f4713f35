# For the tests that start ranks. MPIRUN names another launcher, with its options.
. "${SOURCE_DIR:-.}/tests/harness.bash"

command -v cdf-place-mpi >/dev/null || skip "built without MPI"
read -ra launcher <<<"${MPIRUN:-mpirun}"
command -v "${launcher[0]}" >/dev/null || skip "no ${launcher[0]}"

# on RANKS COMMAND...
on() {
    timeout 300 "${launcher[@]}" -n "$@"
}

# Open MPI frees too little for the leak checker.
export ASAN_OPTIONS=detect_leaks=0
