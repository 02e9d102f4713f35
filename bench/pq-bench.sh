# pq-bench's tables. Keys and values have 32 bits unless a row says otherwise.

# together ENGINE: the seconds of a push and its pop.
together() {
    echo "($(seconds "$1/push") + $(seconds "$1/pop"))"
}

# push_and_pop NAME 'GEN-TRACE ARGUMENTS' [PQ-BENCH ARGUMENT]...
push_and_pop() {
    measure "$2" pq-bench --engine tuned,sort "${@:3}"
    row "$1" "$(milliseconds tuned/push)" "$(milliseconds tuned/pop)" \
        "$(figure "$(together tuned) * 1e3")" "$(milliseconds sort/pop)" \
        "$(figure "$(median tuned/push '.peak_bytes / .bytes')")"
}

push_and_pop_columns() {
    columns "$1" push pop together "one radix sort" "memory / items"
}

table_push_pop() {
    local n
    heading "Priority queue: push all, then pop all" "Uniform keys; milliseconds."
    push_and_pop_columns items
    for n in $(sized "128M 256M" "1M 2M"); do
        push_and_pop "$n" "-n $n --dist uniform --type i32"
    done
}

table_orders() {
    local n batch
    n=$(sized 128M 1M)
    batch=$(sized 2^20 2^13)
    heading "Priority queue: other batches and keys" "$n items; milliseconds."
    push_and_pop_columns input
    push_and_pop "uniform, in batches of $batch" "-n $n --dist uniform --type i32" --batch "$batch"
    push_and_pop ascending "-n $n --dist sequential --type i32"
    push_and_pop descending "-n $n --dist sequential --order reverse --type i32"
    push_and_pop "all equal" "-n $n --dist uniform:7,7 --type i32"
    push_and_pop normal "-n $n --type i32" --repeat 1
    push_and_pop "normal, 64-bit keys" "-n $n --type u64" --repeat 1
}

# hold NAME 'GEN-TRACE ARGUMENTS' BATCH [PQ-BENCH ARGUMENT]...
hold() {
    measure "$2 --type u32" pq-bench --phases hold --batch "${@:3}"
    row "$1" "$3" "$(figure "$(median tuned/hold .round_seconds) * 1e6")" \
        "$(figure "$(median tuned/hold .slowest_round_seconds) * 1e6")" \
        "$(figure "$(median tuned/hold .slowest_later_round_seconds) * 1e6")"
}

table_hold() {
    local n batch
    n=$(sized 2^24 2^18)
    heading "Priority queue: the hold model" \
        "$n items, turned over twice; microseconds a round. The first round sorts them all."
    columns keys batch mean slowest "slowest after the first"
    for batch in $(sized "1024 65536 2^20" "1024 16384"); do
        hold uniform "-n $n --dist uniform:0,1073741823" "$batch"
        hold "every push undercuts" "-n $n --dist uniform:1073741824,2147483647" "$batch" --undercut
        hold "all equal" "-n $n --dist uniform:4294967295,4294967295" "$batch"
    done
}

table_loops() {
    local sizes
    read -ra sizes <<<"$(sized "20 24" "16 18")"
    heading "Loops that stay on the GPU" \
        "A map or a queue of 2^${sizes[0]} with a capacity, and 2^${sizes[1]} items for hold; microseconds a round, over 9 runs."
    [ "$KIND" = gpu ] || { echo "Not run: it needs a GPU." && return; }
    columns round median slowest
    timed_rows loop-costs "${sizes[@]}"
}

table_paths() {
    local graph delta
    heading "Shortest paths" "The graphs of \`bench/make-keys\`; milliseconds."
    [ -n "$KEYS" ] || { echo "Not run: it needs --keys." && return; }
    columns graph delta "\`tuned\`" "\`nearfar\`"
    for graph in grid:8000 grid:32000 rmat:30 rmat:125; do
        delta=${graph#*:}
        measure_files pq-bench --engine tuned,nearfar --delta "$delta" "$KEYS/${graph%:*}.gr"
        row "${graph%:*}" "$delta" "$(milliseconds tuned/sssp)" "$(milliseconds nearfar/sssp)"
    done
}

table_cpu_hold() {
    local n
    n=$(sized 2^22 2^18)
    heading "Priority queue: the hold model on the CPU" "$n items in rounds of 1024; microseconds a round."
    columns threads tuned "binary heap" ratio
    measure "-n $n --dist uniform:0,1073741823 --type u32" \
        pq-bench --device cpu --phases hold --engine tuned,heap --repeat 1
    row "$(jq .context.threads "${report:?}")" "$(figure "$(median tuned/hold .round_seconds) * 1e6")" \
        "$(figure "$(median heap/hold .round_seconds) * 1e6")" \
        "$(figure "$(seconds heap/hold) / $(seconds tuned/hold)")"
}
