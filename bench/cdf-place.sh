# cdf-place's tables.

CDF_SETS=(uniform coast genome dictionary graph splats timestamps tables outliers)

cdf_columns() {
    columns keys "\`sort\`, ms" "\`tuned\`, ms" ratio "scratch / input"
}

# The seconds of tuned in the latest report, and sort's ratio to them.
cdf_tuned() { echo "($(seconds tuned/fit) + $(seconds tuned/place))"; }
cdf_ratio() { figure "$(seconds sort/place) / $(cdf_tuned)"; }

# cdf_row COUNT TYPE VALUE_BYTES LABEL GEN-TRACE-ARGUMENT...: stable, if it has values.
cdf_row() {
    local n=$1 type=$2 values=$3 label="$1 $2, $4" options=()
    [ "$values" = 0 ] || label+=", stable with $values-byte values" options=(--stable --values "$values")
    measure "-n $n --type $type ${*:5}" cdf-place --engine tuned,sort "${options[@]}"
    row "$label" "$(milliseconds sort/place)" "$(figure "$(cdf_tuned) * 1e3")" "$(cdf_ratio)" \
        "$(figure "$(median tuned/place '.bytes / .ops') / (${type:1} / 8 + $values)")"
}

table_sort() {
    local n
    n=$(sized 2^26 2^20)
    heading "Sorting smooth keys" "\`tuned\`, fit included, beside the radix sort."
    cdf_columns
    cdf_row "$n" u64 0 normal
    cdf_row "$n" u64 0 uniform --dist uniform
    cdf_row "$n" f64 0 lognormal --dist lognormal
    cdf_row "$n" u32 0 normal
    cdf_row "$n" f32 0 normal
    cdf_row "$n" u64 4 normal
    cdf_row "$n" f32 4 normal
    cdf_row "$n" u64 8 normal
}

table_sets() {
    local set cells
    heading "Sorting and searching real and modelled keys" \
        "The sets of \`bench/make-keys\`. Each pair of columns has \`tuned\`'s milliseconds, and its speed to \`sort\`'s."
    [ -n "$KEYS" ] || { echo "Not run: it needs --keys." && return; }
    columns set keys ratio "stable, 4-byte values" ratio search ratio
    for set in "${CDF_SETS[@]}"; do
        measure_files cdf-place --engine tuned,sort "$KEYS/$set.npy"
        cells=("$(figure "$(cdf_tuned) * 1e3")" "$(cdf_ratio)")
        measure_files cdf-place --engine tuned,sort --stable --values 4 --phases fit,place,search "$KEYS/$set.npy"
        row "$set" "${cells[@]}" "$(figure "$(cdf_tuned) * 1e3")" "$(cdf_ratio)" "$(milliseconds tuned/search)" \
            "$(figure "$(seconds sort/search) / $(seconds tuned/search)")"
    done
    measure_files cdf-place --engine tuned,sort --stable --values 4 --bits 45 "$KEYS/splats.npy"
    row "splats, 45 bits" - - "$(figure "$(cdf_tuned) * 1e3")" "$(cdf_ratio)" - -
}

table_lumpy() {
    local n
    n=$(sized 2^26 2^20)
    heading "Sorting lumpy, repeated and few keys"
    cdf_columns
    cdf_row "$n" u64 0 clustered --dist clustered
    cdf_row "$n" u64 0 Zipf --dist zipf:0.99,10M
    cdf_row "$n" u64 0 sorted --order sorted
    cdf_row "$n" u32 0 Zipf --dist zipf:0.99,10M
    cdf_row "$n" u32 4 "all equal" --dist uniform:7,7
    for n in $(sized "2^22 2^18 2^14 2^10" 2^12); do
        cdf_row "$n" u64 0 normal
        cdf_row "$n" u32 0 normal
        cdf_row "$n" f32 4 normal
    done
}

# form_row LABEL FORM LOG2_COUNT
form_row() {
    local times arguments=("$2" "$(sized "$3" 20)" "${REPEAT:-5}")
    record sort-forms "${arguments[@]}"
    times=$(sort-forms "${arguments[@]}")
    read -ra times <<<"$times"
    row "2^${arguments[1]} $1" "$(figure "${times[0]}")" "$(figure "${times[1]}")" \
        "$(figure "${times[0]} / ${times[1]}")"
}

