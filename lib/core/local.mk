pkginclude_HEADERS += lib/include/gpucore/status.h lib/include/gpucore/key.h \
	lib/include/gpucore/key_code.h lib/include/gpucore/op.h lib/include/gpucore/device.h
detail_HEADERS += lib/include/gpucore/detail/portable.h lib/include/gpucore/detail/atomics.h \
	lib/include/gpucore/detail/keycode.h lib/include/gpucore/detail/pairs.h \
	lib/include/gpucore/detail/loop.h \
	lib/include/gpucore/detail/crew.h lib/include/gpucore/detail/crew_sort.h
libgpucore_la_SOURCES += lib/core/status.c lib/core/key.c lib/core/device.c lib/core/device.h \
	lib/core/backend_cpu.c lib/core/cores.c lib/core/threads.c lib/core/threads.h lib/core/timer.c \
	lib/core/handle.c lib/core/handle.h lib/core/pairs.h lib/core/items.h lib/core/loop.h \
	lib/core/call.c lib/core/call.h lib/core/totals.h lib/core/remains.c
if HAVE_CUDA
libgpucore_la_SOURCES += lib/core/backend_gpu.c lib/core/launch.cuh lib/core/kernel_image.cu \
	lib/core/mailbox.cu lib/core/bounce.c lib/core/totals_gpu.cu lib/core/block_sum.cuh lib/core/partition.cuh \
	lib/core/mailbox.cuh lib/core/overlap.cuh lib/core/roll_call.cuh lib/core/search_tree.cuh \
	lib/core/test_card.c lib/core/test_card.h lib/core/totals.cuh lib/core/warp_reduce.cuh
endif

if HAVE_CHECK
check_PROGRAMS += tests/core/core.test
TESTS += tests/core/core.test
tests_core_core_test_SOURCES = tests/core/core.c
tests_core_core_test_LDADD = $(PRIVATE_SUITE_LIBS)
check_PROGRAMS += tests/core/floats.test
TESTS += tests/core/floats.test
tests_core_floats_test_SOURCES = tests/core/floats.c tests/keys.c tests/keys.h
tests_core_floats_test_LDADD = $(SUITE_LIBS)
if HAVE_CUDA
tests_core_core_test_SOURCES += tests/core/launches.cu
endif
endif
