# What sl-bench's shell tests share.
. "${SOURCE_DIR:-.}/tests/harness.bash"

export MAPS=tuned,lockfree,classic

# bench ARGUMENT...: one checked repetition, reported in the file report.csv.
bench() {
    sl-bench --device "$DEVICE" --repeat 1 --report csv "$@" >report.csv
    expect_equal "$(cells '' verified)" 1
}

# cells PATTERN COLUMN...: the distinct lines of those columns, over the rows whose name matches.
cells() {
    awk -F , -v pattern="$1" -v wanted="${*:2}" '
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; count = split(wanted, names, " ") }
        NR > 1 && $1 ~ pattern {
            line = ""
            for (i = 1; i <= count; i++)
                line = line (i > 1 ? " " : "") (names[i] in column ? $column[names[i]] : "?")
            if (!seen[line]++) print line
        }' report.csv | paste -sd ';'
}
