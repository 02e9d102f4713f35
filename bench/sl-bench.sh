# sl-bench's tables.

SL_PHASES=(load find miss grow mix erase scan)
SL_BATCHES="Each phase is one batch: of every key to load, find or miss, and of a quarter as many to grow, mix or erase.
A scan returns 32 pairs. The bytes held include the room that sl-bench reserves for such batches."

# sl_row LABEL ENGINE [/OPTION:VALUE]: every phase of the latest report, and the bytes a key that are held after
# the load.
sl_row() {
    local phase cells=()
    for phase in "${SL_PHASES[@]}"; do
        cells+=("$(rate "$2/$phase${3:-}")")
    done
    row "$1" "${cells[@]}" "$(figure "$(median "$2/load${3:-}" '.held_bytes / .size')")"
}

sl_columns() {
    columns "$1" "${SL_PHASES[@]}" "bytes held a key"
}

# sl_standard COUNT DISTRIBUTION...
sl_standard() {
    local dist
    sl_columns "engine, keys"
    for dist in "${@:2}"; do
        measure "-n $1 --type u32 --dist $dist --distinct" sl-bench --engine tuned,lockfree
        sl_row "\`tuned\`, $dist u32" tuned
        sl_row "\`lockfree\`, $dist u32" lockfree
        measure "-n $1 --dist $dist" sl-bench
        sl_row "\`tuned\`, $dist u64" tuned
    done
}

table_phases() {
    local n
    n=$(sized 2^24 2^18)
    heading "Skip list" "$n distinct keys; $(rate_unit). $SL_BATCHES"
    sl_standard "$n" uniform normal
}

table_sets() {
    local set
    heading "Skip list: real and modelled keys" "\`tuned\`, on sets of \`bench/make-keys\`; $(rate_unit)."
    [ -n "$KEYS" ] || { echo "Not run: it needs --keys." && return; }
    sl_columns set
    for set in coast genome dictionary graph splats timestamps tables outliers; do
        measure_files sl-bench "$KEYS/$set.npy"
        sl_row "$set" tuned
    done
}

table_calls() {
    local bits
    heading "Skip list: small calls" "u64 keys; microseconds for an awaited call: the mean of 32 inserts in a row,
or the median of 9 reads."
    [ "$KIND" = gpu ] || { echo "Not run: it needs a GPU." && return; }
    for bits in $(sized "24 28" 20); do
        columns "call, on 2^$bits keys" usual slowest
        timed_rows map-costs "$bits"
        echo
    done
}

table_writes() {
    local bits
    bits=$(sized 24 20)
    heading "Skip list: writes of one kind" "2^$bits u64 keys; the mean microseconds of awaited calls."
    [ "$KIND" = gpu ] || { echo "Not run: it needs a GPU." && return; }
    columns call "without a capacity" "with one"
    timed_rows map-costs "$bits" writes
}

table_operations() {
    local bits
    bits=$(sized 24 18)
    heading "Skip list: order, updates and snapshots" \
        "2^$bits random u64 keys; microseconds for an awaited call, over 9 in a row. A batch has 2^$bits operations."
    [ "$KIND" = gpu ] || { echo "Not run: it needs a GPU." && return; }
    columns call median slowest
    timed_rows map-operations "$bits"
    measure "-n 2^$bits --dist uniform:0,4611686018427387904" sl-bench --phases window
    row "a round of \`window\`, the mean" "$(figure "$(seconds tuned/window) * 1e6 / $(median tuned/window .items)")" -
}

table_growth() {
    local bits type figures
    bits=$(sized 26 24)
    heading "Skip list: growth and memory" \
        "2^$bits random keys. Growth is from empty, in batches of 2^20. Memory is in bytes a key, with no reservation."
    [ "$KIND" = gpu ] || { echo "Not run: it needs a GPU." && return; }
    columns keys "growth, reserved, ms" "held after a load" "peak in it" "peak in growth"
    for type in u32 u64; do
        record map-costs "$bits" $type
        figures=$(map-costs "$bits" $type)
        read -ra figures <<<"$figures"
        row $type "$(figure "${figures[0]}")" "$(figure "${figures[1]}")" "$(figure "${figures[2]}")" \
            "$(figure "${figures[3]}")"
    done
}

table_limit() {
    local pairs
    heading "Skip list: the most that fits" "Random u64 keys, in batches of 2^23 until one is refused."
    [ "$KIND $SIZE" = "gpu full" ] || { echo "Not run: it needs a GPU, and fills it." && return; }
    columns keys pairs
    record map-costs 23 limit
    pairs=$(map-costs 23 limit)
    row u64 "$pairs"
}

table_large() {
    local n
    n=$(sized 2^26 2^20)
    heading "Skip list: more keys" "$n distinct keys; $(rate_unit)."
    sl_standard "$n" uniform
}

table_largest() {
    local n
    n=$(sized 200M 2M)
    heading "Skip list: $n keys" "Normal u64 keys; $(rate_unit)."
    sl_columns engine
    measure "-n $n" sl-bench --repeat 1
    sl_row "\`tuned\`" tuned
}

table_whole_run() {
    local n
    n=$(sized 2^26 2^20)
    heading "sl-bench: a whole run" "Seconds for every phase and repetition, each one checked."
    columns keys seconds
    row "$n normal u64" "$(figure "$(wall_seconds sl-bench --device "$DEVICE" < <(gen-trace -n "$n"))")"
    record "gen-trace -n $n | sl-bench"
}

