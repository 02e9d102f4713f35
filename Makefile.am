# One non-recursive build. Each folder lists its files in a local.mk, included below.
ACLOCAL_AMFLAGS = -I m4

# lib/ is on the path for quoted includes such as "core/handle.h", which only the library uses.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/lib/include -I$(srcdir)/lib -I$(srcdir)/src \
	$(CUDA_CPPFLAGS) $(XXHASH_CFLAGS) $(ZLIB_CFLAGS) $(ZSTD_CFLAGS) $(GSL_CFLAGS) \
	$(HWY_CFLAGS) $(JANSSON_CFLAGS) $(CHECK_CFLAGS) $(PYTHON_CFLAGS) \
	$(patsubst -I%,-isystem %,$(MPI_CFLAGS))
AM_CFLAGS = -std=c11 -pthread $(CPU_CFLAGS) $(WARN_CFLAGS)
AM_CXXFLAGS = -std=c++17 -pthread -fno-exceptions -fopenmp-simd $(CPU_CFLAGS) $(WARN_CXXFLAGS)

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
dist_man_MANS =
TESTS =
CLEANFILES =
EXTRA_DIST = LICENSE CHANGELOG.md lib/libgpucore.map

include_HEADERS = lib/include/gpucore.h
pkginclude_HEADERS =
detaildir = $(pkgincludedir)/detail
detail_HEADERS =
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = gpucore.pc

lib_LTLIBRARIES = libgpucore.la
libgpucore_la_SOURCES =
libgpucore_la_LIBADD = $(CUDA_LIBS) $(HWY_LIBS) $(XXHASH_LIBS) $(ZLIB_LIBS) $(ZSTD_LIBS) -lm
libgpucore_la_LDFLAGS = -version-info 2:0:0 -Wl,--version-script=$(srcdir)/lib/libgpucore.map
EXTRA_libgpucore_la_DEPENDENCIES = lib/libgpucore.map

# A library's sources are compiled once, as position-independent code: the second tag keeps libtool
# from compiling them again for the static archive.
COMPILE_ONCE = --tag=disable-static --mode=compile
LTCOMPILE = $(LIBTOOL) $(AM_V_lt) --tag=CC $(COMPILE_ONCE) $(COMPILE)
LTCXXCOMPILE = $(LIBTOOL) $(AM_V_lt) --tag=CXX $(COMPILE_ONCE) $(CXXCOMPILE)

NVCC_COMPILE = $(NVCC) -forward-unknown-to-host-compiler -std=c++20 $(DEFS) -I. \
	-I$(srcdir)/lib/include -I$(srcdir)/lib -I$(srcdir)/src $(CPPFLAGS) $(CUDA_ARCH_FLAGS) \
	$(WARN_NVCCFLAGS) $(NVCCFLAGS) -MMD -MP -MT $@ -MF $@.d
AM_V_NVCC = $(AM_V_NVCC_@AM_V@)
AM_V_NVCC_ = $(AM_V_NVCC_@AM_DEFAULT_V@)
AM_V_NVCC_0 = @echo "  NVCC    " $@;
SUFFIXES = .cu
.cu.lo:
	$(AM_V_NVCC)$(LIBTOOL) $(AM_V_lt) --tag=CC $(COMPILE_ONCE) $(NVCC_COMPILE) -c -o $@ $<
.cu.o:
	$(AM_V_NVCC)$(NVCC_COMPILE) -c -o $@ $<
CUDA_DEPENDENCY_FILES = $(wildcard bench/*o.d lib/*/*o.d lib/*/*/*o.d src/*/*o.d tests/*o.d \
	tests/*/*o.d)
-include $(CUDA_DEPENDENCY_FILES)
CLEANFILES += $(CUDA_DEPENDENCY_FILES)

include tests/local.mk
include lib/core/local.mk
include lib/column/local.mk
include lib/sort/local.mk
include lib/cdf/local.mk
include lib/search/local.mk
include lib/select/local.mk
include lib/group/local.mk
include lib/join/local.mk
include lib/skiplist/local.mk
include lib/pqueue/local.mk
include lib/io/local.mk
include lib/mpi/local.mk
if PROGRAMS
include src/common/local.mk
include src/gen-trace/local.mk
include src/sl-bench/local.mk
include src/cdf-place/local.mk
include src/pq-bench/local.mk
include src/bench-plot/local.mk
include src/mpi/local.mk
include bench/local.mk
endif
include cmake/local.mk
include python/local.mk
include tests/fuzz.mk
include toolkit.mk
