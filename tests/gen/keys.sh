# gen-trace's keys: counts, order, distinctness, conversion, the summary and refusals.
. "${SOURCE_DIR:-.}/tests/harness.bash"

keys() {
    gen-trace --to text "$@"
}

# fact LABEL ARGUMENT...: a line of the summary.
fact() {
    gen-trace --summary "${@:2}" | sed -n "s/^$1  *//p"
}

expect_equal "$(gen-trace | fact keys -)" 1,048,576
expect_equal "$(gen-trace -n 5 --seed 7 | fact 'made by' -)" \
    "gen-trace -n 5 --type u64 --dist normal --seed 7"
expect_equal "$(gen-trace -n 0 | fact keys -)" 0

# A seed's keys never change.
expect_equal "$(keys -n 3 | xargs)" "10082549753155257005 8554872570967811384 9404584406377045268"
expect_equal "$(keys -n 3 --dist uniform --type i32 | xargs)" "-432508359 -297866364 889395670"
[ "$(keys -n 3)" != "$(keys -n 3 --seed 2)" ] || fail "the seed has no effect"
expect_equal "$(keys -n 5000 | sed 100q)" "$(keys -n 100)"

for options in "" "--dist zipf:0.9,1M" "--type u32 --dist clustered:3 --distinct" \
    "--dist sequential --order random" "--type f32 --order reverse"; do
    for threads in 1 3; do
        # shellcheck disable=SC2086 # The options are several words.
        gen-trace -n 300K $options --threads $threads -o $threads.trace
    done
    cmp 1.trace 3.trace
done

expect_equal "$(keys -n 3 --dist sequential | xargs)" "0 1 2"
expect_equal "$(keys -n 2 --dist sequential:2^63,1 | xargs)" "9223372036854775808 9223372036854775809"
expect_equal "$(keys -n 3 --dist sequential:1,-2 --type i32 | xargs)" "1 -1 -3"
expect_equal "$(keys -n 2 --dist sequential:0.25,0.5 --type f64 | xargs)" "0.25 0.75"
expect_equal "$(keys -n 99 --dist uniform:18446744073709551614,18446744073709551615 | sort -u | xargs)" \
    "18446744073709551614 18446744073709551615"
expect_equal "$(keys -n 99 --dist normal:9007199254740993,0.01 | sort -u)" 9007199254740993
expect_equal "$(keys -n 999 --dist zipf:1,5 | sort -u | xargs)" "1 2 3 4 5"

for type in u32 i32 f32 u64 i64 f64; do
    keys -n 3000 --type $type >drawn
    keys -n 3000 --type $type --order sorted -o sorted
    sort -g drawn | cmp - sorted
    keys -n 3000 --type $type --order reverse | tac | cmp - sorted
    keys sorted --type $type --order random >shuffled
    ! cmp -s shuffled sorted || fail "--order random left $type keys sorted"
    sort -g shuffled | cmp - sorted
    for format in trace text sosd npy raw; do
        gen-trace -n 3000 --type $type --to $format -q | keys --from $format --type $type - | cmp - drawn
    done
done

# Distinct keys are the first ones drawn, from a distribution and from a file alike.
keys -n 50000 --dist zipf:0.99,5000 >repeats
awk '!seen[$0]++' repeats >first
keys repeats --distinct | cmp - first
keys -n 2000 --dist zipf:0.99,5000 --distinct | cmp - <(sed 2000q first)
keys -n 1024 --dist uniform:0,1023 --distinct --order sorted | cmp - <(seq 0 1023)
keys -n 7 repeats | cmp - <(sed 7q repeats)

printf '%s\n' 5 -2 5 9 >four.txt
gen-trace --summary four.txt | tr -s ' ' | sed -n '1,10p; 13p; $p' >summary
diff - summary <<EOF
input four.txt
format text
type i64
keys 4
distinct 3
commonest 5, 2 times (50.00%)
least -2
median 5
greatest 9
order unsorted
 -2 1 ####################
 9 1 ####################
EOF
expect_equal "$(gen-trace --type f32 -n 999 --summary | awk '/#$/ { sum += $2 } END { print sum }')" 999

# Streaming takes constant memory, and what can't fit says so first.
is_sanitized || (
    ulimit -v 400000
    expect_equal "$(gen-trace -n 64M --dist sequential --to raw --threads 1 | wc -c)" 512000000
    expect_failure 1 "memory" gen-trace -n 64M --order sorted --threads 1
)

expect_failure 2 "only 1,024" gen-trace -n 2000 --dist uniform:0,1023 --distinct
expect_failure 2 "only 4,294,967,296" gen-trace -n 5G --dist uniform --type u32 --distinct
expect_failure 2 "out of reach" gen-trace -n 2000 --dist normal:0,100 --type i32 --distinct
expect_failure 2 "out of reach" gen-trace -n 100000 --dist zipf:3,1M --distinct
expect_failure 2 "out of reach" timeout 10 gen-trace -n 30M --dist normal:0,3e6 --type i32 --distinct
expect_equal "$(fact distinct -n 300K --dist normal:0,5e4 --type i32 --distinct)" 300,000
expect_failure 2 "only 2" gen-trace -n 3 --dist sequential:4294967294 --type u32
expect_failure 2 "only 16,777,217" gen-trace -n 20M --dist sequential --type f32
expect_failure 2 "outside the type's range" gen-trace --dist normal:-100,1
expect_failure 2 "outside the type's range" gen-trace --dist lognormal:100,1 --type f32
expect_failure 2 "must be keys of that type" gen-trace --dist uniform:0,2^32 --type u32
expect_failure 2 "must be keys of that type" gen-trace --dist uniform:0.5,3
expect_failure 2 "LOW must not be above HIGH" gen-trace --dist uniform:2,1
expect_failure 2 "SD must be above 0" gen-trace --dist normal:5,0
expect_failure 2 "'cauchy' is not one of normal, uniform" gen-trace --dist cauchy
expect_failure 2 "'x' in 'normal:1,x' is not a number" gen-trace --dist normal:1,x
expect_failure 2 "zipf:THETA,RANKS" gen-trace --dist zipf:0.99
expect_failure 2 "exponential[:MEAN]" gen-trace --dist exponential:1,2
expect_failure 2 "can't go with a FILE" gen-trace --dist uniform four.txt
expect_failure 2 "--from needs a FILE" gen-trace --from text
expect_failure 1 "No space left" gen-trace -o /dev/full

echo older >kept
expect_failure 2 "out of reach" gen-trace -n 2000 --dist normal:0,100 --type i32 --distinct -o kept
expect_equal "$(cat kept)" older
