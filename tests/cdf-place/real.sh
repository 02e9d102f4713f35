# Real files, which are lumpy and full of repeats.
. "${SOURCE_DIR:-.}/tests/cdf-place/helpers.bash"
need_real_files

# expect_keys 'COUNT DISTINCT LEAST GREATEST' ARGUMENT...
expect_keys() {
    place --engine sort,probe,tuned --values 4 --to text -o out.txt "${@:2}"
    expect_equal "$(wc -l <out.txt) $(uniq out.txt | wc -l) $(sed -n '1p;$p' out.txt | xargs)" "$1"
    gen-trace --to text "${@:2}" | expect_sorted out.txt
}

expect_keys "48184 41085 2 610407" "$DATA/ourairports_runway_airport_ids.txt"
expect_keys "113872 48974 15943 65595455" "$DATA/cloudPhysicsIO.txt"
expect_keys "42049 42049 501 99950" --column zip_code "$DATA/zipcodes.csv"
expect_keys "42049 33424 -176.787412 166.410291" --column longitude "$DATA/zipcodes.csv"
place --engine tuned,probe "$DATA/seattle_hourly_ts_uint32"
expect_equal "$(cells place$ ops)" 8759
place "$DATA/ycsb_load.txt"
expect_equal "$(cells place$ ops)" 1000

# Enough copies that a GPU takes the learned path, if it has the shared memory for it.
gen-trace -n 2^19 | place --values 8
usual=$(cells place$ method)
for file in cloudPhysicsIO.txt ourairports_runway_airport_ids.txt; do
    gen-trace "$DATA/$file" -o one.trace
    for _ in {1..11}; do cat one.trace; done | place --values 8
    expect_equal "$(cells place$ method)" "$usual"
done
