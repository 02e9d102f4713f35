# The engines tuned and sort, their output, and models saved and reused.
. "${SOURCE_DIR:-.}/tests/cdf-place/helpers.bash"

values=0
for type in u32 i32 f32 u64 i64 f64; do
    gen-trace -n 10K --type $type --to text -o keys.txt
    place --engine sort,probe,tuned --type $type --values $values --to text -o out.txt keys.txt
    expect_sorted out.txt <keys.txt
    values=$(((values + 4) % 12))
done
expect_equal "$(cells '' name)" "$(echo cdf-place/{sort/place,{probe,tuned}/{fit,place}} | tr ' ' ';')"

for count in 0 1 2 31 33; do
    gen-trace -n $count -o few.trace
    place --engine tuned,probe,sort --plot --to text -o out.txt few.trace 2>plot.txt ||
        fail "$(cat plot.txt)"
    expect_equal "$(cells 'place$|probe' ops)" $count
    gen-trace --to text few.trace | expect_sorted out.txt
done

# A sort by radix times no fit, yet reports and saves the model that a timed fit makes.
gen-trace -n 1000 -o small.trace
place --save-model untimed.cdf small.trace
expect_equal "$(cells fit$ ops) $(cells place$ ops method)" "0 1000 radix"
errors=$(cells place$ collisions max_rank_error)
cdf-place --device "$DEVICE" small.trace | grep -q 'times include no model' || fail "no remark"
place --device cpu --always-learn --save-model timed.cdf small.trace
expect_equal "$(cells fit$ ops) $(cells place$ ops method)" "1000 1000 learned"
expect_equal "$(cells place$ collisions max_rank_error)" "$errors"
cmp untimed.cdf timed.cdf
gen-trace -n 40K | place --device cpu
expect_equal "$(cells fit$ ops) $(cells place$ method)" "40000 learned"

printf '%s\n' 0 -0 1 -0 -inf >zeros.txt
for engine in tuned sort; do
    place --engine $engine --type f64 --to text -o out.txt zeros.txt
    expect_equal "$(xargs <out.txt | sed 's/\.0//g')" "-inf -0 -0 0 1"
done

# A model of 0, 10, 20 and 30 predicts the ranks 0, 0, 0, 0 and 4 for these.
seq 0 10 30 >line.txt
printf '%s\n' 1 2 2 3 30 >lumpy.txt
place --save-model line.cdf line.txt
place --model line.cdf --save-model copy.cdf lumpy.txt
cmp line.cdf copy.cdf
expect_equal "$(cells '' name collisions mean_displacement max_displacement mean_rank_error max_rank_error)" \
    "cdf-place/tuned/place 3 1.2 3 1 3"
seq -50 49 | place --type i32 --sample 5 --sampling stride --save-model made.cdf
cmp made.cdf "$SOURCE_DIR/data/version-1.cdf"

# The keys pass on through a pipe, and the report moves aside.
gen-trace -n 2^20 -o keys.trace
cdf-place --device "$DEVICE" --repeat 1 --plot -o - keys.trace 2>table.txt | gen-trace --to raw - >passed.raw
gen-trace --order sorted --to raw keys.trace | cmp - passed.raw
grep -q '^tuned  *fit+place .* yes' table.txt || fail "no total: $(cat table.txt)"
grep -q '^0.50 + \{30,40\}[#*o]\{1,4\}$' table.txt || fail "the median is off centre: $(cat table.txt)"

cdf-place --device "$DEVICE" --repeat 1 --report csv --no-verify --sample 2,9 --to text -o out.txt \
    lumpy.txt >report.csv
expect_equal "$(cells place/sample sample verified)" "2 0;9 0"
expect_sorted out.txt <lumpy.txt
