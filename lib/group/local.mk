pkginclude_HEADERS += lib/include/gpucore/group.h
libgpucore_la_SOURCES += lib/group/groups.c lib/group/groups.h lib/group/hashed.c \
	lib/group/hashed.h lib/group/kept.c lib/group/kept.h lib/group/ordered.c lib/group/ordered.h \
	lib/group/plain.cuh lib/group/reduce.c lib/group/reduce.h lib/group/reduce_cpu.c \
	lib/group/reduce_loops.h lib/group/runs.c lib/group/runs.h lib/group/runs_loops.h \
	lib/group/sorting.c lib/group/sorting.h lib/group/table.c lib/group/table.h \
	lib/group/unique.c lib/group/unique.h
if HAVE_CUDA
libgpucore_la_SOURCES += lib/group/inverse_gpu.cu lib/group/loops_gpu.cu lib/group/reduce_gpu.cu \
	lib/group/runs_gpu.cu
endif
dist_man_MANS += man/gpc_groups.3
EXTRA_DIST += docs/groups.md

if HAVE_CHECK
check_PROGRAMS += tests/group/group.test
TESTS += tests/group/group.test
tests_group_group_test_SOURCES = tests/group/group.c tests/group/samples.c tests/group/samples.h
tests_group_group_test_LDADD = $(SUITE_LIBS)
endif
