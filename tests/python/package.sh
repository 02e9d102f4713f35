# The Python package of this build. PYTHON names an interpreter with more frameworks.
. "${SOURCE_DIR:-.}/tests/harness.bash"

export PYTHONPATH=$BUILD_DIR/python PYTHONDONTWRITEBYTECODE=1
! is_sanitized || skip "Python can't load a sanitized library"
[ -e "$PYTHONPATH/gpucore/_native.abi3.so" ] || skip "this needs a shared build, and Python's headers"
for python in ${PYTHON:-python3 /usr/bin/python3}; do
    if "$python" -c 'import hypothesis, numpy, pytest, sys; assert sys.version_info >= (3, 11)' 2>/dev/null; then
        "$python" -m pytest -q -rs -p no:cacheprovider --doctest-modules --doctest-ignore-import-errors \
            "$PYTHONPATH/gpucore" "$SOURCE_DIR/tests/python"
        exit
    fi
done
skip "no Python from 3.11 on has NumPy, pytest and Hypothesis"
