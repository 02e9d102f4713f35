# Public files whose answers were computed apart from this project.
. "${SOURCE_DIR:-.}/tests/pq-bench/helpers.bash"
need_real_files

pq "$DATA/rome99.gr" --report csv >report.csv
expect_equal "$(cells tuned/sssp reached max_distance distance_sum verified)" "3353 69102 116006476 1"

pq "$DATA/cloudPhysicsIO.txt" --batch 5000 -o popped.txt --to text >table
sort -n "$DATA/cloudPhysicsIO.txt" | cmp - popped.txt
