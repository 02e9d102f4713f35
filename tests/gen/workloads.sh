# gen-trace's workloads: their mixes, and which keys they pick.
. "${SOURCE_DIR:-.}/tests/harness.bash"

# operations ARGUMENT...: writes "PHASE BATCH OPERATION KEY LENGTH" lines to the file ops.
operations() {
    gen-trace "$@" | "${BUILD_DIR:-$SOURCE_DIR/build}/tests/gen/dump" >ops
}

# expect_near GOT WANTED TOLERANCE
expect_near() {
    awk "BEGIN { exit !(($1 - $2) ^ 2 <= $3 ^ 2) }" ||
        fail "line ${BASH_LINENO[0]}: got $1, wanted $2 within $3"
}

# The percentage of the run that is operation $1.
share_of() {
    awk -v op="$1" '$1 == "run" { all++; some += $3 == op } END { print 100 * some / all }' ops
}

# The run's "COUNT KEY" lines, hottest first.
by_heat() {
    awk '$1 == "run" { count[$4 ""]++ } END { for (key in count) print count[key], key }' ops | sort -nr
}

# The percentage of the run that goes to its $1 hottest keys.
top_share() {
    by_heat | awk -v top="$1" '{ all += $1 } NR <= top { some += $1 } END { print 100 * some / all }'
}

# Replays the batches on a set. Prints the percentage of the run's picks that ask for an absent key,
# and the number of its inserts whose key was ever seen before.
replay() {
    awk 'function settle(k) { for (k in change) if (change[k]) live[k]; else delete live[k]; delete change }
        $1 $2 != batch { settle(); batch = $1 $2 }
        { key = $4 "" }
        $3 == "insert" { stale += $1 == "run" && key in seen; change[key] = 1 }
        $3 != "insert" { picks++; misses += !(key in live) }
        $3 == "erase" { change[key] = 0 }
        { seen[key] }
        END { print picks ? 100 * misses / picks : 0, stale + 0 }' ops
}

while read -r name op share other other_share; do
    operations -n 1000 --ops 40000 --batch 1000 --workload "$name"
    expect_equal "$(cut -d ' ' -f 1 ops | uniq -c | xargs)" "1000 load 40000 run"
    expect_near "$(share_of "$op")" "$share" 1
    expect_near "$(share_of "$other")" "$other_share" 1
    expect_equal "$(replay)" "0 0"
done <<EOF
a find 50 put 50
b find 95 put 5
c find 100 put 0
d find 95 insert 5
e scan 95 insert 5
f find 66.7 put 33.3
EOF

# In F, a put follows a find of its key, however small the batches are.
operations -n 1000 --workload f --batch 1
expect_equal "$(awk '$3 == "put" { puts++; odd += last != "find" $4 } { last = $3 $4 }
    END { print (puts > 300), odd }' ops)" "1 0"

operations -n 100 --ops 20000 --workload e
expect_equal "$(awk '$3 == "scan" { print $5 }' ops | sort -nu | xargs)" "$(seq 100 | xargs)"

operations -n 1000 --ops 400000 --workload c --access zipf:0.99
expect_near "$(top_share 1)" 12.94 0.2
expect_near "$(top_share 10)" 38.25 0.3
expect_equal "$(by_heat | cut -d ' ' -f 2 | sort)" "$(awk '$1 == "load" { print $4 }' ops | sort)"
hottest=$(gen-trace -n 1M --workload c --access zipf --summary | sed -n 's/^  commonest.*(\(.*\)%)/\1/p')
expect_near "$hottest" 6.50 0.1

# YCSB's hottest key has 1 / 26.469 of the draws, and an even part of the far ranks'.
operations -n 1000 --ops 200000 --workload c
expect_near "$(top_share 1)" 3.85 0.2

operations -n 1000 --ops 100000 --mix find=1
expect_equal "$(by_heat | wc -l)" 1000
expect_near "$(top_share 1)" 0.13 0.03

# The hot keys of sorted keys are not the least ones; the latest are the last loaded.
operations -n 1000 --dist sequential --workload c --access zipf:2 --ops 10000
[ "$(by_heat | awk 'NR <= 5 && $2 < 5' | wc -l)" -lt 2 ] || fail "Zipf's ranks follow the keys"
operations -n 1000 --dist sequential --workload c --access latest --ops 50000
expect_equal "$(by_heat | awk 'NR <= 3 { print $2 }' | xargs)" "999 998 997"
operations -n 10 --dist sequential --workload d --ops 20000 --batch 1
expect_near "$(awk '$3 == "insert" { last = $4 } $3 == "find" { all++; near += last - $4 < 10 }
    END { print 100 * near / all }' ops)" 46 4

# The run does not repeat the load's draws.
operations -n 1000 --dist uniform:1,1000 --workload c --access uniform
expect_near "$(awk '$1 == "load" { key[NR] = $4 } $1 == "run" { same += key[NR - 1000] == $4 }
    END { print same }' ops)" 0 10

for access in uniform zipf ycsb latest; do
    operations -n 2000 --type i32 --ops 20000 --batch 50 --access $access \
        --mix find=4,insert=2,erase=2,next=1,previous=1 --miss 0.25
    read -r missed stale <<<"$(replay)"
    expect_near "$missed" 25 1.5
    expect_equal "$stale" 0
    expect_equal "$(cut -d ' ' -f 1,2 ops | uniq | wc -l)" 401
done

# New keys are found wherever the loaded ones leave room.
seq 10 10 100000 >gaps.txt
operations gaps.txt --mix insert=1 --ops 5000
expect_equal "$(replay) $(awk '$4 < 10 || $4 > 100000' ops | wc -l)" "0 0 0"
printf '%s\n' 0 18446744073709551615 >ends.txt
printf '%s\n' 18446744073709551614 18446744073709551615 >top.txt
for keys in ends.txt top.txt "-n 0" "-n 50 --dist zipf:1,10" "-n 5 --dist sequential:7,0 --type f32"; do
    # shellcheck disable=SC2086 # Some are several words.
    operations $keys --mix insert=1 --ops 70000
    expect_equal "$(replay) $(grep -c ^run ops)" "0 0 70000"
done

# Erasing every key leaves only misses.
operations -n 10 --mix erase=1 --ops 20 --batch 1
expect_equal "$(replay)" "50 0"

operations -n 100 --mix insert=1,pop=1 --ops 10000
expect_near "$(share_of pop)" 50 2

for threads in 1 5; do
    gen-trace -n 50000 --type u32 --mix find=3,insert=1,erase=1,scan=1 --access zipf --miss 0.1 \
        --batch 20000 --threads $threads -o $threads.trace
done
cmp 1.trace 5.trace

expect_failure 2 "'g' is not one of" gen-trace --workload g
expect_failure 2 "exclude each other" gen-trace --workload a --mix find=1
expect_failure 2 "'fetch' is not one of" gen-trace --mix fetch=1
expect_failure 2 "names find twice" gen-trace --mix find=1,find=2
expect_failure 2 "needs a weight" gen-trace --mix find
expect_failure 2 "sum above 0" gen-trace --mix find=0
expect_failure 2 "THETA of 0 or more" gen-trace --workload a --access zipf:-1
expect_failure 2 "from 0 to 1" gen-trace --workload a --miss 1.5
expect_failure 2 "--ops needs --workload or --mix" gen-trace --ops 5
expect_failure 2 "needs --to trace" gen-trace --workload a --to text
expect_failure 1 "need bare keys" gen-trace --workload a 1.trace
