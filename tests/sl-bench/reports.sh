# The three forms of the report.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"

name=$'=a,"b"\e\xff.txt'
seq 1 3 300 >"$name"
run=(sl-bench --device "$DEVICE" --repeat 3)

"${run[@]}" "$name" >table.txt
for line in '^sl-bench .* on \(the CPU\|GPU 0\): .' '^Input: 100 keys (u64) from =a,"b"\\x1b\\xff.txt$' \
    '^engine  *phase  *ops  *median  *spread  *rate  *checked' '^tuned  *find  *100 .*%.*/s  *yes' \
    '^Medians of 3 repetitions' '^Every answer was checked' 'reading .*, copying .*, checking '; do
    grep -q "$line" table.txt || fail "the table lacks '$line': $(cat table.txt)"
done
"${run[@]}" --no-verify "$name" >table.txt
grep -q 'NOT checked' table.txt || fail "the table does not say that nothing was checked"
if grep -q 'yes\|checking' table.txt; then fail "the table claims a check"; fi
"${run[@]}" --measure access "$name" >table.txt
grep -q '^Histogram of tuned find, in accesses' table.txt || fail "the table has no histogram"

"${run[@]}" --report csv "$name" >report.csv
expect_equal "$(wc -l <report.csv)" 22
expect_equal "$(cells /mix repetition_index)" "0;1;2"
grep -qF ",\"'=a,\"\"b\"\"\\x1b\\xff.txt\"," report.csv || fail "the name is not text in the CSV"

command -v jq >/dev/null || skip "jq is not installed"
# holds FILTER: it is true of report.json.
holds() {
    jq -e "$1" report.json >/dev/null || fail "not true of the report: $1"
}
"${run[@]}" --report json --seed 9 --engine tuned,classic --measure time "$name" >report.json
holds '.context | .seed == 9 and .input == "=a,\"b\"\\x1b\\xff.txt" and .input_count == 100'
holds '.context | (.options | contains("--seed 9")) and .version and .device and .check_seconds > 0'
holds '.benchmarks | length == 42 and .[0].name == "sl-bench/tuned/load" and all(.verified == 1)'
holds '.benchmarks | all(.time_unit == "ms" and .cpu_time >= 0 and .held_bytes >= .bytes and .peak_bytes >= .held_bytes)'
holds '.benchmarks | all(.items_per_second * .real_time / 1000 / .ops | . > 0.999 and . < 1.001)'
holds '[.benchmarks[] | select(.phase == "find") | [.histogram[].count] | add] | unique == [100]'
echo 7 | "${run[@]}" --report json --seed 18446744073709551615 --no-verify >report.json
holds '.context.seed == "18446744073709551615" and (.benchmarks | all(.verified == 0))'
holds '[.benchmarks[] | select(.phase == "grow") | .ops + .items_per_second] == [0, 0, 0]'

echo 5 | sl-bench --device "$DEVICE" --repeat 1 >table
grep -q '^Input: 1 key (u64)' table || fail "$(cat table)"
