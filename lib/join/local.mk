pkginclude_HEADERS += lib/include/gpucore/join.h
libgpucore_la_SOURCES += lib/join/asof.c lib/join/asof.h lib/join/equal.c lib/join/equal.h \
	lib/join/input.c lib/join/matches.c lib/join/matches.h lib/join/merge.c lib/join/merge.h \
	lib/join/overlaps.c lib/join/overlaps.h lib/join/side.c lib/join/side.h lib/join/side_loops.h
if HAVE_CUDA
libgpucore_la_SOURCES += lib/join/loops_gpu.cu lib/join/matches_gpu.cu lib/join/merge_gpu.cu
endif
dist_man_MANS += man/gpc_join.3
EXTRA_DIST += examples/as_of_join.c

if HAVE_CHECK
check_PROGRAMS += tests/join/join.test
TESTS += tests/join/join.test
tests_join_join_test_SOURCES = tests/join/join.c tests/group/samples.c tests/group/samples.h
tests_join_join_test_LDADD = $(SUITE_LIBS)
endif
