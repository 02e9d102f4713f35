pkginclude_HEADERS += lib/include/gpucore/cdf.h lib/include/gpucore/cdf.cuh \
	lib/include/gpucore/cdf_view.h lib/include/gpucore/slots.h
detail_HEADERS += lib/include/gpucore/detail/cdf_curve.h
libgpucore_la_SOURCES += lib/cdf/task.h lib/cdf/model.h lib/cdf/model.c lib/cdf/fit.c \
	lib/cdf/slot.c lib/cdf/model_file.c lib/cdf/sorter_model.c
if HAVE_CUDA
libgpucore_la_SOURCES += lib/cdf/model_gpu.cu
endif
dist_man_MANS += man/gpc_cdf.3 man/gpucore-model.5
EXTRA_DIST += data/version-1.cdf docs/cdf.md examples/split_and_sort.c examples/cdf_bins.cu

if HAVE_CHECK
check_PROGRAMS += tests/cdf/model.test
TESTS += tests/cdf/model.test
tests_cdf_model_test_SOURCES = tests/cdf/model.c tests/keys.c tests/keys.h
tests_cdf_model_test_SOURCES += tests/cdf/view_kernel.h
if HAVE_CUDA
tests_cdf_model_test_SOURCES += tests/cdf/view_kernel.cu
endif
tests_cdf_model_test_LDADD = $(SUITE_LIBS) $(XXHASH_LIBS)
endif
