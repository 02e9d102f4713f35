# A model from cdf-place, fitting or not, changes no answer.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"

gen-trace -n 5000 -o keys.trace
cdf-place --device "$DEVICE" --repeat 1 --save-model right.cdf keys.trace >/dev/null
seq 100 | cdf-place --device "$DEVICE" --repeat 1 --save-model wrong.cdf >/dev/null

for model in right wrong; do
    bench --engine $MAPS --placement cdf --model $model.cdf --measure access keys.trace
    cells /tuned/find accesses >$model.accesses
done
(($(cat right.accesses) < $(cat wrong.accesses))) || fail "the model is not used"

seq 100 >keys.txt
expect_failure 1 "the model is of u64 keys, but the input has u32" \
    sl-bench --device "$DEVICE" --type u32 --model right.cdf keys.txt
