# Users' own engines: the example, copies of it with faults, and one on the GPU.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"

# plugin NAME [SED-SCRIPT]
plugin() {
    sed "${2:-}" "$SOURCE_DIR/examples/map_engine.cc" |
        c++ -std=c++17 -shared -fPIC -I"$SOURCE_DIR/lib/include" -x c++ - -o "$1.so"
}

plugin map
gen-trace -n 3000 --type f32 -o keys.trace
bench --engine ./map.so,tuned --phases load,find,miss,scan,grow,mix,erase,window keys.trace
expect_equal "$(cells /map/ phase hits size verified)" "$(cells /tuned/ phase hits size verified)"
gen-trace -n 500 --mix find=4,put=2,erase=1,scan=1 --batch 64 | bench --engine map.so
expect_equal "$(cells '' phase verified)" "load 1;run 1"
gen-trace -n 500 --mix next=1 | sl-bench --device "$DEVICE" --engine map.so >table
grep -q "map engine lacks next, so it skips: run" table || fail "no remark: $(cat table)"

plugin reader 's/kinds = WRITES | /kinds = /; /table.export_pairs/d'
sl-bench --device "$DEVICE" --engine reader.so keys.trace >table
grep -q "lacks insert, erase, so it skips: grow, mix, erase" table || fail "no remark: $(cat table)"
grep -q "exports no pairs" table || fail "no remark: $(cat table)"
expect_failure 2 "which -o needs" sl-bench --engine reader.so keys.trace -o left
expect_failure 2 "'map' is given twice" sl-bench --engine reader.so,map.so keys.trace

plugin wrong 's/pairs.lower_bound/pairs.upper_bound/'
expect_failure 3 "map gave a wrong answer in phase scan" sl-bench --device "$DEVICE" --engine wrong.so keys.trace
plugin later 's/version = GPC_ENGINE_VERSION/& + 1/'
expect_failure 1 "has version 2" sl-bench --engine later.so keys.trace
cc -shared -x c /dev/null -o empty.so
expect_failure 1 "gpc_engine_entry" sl-bench --engine empty.so keys.trace
expect_failure 1 "absent.so" sl-bench --engine absent.so keys.trace

if [ "$(cells '' device)" = gpu ]; then
    nvcc -arch=native -shared -Xcompiler -fPIC -I"$SOURCE_DIR/lib/include" \
        "$SOURCE_DIR/tests/sl-bench/array_plugin.cu" -o sorted.so
    gen-trace -n 100K --distinct | bench --engine sorted.so,map.so
    expect_equal "$(cells /sorted/ phase hits)" "load 100000;find 100000;miss 0"
fi
