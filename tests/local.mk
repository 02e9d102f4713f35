# The test harness. A *.test is a Check program that reports in TAP; a *.sh is a script whose
# status is its result (77 for a skip). Each folder's local.mk adds its own.
TEST_EXTENSIONS = .test .sh
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = PATH='$(abs_builddir)/bin':"$$PATH" SOURCE_DIR='$(abs_srcdir)' \
	BUILD_DIR='$(abs_builddir)'; export PATH SOURCE_DIR BUILD_DIR;
EXTRA_DIST += tests/harness.bash

SUITE_LIBS = tests/libharness.la libgpucore.la $(CHECK_LIBS) $(CUDA_LIBS) -lm
# The shared library hides gpci_*, so a test that calls those links the same objects directly.
PRIVATE_SUITE_LIBS = tests/libharness.la tests/libprivate.la $(CHECK_LIBS) -lm
if HAVE_CHECK
check_LTLIBRARIES += tests/libharness.la tests/libprivate.la
tests_libprivate_la_SOURCES = $(libgpucore_la_SOURCES)
tests_libprivate_la_LIBADD = $(libgpucore_la_LIBADD)
tests_libharness_la_SOURCES = tests/harness.c tests/harness.h tests/basics.h

check_PROGRAMS += tests/graphs/graphs.test
TESTS += tests/graphs/graphs.test
tests_graphs_graphs_test_SOURCES = tests/graphs/graphs.c tests/graphs/world.h tests/graphs/capture.h \
	tests/graphs/model.c tests/graphs/model.h
if HAVE_CUDA
tests_graphs_graphs_test_SOURCES += tests/graphs/world.cu tests/graphs/neighbours.c \
	tests/graphs/neighbours.h
endif
tests_graphs_graphs_test_LDADD = $(SUITE_LIBS)
endif

# `make check-tsan` builds the structures and their suites again, for the CPU and under
# ThreadSanitizer. The CPU runs the same protocol code as the GPU.
CPU_LIBRARY = $(filter-out lib/core/backend_gpu.c lib/core/bounce.c,$(libgpucore_la_SOURCES))
TSAN_LIBRARY = $(filter-out lib/io/%,$(CPU_LIBRARY))
TSAN_SUITES = tests_pqueue_pqueue_test tests_skiplist_batches_test tests_skiplist_snapshots_test \
	tests_skiplist_linearizable_test tests_skiplist_views_test tests_skiplist_order_test \
	tests_core_core_test
TSAN_COMPILE = $(CC) -Itsan $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) -O1 -g -fsanitize=thread
objects_in = $(patsubst %,$(1)/%.o,$(basename $(filter %.c %.cc,$(2))))

tsan/config.h fuzz/config.h: config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)sed 's/HAVE_CUDA 1/HAVE_CUDA 0/' config.h >$@

tsan/%.o: %.c tsan/config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(TSAN_COMPILE) -c -o $@ $<

tsan/%.o: %.cc tsan/config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CXX)$(CXX) -Itsan $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CXXFLAGS) -O1 -g -fsanitize=thread -c -o $@ $<

# setarch turns address randomisation off, which older sanitizers need on recent kernels.
.SECONDEXPANSION:
$(TSAN_SUITES:%=tsan/%.log): tsan/%.log: \
		$$(call objects_in,tsan,$(TSAN_LIBRARY) tests/harness.c $$($$*_SOURCES))
	@$(TSAN_COMPILE) -o tsan/$* $^ $(CHECK_LIBS) $(HWY_LIBS) $(XXHASH_LIBS) -lstdc++ -lm
	@GPUCORE_TEST_DEVICE=cpu GPUCORE_TEST_FEWER=1 TSAN_OPTIONS=halt_on_error=1 \
		$$(setarch -R true 2>/dev/null && echo setarch -R) tsan/$* >$@ || { cat $@; exit 1; }
	@echo "PASS: $*, under ThreadSanitizer"

check-tsan:
	@rm -rf tsan
	@$(MAKE) $(AM_MAKEFLAGS) $(TSAN_SUITES:%=tsan/%.log)

clean-local:
	rm -rf tsan fuzz/lib fuzz/tests fuzz/config.h fuzz/reader fuzz/strings

.PHONY: check-tsan
