# cdf-place's tables.

CDF_SMOOTH=(uniform normal lognormal exponential)

cdf_columns() {
    columns keys "\`sort\`, ms" "\`tuned\`, ms" ratio floor "scratch / input"
}

# cdf_row FLOOR COUNT TYPE VALUE_BYTES LABEL GEN-TRACE-ARGUMENT...
cdf_row() {
    local floor=$1 n=$2 type=$3 values=$4 label="$2 $3, $5" tuned
    [ "$values" = 0 ] || label+=", $values-byte values"
    measure "-n $n --type $type ${*:6}" cdf-place --engine tuned,sort --values "$values"
    tuned="($(seconds tuned/fit) + $(seconds tuned/place))"
    row "$label" "$(milliseconds sort/place)" "$(figure "$tuned * 1e3")" \
        "$(figure "$(seconds sort/place) / $tuned")" "$floor" \
        "$(figure "$(median tuned/place '.bytes / .ops') / (${type:1} / 8 + $values)")"
}

table_sort() {
    local type dist
    heading "Sorting by the CDF" "\`tuned\`, fit included, beside the radix sort. The floors are for an H100."
    cdf_columns
    for type in u64 f64; do
        for dist in "${CDF_SMOOTH[@]}"; do
            cdf_row 1.6 "$(sized 2^26 2^20)" $type 0 "$dist" --dist "$dist"
        done
    done
    for type in u64 f64; do
        cdf_row 1.4 "$(sized 2^24 2^18)" $type 0 normal
    done
    cdf_row 1.4 "$(sized 2^26 2^20)" u64 8 normal
    cdf_row 1.3 "$(sized 2^28 2^22)" u64 0 normal
}

table_lumpy() {
    local n
    n=$(sized 2^26 2^20)
    heading "Sorting lumpy, hostile, 32-bit and few keys"
    cdf_columns
    cdf_row 1.0 "$n" u64 0 clustered --dist clustered
    cdf_row 1.0 "$n" u64 0 Zipf --dist zipf:0.99,10M
    cdf_row 0.85 "$n" u64 0 "16 values" --dist uniform:0,15
    cdf_row 0.85 "$n" u64 0 "all equal" --dist uniform:7,7
    cdf_row 0.85 "$n" u64 0 "2^63 + i, shuffled" --dist sequential:9223372036854775808,1 --order random
    cdf_row 0.85 "$n" u64 0 sorted --order sorted
    cdf_row 0.85 "$n" u32 0 normal
    cdf_row 0.85 "$n" i32 4 uniform --dist uniform
    for n in $(sized "2^22 2^20 2^16" 2^12); do
        cdf_row 0.85 "$n" u64 0 normal
    done
}

table_host() {
    # shellcheck disable=SC2034 # measure reads it.
    local DEVICE=cpu
    heading "Sorting on the CPU"
    cdf_columns
    cdf_row 1.2 "$(sized 2^24 2^20)" u64 0 normal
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
