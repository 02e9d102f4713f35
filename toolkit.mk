# What belongs to no one program: completion, the tour, the examples in other languages, and the
# tests of the package as a whole.
dist_man_MANS += man/gpucore.7 man/gpc_device.3
EXTRA_DIST += README.md quickstart completion/gpucore.bash docs/architecture.md \
	docs/performance.md docs/sizes.png examples/events.cc

# bash-completion loads the file that has the command's name.
completiondir = $(datadir)/bash-completion/completions

# The other calls that a page of section 3 names, each of which gets a link to it.
CALLS_OF_PAGE = sed -n "/^\.Nd/q; /^\.Nm $${page%.3}\( ,\)*$$/d; s/^\.Nm \([a-z0-9_]*\).*/\1/p" \
	"$(srcdir)/man/$$page"
PAGES_OF_CALLS = $(notdir $(filter %.3,$(dist_man_MANS)))

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(completiondir)' '$(DESTDIR)$(man3dir)'
	for page in $(PAGES_OF_CALLS); do \
		for call in $$($(CALLS_OF_PAGE)); do \
			ln -sf $$page "$(DESTDIR)$(man3dir)/$$call.3" || exit; \
		done; \
	done
	for program in $(notdir $(bin_PROGRAMS)); do \
		$(INSTALL_DATA) $(srcdir)/completion/gpucore.bash \
			"$(DESTDIR)$(completiondir)/$$program" || exit; \
	done

uninstall-local:
	for page in $(PAGES_OF_CALLS); do \
		for call in $$($(CALLS_OF_PAGE)); do rm -f "$(DESTDIR)$(man3dir)/$$call.3"; done; \
	done
	for program in $(notdir $(bin_PROGRAMS)); do \
		rm -f "$(DESTDIR)$(completiondir)/$$program"; \
	done

# Libtool gives the programs no run path for a folder such as /usr/local/lib, which the loader
# searches only through its cache.
install-exec-hook:
	-if test -z '$(DESTDIR)' && test "$$(id -u)" = 0; then PATH="$$PATH:/sbin" ldconfig; fi

TOOLKIT_TESTS = tests/toolkit/install.sh tests/toolkit/options.sh tests/toolkit/examples.sh \
	tests/toolkit/bench.sh tests/toolkit/compare.sh tests/toolkit/sweeps.sh
TESTS += $(TOOLKIT_TESTS)
EXTRA_DIST += $(TOOLKIT_TESTS) tests/toolkit/headers.sh tests/release

.PHONY: bench check-release
check-release: all
	@$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/release/promises.sh
