pkginclude_HEADERS += lib/include/gpucore/trace.h
TRACE_SOURCES = lib/trace/context.c lib/trace/context.h lib/trace/codec.c lib/trace/codec.h \
	lib/trace/source.c lib/trace/source.h lib/trace/sink.c lib/trace/sink.h \
	lib/trace/lines.c lib/trace/lines.h lib/trace/number.c lib/trace/number.h \
	lib/trace/keys.c lib/trace/keys.h lib/trace/typing.c lib/trace/detect.c \
	lib/trace/reader.c lib/trace/reader.h lib/trace/writer.c lib/trace/writer.h \
	lib/trace/format.c lib/trace/format.h lib/trace/array.c lib/trace/array.h \
	lib/trace/cells.c lib/trace/cells.h lib/trace/layout.c lib/trace/table.c lib/trace/table.h \
	lib/trace/native.c lib/trace/text.c lib/trace/sosd.c lib/trace/npy.c lib/trace/raw.c \
	lib/trace/ycsb.c lib/trace/dimacs.c
libgpucore_la_SOURCES += $(TRACE_SOURCES)
