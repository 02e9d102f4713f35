# The promises to those who built on the release: its binaries, sources, flags, seeds, files and
# JSON fields go on working. It builds the release from git, so `make check-release` runs it apart.
. "${SOURCE_DIR:-.}/tests/harness.bash"

release=f3512a7
here=$SOURCE_DIR/tests/release
[ -e "$BUILD_DIR/.libs/libgpucore.so" ] || fail "this needs a shared build"

mkdir old
git -C "$SOURCE_DIR" archive $release | tar -x -C old
(cd old && autoreconf --install && ./configure --without-cuda --disable-static CFLAGS='-O1 -g' &&
    MAKEFLAGS='' make -j "$(nproc)") >build.log 2>&1 || fail "$(tail build.log)"

# breaks SOURCE BUILD LATER_SOURCE LATER_BUILD: the lines of abidiff's report that are not harmless.
# A struct that starts with its size may grow at its end, past its padding. Nothing else may change.
breaks() {
    abidiff --no-added-syms --leaf-changes-only --fail-no-debug-info --suppressions "$here/private.abignore" \
        --drop-private-types --headers-dir1 "$1/lib/include" --headers-dir2 "$3/lib/include" \
        {"$2","$4"}/.libs/libgpucore.so >abi.txt || (($? % 4 == 0)) || echo "abidiff could not compare the libraries"
    awk '/^$|^(Leaf changes|Changed leaf types) summary:|summary: 0 Removed, 0 Changed/ { next }
        /^.struct gpc_[a-z]+_(options|stats|info|batch) at / { end = ""; next }
        /^  type size changed from / { end = $5; next }
        /^  [0-9]+ data member insertions?:/ { next }
        end != "" && match($0, /, at offset [0-9]+/) && substr($0, RSTART + 12, RLENGTH - 12) + 0 >= end + 0 { next }
        { print }' abi.txt
}
[ -z "$(breaks old old "$SOURCE_DIR" "$BUILD_DIR")" ] || fail "the binary interface has changed: $(cat abi.txt)"
[ -n "$(breaks "$SOURCE_DIR" "$BUILD_DIR" old old)" ] || fail "the check passes a library that lacks functions"

for example in old/examples/*.c old/examples/*.cc; do
    compiler=cc
    [[ $example == *.c ]] || compiler=c++
    $compiler -Iold/lib/include "$example" -Lold/.libs -lgpucore -o example
    diff <(seq 10 | LD_LIBRARY_PATH=old/.libs ./example 2>&1) \
        <(seq 10 | CUDA_VISIBLE_DEVICES='' LD_LIBRARY_PATH=$BUILD_DIR/.libs ./example 2>&1) ||
        fail "the binary of $example gives another result"
done
if grep -q 'HAVE_CUDA 1' "$BUILD_DIR/config.h"; then
    read -ra nvcc <<<"$(configured NVCC)"
    for example in old/examples/*.cu; do
        "${nvcc[@]}" -std=c++17 -arch=sm_90 -I"$SOURCE_DIR/lib/include" "$example" \
            -L"$BUILD_DIR/.libs" -lgpucore -o example
    done
fi

flags() {
    "$1" --help | grep -oE '^  (-[a-z],|   ) --[a-z0-9-]+' | sort
}
for program in gen-trace sl-bench cdf-place pq-bench bench-plot; do
    expect_equal "$(comm -23 <(flags old/bin/$program) <(flags $program))" ""
done

# report PROGRAM [ARGUMENT]...: a line for each field, with its value unless that is a measurement.
report() {
    "$@" --device cpu --threads 1 --repeat 1 --report json | jq -r '
        def lines($of): to_entries[] | "field \($of) \(.key) \(
            if .key | test("time|second|bytes|date|version|executable|device_|load_avg|mhz")
            then .value | type else .value end)";
        (.context | lines("context")), (.benchmarks[] | lines(.name))'
}
export -f report
export DATA_FILES=$PWD/old/data CORPUS=$PWD/old/tests/trace/corpus

compare() {
    PATH=$PWD/old/bin:$PATH bash -o pipefail -c "$1" >before 2>errors || fail "$1: $(cat errors)"
    bash -o pipefail -c "$1" >after 2>errors || fail "$1: $(cat errors)"
    [ -s before ] || fail "$1 printed nothing"
    if [[ $1 == *"report "[a-z]*-* && $1 != *--report* ]]; then
        expect_equal "$(comm -23 <(sort before) <(sort after))" ""
    else
        cmp before after || fail "$1 gives another result"
    fi
}

while read -r line; do
    for type in u32 i32 f32 u64 i64 f64; do
        for law in normal uniform lognormal exponential zipf:0.9,1000 clustered sequential; do
            typed=${line//TYPE/$type}
            compare "${typed//DISTRIBUTION/$law}" </dev/null
            [[ $line == *DISTRIBUTION* ]] || break
        done
        [[ $line == *TYPE* ]] || break
    done
done < <(grep -v '^#' "$here/commands")
