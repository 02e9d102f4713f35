AC_PREREQ([2.69])
AC_INIT([gpucore], [0.3.0])
AC_CONFIG_SRCDIR([lib/include/gpucore.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AM_PROG_AR
LT_INIT
AC_C_BIGENDIAN([AC_MSG_ERROR([gpucore needs a little-endian machine])])
AC_CHECK_SIZEOF([size_t])
AS_IF([test "$ac_cv_sizeof_size_t" -lt 8], [AC_MSG_ERROR([gpucore needs a 64-bit machine])])

# One message names all that is missing.
missing=
AC_DEFUN([GPC_LACKS], [missing="$missing
  $1 (Debian: $2)"])
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8], [], [GPC_LACKS([xxHash 0.8 or later], [libxxhash-dev])])
PKG_CHECK_MODULES([ZLIB], [zlib], [], [GPC_LACKS([zlib], [zlib1g-dev])])
PKG_CHECK_MODULES([ZSTD], [libzstd], [], [GPC_LACKS([zstd], [libzstd-dev])])
PKG_CHECK_MODULES([HWY], [libhwy-contrib >= 1.0.3 libhwy], [],
  [GPC_LACKS([Highway 1.0.3 or later], [libhwy-dev])])
AC_ARG_ENABLE([programs],
  [AS_HELP_STRING([--disable-programs], [build the library alone, which needs no GSL])])
AS_IF([test "$enable_programs" != no], [
  PKG_CHECK_MODULES([GSL], [gsl], [], [GPC_LACKS([GSL], [libgsl-dev])])
  PKG_CHECK_MODULES([JANSSON], [jansson], [], [GPC_LACKS([Jansson], [libjansson-dev])])
  AC_CHECK_HEADER([Random123/philox.h], [], [GPC_LACKS([Random123], [librandom123-dev])])])
AM_CONDITIONAL([PROGRAMS], [test "$enable_programs" != no])
AC_LANG_PUSH([C++])
AC_CHECK_HEADER([fast_float/fast_float.h], [],
  [GPC_LACKS([fast_float or a C++ compiler], [libfast-float-dev, g++])])
AC_LANG_POP
AS_IF([test -n "$missing"], [AC_MSG_ERROR([the build needs these, which pkg-config or the compiler can't find:$missing])])
# Libtool does not pass the C++ library on to C programs that link a static libgpucore.
LIBS="$LIBS -lstdc++"
PKG_CHECK_MODULES([CHECK], [check >= 0.13], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

# The Python package is built where there are headers for it, unless PYTHON is ":".
AS_IF([test "$PYTHON" != :], [AM_PATH_PYTHON([3.11], [], [:])])
have_python=no
AS_IF([test "$PYTHON" != : && test "$enable_shared" = yes], [
  python_include=`$PYTHON -c 'import sysconfig; print(sysconfig.get_path("include"))'`
  AS_IF([test -f "$python_include/Python.h"],
    [have_python=$PYTHON; AC_SUBST([PYTHON_CFLAGS], ["-isystem $python_include"])])])
AM_CONDITIONAL([HAVE_PYTHON], [test "$have_python" != no])

# Without this, every population count on x86-64 is a call into libgcc.
AS_CASE([$host_cpu], [x86_64], [AC_SUBST([CPU_CFLAGS], [-mpopcnt])])

GPC_CUDA

AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi@<:@=PACKAGE@:>@],
    [build libgpucore-mpi, with that pkg-config package (default: if one is found)])],
  [], [with_mpi=check])
AS_CASE([$with_mpi], [yes|check], [mpi_packages='mpi-c ompi mpich'], [no], [mpi_packages=],
  [mpi_packages=$with_mpi])
have_mpi=no
for mpi_package in $mpi_packages; do
  PKG_CHECK_MODULES([MPI], [$mpi_package], [have_mpi=$mpi_package; break], [:])
done
AS_CASE([$have_mpi,$with_mpi], [no,check|no,no], [], [no,*],
  [AC_MSG_ERROR([MPI was asked for, but pkg-config finds none (Debian: libopenmpi-dev)])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" != no])

AC_ARG_ENABLE([werror],
  [AS_HELP_STRING([--enable-werror], [turn on strict warnings and make them errors])])
WARN_CFLAGS='-Wall -Wextra'
WARN_CXXFLAGS='-Wall -Wextra'
WARN_NVCCFLAGS=
AS_IF([test "$enable_werror" = yes], [
  WARN_CFLAGS="$WARN_CFLAGS -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes"
  WARN_CFLAGS="$WARN_CFLAGS -Wmissing-prototypes -Wformat=2 -Wundef -Wvla -Werror"
  # In C an enumerator is an int. gcc has no such warning, and ignores the flag.
  WARN_CFLAGS="$WARN_CFLAGS -Wno-enum-float-conversion"
  WARN_CXXFLAGS="$WARN_CXXFLAGS -Wconversion -Wshadow -Wmissing-declarations -Werror"
  WARN_NVCCFLAGS='--Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror'])
AC_SUBST([WARN_CFLAGS])
AC_SUBST([WARN_CXXFLAGS])
AC_SUBST([WARN_NVCCFLAGS])

AC_SEARCH_LIBS([dlopen], [dl])

AC_CONFIG_FILES([Makefile gpucore.pc lib/mpi/gpucore-mpi.pc cmake/gpucoreConfigVersion.cmake])
AC_OUTPUT

AC_MSG_NOTICE([
  gpucore $VERSION
  prefix          $prefix
  CUDA            $cuda_summary
  MPI             $have_mpi
  Python package  $have_python
  library tests   $have_check (they need Check)])
