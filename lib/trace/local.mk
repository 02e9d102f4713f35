pkginclude_HEADERS += lib/include/gpucore/trace.h
