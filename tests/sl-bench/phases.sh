# The phases on bare keys, in every engine.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"

for type in u32 i32 f32 u64 i64 f64; do
    gen-trace -n 4000 --type $type --distinct | bench --engine $MAPS,array
    expect_equal "$(cells '/(tuned|lockfree|classic)/' phase ops hits size)" \
        "load 4000 4000 4000;find 4000 4000 4000;miss 4000 0 4000;scan 125 125 4000;$(
        )grow 1000 1000 5000;mix 1000 1000 4000;erase 1000 1000 3000"
    expect_equal "$(cells /array/ phase)" "load;find;miss;scan"
    items=$(cells /scan items)
    ((items > 3800 && items <= 4000)) || fail "the scans returned $items pairs"
done

# No keys, few keys, the ends of the range, equal keys, keys with no gaps, and descending ones.
for count in 0 1 2 3 33; do
    gen-trace -n $count | bench --engine $MAPS,array --phases load,find,miss,scan
    gen-trace -n $count | bench --engine $MAPS --phases grow,mix,erase,append,window,churn --rounds 3
    expect_equal "$(cells /churn-find hits size)" "$count $count"
done
for _ in {1..40}; do printf '%s\n' 0 18446744073709551615; done | bench --engine $MAPS,array
expect_equal "$(cells '/(load|grow|erase)' hits size)" "2 2;20 22;2 0"
gen-trace -n 3000 --dist sequential:7,0 | bench --engine $MAPS,array --placement pool,cdf
expect_equal "$(cells '/(find|grow)' hits size)" "3000 1;750 751"
for order in sorted reverse; do
    gen-trace -n 3000 --dist sequential --order $order | bench --engine $MAPS --placement pool,cdf
    expect_equal "$(cells /grow size)" 3750
done

# The first of equal keys wins, within a batch and across batches.
for batch in 1 7 5000; do
    gen-trace -n 1000 --dist uniform:1,50 --type u32 | bench --engine $MAPS,array --batch $batch
    expect_equal "$(cells /load hits)" 50
done

# Each phase starts from the loaded keys, in the order given, whether or not the load is reported.
gen-trace -n 2001 -o keys.trace
bench --engine $MAPS --phases erase,find,churn --rounds 11 keys.trace
expect_equal "$(cells '' phase ops hits size)" \
    "erase 500 500 1501;find 2001 2001 2001;churn 11000 11000 2001;churn-find 2001 2001 2001"

seq 0 2 798 | bench --engine $MAPS --phases append --batch 7 -o appended.txt --to text
expect_equal "$(cells '' phase ops hits size) $(tail -n 1 appended.txt)" "append 100 100 500 898"
seq 0 2 798 | bench --engine $MAPS --phases window --batch 7 -o moved.txt --to text
expect_equal "$(cells '' ops hits items size) $(sed -n '1p;$p' moved.txt | paste -s)" "210 210 14 400 196	896"
seq 4294966900 4294967290 | bench --phases append,window --type u32
expect_equal "$(cells '' ops size)" "5 396;11 391"

# -o has the keys that are left, and they depend on the seed alone.
bench --phases load -o loaded.txt --to text keys.trace
gen-trace keys.trace --to text | sort -n | cmp - loaded.txt
bench -o one.trace --threads 1 keys.trace
bench -o three.trace --threads 3 --engine classic --phases erase keys.trace
cmp one.trace three.trace
bench -o other.trace --seed 2 keys.trace
if cmp -s one.trace other.trace; then fail "--seed changes nothing"; fi
sl-bench --device "$DEVICE" -o - keys.trace 2>table.txt | bench --phases load
expect_equal "$(cells /load size)" 1501
grep -q '^tuned  *erase' table.txt || fail "with -o - the report is not on standard error"
