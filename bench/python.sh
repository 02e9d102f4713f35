# The Python package's tables. $PYTHON must find it, and for most of them PyTorch on a GPU.

# python_table TITLE SENTENCE MODULES SCRIPT [ARGUMENT]...: the script prints the table.
python_table() {
    heading "$1" "$2"
    if [ "$KIND" != gpu ] || ! "${PYTHON:-python3}" -c "import importlib.util as u; assert all(map(u.find_spec, '$3'.split()))" \
        2>/dev/null; then
        echo "Not run: it needs a GPU, and Python with $3."
        return
    fi
    record "bench/$4" "${@:5}"
    "${PYTHON:-python3}" "${BASH_SOURCE%/*}/$4" "${@:5}"
}

# races TITLE PART [SENTENCE]
races() {
    python_table "$1" "${3:-Milliseconds, beside PyTorch.}" "gpucore torch" races "$2/"
}

table_sizes() {
    python_table "By size" "PyTorch's time over ours." "gpucore torch" sizes "$KEEP/sizes.json"
}

table_select() { races Selection select; }
table_worst() { races "Selection: the worst cases" worst "Milliseconds, beside our own sort."; }
table_groups() { races "Groups and joins" group; }
table_sort() { races "Sorting and searching from Python" sort; }
table_map() { races "The map from Python" map; }

table_tables() {
    python_table "Beside Polars and DuckDB" "Milliseconds for 2^24 rows." "gpucore numpy" tables
}

table_switch() {
    python_table "The switch" "Microseconds." "gpucore torch" switch --seconds 0.0005 --summary \
        '^(float32|int64|bfloat16)'
}

table_traced() {
    python_table "Traced calls" "Milliseconds." "gpucore torch jax" traced
}

table_strings() {
    local set files=()
    heading "Strings" "A stable argsort of the sets of \`bench/make-strings\`; milliseconds."
    [ -n "$KEYS" ] || { echo "Not run: it needs --keys." && return; }
    for set in words suffixes reads uuids urls; do
        files+=("$KEYS/$set.txt")
    done
    record bench/race-strings "${files[@]}"
    "${PYTHON:-python3}" "${BASH_SOURCE%/*}/race-strings" "${files[@]}"
}
