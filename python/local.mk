# The build's python/gpucore is the whole package. pip installs that folder, by setup.py.
PYTHON_FILES = $(wildcard $(addprefix $(srcdir)/python/gpucore/,*.py */*.py *.pyi py.typed))
EXTRA_DIST += pyproject.toml setup.py MANIFEST.in docs/python.md docs/frameworks.md $(PYTHON_FILES) \
	data/version-1.operators \
	$(wildcard $(srcdir)/data/*.pickle $(srcdir)/tests/python/*.py $(srcdir)/examples/*.py) \
	python/build-wheel.sh python/exports.map python/wheel-notice.txt tests/python/package.sh \
	tests/python/wheel.sh
TESTS += tests/python/package.sh

if HAVE_PYTHON
noinst_LTLIBRARIES += python/libnative.la
python_libnative_la_SOURCES = python/native/native.h python/native/dlpack.h \
	python/native/module.c python/native/arrow.c python/native/call.c python/native/column.c \
	python/native/device.c python/native/map.c python/native/memory.c python/native/model.c \
	python/native/operations.c python/native/operations.h python/native/queue.c \
	python/native/run.c python/native/search.c python/native/xla.c python/native/xla.h
noinst_DATA = python/package.stamp
CLEANFILES += python/package.stamp python/gpucore/_native.abi3.so

# The extension holds the library, less the files of keys, which Python does not read. So it needs no
# zlib or zstd, and it exports only its entry point: nothing in it can clash with another package.
NATIVE_OBJECTS = $(python_libnative_la_OBJECTS) $(filter-out lib/io/%,$(libgpucore_la_OBJECTS))
python/gpucore/_native.abi3.so: $(NATIVE_OBJECTS) python/exports.map
	@$(MKDIR_P) $(@D)
	$(AM_V_CXXLD)$(CXX) $(CXXFLAGS) $(LDFLAGS) -shared -pthread -o $@ \
		-Wl,--version-script=$(srcdir)/python/exports.map \
		$(join $(dir $(NATIVE_OBJECTS)),$(patsubst %.lo,.libs/%.o,$(notdir $(NATIVE_OBJECTS)))) \
		$(HWY_LIBS) $(filter-out -lstdc++,$(CUDA_LIBS) $(LIBS))

python/package.stamp: python/gpucore/_native.abi3.so $(PYTHON_FILES)
	$(AM_V_GEN)test $(srcdir) -ef . || { \
		rm -f python/gpucore/*.py* python/gpucore/*/*.py && \
		for file in $(PYTHON_FILES:$(srcdir)/%=%); do \
			install -D -m 644 $(srcdir)/$$file $$file || exit; \
		done; }
	@touch $@

distclean-local:
	test $(srcdir) -ef . || rm -rf python/gpucore
endif

.PHONY: check-wheel
check-wheel:
	@$(AM_TESTS_ENVIRONMENT) bash $(srcdir)/tests/python/wheel.sh
