pkginclude_HEADERS += lib/include/gpucore/skiplist.h lib/include/gpucore/skiplist_view.h \
	lib/include/gpucore/skiplist.cuh
detail_HEADERS += lib/include/gpucore/detail/skiplist_layout.h \
	lib/include/gpucore/detail/skiplist_protocol.h lib/include/gpucore/detail/skiplist_node.h \
	lib/include/gpucore/detail/skiplist_search.h lib/include/gpucore/detail/skiplist_update.h \
	lib/include/gpucore/detail/skiplist_reads.h lib/include/gpucore/detail/skiplist_writes.h \
	lib/include/gpucore/detail/skiplist_cursor.h lib/include/gpucore/detail/skiplist_format.h
libgpucore_la_SOURCES += \
	lib/skiplist/calls.c lib/skiplist/cpu.c lib/skiplist/cpu_steps.h lib/skiplist/items.h \
	lib/skiplist/items_of_width.h lib/skiplist/list.h lib/skiplist/memory.c \
	lib/skiplist/pass/fill.h lib/skiplist/pass/operation.h lib/skiplist/read/query.h \
	lib/skiplist/read/rank.h lib/skiplist/read/read.c lib/skiplist/rebuild/directory.h \
	lib/skiplist/rebuild/merge_cpu.h lib/skiplist/rebuild/plan.h lib/skiplist/rebuild/slab.h \
	lib/skiplist/rebuild/tiles.h lib/skiplist/skiplist.c lib/skiplist/snapshot/share.c \
	lib/skiplist/snapshot/share.h lib/skiplist/steps.h lib/skiplist/view.c \
	lib/skiplist/write/capacity.h lib/skiplist/write/host.c lib/skiplist/write/lockfree.h \
	lib/skiplist/write/order.h lib/skiplist/write/range.h lib/skiplist/write/sequence.h \
	lib/skiplist/write/write.c lib/skiplist/write/writer.h
if HAVE_CUDA
libgpucore_la_SOURCES += \
	lib/skiplist/gpu.cu lib/skiplist/gpu.cuh lib/skiplist/gpu_steps.cuh lib/skiplist/pass/hot.cuh \
	lib/skiplist/pass/kernel.cuh lib/skiplist/pass/loads.cuh lib/skiplist/pass/ordering.cuh \
	lib/skiplist/pass/outcomes.cuh lib/skiplist/pass/pass.cuh lib/skiplist/pass/pass_gpu.cu \
	lib/skiplist/pass/top.cuh lib/skiplist/read/scan.cuh lib/skiplist/rebuild/merge.cuh \
	lib/skiplist/write/fused.cuh lib/skiplist/write/fused_gpu.cu
endif

if HAVE_CHECK
SKIPLIST_SUITES = tests/skiplist/batches.test tests/skiplist/segments.test \
	tests/skiplist/operations.test tests/skiplist/snapshots.test tests/skiplist/views.test \
	tests/skiplist/linearizable.test tests/skiplist/fixed.test tests/skiplist/order.test
SKIPLIST_MODEL = tests/skiplist/model.c tests/skiplist/model_reads.c tests/skiplist/history.c \
	tests/skiplist/model.h
check_PROGRAMS += $(SKIPLIST_SUITES)
TESTS += $(SKIPLIST_SUITES)
tests_skiplist_batches_test_SOURCES = tests/skiplist/batches.c $(SKIPLIST_MODEL)
tests_skiplist_batches_test_LDADD = $(SUITE_LIBS)
tests_skiplist_segments_test_SOURCES = tests/skiplist/segments.c $(SKIPLIST_MODEL)
tests_skiplist_segments_test_LDADD = $(SUITE_LIBS)
tests_skiplist_operations_test_SOURCES = tests/skiplist/operations.c $(SKIPLIST_MODEL)
tests_skiplist_operations_test_LDADD = $(SUITE_LIBS)
tests_skiplist_fixed_test_SOURCES = tests/skiplist/fixed.c $(SKIPLIST_MODEL)
tests_skiplist_fixed_test_LDADD = $(SUITE_LIBS)
tests_skiplist_order_test_SOURCES = tests/skiplist/order.c $(SKIPLIST_MODEL)
tests_skiplist_order_test_LDADD = $(SUITE_LIBS)
tests_skiplist_snapshots_test_SOURCES = tests/skiplist/snapshots.c $(SKIPLIST_MODEL)
tests_skiplist_snapshots_test_LDADD = $(SUITE_LIBS)
tests_skiplist_views_test_SOURCES = tests/skiplist/views.c tests/skiplist/crowd.h \
	tests/skiplist/crowd_steps.h
tests_skiplist_views_test_LDADD = $(SUITE_LIBS)
tests_skiplist_linearizable_test_SOURCES = tests/skiplist/linearizable.c \
	tests/skiplist/timeline.h tests/skiplist/timeline_steps.h
tests_skiplist_linearizable_test_LDADD = $(SUITE_LIBS)
if HAVE_CUDA
tests_skiplist_views_test_SOURCES += tests/skiplist/crowd.cu
tests_skiplist_linearizable_test_SOURCES += tests/skiplist/timeline.cu
endif
endif

dist_man_MANS += man/gpc_skiplist.3 man/gpc_skiplist_view.3
TESTS += tests/skiplist/protocol.sh
EXTRA_DIST += tests/skiplist/protocol.sh tests/skiplist/protocol.pml tests/skiplist/fill.pml
EXTRA_DIST += docs/protocol.md examples/price_index.c examples/count_keys.cu