table_entries() {
    local n engine entries
    n=$(sized 2^24 2^18)
    heading "Skip list: descent and a coarse index" "$n distinct uniform u32 keys; $(rate_unit)."
    sl_columns "engine, entries"
    measure "-n $n --type u32 --dist uniform --distinct" sl-bench --engine tuned,lockfree --entries 0,32
    for engine in tuned lockfree; do
        for entries in 0 32; do
            sl_row "\`$engine\`, $entries" $engine /entries:$entries
        done
    done
}

table_skewed() {
    local n type keys
    n=$(sized 2^24 2^18)
    heading "Skip list: skewed and ordered keys" "\`tuned\`, $n distinct keys; $(rate_unit)."
    sl_columns keys
    for type in u32 u64; do
        for keys in lognormal clustered "uniform --order sorted"; do
            measure "-n $n --type $type --distinct --dist $keys" sl-bench
            sl_row "${keys/uniform --order sorted/ascending} $type" tuned
        done
    done
}

table_hot() {
    local n batch type
    n=$(sized 2^24 2^18)
    batch=$(sized 2^22 2^16)
    heading "Skip list: hot keys" \
        "Half finds and half puts under Zipf 0.99, in batches of $batch on $n keys; $(rate_unit)."
    columns keys "\`tuned\`" "\`lockfree\`"
    for type in u32 u64; do
        measure "-n $n --type $type --dist uniform --mix find=50,put=50 --access zipf:0.99 --batch $batch" \
            sl-bench --engine tuned,lockfree
        row "uniform $type" "$(rate tuned/run)" "$(rate lockfree/run)"
    done
}

table_churn() {
    local n
    n=$(sized 2^24 2^16)
    heading "Skip list: churn" \
        "200 rounds that each replace a quarter of $n u32 keys, repairs included; $(rate_unit)."
    columns engine churn "find before" "find after" "bytes in use after, to a fresh load's"
    measure "-n $n --type u32 --dist uniform --distinct" sl-bench --phases load,find,churn --repeat 1
    row "\`tuned\`" "$(rate tuned/churn)" "$(rate tuned/find)" "$(rate tuned/churn-find)" \
        "$(figure "$(median tuned/churn .bytes) / $(median tuned/load .bytes)")"
}

table_baselines() {
    local n placement
    n=$(sized 2^24 2^17)
    heading "Skip list: the baselines" "$n distinct uniform u32 keys; $(rate_unit)."
    sl_columns engine
    measure "-n $n --type u32 --dist uniform --distinct" sl-bench --engine classic,array \
        --placement pool,cdf --levels 24 --repeat 3
    for placement in pool cdf; do
        sl_row "\`classic\`, $placement placement" classic /placement:$placement
    done
    row "\`array\`" "$(rate array/load)" "$(rate array/find)" "$(rate array/miss)" - - - "$(rate array/scan)" \
        "$(figure "$(median array/load '.held_bytes / .size')")"
}

table_searches() {
    local engine counter
    local -A cycles
    heading "Skip list: single searches" "1,024 keys, one search at a time."
    columns engine "mean cycles" p50 p99 "mean nodes visited"
    measure "-n 1024" sl-bench --engine classic,lockfree,tuned --measure time --serial
    for engine in classic lockfree tuned; do
        for counter in mean p50 p99; do
            cycles[$engine]+=" $(figure "$(median $engine/find .${counter}_cycles)")"
        done
    done
    measure "-n 1024" sl-bench --engine classic,lockfree,tuned --measure access
    for engine in classic lockfree tuned; do
        # shellcheck disable=SC2086 # The cycles are several words.
        row "\`$engine\`" ${cycles[$engine]} "$(figure "$(median $engine/find .mean_accesses)")"
    done
}

table_threads() {
    local n threads
    n=$(sized 2^22 2^16)
    heading "Skip list on the CPU: batches of 4,096" "$n uniform u64 keys; millions of operations a second."
    columns threads find grow mix erase
    for threads in 1 "$(nproc)"; do
        DEVICE=cpu measure "-n $n --dist uniform" sl-bench --threads "$threads" --batch 4096 \
            --phases find,grow,mix,erase
        row "$threads" "$(millions tuned/find)" "$(millions tuned/grow)" "$(millions tuned/mix)" \
            "$(millions tuned/erase)"
    done
}

table_host() {
    local n engine folder
    n=$(sized 2^22 2^18)
    folder=$(dirname "$(command -v sl-bench)")
    heading "Skip list on the CPU, beside oneTBB's concurrent_map and Abseil's B-tree" \
        "$n distinct uniform u32 keys; millions of operations a second. One thread writes the B-tree."
    if [ ! -f "$folder/tbb.so" ] || [ ! -f "$folder/btree.so" ]; then
        echo "Not run: \`make bin/tbb.so bin/btree.so\` builds the plug-ins."
        return
    fi
    columns engine load find
    cd "$folder" || return
    measure "-n $n --type u32 --dist uniform --distinct" sl-bench --device cpu \
        --engine tuned,lockfree,tbb.so,btree.so --phases load,find --repeat 3
    for engine in tuned lockfree tbb btree; do
        row "\`$engine\`" "$(millions $engine/load)" "$(millions $engine/find)"
    done
}
