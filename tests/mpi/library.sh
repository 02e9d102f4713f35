# libgpucore-mpi on 1, 2, 3 and 5 ranks, or on those in GPUCORE_TEST_RANKS.
. "${SOURCE_DIR:-.}/tests/mpi/helpers.bash"

for ranks in ${GPUCORE_TEST_RANKS:-1 2 3 5}; do
    on "$ranks" "$BUILD_DIR/tests/mpi/library" | grep "^$ranks ranks passed"
done
