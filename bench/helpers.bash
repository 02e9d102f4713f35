# What the tables of bench/PROGRAM.sh are made from:
#
#     table_phases() {
#         local n dist
#         n=$(sized 2^24 2^16)
#         heading "Skip list phases" "$n u32 keys; billions of operations a second."
#         columns keys load find
#         for dist in uniform normal; do
#             measure "-n $n --type u32 --dist $dist" sl-bench --phases load,find
#             row $dist "$(rate tuned/load)" "$(rate tuned/find)"
#         done
#     }
#
# bench/run sets DEVICE, KIND (cpu or gpu), SIZE (full or small) and SCRATCH, a folder for files.
# A ROW is a name from the latest report, less its program: ENGINE/PHASE[/OPTION:VALUE]...

commands=()

# sized FULL SMALL: one of the two.
sized() {
    if [ "$SIZE" = full ]; then echo "$1"; else echo "$2"; fi
}

# heading TITLE [SENTENCE]
heading() {
    printf '\n### %s\n\n' "$1"
    [ $# -lt 2 ] || printf '%s\n\n' "$2"
}

# row CELL...: a cell that is empty, because its figure was not found, fails the table.
row() {
    local cell
    printf '| %s ' "$@"
    echo '|'
    for cell in "${@:2}"; do
        [ -n "$cell" ] || return 1
    done
}

# columns NAME...: the first is aligned left and the rest right.
columns() {
    local rule='|---|' i
    for ((i = 1; i < $#; i++)); do
        rule+='--:|'
    done
    row "$@"
    echo "$rule"
}

# record COMMAND...: adds a line to the commands that are shown below the table.
record() {
    local line=${*//"$SCRATCH/"/}
    commands+=("${line//"${KEYS:-$SCRATCH}/"/}")
}

end_table() {
    [ ${#commands[@]} -eq 0 ] || printf '%s\n' '' '```sh' "${commands[@]}" '```'
}

# measure_files PROGRAM [ARGUMENT]...: runs it, and names its JSON report in $report.
measure_files() {
    record "${source_command:-}$*"
    report=$KEEP/${TABLE/:/-}-${#commands[@]}.json
    "$1" --device "$DEVICE" ${REPEAT:+--repeat "$REPEAT"} --report json "${@:2}" >"$report"
}

# measure 'GEN-TRACE ARGUMENTS' PROGRAM [ARGUMENT]...: the same, on gen-trace's output.
measure() {
    local arguments source_command="gen-trace ${1% } | "
    read -ra arguments <<<"$1"
    measure_files "${@:2}" < <(gen-trace "${arguments[@]}")
}

# median ROW EXPRESSION: the median over the repetitions of a jq expression, such as .bytes / .size
median() {
    jq --arg row "$1" '
        def seconds: .real_time / {ns: 1e9, us: 1e6, ms: 1e3, s: 1}[.time_unit];
        [.benchmarks[] | select(.name | sub("^[^/]*/"; "") == $row) | '"$2"'] | sort |
        if length == 0 then error("no row is named \($row)")
        else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end' "$report"
}

# figure EXPRESSION: an awk expression, rounded to three significant digits but not within its
# whole part.
figure() {
    awk "BEGIN { x = $1; printf(x >= 99.95 ? \"%.0f\\n\" : \"%#.3g\\n\", x) }"
}

# These take a ROW. seconds is for arithmetic, as in figure "$(seconds a/b) / $(seconds c/d)".
seconds() { median "$1" seconds; }
milliseconds() { figure "$(seconds "$1") * 1e3"; }
microseconds() { figure "$(seconds "$1") * 1e6"; }
# Operations a second. rate gives billions at full size and millions at small size, as rate_unit says.
millions() { figure "$(median "$1" .items_per_second) / 1e6"; }
billions() { figure "$(median "$1" .items_per_second) / 1e9"; }
rate() { "$(sized billions millions)" "$1"; }
rate_unit() { echo "$(sized billions millions) of operations a second"; }

# timed_rows COMMAND...: runs a program whose lines have a label, a tab, a median and a slowest time.
timed_rows() {
    local rows label times
    record "$@"
    rows=$("$@")
    while IFS=$'\t' read -r label times; do
        row "$label" "$(figure "${times% *}")" "$(figure "${times#* }")"
    done <<<"$rows"
}

# wall_seconds COMMAND...: the time that it takes, with its output thrown away.
wall_seconds() {
    local started=${EPOCHREALTIME/,/.}
    "$@" >/dev/null || return
    echo "(${EPOCHREALTIME/,/.} - $started)"
}
