# make bench BENCH='--device cpu sl-bench' passes arguments to bench/run.
# Each program's local.mk lists its own script in EXTRA_DIST.
EXTRA_DIST += bench/run bench/helpers.bash bench/make-keys

# It takes long to compile, so only `make bench` builds it.
if HAVE_CUDA
EXTRA_PROGRAMS += bin/sort-forms
bin_sort_forms_SOURCES = bench/sort_forms.cu
bin_sort_forms_LDADD = libgpucore.la $(CUDA_LIBS) -lstdc++
CLEANFILES += bin/sort-forms
BENCH_HELPERS = bin/sort-forms
endif

.PHONY: bench
bench: all $(BENCH_HELPERS)
	@PATH='$(abs_builddir)/bin':"$$PATH" bash $(srcdir)/bench/run $(BENCH)
