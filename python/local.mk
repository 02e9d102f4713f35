# pip installs the package, by setup.py. Its tests run here, on the library of this build.
EXTRA_DIST += pyproject.toml setup.py MANIFEST.in docs/python.md data/version-1.pickle \
	$(wildcard $(srcdir)/python/gpucore/*.py $(srcdir)/tests/python/*.py $(srcdir)/examples/*.py) \
	python/gpucore/py.typed tests/python/package.sh tests/python/wheel.sh bench/python.py
TESTS += tests/python/package.sh

.PHONY: check-wheel
check-wheel:
	@$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/python/wheel.sh
