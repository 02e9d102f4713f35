# Stable and descending sorts, the bits in use, and the phase search.
. "${SOURCE_DIR:-.}/tests/cdf-place/helpers.bash"

both=(--engine "tuned,sort" --phases "fit,place,search")
for type in u32 i32 f32 u64 i64 f64; do
    gen-trace -n 70K --type $type --dist zipf:0.8,5000 --to text -o keys.txt
    [[ $type == u* ]] || printf '%s\n' -7 0 -7 >>keys.txt
    place "${both[@]}" --type $type --stable --values 4 --always-learn keys.txt
    place "${both[@]}" --type $type --stable --values 8 --descending --always-learn \
        --to text -o out.txt keys.txt
    tac out.txt >reversed.txt
    gen-trace --type $type --to text keys.txt | expect_sorted reversed.txt
done
expect_equal "$(cells '' name)" "$(echo cdf-place/{tuned/{fit,place,search},sort/{place,search}} | tr ' ' ';')"
expect_equal "$(cells search$ ops stable descending)" "70003 1 1"

printf '%s\n' 0 -0 1 -0 0 -inf | place "${both[@]}" --type f32 --descending
for count in 0 1 2; do
    gen-trace -n $count | place "${both[@]}" --stable
done

gen-trace -n 70K --dist uniform:0,1048575 -o narrow.trace
place --engine tuned,sort --phases search --bits 20 --stable --values 4 --descending narrow.trace
expect_equal "$(cells '' name bits)" "cdf-place/tuned/search 20;cdf-place/sort/search 20"
place --engine tuned,probe --phases place narrow.trace
expect_equal "$(cells '' name)" "cdf-place/tuned/place;cdf-place/probe/place"

run=(cdf-place --device "$DEVICE" --bits)
expect_failure 1 "the key at index 1 is 8" "${run[@]}" 3 <(printf '7\n8\n')
expect_failure 1 "the key at index 0 is -1" "${run[@]}" 64 <(echo -1)
expect_failure 1 "--bits is for integers" "${run[@]}" 8 <(echo 0.5)
expect_failure 1 "more than u32 keys have" "${run[@]}" 33 --type u32 <(echo 1)
