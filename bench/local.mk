# make bench BENCH='--device cpu sl-bench' passes arguments to bench/run.
# Each program's local.mk lists its own script in EXTRA_DIST.
EXTRA_DIST += bench/run bench/helpers.bash

.PHONY: bench
bench: all
	@PATH='$(abs_builddir)/bin':"$$PATH" bash $(srcdir)/bench/run $(BENCH)
