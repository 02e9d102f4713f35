pkginclude_HEADERS += lib/include/gpucore/select.h
libgpucore_la_SOURCES += lib/select/calls.c lib/select/batches.c lib/select/batches.h \
	lib/select/batch_loops.h lib/select/workers.h lib/select/select.h lib/select/rows.h \
	lib/select/interpolation.h \
	lib/select/sorted.c lib/select/sorted.h lib/select/sorted_loops.h \
	lib/select/quantile.c lib/select/quantile.h lib/select/sample_loops.h \
	lib/select/narrow.h lib/select/narrow_cpu.cc \
	lib/select/top.c lib/select/top.h lib/select/top_loops.h lib/select/top_cpu.cc \
	lib/select/bit_vector.c lib/select/bit_vector.h lib/select/bit_vector_loops.h \
	lib/select/ranks.c lib/select/ranks_loops.h \
	lib/select/rolling.c lib/select/rolling.h lib/select/rolling_loops.h
if HAVE_CUDA
libgpucore_la_SOURCES += lib/select/lanes.cuh lib/select/narrow_gpu.cu lib/select/top_gpu.cu \
	lib/select/short_rows_gpu.cu lib/select/locate_gpu.cu lib/select/rolling_gpu.cu \
	lib/select/loops_gpu.cu lib/select/cells_gpu.cu lib/select/ranking_gpu.cu \
	lib/select/network_gpu.cu lib/select/collect_gpu.cu
endif
dist_man_MANS += man/gpc_select.3
EXTRA_DIST += docs/select.md

if HAVE_CHECK
check_PROGRAMS += tests/select/select.test tests/select/limits.test
TESTS += tests/select/select.test tests/select/limits.test
tests_select_select_test_SOURCES = tests/select/select.c tests/select/cases.c tests/select/cases.h \
	tests/values.h
tests_select_select_test_LDADD = $(SUITE_LIBS)
tests_select_limits_test_SOURCES = tests/select/limits.c
tests_select_limits_test_LDADD = $(SUITE_LIBS)
endif
