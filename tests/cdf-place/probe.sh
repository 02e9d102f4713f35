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
