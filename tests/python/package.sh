# The Python package, on this build's library. PYTHON names an interpreter with more frameworks.
. "${SOURCE_DIR:-.}/tests/harness.bash"

export GPUCORE_LIBRARY=$BUILD_DIR/.libs/libgpucore.so PYTHONPATH=$SOURCE_DIR/python PYTHONDONTWRITEBYTECODE=1
! is_sanitized || skip "Python can't load a sanitized library"
[ -e "$GPUCORE_LIBRARY" ] || skip "this needs a shared build"
for python in ${PYTHON:-python3 /usr/bin/python3}; do
    if "$python" -c 'import hypothesis, numpy, pytest, sys; assert sys.version_info >= (3, 11)' 2>/dev/null; then
        "$python" -m pytest -q -rs -p no:cacheprovider --doctest-modules "$SOURCE_DIR"/{python,tests/python}
        exit
    fi
done
skip "no Python from 3.11 on has NumPy, pytest and Hypothesis"
