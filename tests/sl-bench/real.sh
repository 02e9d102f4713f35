# Real files, against answers that were computed apart.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"
need_real_files
ln -s "$DATA" data

bench --engine $MAPS,array data/cloudPhysicsIO.txt
expect_equal "$(cells '/(load|find)' ops hits size)" "113872 48974 48974;113872 113872 48974"
bench --engine $MAPS,array --type u32 --placement cdf data/ourairports_runway_airport_ids.txt
expect_equal "$(cells /load ops size)" "48184 41085"
bench --column longitude --phases load,scan -o keys.txt --to text data/zipcodes.csv
expect_equal "$(wc -l <keys.txt) $(sed -n '1p;$p' keys.txt | xargs)" "33424 -176.787412 166.410291"
bench data/seattle_hourly_ts_uint32
expect_equal "$(cells /load size key_type)" "8759 u32"
bench --engine $MAPS data/ycsb_load.txt data/ycsb_run_a.txt
expect_equal "$(cells '' phase ops hits size)" "load 1000 1000 1000;run 1000 507 1000"
expect_failure 1 "graph" sl-bench --device "$DEVICE" data/rome99.gr
