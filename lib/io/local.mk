pkginclude_HEADERS += lib/include/gpucore/trace.h
libgpucore_la_SOURCES += lib/io/context.c lib/io/context.h lib/io/codec.c lib/io/codec.h \
	lib/io/source.c lib/io/source.h lib/io/sink.c lib/io/sink.h \
	lib/io/lines.c lib/io/lines.h lib/io/number.c lib/io/number.h \
	lib/io/real.cc lib/io/real.h lib/io/keys.c lib/io/keys.h lib/io/typing.c lib/io/detect.c \
	lib/io/reader.c lib/io/reader.h lib/io/writer.c lib/io/writer.h \
	lib/io/format.c lib/io/format.h lib/io/array.c lib/io/array.h \
	lib/io/cells.c lib/io/cells.h lib/io/layout.c lib/io/table.c lib/io/table.h \
	lib/io/native.c lib/io/text.c lib/io/sosd.c lib/io/npy.c lib/io/raw.c \
	lib/io/plain.c lib/io/thousands.c lib/io/spelling.c lib/io/times.c lib/io/times.h \
	lib/io/strangers.c lib/io/strangers.h lib/io/sample.c lib/io/sample.h \
	lib/io/strings.c lib/io/strings.h \
	lib/io/operations.c lib/io/operations.h lib/io/ycsb.c lib/io/ops.c \
	lib/io/arcs.c lib/io/arcs.h lib/io/dimacs.c lib/io/mtx.c lib/io/edges.c \
	lib/io/edges.h lib/io/edge_layout.c lib/io/attributes.c lib/io/names.c lib/io/names.h
dist_man_MANS += man/gpc_trace.3 man/gpucore-trace.5 man/gpucore-formats.5

IO_SHELL_TESTS = tests/io/files.sh tests/io/limits.sh tests/io/output.sh tests/io/real.sh \
	tests/io/cases.sh
TESTS += $(IO_SHELL_TESTS)
EXTRA_DIST += $(IO_SHELL_TESTS) data/version-1.trace tests/io/corpus tests/io/cases bench/formats.sh

FUZZ_SOURCES = tests/io/fuzz.c tests/io/fuzz.h tests/io/transcript.c \
	tests/io/transcript.h
if HAVE_CHECK
check_PROGRAMS += tests/io/io.test
TESTS += tests/io/io.test
tests_io_io_test_SOURCES = tests/io/main.c tests/io/suites.h tests/io/tables.c \
	tests/io/numbers.c tests/io/foreign.c tests/io/native.c tests/io/writers.c \
	tests/io/times.c tests/io/graphs.c $(FUZZ_SOURCES)
tests_io_io_test_LDADD = $(SUITE_LIBS) $(XXHASH_LIBS)
endif
