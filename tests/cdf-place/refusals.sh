# Wrong usage, bad input, and outputs that fail.
. "${SOURCE_DIR:-.}/tests/cdf-place/helpers.bash"

gen-trace -n 1000 -o keys.trace
run=(cdf-place --device "$DEVICE" --repeat 1)
while IFS='|' read -r options message; do
    # shellcheck disable=SC2086 # The options are several words.
    expect_failure 2 "$message" "${run[@]}" $options keys.trace
done <<'END'
--values 2|--values: '2' is not one of 0, 4, 8
--sample 1|--sample: '1' is too small
--engine probe --scale 1,0|must be above 0
--scale 2|--scale needs --engine probe
--launch 1x1|--launch needs --engine probe or --log2
--engine sort --always-learn|--always-learn needs --engine tuned
--engine sort --plot|--plot needs --engine tuned or probe
--engine probe -o x|-o needs --engine tuned or sort
--engine probe --scale 1,2 --dump x|--dump needs one value
--model x --sample 9|--model replaces the fit
--engine probe --stable|--stable needs --engine tuned or sort
--engine probe --phases search|search needs --engine tuned or sort
--bits 0|--bits: '0' is too small
--to text|--to needs -o
-o - --save-model -|only one of
-o x --save-model x|only one of
--log2|--log2 reads no input
END
expect_failure 2 "--engine can't go with --log2" "${run[@]}" --log2 --engine sort
expect_failure 2 "--batch can't go with --log2" "${run[@]}" --log2 --batch 5

place --save-model keys.cdf keys.trace
head -c 100 keys.cdf >cut.cdf
expect_failure 1 "cut.cdf: not a model file" "${run[@]}" --model cut.cdf keys.trace
expect_failure 1 "the model is of u64 keys" "${run[@]}" --model keys.cdf <(echo -1)
expect_failure 1 "has the operation 'find'" "${run[@]}" <(gen-trace -n 100 --workload c)
expect_failure 1 "100,000,000,000 keys need about" "${run[@]}" <(gen-trace -n 100G 2>/dev/null)

echo older | tee old.trace >old.cdf
head -c 5000 keys.trace >cut.trace
expect_failure 1 cut.trace "${run[@]}" -o old.trace --save-model old.cdf cut.trace
expect_equal "$(cat old.*)" $'older\nolder'
for option in -o --save-model --dump; do
    expect_failure 1 "No space left" "${run[@]}" --engine tuned,probe $option /dev/full keys.trace
done
