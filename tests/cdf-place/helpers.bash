# What cdf-place's shell tests share.
. "${SOURCE_DIR:-.}/tests/harness.bash"

# place ARGUMENT...: one checked repetition, reported in the file report.csv.
place() {
    cdf-place --device "$DEVICE" --repeat 1 --report csv "$@" >report.csv || return
    expect_equal "$(cells '' verified)" 1
}

# expect_sorted FILE: it holds the lines of standard input, in the order of sort(1).
expect_sorted() {
    LC_ALL=C sort -g | cmp - "$1" || fail "line ${BASH_LINENO[0]}: $1 is not the keys in order"
}
