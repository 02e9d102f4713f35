# Everything but the table of engines, which a test replaces.
SL_BENCH_CHECKER = src/sl-bench/ops.c src/sl-bench/ops.h src/sl-bench/ranks.c \
	src/sl-bench/ranks.h src/sl-bench/bitset.c src/sl-bench/bitset.h src/sl-bench/checker.c \
	src/sl-bench/checker.h src/sl-bench/checker_map.h src/sl-bench/check_keys.c \
	src/sl-bench/check_ranges.c
SL_BENCH_CORE = $(SL_BENCH_CHECKER) src/sl-bench/main.c src/sl-bench/command.c \
	src/sl-bench/command.h src/sl-bench/workload.c src/sl-bench/workload.h src/sl-bench/bare.c \
	src/sl-bench/stage.c src/sl-bench/stage.h src/sl-bench/trial.c src/sl-bench/trial.h \
	src/sl-bench/plugin_engine.c src/sl-bench/costs.c src/sl-bench/costs.h src/sl-bench/engine.h \
	src/sl-bench/items.h src/sl-bench/skiplist_engine.c src/sl-bench/skiplist_items.h \
	src/sl-bench/array_engine.c src/sl-bench/array_items.h src/sl-bench/classic_engine.c \
	src/sl-bench/classic_items.h src/sl-bench/classic_list.h
if HAVE_CUDA
SL_BENCH_CORE += src/sl-bench/kernels.cu
endif

bin_PROGRAMS += bin/sl-bench
bin_sl_bench_SOURCES = $(SL_BENCH_CORE) src/sl-bench/engines.c
bin_sl_bench_LDADD = $(PROGRAM_LIBS)
dist_man_MANS += man/sl-bench.1 man/gpc_engine.3
pkginclude_HEADERS += lib/include/gpucore/engine.h

check_PROGRAMS += tests/sl-bench/faulty
tests_sl_bench_faulty_SOURCES = $(SL_BENCH_CORE) tests/sl-bench/faulty.c
tests_sl_bench_faulty_LDADD = $(PROGRAM_LIBS)

SL_BENCH_SHELL = tests/sl-bench/phases.sh tests/sl-bench/traces.sh tests/sl-bench/options.sh \
	tests/sl-bench/reports.sh tests/sl-bench/wrong.sh tests/sl-bench/model.sh \
	tests/sl-bench/real.sh tests/sl-bench/plugins.sh
TESTS += $(SL_BENCH_SHELL)
EXTRA_DIST += $(SL_BENCH_SHELL) tests/sl-bench/helpers.bash bench/sl-bench.sh \
	bench/tbb_engine.cc bench/btree_engine.cc examples/map_engine.cc \
	tests/sl-bench/array_plugin.cu

if HAVE_CHECK
check_PROGRAMS += tests/sl-bench/checker.test
TESTS += tests/sl-bench/checker.test
tests_sl_bench_checker_test_SOURCES = $(SL_BENCH_CHECKER) tests/sl-bench/checker.c
tests_sl_bench_checker_test_LDADD = $(PROGRAM_LIBS) $(SUITE_LIBS)
endif

# Plug-ins of other maps, which need oneTBB and Abseil (Debian: libtbb-dev and libabsl-dev).
PLUGIN_LINK = $(CXX) -std=c++17 -O2 -DNDEBUG -shared -fPIC -I$(srcdir)/lib/include -o $@ $<
bin/tbb.so: bench/tbb_engine.cc
	$(AM_V_GEN)$(PLUGIN_LINK) -ltbb
bin/btree.so: bench/btree_engine.cc examples/map_engine.cc
	$(AM_V_GEN)$(PLUGIN_LINK) $$($(PKG_CONFIG) --libs absl_btree)
CLEANFILES += bin/tbb.so bin/btree.so
