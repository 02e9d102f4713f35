# gen-trace's tables. They time the whole program, on the host.

# gen_rate COUNT ARGUMENT...: millions of keys or operations a second.
gen_rate() {
    figure "$1 / $(wall_seconds gen-trace -n "$@") / 1e6"
}

table_keys() {
    local n dist
    n=$(sized $((1 << 25)) $((1 << 22)))
    heading "gen-trace: distributions" "Millions of u64 keys a second."
    columns distribution "one thread" "all threads"
    for dist in normal uniform lognormal exponential zipf:0.99,1M clustered; do
        row "\`$dist\`" "$(gen_rate "$n" --dist $dist --threads 1)" "$(gen_rate "$n" --dist $dist)"
    done
    record "gen-trace -n $n --dist DISTRIBUTION [--threads 1] >/dev/null"
}

table_held() {
    local n options
    n=$(sized $((1 << 26)) $((1 << 21)))
    heading "gen-trace: order, distinctness and workloads" "Millions of u64 keys a second."
    columns options "all threads"
    for options in --distinct "--order sorted" "--dist sequential --order random" "--workload a"; do
        # shellcheck disable=SC2086 # The options are several words.
        row "\`$options\`" "$(gen_rate "$n" $options)"
    done
    record "gen-trace -n $n OPTIONS >/dev/null"
}
