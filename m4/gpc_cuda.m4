# GPC_CUDA: find the CUDA toolkit. It is optional, but an error when asked for and missing.
# Sets NVCC, CUDA_CPPFLAGS, CUDA_ARCH_FLAGS, CUDA_LIBS, HAVE_CUDA and cuda_summary.
AC_DEFUN([GPC_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [use the CUDA toolkit (default: if it is found)])],
  [], [with_cuda=check])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
    [build for these cards and later ones (default: sm_75,sm_80,sm_90); a name such as
     compute_75 gives PTX alone])],
  [], [with_cuda_arch=sm_75,sm_80,sm_90])
AC_ARG_VAR([NVCC], [CUDA compiler command])
AC_ARG_VAR([NVCCFLAGS], [CUDA compiler flags (default: -O3)])
: "${NVCCFLAGS=-O3}"

have_cuda=0
cuda_summary='no: everything runs on the CPU'
AS_IF([test "$with_cuda" != no], [
  AS_CASE([$with_cuda],
    [yes|check], [cuda_path=$PATH$PATH_SEPARATOR${CUDA_HOME:-/usr/local/cuda}/bin],
    [cuda_path=$with_cuda/bin])
  AS_IF([test -z "$NVCC"], [AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])])

  CUDA_ARCH_FLAGS=
  for cuda_arch in `echo "$with_cuda_arch" | tr , ' '`; do
    AS_CASE([$cuda_arch], [sm_@<:@0-9@:>@*|compute_@<:@0-9@:>@*], [cuda_ptx=compute_${cuda_arch@%:@*_}],
      [AC_MSG_ERROR([--with-cuda-arch takes names such as sm_90, not '$cuda_arch'])])
    CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode arch=$cuda_ptx,code=$cuda_arch"
  done
  # The driver compiles this PTX for cards newer than the last one named.
  AS_IF([test "$cuda_arch" != "$cuda_ptx"],
    [CUDA_ARCH_FLAGS="$CUDA_ARCH_FLAGS -gencode arch=$cuda_ptx,code=$cuda_ptx"])

  AC_MSG_CHECKING([for a CUDA 12.2 or later compiler that builds for $with_cuda_arch])
  cat >conftest.cu <<_EOF
#include <cub/version.cuh>
#if CUDART_VERSION < 12020
#error gpucore needs CUDA 12.2 or later
#endif
__global__ void nothing() {}
_EOF
  AS_IF([test -n "$NVCC" &&
         $NVCC -std=c++17 $CUDA_ARCH_FLAGS -c conftest.cu -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1], [
    AC_MSG_RESULT([yes])
    have_cuda=1
    cuda_summary="$NVCC, for $with_cuda_arch"
    $NVCC --dryrun -c conftest.cu 2>&1 | tr -d '"' | tr ' ' '\n' >conftest.flags
    cuda_include=`sed -n 's/^INCLUDES=-I//p' conftest.flags`
    CUDA_CPPFLAGS=${cuda_include:+-isystem $cuda_include}
    for cuda_dir in `sed -n '/stubs$/d; s/^-L//p' conftest.flags`; do
      CUDA_LIBS="$CUDA_LIBS -L`cd "$cuda_dir" && pwd -P`"
    done
    # The static runtime lets the programs start on a machine without a driver.
    CUDA_LIBS="$CUDA_LIBS -lcudart_static -lstdc++ -ldl -lrt"
  ], [
    AC_MSG_RESULT([no])
    AS_IF([test "$with_cuda" != check],
      [AC_MSG_ERROR([CUDA was asked for, but no nvcc of 12.2 or later works; see config.log])],
      [test -n "$NVCC"],
      [cuda_summary="no: $NVCC is older than 12.2 or does not work, so everything runs on the CPU"])
  ])
  rm -f conftest.cu conftest.o conftest.flags
])
AC_DEFINE_UNQUOTED([HAVE_CUDA], [$have_cuda], [1 if the GPU back end is built, else 0.])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = 1])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_ARCH_FLAGS])
AC_SUBST([CUDA_LIBS])
])
