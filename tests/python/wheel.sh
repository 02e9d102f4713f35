# The recipe of the wheel, without CUDA; it builds by setup.py from the source distribution, as pip does.
# It needs PyPI, micromamba and apt, so `make check-wheel` runs it apart.
. "${SOURCE_DIR:-.}/tests/harness.bash"
export MAKEFLAGS=

git init -q source
git -C "$SOURCE_DIR" ls-files -z | tar -C "$SOURCE_DIR" -c --null -T - | tar -x -C source
git -C source add .
git -C source -c user.name=test -c user.email=test@example.org commit -qm test
python3 -m venv fresh

# A build from source names all that it lacks, before it compiles anything. It needs no GSL.
expect_failure 1 "the build lacks what Debian calls: g++ pkg-config" \
    env CXX=absent PKG_CONFIG=absent-too fresh/bin/pip install ./source
expect_failure 1 "the build needs these" \
    env PKG_CONFIG_LIBDIR=/absent PKG_CONFIG_PATH= fresh/bin/pip install "git+file://$PWD/source"
expect_equal "$(sed -n 's/.*(Debian: \(.*\))$/\1/p' failure.err | xargs)" \
    "libxxhash-dev zlib1g-dev libzstd-dev libhwy-dev"

DIST_DIR=dist source/python/build-wheel.sh --without-cuda CFLAGS=-O0 CXXFLAGS=-O0 >build.log 2>&1 ||
    fail "$(tail -n 20 build.log)"
grep -qE 'platform tag: "manylinux_2_(17|2[0-8])_x86_64"' <(tr '\n' ' ' <build.log) ||
    fail "auditwheel says: $(tail -n 20 build.log)"
fresh/bin/pip install -q "dist/libgpucore-$(configured VERSION)-cp311-abi3-manylinux_2_28_x86_64.whl"
site=$(echo "$PWD"/fresh/lib/*/site-packages)
expect_equal "$(cd "$site" && find gpucore -name '*.py' -o -name '*.pyi' -o -name py.typed | sort)" \
    "$(git -C source/python ls-files gpucore | sort)"
rm -rf source

binaries=("$site"/gpucore/*.so "$site"/libgpucore.libs/*)
expect_equal "$(nm -D --defined-only "${binaries[@]}" | awk 'NF == 3 && $2 != "A" && $3 !~ /^gpucore_/ { print $3 }')" \
    PyInit__native
expect_equal "$(ldd "${binaries[0]}" | awk -v site="$site/" '$2 == "=>" && index($3, site) != 1 { print $1 }' |
    grep -vE '^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so')" ""
expect_equal "$(readelf -d "${binaries[@]}" | grep -E 'R(UN)?PATH' | grep -E '(\[|:)/')" ""

licences=$(echo "$site"/libgpucore-*.dist-info/licenses)
grep -q 'MIT License' "$licences/LICENSE"
grep -q 'Yann Collet' "$licences/xxhash.txt"
sed '/^The CUDA runtime/Q' "$licences/NOTICE" | grep -oE '[a-z0-9.-]+\.txt' | while read -r name; do
    [ -s "$licences/$name" ] || fail "the wheel lacks $name"
done

# So many keys go to Highway.
expect_equal "$(fresh/bin/python -c 'import gpucore, numpy
x = numpy.random.default_rng(1).random(100_000)
print(gpucore.__version__, (gpucore.sort(x) == numpy.sort(x)).all())')" "$(configured VERSION) True"
