pkginclude_HEADERS += lib/include/gpucore/pqueue.h lib/include/gpucore/pqueue_view.h \
	lib/include/gpucore/pqueue_pop.h lib/include/gpucore/pqueue.cuh
detail_HEADERS += lib/include/gpucore/detail/pqueue_runs.h lib/include/gpucore/detail/pqueue_crew.h
libgpucore_la_SOURCES += lib/pqueue/pqueue.c lib/pqueue/queue.h lib/pqueue/storage.c \
	lib/pqueue/growing.c lib/pqueue/fixed.c lib/pqueue/primitives.h lib/pqueue/pqueue_cpu.c
if HAVE_CUDA
libgpucore_la_SOURCES += lib/pqueue/pqueue_gpu.cu
endif
dist_man_MANS += man/gpc_pqueue.3 man/gpc_pqueue_view.3
EXTRA_DIST += docs/priority-queue.md examples/shortest_paths.cu examples/simulation.cu

if HAVE_CHECK
check_PROGRAMS += tests/pqueue/pqueue.test
TESTS += tests/pqueue/pqueue.test
tests_pqueue_pqueue_test_SOURCES = tests/pqueue/pqueue.c tests/pqueue/model.c \
	tests/pqueue/model.h tests/pqueue/histories.c tests/pqueue/memory.c tests/pqueue/views.c \
	tests/pqueue/view_kernel.h tests/pqueue/large.c tests/pqueue/fixed.c tests/pqueue/rounds.h
if HAVE_CUDA
tests_pqueue_pqueue_test_SOURCES += tests/pqueue/view_kernel.cu
endif
tests_pqueue_pqueue_test_LDADD = $(SUITE_LIBS)
endif
