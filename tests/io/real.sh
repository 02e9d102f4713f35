# Real files, against answers that were computed apart: as they are, piped and compressed.
. "${SOURCE_DIR:-.}/tests/harness.bash"
need_real_files

# facts FILE [OPTION]...: the count, the distinct count, the least and the greatest.
facts() {
    gen-trace --to text "${@:2}" "$DATA/$1" >keys
    gzip -1 <"$DATA/$1" | gen-trace --to text "${@:2}" - | cmp - keys || return
    LC_ALL=C sort -nu keys >distinct
    echo "$(wc -l <keys) $(wc -l <distinct) $(head -n 1 distinct) $(tail -n 1 distinct)"
}

expect_equal "$(facts ourairports_runway_airport_ids.txt)" "48184 41085 2 610407"
expect_equal "$(facts cloudPhysicsIO.txt)" "113872 48974 15943 65595455"
expect_equal "$(facts zipcodes.csv --column zip_code)" "42049 42049 501 99950"
expect_equal "$(facts zipcodes.csv --column Longitude)" "42049 33424 -176.787412 166.410291"
expect_equal "$(facts seattle_hourly_ts_uint32)" "8759 8759 1262307600 $((1262307600 + 8758 * 3600))"
expect_failure 1 "several columns: 'zip_code', 'latitude'" gen-trace "$DATA/zipcodes.csv"

gen-trace --to text "$DATA/ycsb_load.txt" |
    cmp - <(sed -n 's/^INSERT usertable user\([0-9]*\) .*/\1/p' "$DATA/ycsb_load.txt")
cat "$DATA/ycsb_load.txt" "$DATA/ycsb_run_a.txt" | gen-trace --summary - >summary
grep -q 'find.* 507' summary || fail "no 507 finds: $(cat summary)"
grep -q 'put.* 493' summary || fail "no 493 puts: $(cat summary)"
