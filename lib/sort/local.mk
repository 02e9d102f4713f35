pkginclude_HEADERS += lib/include/gpucore/sort.h lib/include/gpucore/sort_columns.h
libgpucore_la_SOURCES += lib/sort/sorter.c lib/sort/sorter.h lib/sort/batch.c \
	lib/sort/batch_columns.c lib/sort/subsets.c lib/sort/subsets.h lib/sort/ties.h \
	lib/sort/ties_cpu.cc lib/sort/vetting.h lib/sort/filter.h lib/sort/filter_cpu.cc \
	lib/sort/sort.c lib/sort/sort.h lib/sort/seed.h lib/sort/methods.h lib/sort/run_sort.h \
	lib/sort/learned_cpu.cc lib/sort/radix_cpu.cc lib/sort/partition.c lib/sort/partition.h \
	lib/sort/sort_columns.c lib/sort/offsets.h lib/sort/by_columns.c lib/sort/by_columns.h \
	lib/sort/keys.c lib/sort/keys.h lib/sort/packing.h lib/sort/positions.h lib/sort/rounds.c \
	lib/sort/ranked_rows.h \
	lib/sort/rounds.h lib/sort/counting.h lib/sort/fields.h lib/sort/bundles.h lib/sort/bundles_cpu.cc
if HAVE_CUDA
libgpucore_la_SOURCES += lib/sort/cub_sort32.cu lib/sort/cub_sort64.cu lib/sort/cub_sort128.cu \
	lib/sort/cub_sort_floats.cu lib/sort/cub_sort.cuh \
	lib/sort/cub_types.cuh lib/sort/radix_gpu.cu lib/sort/learned_gpu.cu \
	lib/sort/tiles.cuh lib/sort/levels.cuh lib/sort/plan.cuh lib/sort/split.cuh \
	lib/sort/finish.cuh lib/sort/tile_sort.cuh lib/sort/segments_gpu.cu lib/sort/chunks.cuh \
	lib/sort/chunks_gpu.cu lib/sort/merge.cuh lib/sort/small_gpu.cu lib/sort/ranking.cuh \
	lib/sort/ranked_rows.cuh lib/sort/ranked_rows_gpu.cu lib/sort/polyline.cuh \
	lib/sort/slots.cuh lib/sort/refine.cuh lib/sort/filter_gpu.cu lib/sort/loops_gpu.cu \
	lib/sort/partition_gpu.cu lib/sort/packing_gpu.cu lib/sort/ties_gpu.cu \
	lib/sort/counting_gpu.cu lib/sort/survey.cuh \
	lib/sort/bundles_gpu.cu lib/sort/counting.cuh lib/sort/moving_gpu.cu
endif
libgpucore_la_SOURCES += lib/sort/strings.c lib/sort/strings.h lib/sort/string_rounds.h
if HAVE_CUDA
libgpucore_la_SOURCES += lib/sort/strings_gpu.cu
endif
dist_man_MANS += man/gpc_sorter.3 man/gpc_sort_columns.3
EXTRA_DIST += docs/sort.md

if HAVE_CHECK
check_PROGRAMS += tests/sort/columns.test tests/sort/easy.test
TESTS += tests/sort/columns.test tests/sort/easy.test
tests_sort_easy_test_SOURCES = tests/sort/easy.c tests/keys.c tests/keys.h
tests_sort_easy_test_LDADD = $(SUITE_LIBS)
tests_sort_columns_test_SOURCES = tests/sort/columns.c tests/sort/table.c tests/sort/table.h \
	tests/values.h
tests_sort_columns_test_LDADD = $(SUITE_LIBS)
check_PROGRAMS += tests/sort/sort.test tests/sort/options.test tests/sort/partition.test
TESTS += tests/sort/sort.test tests/sort/options.test tests/sort/partition.test
tests_sort_sort_test_SOURCES = tests/sort/sort.c tests/keys.c tests/keys.h
tests_sort_sort_test_LDADD = $(SUITE_LIBS)
tests_sort_partition_test_SOURCES = tests/sort/partition.c tests/keys.c tests/keys.h
tests_sort_partition_test_LDADD = $(SUITE_LIBS)
tests_sort_options_test_SOURCES = tests/sort/options.c tests/sort/oracle.c tests/sort/oracle.h \
	tests/keys.c tests/keys.h
tests_sort_options_test_LDADD = $(SUITE_LIBS)
if HAVE_CUDA
check_PROGRAMS += tests/sort/streams.test tests/sort/large.test
TESTS += tests/sort/streams.test tests/sort/large.test
tests_sort_streams_test_SOURCES = tests/sort/streams.c tests/keys.c tests/keys.h
tests_sort_streams_test_LDADD = $(SUITE_LIBS)
tests_sort_large_test_SOURCES = tests/sort/large.c
tests_sort_large_test_LDADD = $(SUITE_LIBS)
endif
endif
