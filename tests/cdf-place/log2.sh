# --log2: which logarithms are exact, and where the others first fail.
. "${SOURCE_DIR:-.}/tests/cdf-place/helpers.bash"

place --log2
expect_equal "$(cells '' name ops launch)" \
    "$(printf 'cdf-place/%s/log2 262143 1x1\n' clz float double | paste -sd ';')"
expect_equal "$(cells 'clz|float' histogram_exact first_wrong)" "1 none;1 33554431"
# Where a double fails depends on the maths library, but it can't hold 2^54 - 1. CUDA's falls short
# at some powers of two.
wrong=$(cells double first_wrong)
((wrong < 1 << 54 && ((wrong & (wrong + 1)) == 0 || (wrong & (wrong - 1)) == 0))) || fail "$wrong"
expect_equal "$(cells double histogram_exact)" $((wrong > 262144))

place --log2=2^25 --launch 64x32
expect_equal "$(cells 'clz|float' histogram_exact)" "1;0"
place --log2=2 --launch 1x1,2x1024
expect_equal "$(cells clz name ops histogram_exact)" \
    "cdf-place/clz/log2/launch:1x1 1 1;cdf-place/clz/log2/launch:2x1024 1 1"

cdf-place --device "$DEVICE" --repeat 1 --log2=2 >table.txt
grep -q 'checking [1-9]' table.txt || fail "the search for wrong arguments took no time"
