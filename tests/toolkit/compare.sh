# Google Benchmark's own compare.py compares two reports.
. "${SOURCE_DIR:-.}/tests/harness.bash"

compare=/usr/share/benchmark/compare.py
[ -f $compare ] || skip "no $compare"
/usr/bin/python3 -c 'import scipy' 2>/dev/null || skip "compare.py needs SciPy"

gen-trace -n 1000 | sl-bench --device "$DEVICE" --phases load,find --report json >before.json
gen-trace -n 2000 | sl-bench --device "$DEVICE" --phases load,find --report json >after.json
/usr/bin/python3 $compare --no-color benchmarks before.json after.json >comparison
expect_equal "$(grep -cE '^sl-bench/tuned/(load|find) +[-+][0-9]' comparison)" 10
grep -q '^sl-bench/tuned/find_pvalue' comparison || fail "no U test: $(cat comparison)"