table_forms() {
    heading "Other forms of the sort" \
        "Uniform keys. Segments are set beside \`DeviceSegmentedSort\`, and the rest beside a whole radix sort."
    [ "$KIND" = gpu ] || { echo "Not run: it needs a GPU." && return; }
    columns keys "CUB, ms" "gpucore, ms" ratio
    form_row "of 128 bits, in two columns" wide 26
    form_row u64 plain 28
    form_row u64 plain 31
    form_row "f32, rows of 1024" rows-f32 26
    form_row "u64, rows of 1024" rows-u64 26
    form_row "u64, eight skewed segments" skewed-u64 26
    form_row "f32, the top 100" top 26
    form_row "u64, the worst model" misled-u64 26
    form_row "u32, the worst model" misled-u32 26
}

table_search() {
    local n type
    heading "Searching" "Each of the normal keys, in random order; \`tuned\` builds its index within the time."
    columns keys "\`sort\`, ms" "\`tuned\`, ms" ratio "index / keys"
    for n in $(sized "2^26 2^20 2^12" "2^20 2^12"); do
        for type in u64 f32; do
            measure "-n $n --type $type" cdf-place --engine tuned,sort --phases search
            row "$n $type" "$(milliseconds sort/search)" "$(milliseconds tuned/search)" \
                "$(figure "$(seconds sort/search) / $(seconds tuned/search)")" \
                "$(figure "$(median tuned/search '.bytes / .ops') / (${type:1} / 8)")"
        done
    done
}

table_host() {
    local n type threads
    n=$(sized 2^24 2^20)
    heading "Sorting on the CPU" "$n normal keys."
    columns keys threads "\`sort\`, ms" "\`tuned\`, ms" ratio
    for type in u64 u32; do
        for threads in 1 "$(nproc)"; do
            DEVICE=cpu measure "-n $n --type $type" cdf-place --engine tuned,sort --threads "$threads"
            row $type "$threads" "$(milliseconds sort/place)" "$(figure "$(cdf_tuned) * 1e3")" "$(cdf_ratio)"
        done
    done
}

table_ranks() {
    local n ranks part cells
    n=$(sized 2^26 2^20)
    heading "Sorting across ranks" "$n normal u64 keys, on ranks that share one device; the slowest rank's milliseconds."
    command -v cdf-place-mpi >/dev/null || { echo "Not run: it needs MPI." && return; }
    columns ranks splitters partition exchange "local sort" all
    gen-trace -n "$n" --to npy -o "$SCRATCH/keys.npy"
    for ranks in 1 4; do
        record mpirun -n $ranks cdf-place-mpi keys.npy
        report=$KEEP/ranks-$ranks.json
        mpirun -n $ranks cdf-place-mpi --device "$DEVICE" --report json "$SCRATCH/keys.npy" >"$report"
        cells=("$(milliseconds tuned/fit)")
        for part in partition exchange local; do
            cells+=("$(figure "$(median tuned/place ".${part}_seconds") * 1e3")")
        done
        row $ranks "${cells[@]}" "$(figure "$(cdf_tuned) * 1e3")"
    done
}

table_probe() {
    local n scale name
    n=$(sized 2^20 2^16)
    heading "Probing from the predicted slot" "$n normal u64 keys and a sample of 1023."
    columns scale "binary, ms" "Eytzinger, ms" "collisions, %" "ideal hash, %" "mean displacement"
    measure "-n $n" cdf-place --engine probe --scale 1,2,4 --search binary,eytzinger --reserve 100K
    for scale in 1 2 4; do
        name=probe/place/scale:$scale/search
        row $scale "$(milliseconds $name:binary)" "$(milliseconds $name:eytzinger)" \
            "$(figure "$(median $name:binary '100 * .collisions / .ops')")" \
            "$(figure "$(median $name:binary '100 * .ideal_collisions / .ops')")" \
            "$(figure "$(median $name:binary .mean_displacement)")"
    done
}

table_log2() {
    local method
    heading "Integer logarithms" "One thread takes those of 2 to 262144."
    columns method ms "first wrong argument"
    measure_files cdf-place --log2
    for method in clz float double; do
        # shellcheck disable=SC2154 # measure_files sets $report.
        row "\`$method\`" "$(milliseconds $method/log2)" \
            "$(jq -r "first(.benchmarks[] | select(.name == \"cdf-place/$method/log2\")).first_wrong" "$report")"
    done
}
