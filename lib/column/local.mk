pkginclude_HEADERS += lib/include/gpucore/column.h
libgpucore_la_SOURCES += lib/column/column.c lib/column/column.h lib/column/number.h \
	lib/column/copy.c lib/column/copy.h lib/column/strings.c lib/column/strings.h \
	lib/column/string_loops.h lib/column/reader.h
if HAVE_CUDA
libgpucore_la_SOURCES += lib/column/copy_gpu.cu
endif
dist_man_MANS += man/gpc_column.3

if HAVE_CHECK
check_PROGRAMS += tests/column/column.test
TESTS += tests/column/column.test
check_PROGRAMS += tests/column/strings.test
TESTS += tests/column/strings.test
tests_column_strings_test_SOURCES = tests/column/strings.c
tests_column_strings_test_LDADD = $(SUITE_LIBS)
tests_column_column_test_SOURCES = tests/column/column.c
tests_column_column_test_LDADD = $(SUITE_LIBS)
endif
