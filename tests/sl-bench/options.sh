# The engines' options, --measure, wrong usage, and runs that can't fit.
. "${SOURCE_DIR:-.}/tests/sl-bench/helpers.bash"

gen-trace -n 1024 -o keys.trace

bench --engine tuned,classic --phases find --entries 0,32 --levels 4 --placement pool,cdf \
    --launch 1x1,3x1024 keys.trace
expect_equal "$(cells '' name | tr ';' ' ')" "$(echo sl-bench/tuned/find/entries:{0,32} \
    sl-bench/classic/find/placement:{pool,cdf}/launch:{1x1,3x1024})"
expect_equal "$(cells /classic/ levels)" 4

# With one level, the search for the kth key visits k nodes.
bench --engine classic --levels 1 --measure access keys.trace
expect_equal "$(cells /find rounds accesses mean_accesses p50_accesses p99_accesses max_accesses)" \
    "1024 524800 512.5 512 1014 1024"
expect_equal "$(cells /grow rounds)" ""
bench --engine tuned,lockfree --entries 0,1024 --phases find --measure access keys.trace
for engine in tuned lockfree; do
    (($(cells $engine/find/entries:1024 accesses) < $(cells $engine/find/entries:0 accesses))) ||
        fail "the entry table spares $engine no node"
done
for serial in '' --serial; do
    bench --engine $MAPS --measure time $serial --batch 300 keys.trace
    for engine in ${MAPS//,/ }; do
        read -r rounds total p50 p99 most \
            <<<"$(cells "$engine/find" rounds total_cycles p50_cycles p99_cycles max_cycles)"
        ((rounds == 1024 && p50 <= p99 && p99 <= most && most < total)) ||
            fail "$engine: $rounds $total $p50 $p99 $most"
    done
done

run=(sl-bench --device "$DEVICE" keys.trace)
while IFS='|' read -r options message; do
    # shellcheck disable=SC2086 # The options are several words.
    expect_failure 2 "$message" "${run[@]}" $options
    expect_equal "$(wc -l <failure.err) $(wc -c <failure.out)" "1 0"
done <<'END'
--bogus|unknown option '--bogus'
-x|unknown option '-x'
--re 3|ambiguous option '--re'
--repeat|--repeat needs a value
--serial=1|--serial takes no value
--repeat 0|--repeat: '0' is too small
--batch 1.5|--batch: '1.5' is not a count
--levels 33 --engine classic|--levels: '33' is too large
--engine tuned,|--engine: '' is not one of tuned, lockfree, classic, array
--engine tuned,tuned|'tuned' is given twice
--engine classic --launch 16|is not BLOCKSxTHREADS
--engine classic --launch 1x1025|1 to 1024 threads
--device gpu:x|--device: 'gpu:x'
--type u8|--type: 'u8'
--to csv -o x|--to: 'csv'
--to text|--to needs -o
--levels 8|--levels needs --engine classic
--engine classic --entries 8|--entries needs --engine tuned
--serial|--serial needs --measure
--rounds 3|--rounds needs churn
--measure time --measure access|exclude each other
--measure time --phases load|needs find
--measure time --engine array|does not offer --measure
--engine array --phases load,grow|does not offer insert
END
expect_failure 2 "'a\\x0ab\\x1b'" "${run[@]}" --report $'a\nb\e'
expect_failure 1 "no usable GPU" "${run[@]}" --device gpu:999

expect_failure 1 "absent.cdf: No such file" "${run[@]}" --model absent.cdf
expect_failure 1 "not a model file" "${run[@]}" --model keys.trace

# The header says how many keys will come, so the refusal does not wait for them.
expect_failure 1 "100,000,000,000 keys need about" sl-bench --device "$DEVICE" \
    < <(gen-trace -n 100G 2>/dev/null)
# A sanitizer's shadow memory does not fit under a ulimit.
limited=(bash -c 'ulimit -v 150000 && exec "$@"' - sl-bench --device cpu --threads 2 --repeat 1)
if "${limited[@]}" --version >/dev/null 2>&1; then
    expect_failure 1 "of host memory, but" "${limited[@]}" < <(gen-trace -n 5M 2>/dev/null)
    fitting=$(sed 's/.*; try \([0-9KM]*\) keys.*/\1/' failure.err)
    gen-trace -n "$fitting" | "${limited[@]}" >/dev/null || fail "$fitting keys did not fit"
fi
