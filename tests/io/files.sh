# How the programs take their files: several at once, of one type, streamed and loaded.
. "${SOURCE_DIR:-.}/tests/harness.bash"

streamed() { gen-trace --to text "$@" | xargs; }
loaded() { cdf-place --device cpu --repeat 1 --engine sort -o - --to text "$@" 2>report | xargs; }

printf '7\n5\n' >whole.txt
printf -- '-1\n' >negative.txt
printf 'Prices\n\nname;price\nx;0,5\n' >half.csv
gen-trace --type i32 --to npy -o negative.npy negative.txt
expect_equal "$(streamed whole.txt - negative.txt <<<3)" "7 5 3 -1"
expect_equal "$(streamed whole.txt negative.npy whole.txt)" "7 5 -1 7 5"
expect_equal "$(streamed whole.txt negative.txt - <<<0.5)" "7 5 -1 0.5"
expect_equal "$(loaded whole.txt negative.txt - <<<0.5)" "-1 0.5 5 7"
expect_equal "$(loaded whole.txt negative.npy)" "-1 5 7"
expect_equal "$(streamed --column PRICE half.csv 2>notes)" 0.5
expect_equal "$(cat notes)" "gen-trace: half.csv:1: skipped the title row 'Prices'"
expect_equal "$(streamed --quiet --column 2 half.csv 2>&1)" 0.5

# The type is that of all the text, even where the key that decides it comes last.
seq 1200000 >long.txt
echo 0.5 >>long.txt
gen-trace long.txt | gen-trace --to text - | cmp - long.txt
expect_equal "$(loaded <(tail -n 70000 long.txt) | sed -n 1p | cut -d ' ' -f 1-2)" "0.5 1130002"
TMPDIR=absent expect_failure 1 "give --type, or set TMPDIR" gen-trace long.txt

# Joined traces hold more keys than the first one's header says.
gen-trace -o whole.trace whole.txt
expect_equal "$(cat whole.trace whole.trace | gen-trace --to sosd - | streamed -)" "7 5 7 5"
expect_equal "$(cat whole.trace whole.trace | loaded)" "5 5 7 7"

gen-trace -o whole.gz --to text whole.txt
expect_equal "$(gzip -dc whole.gz | xargs)" "7 5"
for format in trace text sosd npy raw; do
    gen-trace -o keys.zst --to $format --type u32 whole.txt
    expect_equal "$(streamed --from $format --type u32 keys.zst)" "7 5"
done

# The programs add the option that may help.
expect_failure 1 "several columns: 'name', 'price'; pick one with --column" gen-trace half.csv
expect_failure 1 "several columns; pick a column with --column N" gen-trace - <<<'1;2'
expect_failure 1 "is not a number; if the row is a title or a header, pass it with --skip" gen-trace - <<<$'5x\n6'
expect_failure 1 "the keys before; --type names another type" gen-trace - negative.npy <<<18446744073709551615
head -c 64 /dev/zero | tr '\0' '\1' >bare
expect_failure 1 "; for a bare array, give --from raw and --type" gen-trace bare
expect_failure 0 "reading raw keys as u64; --type names another type" gen-trace --from raw bare
expect_equal "$(printf '\377\376#\0\0\330\n\0007\0\n\0' | streamed -)" 7

expect_failure 1 "gen-trace: absent: No such file" gen-trace whole.txt absent
expect_failure 1 "gen-trace: .: cannot read: Is a directory" gen-trace .
expect_failure 1 "only pq-bench takes" gen-trace - <<<'a 1 2 3'
printf '5\n\033[2J\n' >$'bad\e[0m.txt'
expect_failure 1 "bad\\x1b[0m.txt:2: '\\x1b[2J' is not a number" gen-trace $'bad\e[0m.txt'

if command -v script >/dev/null; then
    on_terminal() { script --quiet --return --command "$1" /dev/null </dev/null >&2; }
    expect_failure 2 "no input" on_terminal "sl-bench --device cpu"
    expect_failure 2 "not for a terminal" on_terminal "gen-trace -n 5"
    expect_failure 0 "7" on_terminal "gen-trace --to text whole.txt"
fi
