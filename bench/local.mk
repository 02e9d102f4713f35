# make bench BENCH='--device cpu sl-bench' passes arguments to bench/run.
# Each program's local.mk lists its own script in EXTRA_DIST.
EXTRA_DIST += bench/run bench/helpers.bash bench/make-keys bench/make-strings \
	bench/race-strings bench/python.sh bench/races bench/rivals.py bench/sizes bench/switch bench/tables \
	bench/timing.py bench/traced

# Only `make bench` builds these.
EXTRA_PROGRAMS += bin/loop-costs bin/map-costs bin/map-operations bin/sort-forms
CLEANFILES += bin/loop-costs bin/map-costs bin/map-operations bin/sort-forms
bin_loop_costs_SOURCES = bench/loop_costs.cu
bin_loop_costs_LDADD = libgpucore.la $(CUDA_LIBS) -lstdc++
bin_map_costs_SOURCES = bench/map_costs.c bench/timing.h
bin_map_costs_LDADD = libgpucore.la -lm
bin_map_operations_SOURCES = bench/map_operations.cu
bin_map_operations_LDADD = libgpucore.la $(CUDA_LIBS) -lstdc++
bin_sort_forms_SOURCES = bench/sort_forms.cu
bin_sort_forms_LDADD = libgpucore.la $(CUDA_LIBS) -lstdc++
if HAVE_CUDA
BENCH_HELPERS = bin/loop-costs bin/map-costs bin/map-operations bin/sort-forms
endif

bench: all $(BENCH_HELPERS)
	@PATH='$(abs_builddir)/bin':"$$PATH" PYTHONPATH='$(abs_builddir)/python'"$${PYTHONPATH:+:$$PYTHONPATH}" \
		bash $(srcdir)/bench/run $(BENCH)
