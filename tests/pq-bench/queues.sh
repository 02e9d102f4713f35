# Bare keys and traces, through every engine and phase.
. "${SOURCE_DIR:-.}/tests/pq-bench/helpers.bash"

printf '%s\n' 5 -3 9 5 0 >keys.txt
expect_equal "$(pq keys.txt -o - --to text 2>table | xargs)" "-3 0 5 5 9"
grep -q '^tuned  *push+pop  *10 .* yes' table || fail "the table lacks push and pop together"
expect_equal "$(pq keys.txt --greatest-first --batch 2 -o - --to text 2>table | xargs)" "9 5 5 0 -3"
pq keys.txt --no-verify | grep -q 'NOT checked' || fail "--no-verify is not reported"

# The default number of rounds turns the queue over twice, and phases run on from one another.
gen-trace -n 10000 --dist uniform:0,1073741823 --type u32 -o hold.trace
pq hold.trace --engine tuned,sort --phases push,hold,pop --batch 500 --report csv >report.csv
for engine in tuned sort; do
    expect_equal "$(cells $engine/push ops size bytes verified)" "10000 10000 80000 1"
    expect_equal "$(cells $engine/hold ops rounds size verified)" "20000 40 10000 1"
    expect_equal "$(cells $engine/pop ops size verified)" "10000 0 1"
done
cells tuned/hold round_seconds slowest_round_seconds | awk '{ exit !($1 > 0 && $2 > 0) }' ||
    fail "the rounds were not timed"

# Every engine pops the same keys, whatever it does with ties.
values=0
for type in u32 i32 f32 u64 i64 f64; do
    gen-trace -n 6000 --type $type -o keys.trace
    options=(keys.trace --phases 'hold,push,pop' --values "$values" --batch 700)
    pq "${options[@]}" --engine sort,tuned -o tuned.trace >table
    pq "${options[@]}" --device cpu --engine heap -o heap.trace >table
    cmp tuned.trace heap.trace
    values=$(((values + 4) % 12))
done

# Steps saturate at either end of the type.
popped() {
    echo "$1" | pq --type u32 --phases hold,pop --rounds 3 "${@:2}" -o - --to text 2>table | xargs
}
expect_equal "$(popped 4294967294)" "4294967294 4294967295 4294967295 4294967295"
expect_equal "$(popped 1 --undercut)" "1 0 0 0"
expect_equal "$(popped 1 --greatest-first)" "1 0 0 0"

# A trace that pops more than it pushes, in its own batches and one operation at a time.
gen-trace -n 300 --mix insert=40,pop=60 --ops 4000 --batch 64 --type f32 -o mixed.trace
pq mixed.trace --engine tuned,sort --report csv >report.csv
expect_equal "$(cells tuned/run ops verified)" "4000 1"
pq mixed.trace --batch 1 --greatest-first -o tuned.trace >table
pq mixed.trace --batch 1 --greatest-first --device cpu --engine heap -o heap.trace >table
cmp tuned.trace heap.trace

gen-trace -n 0 | pq --engine tuned,sort --phases push,pop,hold --report csv >report.csv
expect_equal "$(cells sort/hold ops verified)" "0 1"

# Refusals need no particular device.
DEVICE=cpu
gen-trace -n 100 --workload a -o map.trace
echo old >kept
expect_failure 1 "map.trace: phase 'run' has the operation 'find', but a queue offers only insert" pq map.trace -o kept
expect_equal "$(cat kept)" old
expect_failure 1 "batches" pq keys.txt --phases hold --rounds 2^40
expect_failure 1 "host memory" timeout 10 pq-bench --device cpu hold.trace --phases hold --rounds 1G
expect_failure 2 "phases of its own" pq mixed.trace --phases hold
expect_failure 2 "needs a graph" pq keys.txt --phases sssp
expect_failure 2 "needs a graph" pq keys.txt --source 2
expect_failure 2 "needs --phases hold" pq keys.txt --rounds 2
expect_failure 2 "--greatest-first" pq keys.txt --engine sort --greatest-first
expect_failure 2 "--to needs -o" pq keys.txt --to text
expect_failure 2 "--values" pq keys.txt --values 2
