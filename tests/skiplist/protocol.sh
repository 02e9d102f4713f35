# Spin searches every schedule of the protocol's model, and must catch each fault planted in it.
. "${SOURCE_DIR:-.}/tests/harness.bash"

! is_sanitized || skip "the model uses none of the build"
command -v spin >/dev/null || skip "Spin is not installed"

# explore MODEL DEFINITION...: for a failed assertion, or a cycle.
explore() {
    spin "${@:2}" -a "$SOURCE_DIR/tests/skiplist/$1.pml"
    cc -O2 -w -DNP -DNOFAIR -DMEMLIM=4096 pan.c -o pan
    ./pan -l -n -w24 >result
    ! grep -qE 'too small|MEMLIM' result || fail "the search was cut short: $(cat result)"
}

# search THREADS OPS KINDS POOL FAULT
search() {
    explore protocol -DTHREADS="$1" -DOPS="$2" -DKINDS="$3" -DPOOL="$4" -DFAULT="$5"
}

for crowd in "3 1 3 6" "3 1 3 1" "2 2 3 6" "2 1 5 6"; do
    # shellcheck disable=SC2086 # The crowd is several words.
    search $crowd 0
    grep -q 'errors: 0' result || fail "$crowd: $(cat result)"
    grep 'states, stored' result
done

for fault in 1 2 3 4 5; do
    search 3 1 3 6 $fault
    verdict='assertion violated'
    [ $fault != 5 ] || verdict='non-progress cycle'
    grep -q "^pan:1: $verdict" result || fail "fault $fault went unnoticed: $(cat result)"
done

for fault in 0 1 2; do
    explore fill -DFAULT=$fault
    verdict='^pan:1: assertion violated'
    [ $fault != 0 ] || verdict='errors: 0'
    grep -q "$verdict" result || fail "the filling of slots, with fault $fault: $(cat result)"
done
