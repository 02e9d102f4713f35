# What the tests of pq-bench share.
. "${SOURCE_DIR:-.}/tests/harness.bash"

pq() {
    pq-bench --device "$DEVICE" --repeat 1 "$@"
}

# cells ROW COLUMN...: those cells of the row of report.csv whose name ends in ROW.
cells() {
    awk -F , -v row="pq-bench/$1" -v wanted="${*:2}" '
        { gsub(/"[^"]*"/, ""); sub(/\r$/, "") }
        NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
        $1 == row { n = split(wanted, names, " "); for (i = 1; i <= n; i++) print $column[names[i]] }
    ' report.csv | xargs
}
