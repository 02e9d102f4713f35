pkginclude_HEADERS += lib/include/gpucore/cdf.h lib/include/gpucore/sort.h
