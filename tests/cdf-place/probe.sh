# The engine probe: its counters, its dump, its lists of options, and its reserve.
. "${SOURCE_DIR:-.}/tests/cdf-place/helpers.bash"

# The two knots are 0 and 80, and there are 8 slots and the reserve.
printf '%s\n' 80 0 25 20 75 >keys.txt
for search in binary eytzinger; do
    place --engine probe --sample 2 --scale 1.6 --search $search --batch 1 --dump dump.csv keys.txt
    expect_equal "$(xargs <dump.csv)" \
        "key,cdf,offset,slot 80,1,7,7 0,0,0,0 25,0.3125,2,2 20,0.25,2,3 75,0.9375,7,8"
    expect_equal "$(cells place$ collisions ideal_collisions mean_displacement max_displacement)" \
        "2 1 0.4 1"
done

gen-trace -n 20K -o keys.trace
place --engine probe --sample 3,1023,1024,9000 --scale 1,4 --search binary,eytzinger \
    --launch 16x64,1x33 keys.trace
expect_equal "$(cells /probe/place name | tr ';' ' ')" \
    "$(echo cdf-place/probe/place/sample:{3,1023,1024,9000}/scale:{1,4}/search:{binary,eytzinger}/launch:{16x64,1x33})"
# Neither the search nor the order of the claims changes these.
[[ $(cells place/sample:1023/scale:4 collisions mean_displacement) != *';'* ]] || fail "they vary"

# The first keys of a sorted file make nearly all keys collide.
gen-trace -n 100K --order sorted --dist exponential -o sorted.trace
place --engine probe --reserve 100K --sampling first sorted.trace
(($(cells place$ collisions) > 98000)) || fail "first: $(cells place$ collisions)"
for sampling in random stride; do
    place --engine probe --sampling $sampling sorted.trace
    (($(cells place$ collisions) < 25000)) || fail "$sampling: $(cells place$ collisions)"
done

# The message names the least reserve that works.
gen-trace -n 1M --dist uniform:7,7 -o equal.trace
run=(cdf-place --device "$DEVICE" --engine probe --scale 0.5 --dump failed.csv equal.trace)
expect_failure 1 "past the reserve of 10000 slots; use --reserve 500000," "${run[@]}"
expect_failure 1 "use --reserve 500000," "${run[@]}" --reserve 499999
[ ! -e failed.csv ] || fail "a failed run left its dump"
place --engine probe --scale 0.5 --reserve 500000 equal.trace
expect_equal "$(cells place$ collisions ideal_collisions mean_displacement max_displacement max_rank_error)" \
    "999999 999999 499999.5 999999 0"

# The combinations that fit are reported before the error, which names the reserve for them all.
gen-trace -n 1000 --dist uniform:7,7 -o few.trace
run=(cdf-place --device "$DEVICE" --engine 'probe,sort' --scale '0.5,4,0.25' --reserve 10 few.trace)
expect_failure 1 "at scale 0.25 the keys run past the reserve of 10 slots; use --reserve 750," \
    "${run[@]}" --report csv -o failed.trace
mv failure.out report.csv
expect_equal "$(cells place$\|place/s name verified)" \
    "cdf-place/probe/place/scale:4 1;cdf-place/sort/place 1"
[ ! -e failed.trace ] || fail "a failed run left its keys"
expect_failure 1 "past the reserve" "${run[@]}"
grep -qx 'Left out: probe/scale:0.5, which needs --reserve 500.' failure.out || fail "$(cat failure.out)"
expect_failure 1 "past the reserve" "${run[@]}" --report json
grep -q '"abandoned_cases": *2' failure.out || fail "the JSON does not say that it is incomplete"
place "${run[@]:1}" --reserve 750

# The ideal hash stands beside the collisions, whichever engine comes first.
cdf-place --device "$DEVICE" --repeat 1 --engine tuned,probe keys.trace >table.txt
grep -q 'ideal_collisions  *collisions' table.txt || fail "$(cat table.txt)"
