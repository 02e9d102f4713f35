bin_PROGRAMS += bin/cdf-place
bin_cdf_place_SOURCES = src/cdf-place/main.c src/cdf-place/place.h src/cdf-place/workload.c \
	src/cdf-place/sorting.c src/cdf-place/probe.c src/cdf-place/accuracy.c \
	src/cdf-place/check.c src/cdf-place/check.h src/cdf-place/plot.c src/cdf-place/log2.c \
	src/cdf-place/kernels.h src/cdf-place/kernels_cpu.c
if HAVE_CUDA
bin_cdf_place_SOURCES += src/cdf-place/kernels_gpu.cu
endif
bin_cdf_place_LDADD = $(PROGRAM_LIBS)
