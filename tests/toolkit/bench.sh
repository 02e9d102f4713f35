# The driver of make bench: choosing tables, reading reports, and going on after a failure.
. "${SOURCE_DIR:-.}/tests/harness.bash"
command -v jq >/dev/null || skip "no jq"

for program in gen-trace sl-bench cdf-place pq-bench; do
    bash "$SOURCE_DIR/bench/run" --list | grep "^$program:" >/dev/null || fail "$program has no table"
done

mkdir bench
cp "$SOURCE_DIR"/bench/{run,helpers.bash} bench
cat >bench/trial.sh <<'EOF'
table_missing() {
    measure "-n 10" sl-bench --phases load
    row load "$(rate tuned/find)"
}
table_sound() {
    columns keys size third
    measure "-n $(sized 1M 100) --distinct" sl-bench --phases load
    row normal "$(median tuned/load .size)" "$(figure "1 / 3")"
}
EOF

bash bench/run --device "$DEVICE" --size=small --repeat 2 --keep reports trial:sound | sed 1d >table
diff - table <<'EOF'
| keys | size | third |
|---|--:|--:|
| normal | 100 | 0.333 |

```sh
gen-trace -n 100 --distinct | sl-bench --phases load
```
EOF
expect_equal "$(jq '.benchmarks | length' reports/trial-sound-1.json)" 2

expect_failure 1 "trial:missing FAILED" bash bench/run --device "$DEVICE" --size small
grep -qF '| normal | 100 |' failure.out || fail "the table after the failed one did not run"
expect_failure 2 "no table is named 'other'" bash bench/run other
