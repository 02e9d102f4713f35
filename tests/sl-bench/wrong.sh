# A wrong answer ends the run with status 3 and names the operation. faulty.c has the engines.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"

faulty=("${BUILD_DIR:-$SOURCE_DIR/build}/tests/sl-bench/faulty" --device "$DEVICE" -o left.trace)
seq 10 10 1000 >keys.txt
printf '%s\n' 5 6 5 >repeats.txt
printf 'INSERT usertable user%s [ field0=x ]\n' 1 2 >load.txt
printf '%s usertable user%s [ field0=x ]\n' UPDATE 2 READ 2 >run.txt
gen-trace -n 1 --dist sequential:4 --mix insert=1 --ops 1 -o grow.trace

expect_failure 3 "lost gave a wrong answer in phase grow: the export skipped key" \
    "${faulty[@]}" --engine lost keys.txt
expect_failure 3 "in phase run.2: operation 1 (insert 5) added a key that was already present" \
    "${faulty[@]}" --engine double grow.trace grow.trace
expect_failure 3 "in phase run: operation 2 (find 2) returned the value" \
    "${faulty[@]}" --engine stale --batch 1 --from ycsb load.txt run.txt
expect_failure 3 "the export returned key 2 with a value that it did not have" \
    "${faulty[@]}" --engine stale --from ycsb load.txt <(head -n 1 run.txt)
expect_failure 3 "in phase scan: operation 1 (scan " "${faulty[@]}" --engine tuned,gap keys.txt
grep -q "skipped key" failure.err || fail "the gap is not named: $(cat failure.err)"
expect_failure 3 "got no answer" "${faulty[@]}" --engine silent --phases find keys.txt
expect_failure 3 "in phase load: the export returned key 5 with a value" \
    "${faulty[@]}" --engine last repeats.txt
expect_failure 3 "yes gave a wrong answer in phase miss" "${faulty[@]}" --engine yes keys.txt
if compgen -G '*left.trace*'; then fail "a wrong run left its output"; fi

"${faulty[@]}" --engine lost,gap --no-verify keys.txt >/dev/null
