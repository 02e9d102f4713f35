# Runs the shell examples of the README and the man pages, each page in a folder of its own.
#
# In a man page they are the lines that start with "$ ". In the README they are the lines of code
# blocks that start, perhaps after "$ ", with one of the programs or with a command that makes input.
. "${SOURCE_DIR:-.}/tests/harness.bash"

# Only the size changes: anything above a few thousand keys becomes 8192.
gen-trace() {
    if [[ " $* " =~ \ -n\ ([0-9]{1,4}|2\^([0-9]|1[0-4]))\  ]]; then
        command gen-trace "$@"
    else
        command gen-trace "$@" -n 8192 --quiet
    fi
}
export -f gen-trace

man_commands() {
    sed 's/^\.Dl //; s/\\&//g; s/\\-/-/g; s/\\(aq/'\''/g; s/\\e/\\/g' "$1" |
        awk 'more || sub(/^\$ /, "") { print; more = /(\\|\|)$/ }'
}

readme_commands() {
    awk '/^```/ { inside = !inside }
        inside && (more || /^(\$ )?(gen-trace|sl-bench|cdf-place|pq-bench|bench-plot|printf|seq) [-|a-z0-9'\'']/) &&
            !/^[a-z-]+ [0-9.]+ on / { sub(/^\$ /, ""); print; more = /(\\|\|)$/ }' "$1"
}

# run_page NAME: runs the commands on standard input.
run_page() {
    mkdir "$1"
    cat >"$1.sh"
    command -v gnuplot >/dev/null || sed -i -E '/[.](svg|png|pdf)/s/bench-plot/& --to gnuplot/' "$1.sh"
    [[ $1 == *.[35] ]] || [ -s "$1.sh" ] || fail "$1 has no examples"
    (cd "$1" && bash -eux -o pipefail "../$1.sh") </dev/null >"$1.out" 2>"$1.log" ||
        fail "an example of $1 failed: $(tail -n 6 "$1.log")"
}

for page in "$SOURCE_DIR"/man/*.[1357]; do
    [[ $page != *-mpi.1 ]] || { command -v mpirun cdf-place-mpi | grep -c . | grep -qx 2 && ! is_sanitized; } || continue
    man_commands "$page" | run_page "${page##*/}"
done
readme_commands "$SOURCE_DIR/README.md" | run_page README.md
