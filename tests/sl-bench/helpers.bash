# What sl-bench's shell tests share.
. "${SOURCE_DIR:-.}/tests/harness.bash"

export MAPS=tuned,lockfree,classic

# bench ARGUMENT...: one checked repetition, reported in the file report.csv.
bench() {
    sl-bench --device "$DEVICE" --repeat 1 --report csv "$@" >report.csv
    expect_equal "$(cells '' verified)" 1
}
