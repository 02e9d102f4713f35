#!/usr/bin/env bash
# Usage: python/build-wheel.sh [CONFIGURE-ARGUMENT]...
# Builds the manylinux_2_28 wheel in dist/ (or $DIST_DIR), on Debian 12 for x86-64 with micromamba. It needs no root,
# GPU or CUDA toolkit. The tools and a compiler cache stay in ~/.cache/gpucore, so a second build is quick.
# WHEEL_CUDA is the version of CUDA to build with, from 12.9 on (default: 13.0).
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/.." && pwd)
dist=$(realpath -m "${DIST_DIR:-$source_dir/dist}")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gpucore
cuda=${WHEEL_CUDA:-13.0}
tools=$cache/wheel-tools-$cuda
highway=$cache/wheel-highway
triple=x86_64-conda-linux-gnu
has_cuda=true
[[ " $* " != *" --without-cuda "* ]] || has_cuda=false

fetch_tools() {
    local verb=create packages=(python=3.11 python-build setuptools wheel auditwheel 'patchelf>=0.18' jq ccache
        gxx_linux-64=13 sysroot_linux-64=2.28 make autoconf automake libtool pkg-config xxhash zlib zstd fast_float)
    ! $has_cuda || packages+=(cuda-nvcc="$cuda" cuda-nvtx-dev="$cuda")
    [ ! -d "$tools/conda-meta" ] || verb=install
    micromamba $verb --quiet --yes --prefix "$tools" --override-channels --channel conda-forge "${packages[@]}"
    # conda-forge's Highway needs a newer libgcc than manylinux_2_28 allows.
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" libhwy1 libhwy-dev
    dpkg-deb --extract libhwy1_*.deb "$highway"
    dpkg-deb --extract libhwy-dev_*.deb "$highway"
}

# From the source distribution, so that nothing else in the tree gets in.
compile() {
    local configure=(
        CC="ccache $triple-gcc" CXX="ccache $triple-g++" CFLAGS=-O2 CXXFLAGS=-O2 CPPFLAGS="-isystem $tools/include"
        LDFLAGS='-s -static-libstdc++ -static-libgcc' PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR="$tools/lib/pkgconfig"
        HWY_CFLAGS="-isystem $highway/usr/include" HWY_LIBS="-L$highway/usr/lib/x86_64-linux-gnu -lhwy_contrib -lhwy"
        --with-cuda --with-cuda-arch='sm_75,sm_80,sm_90,sm_100,sm_120' NVCC="ccache nvcc -ccbin $triple-g++"
        NVCCFLAGS='-O3 -Xfatbin=-compress-all --compress-mode=size' "$@")
    # By default, ccache would judge a CUDA source by its text for one card, and by the build's temporary folder.
    CCACHE_DIR=$cache/wheel-objects CCACHE_DEPEND=1 CCACHE_NOHASHDIR=1 CCACHE_COMPILERCHECK=content \
        GPUCORE_CONFIGURE=${configure[*]@Q} python -m build --no-isolation --outdir plain "$source_dir"
}

# Highway comes only as shared libraries. auditwheel has renamed their files, and this renames their symbols, so that
# neither they nor another package's copy can stand in for the other.
hide_highway() {
    local file
    "$triple-nm" --dynamic --defined-only --without-symbol-versions "$1"/libgpucore.libs/* |
        awk 'NF == 3 && $2 != "A" { print $3, "gpucore_" $3 }' | sort -u >names
    for file in "$1"/libgpucore.libs/* "$1"/gpucore/*.so; do
        patchelf --rename-dynamic-symbols names "$file"
    done
}

conda_licence() {
    cat "$(jq -r .extracted_package_dir "$tools/conda-meta/$1"-[0-9]*.json)/info/licenses/LICENSE"
}

add_licences() {
    cp "$source_dir/python/wheel-notice.txt" "$1/NOTICE"
    cp "$highway/usr/share/doc/libhwy1/copyright" "$1/highway.txt"
    cp /usr/share/common-licenses/Apache-2.0 "$1/apache-2.0.txt"
    cp "$tools/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" "$1/gcc-runtime-exception.txt"
    conda_licence xxhash >"$1/xxhash.txt"
    if $has_cuda; then
        conda_licence cuda-cudart-static_linux-64 >"$1/cuda.txt"
        sed '\|\*/|q' "$(find "$tools/targets" -name device_radix_sort.cuh)" >"$1/cub.txt"
    fi
}

if ! type micromamba apt-get >/dev/null; then
    echo "build-wheel.sh: this needs Debian 12 and micromamba; 'pip install .' builds for one machine without them" >&2
    exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p "$dist" "$cache" packed
fetch_tools
export PATH=$tools/bin:$PATH
compile "$@"
LD_LIBRARY_PATH=$highway/usr/lib/x86_64-linux-gnu \
    auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --wheel-dir repaired plain/*.whl
wheel unpack --dest unpacked repaired/*.whl
hide_highway unpacked/*
add_licences unpacked/*/*.dist-info/licenses
wheel pack --dest-dir packed unpacked/*
auditwheel show packed/*.whl
mv --verbose packed/*.whl "$dist"
