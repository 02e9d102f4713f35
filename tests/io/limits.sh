# With little memory, absurd and oversized input is refused quickly, and streams still flow.
. "${SOURCE_DIR:-.}/tests/harness.bash"

small() (
    ulimit -v 150000
    exec timeout 20 "$1" --threads 1 "${@:2}"
)
load() { small sl-bench --device cpu "$@"; }
small gen-trace --version >/dev/null 2>&1 || skip "the programs do not start under ulimit -v"

printf '\0\0\0\0\0\0\0\20keys....' >absurd_uint64
expect_failure 1 "claims 1152921504606846976 keys, and the limit is 2^40" load absurd_uint64
printf '\0\0\0\0\1\0\0\0keys....' >short_uint64
expect_failure 1 "claims 4294967296 keys of 8 bytes, but 8 bytes follow" load short_uint64
expect_failure 1 "4,294,967,296 keys need about" load --type u64 < <(cat short_uint64 /dev/zero)
expect_failure 1 "not enough host memory" load < <(cat short_uint64 /dev/zero)
expect_failure 1 "longer than the limit" load < <(tr '\0' 7 </dev/zero)
expect_failure 1 "binary data of no known format" load < <(tr '\0' '\1' </dev/zero)

ones() { head -n "$1" < <(yes 1); }
expect_failure 1 "holding 25,000,000 items needs 191 MiB" load < <(ones 25000000)
expect_equal "$(ones 25000000 | small gen-trace --to raw - | wc -c)" 200000000

# A header is enough to refuse a run, even where the keys themselves would fit.
header() { gen-trace -n "$1" 2>/dev/null | head -c 200; }
for program in sl-bench cdf-place pq-bench; do
    expect_failure 1 "10,000,000 keys need about" small $program --device cpu <(header 10M)
    expect_failure 1 "4,000,000,000 keys need about" small $program --device cpu --batch 2 <(header 4G)
    expect_failure 1 "1,000,000,000,000 keys need about" small $program --device cpu <(header 1000G)
done
