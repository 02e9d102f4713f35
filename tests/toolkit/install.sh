# make install and uninstall, and the installed files alone: the programs run, and every example
# builds against the library.
. "${SOURCE_DIR:-.}/tests/harness.bash"

is_sanitized && skip "programs outside the build can't load a sanitized library"

staged_make() {
    MAKEFLAGS='' make -s -C "$BUILD_DIR" DESTDIR="$PWD/stage" "$1" >make.log 2>&1 || fail "$(cat make.log)"
}

# The folder of the installed file with this name.
folder_of() {
    local found
    found=$(find "$PWD/stage" -name "$1" -print -quit)
    [ -n "$found" ] || fail "$1 is not installed"
    dirname "$found"
}

staged_make install
bin=$(dirname "$(find "$PWD/stage" -path '*/bin/gen-trace')")
lib=$(folder_of 'libgpucore.*')
include=$(folder_of gpucore.h)
completions=$(find "$PWD/stage" -name completions)
PKG_CONFIG_PATH=$(folder_of gpucore.pc)
export PKG_CONFIG_PATH LD_LIBRARY_PATH=$lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

for program in gen-trace sl-bench cdf-place pq-bench bench-plot; do
    expect_equal "$("$bin/$program" --version)" "$program (gpucore) $(pkg-config --modversion gpucore)"
    ! readelf -d "$bin/$program" | grep -F "$BUILD_DIR/.libs" || fail "$program needs the build tree"
    [ -f "$completions/$program" ] || fail "$program has no completion"
done
for page in "$SOURCE_DIR"/man/*.[1357]; do
    folder_of "${page##*/}" >/dev/null
done
cmp "$(folder_of gpc_take.3)/gpc_take.3" "$SOURCE_DIR/man/gpc_column.3"
expect_equal "$(find -L stage -type l)" ""
"$bin/gen-trace" -n 1000 | "$bin/sl-bench" --device "$DEVICE" --report json | "$bin/bench-plot" >plot
grep -q '^find ' plot || fail "the installed programs drew no find: $(cat plot)"

linking=--static
if [ -e "$lib/libgpucore.so" ]; then
    linking=--libs
    nm -D --defined-only "$lib/libgpucore.so" | awk '$2 != "A" { print $3 }' | sort >exported
    expect_equal "$(grep -v '^gpc_[a-z0-9_]*$' exported)" ""
    # Every function that the headers declare is there.
    cc -E -I"$include" "$include/gpucore.h" | grep -oE '^[a-z_].*\bgpc_[a-z0-9_]+\(' |
        grep -vE 'typedef|static' | grep -oE 'gpc_[a-z0-9_]+\($' | tr -d '(' | sort -u >declared
    grep -qx gpc_device_open declared || fail "found no declarations in the headers"
    expect_equal "$(comm -13 exported declared)" ""
fi
read -ra flags <<<"$(pkg-config --define-variable=includedir="$include" \
    --define-variable=libdir="$lib" --cflags --libs $linking gpucore)"

mpi_flags=()
if [ -e "$include/gpucore/mpi.h" ]; then
    read -ra mpi_flags <<<"$(pkg-config --define-variable=includedir="$include" \
        --define-variable=libdir="$lib" --cflags --libs $linking gpucore-mpi)"
fi

bash "$SOURCE_DIR/tests/toolkit/headers.sh" "$include"

cp "$SOURCE_DIR"/examples/* .
# The whole C programs in the man pages count as examples.
for page in "$SOURCE_DIR"/man/*.[37]; do
    sed 's/\\&//g; s/\\-/-/g; s/\\e/\\/g' "$page" | awk -v name="${page##*/}" '
        /^\.(Ed|EE|fi)/ && text ~ /int main/ && text !~ /__global__/ { printf "%s", text >(name NR ".c") }
        { text = /^\./ ? "" : text $0 "\n" }'
done
for example in gpc_mpi.3*.c; do
    if [ ${#mpi_flags[@]} != 0 ]; then
        cc "$example" "${mpi_flags[@]}" -o example
        expect_equal "$(timeout 60 mpirun -n 2 ./example | sort | paste -sd ,)" \
            "rank 0 has 1000 keys from 0,rank 1 has 1000 keys from 1000"
    fi
    rm "$example"
done
seq 10 >keys.txt
for example in *.c; do
    cc "$example" "${flags[@]}" -o example
    ./example >/dev/null <keys.txt || fail "$example failed"
done
cc as_of_join.c "${flags[@]}" -o as_of_join
expect_equal "$(./as_of_join | sed 's/.*: //' | paste -sd ,)" \
    "no quote yet,quoted 4.10 at 10,quoted 4.20 at 30,quoted 70.50 at 40"
c++ events.cc "${flags[@]}" -o events
expect_equal "$(./events | xargs)" "event 1 at 0.25 event 3 at 1.5"

if grep -q 'HAVE_CUDA 1' "$BUILD_DIR/config.h"; then
    read -ra nvcc <<<"$(configured NVCC)"
    for example in "$SOURCE_DIR"/examples/*.cu; do
        "${nvcc[@]}" -std=c++17 -arch=sm_75 "${example##*/}" "${flags[@]}" -o example
    done
fi

if command -v cmake >/dev/null; then
    cp -a stage moved
    mkdir project
    cat >project/CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(gpucore 0.2 REQUIRED)
add_executable(join ../as_of_join.c)
target_link_libraries(join gpucore::gpucore)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(count ../count_keys.cu)
  set_target_properties(count PROPERTIES CUDA_STANDARD 17 CUDA_ARCHITECTURES 75)
  target_link_libraries(count gpucore::gpucore)
endif()
EOF
    { cmake -S project -B project/build -Dgpucore_DIR="${lib/stage/moved}/cmake/gpucore" \
        ${nvcc:+-DCMAKE_CUDA_COMPILER="${nvcc[0]}"} && MAKEFLAGS='' cmake --build project/build; } >cmake.log 2>&1 ||
        fail "$(tail cmake.log)"
    ! grep -rqF "$PWD/stage" project/build/CMakeFiles/join.dir || fail "CMake used the old prefix"
    expect_equal "$(LD_LIBRARY_PATH='' project/build/join)" "$(./as_of_join)"
fi

staged_make uninstall
expect_equal "$(find stage ! -type d)" ""
