# Traces with phases of their own, and damaged ones.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"

for workload in a b c d e f; do
    gen-trace -n 2000 --workload $workload --batch 500 | bench --engine $MAPS
    expect_equal "$(cells '' phase)" "load;run"
done

remarks() { gen-trace -n 2000 --workload d "$@" | sl-bench --device "$DEVICE" --repeat 1 | grep -c 'is one batch'; }
expect_equal "$(remarks)/$(remarks --batch 500)" 1/0

# Every operation at once, with many threads on few keys.
every=find=3,insert=2,put=2,erase=2,next=1,previous=1,scan=1
for type in u32 f64; do
    gen-trace -n 300 --type $type --mix $every --ops 20000 --access zipf --miss 0.1 \
        --scan-length 9 -o $type.trace
    bench --engine $MAPS --threads 4 --placement pool,cdf --levels 3,16 $type.trace
    bench --engine $MAPS --threads 4 --batch 3000 $type.trace
done

# One at a time, all engines must agree.
gen-trace -n 100 --mix $every --ops 1500 --access zipf --miss 0.1 | bench --engine $MAPS --batch 1
[[ $(cells /run hits items size) != *';'* ]] || fail "engines differ: $(cells /run hits items size)"

gen-trace -n 500 --type i32 --mix find=1,next=1,previous=1,scan=1 --miss 0.5 -o reads.trace
for batch in 1 1000; do
    bench --engine $MAPS,array --batch $batch reads.trace
    [[ $(cells /run hits items) != *';'* ]] || fail "engines differ: $(cells /run hits items)"
done

# Phases run on from one another, also across traces.
gen-trace -n 400 --mix erase=1 --ops 100 --batch 1 -o erase.trace
cat erase.trace erase.trace | bench --engine $MAPS
expect_equal "$(cells '' phase hits size)" "load 400 400;run 100 300;load.2 100 400;run.2 100 300"

run=(sl-bench --device "$DEVICE")
expect_failure 1 "array engine does not offer erase" "${run[@]}" --engine array erase.trace
expect_failure 1 "read-only" "${run[@]}" --engine array reads.trace reads.trace
expect_failure 2 "phases of its own" "${run[@]}" --phases load erase.trace
expect_failure 1 "has only finds" "${run[@]}" --measure time erase.trace
gen-trace -n 10 --mix pop=1 -o pop.trace
expect_failure 1 "does not offer pop" "${run[@]}" pop.trace

# A failed run keeps an older output, and leaves no other file.
mkdir out
echo older >out/keys
: >empty.trace
head -c -9 reads.trace >cut.trace
{ head -c 999 reads.trace && printf XY && tail -c +1002 reads.trace; } >damaged.trace
for trace in empty.trace cut.trace damaged.trace absent.trace; do
    expect_failure 1 "sl-bench: " "${run[@]}" -o out/keys $trace
    grep -qF $trace failure.err || fail "the message does not name $trace"
    expect_equal "$(cat failure.out out/*)" older
done
expect_failure 1 "sl-bench: " "${run[@]}" < <(head -c 3000 reads.trace)
expect_failure 1 "No space left" "${run[@]}" -o /dev/full reads.trace
expect_failure 1 "standard output" bash -c '"$@" >/dev/full' - "${run[@]}" reads.trace
