# Shortest paths, on graphs as files have them.
. "${SOURCE_DIR:-.}/tests/pq-bench/helpers.bash"

# paths FILE [OPTION]...: reached, max_distance and distance_sum.
paths() {
    pq "$@" --engine tuned,nearfar --report csv >report.csv
    local found
    found=$(cells tuned/sssp reached max_distance distance_sum)
    [ "$(cells nearfar/sssp reached max_distance distance_sum)" = "$found" ] && echo "$found"
}

# Repeated arcs, a cycle of weight 0, a loop, and nodes 5 and 6 out of reach.
printf '%s\n' 'c awkward' 'p sp 6 8' 'a 1 2 9' 'a 1 2 4' 'a 2 3 0' 'a 3 2 0' 'a 3 3 1' 'a 3 4 2' \
    'a 1 4 7' 'a 5 1 1' >awkward.gr
expect_equal "$(paths awkward.gr)" "4 6 14"
expect_equal "$(cells tuned/sssp ops)" 7
expect_equal "$(paths awkward.gr --source 6 --phases sssp)" "1 0 0"
expect_equal "$(pq awkward.gr --source 5 --batch 1 -o - --to text 2>table | xargs)" "0 1 5 5 7"

# No p line, ids from 0, and distances that need 64 bits.
printf '%s\n' 'a 0 1 5000000000' 'a 1 2 5000000000' >bare.gr
expect_equal "$(paths bare.gr --source 0)" "3 10000000000 15000000000"
expect_equal "$(paths bare.gr)" "2 5000000000 5000000000"

# A sum may pass 64 bits, and so may a path that is not the shortest; a distance may not.
huge=9000000000000000000
printf '%s\n' "a 1 2 $huge" "a 2 3 $huge" "a 3 2 $huge" >huge.gr
expect_equal "$(paths huge.gr)" "3 18000000000000000000 27000000000000000000"
echo "a 3 4 $huge" >>huge.gr
expect_failure 1 "distance of node 4" pq huge.gr

# A random graph with a hub, in batches that pop many nodes too early.
awk 'BEGIN { for (i = 0; i < 60000; i++) { x = (x * 1103 + 12347) % 1000003
    print "a", i % 7 ? x % 9973 + 1 : 2, int(x / 7) % 9973 + 1, x % 101 } print "a 1 2 3" }' >random.gr
expect_equal "$(paths random.gr --batch 1M)" "$(paths random.gr --batch 50)"
expect_equal "$(paths random.gr --delta 1)" "$(paths random.gr --delta 1M)"

# Each step along a chain pushes every leaf again, so the queue outgrows an item an arc.
awk 'BEGIN { for (i = 1; i < 60; i++) { print "a", i, i + 1, 1; print "a", i, 99, 400 - 2 * i }
    for (i = 100; i < 400; i++) print "a", 99, i, 100000 }' >again.gr
expect_equal "$(paths again.gr --delta 1000)" "361 100340 30104110"

DEVICE=cpu
printf '%s\n' 'p sp 2 1' 'a 1 2 -1' >negative.gr
expect_failure 1 "negative" pq negative.gr
expect_failure 1 "no node 7" pq awkward.gr --source 7
expect_failure 1 "no node 0" pq awkward.gr --source 0
expect_failure 2 "only the tuned engine" pq awkward.gr --engine tuned,sort
expect_failure 2 "needs a graph" pq --engine nearfar <<<1
expect_failure 2 "sssp" pq awkward.gr --phases hold
expect_failure 2 "--type can only be u64" pq awkward.gr --type u32
