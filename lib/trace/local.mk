pkginclude_HEADERS += lib/include/gpucore/trace.h
TRACE_SOURCES = lib/trace/context.c lib/trace/context.h lib/trace/codec.c lib/trace/codec.h \
	lib/trace/source.c lib/trace/source.h lib/trace/sink.c lib/trace/sink.h \
	lib/trace/lines.c lib/trace/lines.h lib/trace/number.c lib/trace/number.h \
	lib/trace/keys.c lib/trace/keys.h lib/trace/typing.c lib/trace/detect.c \
	lib/trace/reader.c lib/trace/reader.h lib/trace/writer.c lib/trace/writer.h \
	lib/trace/format.c lib/trace/format.h lib/trace/array.c lib/trace/array.h \
	lib/trace/cells.c lib/trace/cells.h lib/trace/layout.c lib/trace/table.c lib/trace/table.h \
	lib/trace/native.c lib/trace/text.c lib/trace/sosd.c lib/trace/npy.c lib/trace/raw.c \
	lib/trace/plain.c lib/trace/ycsb.c lib/trace/dimacs.c
libgpucore_la_SOURCES += $(TRACE_SOURCES)
dist_man_MANS += man/gpc_trace.3 man/gpucore-trace.5 man/gpucore-formats.5

TRACE_SHELL_TESTS = tests/trace/files.sh tests/trace/limits.sh tests/trace/output.sh tests/trace/real.sh
TESTS += $(TRACE_SHELL_TESTS)
EXTRA_DIST += $(TRACE_SHELL_TESTS) data/version-1.trace tests/trace/corpus bench/formats.sh

FUZZ_SOURCES = tests/trace/fuzz.c tests/trace/fuzz.h tests/trace/transcript.c \
	tests/trace/transcript.h
if HAVE_CHECK
check_PROGRAMS += tests/trace/trace.test
TESTS += tests/trace/trace.test
tests_trace_trace_test_SOURCES = tests/trace/main.c tests/trace/suites.h tests/trace/tables.c \
	tests/trace/numbers.c tests/trace/foreign.c tests/trace/native.c tests/trace/writers.c \
	$(FUZZ_SOURCES)
tests_trace_trace_test_LDADD = $(SUITE_LIBS) $(XXHASH_LIBS)
endif

# make fuzz: libFuzzer on the reader, under ASan and UBSan, starting from tests/trace/corpus. What
# it finds lands in fuzz/; once it is fixed, copy the input to the corpus, which make check runs.
FUZZ_CC = clang
FUZZ_SECONDS = 60
# No input may cause an allocation beyond the largest window of zstd.
FUZZ_FLAGS = -max_len=4000 -timeout=10 -malloc_limit_mb=130
FUZZ_INPUTS = $(FUZZ_SOURCES) $(TRACE_SOURCES) lib/core/status.c lib/core/key.c lib/core/device.c \
	lib/core/backend_cpu.c lib/core/threads.c

fuzz/reader: $(FUZZ_INPUTS)
	$(AM_V_at)$(MKDIR_P) fuzz/corpus && sed '/HAVE_CUDA/s/1$$/0/' config.h >fuzz/config.h
	$(AM_V_GEN)$(FUZZ_CC) $(DEFS) -Ifuzz $(AM_CPPFLAGS) -DGPCI_SHRINK=10 -std=c11 -g -O1 \
		-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o $@ $(filter %.c,$^) \
		$(XXHASH_LIBS) $(ZLIB_LIBS) $(ZSTD_LIBS) -lm

.PHONY: fuzz
fuzz: fuzz/reader
	fuzz/reader -max_total_time=$(FUZZ_SECONDS) $(FUZZ_FLAGS) -artifact_prefix=fuzz/ fuzz/corpus \
		$(srcdir)/tests/trace/corpus
CLEANFILES += fuzz/reader fuzz/config.h
