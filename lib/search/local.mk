pkginclude_HEADERS += lib/include/gpucore/search.h lib/include/gpucore/search_view.h \
	lib/include/gpucore/search.cuh
detail_HEADERS += lib/include/gpucore/detail/search_index.h
libgpucore_la_SOURCES += lib/search/searcher.c lib/search/index.h lib/search/search_cpu.c \
	lib/search/index.c lib/search/column_search.c lib/search/column_search.h \
	lib/search/column_loops.h lib/search/shape.h
if HAVE_CUDA
libgpucore_la_SOURCES += lib/search/search_gpu.cu lib/search/column_search_gpu.cu
endif
dist_man_MANS += man/gpc_searcher.3

if HAVE_CHECK
check_PROGRAMS += tests/search/search.test
TESTS += tests/search/search.test
tests_search_search_test_SOURCES = tests/search/search.c tests/search/view_kernel.h tests/keys.c \
	tests/keys.h
if HAVE_CUDA
tests_search_search_test_SOURCES += tests/search/view_kernel.cu
endif
tests_search_search_test_LDADD = $(SUITE_LIBS)
endif
