# Lists of sizes and batches, labels, and abbreviations that newer options must leave alone.
. "${SOURCE_DIR:-.}/tests/harness.bash"

sweep() {
    "$1" --device "$DEVICE" --repeat 1 --report csv "${@:2}" >report.csv
}

seq 100 -1 1 >keys
sweep sl-bench --phases load --sizes 10,40 --batch 3,5 --label mine keys -o left --to text
expect_equal "$(cells '' name size label | sed 's,sl-bench/tuned/load/,,g')" \
    "batch:3/keys:10 10 mine;batch:5/keys:10 10 mine;batch:3/keys:40 40 mine;batch:5/keys:40 40 mine"
expect_equal "$(sed -n '1p;$p' left | xargs)" "61 100"
sweep cdf-place --sizes 7,9 --phases place keys
expect_equal "$(cells '' keys ops)" "7 7;9 9"
sweep pq-bench --sizes 7 --batch 2,4 --phases push keys
expect_equal "$(cells '' batch ops)" "2 7;4 7"
gen-trace -n 50 --workload e -o trace
sweep sl-bench --batch 1,8 trace
expect_equal "$(cells /run batch ops verified)" "1 50 1;8 50 1"
sweep pq-bench --batch 1,8 "$SOURCE_DIR/tests/io/cases/small.mtx"
expect_equal "$(cells '' batch verified)" "1 1;8 1"
expect_failure 1 "asks for 101 keys, but keys has 100" sl-bench --sizes 5,101 keys
expect_failure 2 "--sizes is for bare keys" sl-bench --sizes 5 trace

gen-trace -n 5 --mix find=1 --mis 0.5 >/dev/null
cdf-place --b 5 --no --la 1x32 --engine probe --device "$DEVICE" keys >/dev/null
expect_failure 2 "ambiguous option '--re'" sl-bench --re 1 keys
