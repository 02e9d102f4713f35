# The MPI programs give what their twins give.
. "${SOURCE_DIR:-.}/tests/mpi/helpers.bash"

quick=(--device "$DEVICE" --repeat 1 --quiet)
gen-trace -n 30000 --type i64 --dist zipf:0.9,20000 --to npy -o keys.npy --quiet
gen-trace keys.npy --to text -o keys.txt --quiet
gen-trace -n 3000 --workload A -o a.gpt --quiet

# Slices of an array, and text that one rank deals out.
cdf-place "${quick[@]}" keys.npy --descending --to npy -o twin.npy >/dev/null
for way in '1 keys.txt' '2 keys.npy' '3 keys.txt' '5 keys.npy'; do
    on "${way% *}" cdf-place-mpi "${quick[@]}" "${way#* }" --type i64 --descending --stable --values 4 \
        --engine tuned,sort --to npy -o sorted.npy --report csv >report.csv
    cmp twin.npy sorted.npy
    expect_equal "$(cells /place verified)" 1
    awk '$1 < 1 || $1 > 1.03 { exit 1 }' RS=';' <<<"$(cells /place balance)" || fail "uneven: $way"
done
[[ $(cells tuned/place partition_seconds exchange_seconds local_seconds) =~ ^([0-9.e-]+\ ?){3}$ ]] ||
    fail "the report lacks the times of the parts"
expect_equal "$(seq 2 | on 3 cdf-place-mpi "${quick[@]}" --descending --to text -o - 2>/dev/null | xargs)" "2 1"

for way in '1 keys.npy' '2 a.gpt' '3 keys.txt' '5 keys.npy'; do
    sl-bench "${quick[@]}" "${way#* }" --report csv >report.csv
    wanted=$(cells 'tuned/(load|find|run)' name verified)
    on "${way% *}" sl-bench-mpi "${quick[@]}" "${way#* }" --engine tuned,lockfree --report csv >report.csv
    expect_equal "$(cells 'tuned/(load|find|run)' name verified | sed s,-mpi,,g)" "$wanted"
done
sl-bench "${quick[@]}" a.gpt --to npy -o twin.npy >/dev/null
on 3 sl-bench-mpi "${quick[@]}" a.gpt --batch 500 --to npy -o left.npy >/dev/null
cmp twin.npy left.npy
on 3 sl-bench-mpi "${quick[@]}" keys.npy --phases append,churn --batch 1000 --report csv >report.csv
expect_equal "$(cells 'append|churn' verified)" 1
awk '$1 > 1.5 { exit 1 }' <<<"$(cells append balance)" || fail "the borders stayed"
on 2 sl-bench-mpi "${quick[@]}" keys.npy >table
grep -q 'so it skips: scan' table || fail "no remark on scans"

# One rank alone speaks.
expect_equal "$(on 3 sl-bench-mpi --version | cut -d ' ' -f 1)" sl-bench-mpi
expect_failure 2 'for cdf-place alone' on 2 cdf-place-mpi --engine probe keys.npy
expect_equal "$(grep -c 'for cdf-place alone' failure.err)" 1
echo x >>keys.txt
expect_failure 1 keys.txt:30001 on 2 cdf-place-mpi keys.txt -o none.txt

# The second rank is killed once it has worked for a second of processor time.
mkdir out
# shellcheck disable=SC2016
if on 2 bash -c '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || ulimit -t 1; exec "$@"' - \
    cdf-place-mpi --device "$DEVICE" keys.npy --repeat 100000 --to npy -o out/sorted.npy >killed.log 2>&1; then
    fail "the job outlived a rank"
else
    [ $? != 124 ] || fail "the job hung"
fi
expect_equal "$(ls -A out none.txt 2>/dev/null)" out:
