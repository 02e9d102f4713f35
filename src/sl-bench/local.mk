# Everything but the table of engines, which the comparison with oneTBB replaces.
SL_BENCH_CHECKER = src/sl-bench/ops.c src/sl-bench/ops.h src/sl-bench/ranks.c \
	src/sl-bench/ranks.h src/sl-bench/bitset.c src/sl-bench/bitset.h src/sl-bench/checker.c \
	src/sl-bench/checker.h src/sl-bench/checker_map.h src/sl-bench/check_keys.c \
	src/sl-bench/check_ranges.c
SL_BENCH_CORE = $(SL_BENCH_CHECKER) src/sl-bench/main.c src/sl-bench/command.c \
	src/sl-bench/command.h src/sl-bench/workload.c src/sl-bench/workload.h src/sl-bench/bare.c \
	src/sl-bench/stage.c src/sl-bench/stage.h src/sl-bench/trial.c src/sl-bench/trial.h \
	src/sl-bench/costs.c src/sl-bench/costs.h src/sl-bench/engine.h \
	src/sl-bench/items.h src/sl-bench/skiplist_engine.c src/sl-bench/skiplist_items.h \
	src/sl-bench/array_engine.c src/sl-bench/array_items.h src/sl-bench/classic_engine.c \
	src/sl-bench/classic_items.h src/sl-bench/classic_list.h
if HAVE_CUDA
SL_BENCH_CORE += src/sl-bench/kernels.cu
endif

bin_PROGRAMS += bin/sl-bench
bin_sl_bench_SOURCES = $(SL_BENCH_CORE) src/sl-bench/engines.c
bin_sl_bench_LDADD = $(PROGRAM_LIBS)
dist_man_MANS += man/sl-bench.1

check_PROGRAMS += tests/sl-bench/faulty
tests_sl_bench_faulty_SOURCES = $(SL_BENCH_CORE) tests/sl-bench/faulty.c
tests_sl_bench_faulty_LDADD = $(PROGRAM_LIBS)

SL_BENCH_SHELL = tests/sl-bench/phases.sh tests/sl-bench/traces.sh tests/sl-bench/options.sh \
	tests/sl-bench/reports.sh tests/sl-bench/wrong.sh tests/sl-bench/model.sh \
	tests/sl-bench/real.sh
TESTS += $(SL_BENCH_SHELL)
EXTRA_DIST += $(SL_BENCH_SHELL) tests/sl-bench/helpers.bash bench/sl-bench.sh \
	bench/tbb_engine.cc

if HAVE_CHECK
check_PROGRAMS += tests/sl-bench/checker.test
TESTS += tests/sl-bench/checker.test
tests_sl_bench_checker_test_SOURCES = $(SL_BENCH_CHECKER) tests/sl-bench/checker.c
tests_sl_bench_checker_test_LDADD = $(PROGRAM_LIBS) $(SUITE_LIBS)
endif

# `make bin/sl-bench-tbb` needs a C++ compiler and oneTBB (Debian: libtbb-dev).
EXTRA_PROGRAMS += bin/sl-bench-tbb
bin_sl_bench_tbb_SOURCES = $(SL_BENCH_CORE)
bin_sl_bench_tbb_LDADD = bench/tbb_engine.o $(PROGRAM_LIBS) -ltbb -lstdc++
EXTRA_bin_sl_bench_tbb_DEPENDENCIES = bench/tbb_engine.o
bench/tbb_engine.o: bench/tbb_engine.cc src/sl-bench/engine.h
	$(AM_V_GEN)$(MKDIR_P) bench && \
		$${CXX:-c++} -std=c++17 -O2 $(AM_CPPFLAGS) -c -o $@ $(srcdir)/bench/tbb_engine.cc
CLEANFILES += bin/sl-bench-tbb bench/tbb_engine.o
