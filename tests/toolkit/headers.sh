# The public headers under a folder: each compiles alone, and all do together, in both orders.
. "${SOURCE_DIR:-.}/tests/harness.bash"

include=${1:-$SOURCE_DIR/lib/include}
read -ra mpi_flags <<<"$(configured MPI_CFLAGS)"
flags=(-I"$include" "${mpi_flags[@]}" -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
plain=() for_kernels=()
for header in "$include"/gpucore.h "$include"/gpucore/*.{h,cuh}; do
    case $header in
    *.cuh) for_kernels+=("${header#"$include/"}") ;;
    */mpi.h) [ ${#mpi_flags[@]} = 0 ] || plain+=(gpucore/mpi.h) ;;
    *) plain+=("${header#"$include/"}") ;;
    esac
done

for call in $(cat "$include"/gpucore/*.{h,cuh} | grep -oE '\bgpc_[a-z0-9_]+\(' | tr -d '(' | sort -u); do
    grep -qw "$call" "$SOURCE_DIR"/man/*.3 || fail "$call is in no man page"
done

as_c() {
    cc -x c -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "${flags[@]}" "$1" &&
        c++ -x c++ -std=c++11 -Wall -Wextra -Werror -fsyntax-only "${flags[@]}" "$1"
}

as_cuda() {
    "${nvcc[@]}" -std=c++17 -arch=sm_75 --Werror=all-warnings -ptx "${flags[@]}" "$1"
}

# compile HOW HEADER...
compile() {
    printf '#include <%s>\n' "${@:2}" >headers.cu
    "$1" headers.cu || fail "these don't compile $1: ${*:2}"
}

in_both_orders() {
    local reversed
    mapfile -t reversed < <(printf '%s\n' "${@:2}" | tac)
    compile "$@"
    compile "$1" "${reversed[@]}"
}

for header in "${plain[@]}"; do
    compile as_c "$header"
done
in_both_orders as_c "${plain[@]}"
if grep -q 'HAVE_CUDA 1' "$BUILD_DIR/config.h"; then
    read -ra nvcc <<<"$(configured NVCC)"
    for header in "${for_kernels[@]}"; do
        compile as_cuda "$header"
    done
    in_both_orders as_cuda "${plain[@]}" "${for_kernels[@]}"
fi
