# The build's python/gpucore is the whole package: the sources, the extension, and the libraries
# that a system may lack. pip installs that folder, by setup.py.
PYTHON_FILES = $(wildcard $(addprefix $(srcdir)/python/gpucore/,*.py */*.py *.pyi py.typed))
EXTRA_DIST += pyproject.toml setup.py MANIFEST.in docs/python.md $(PYTHON_FILES) bench/races \
	$(wildcard $(srcdir)/data/*.pickle $(srcdir)/tests/python/*.py $(srcdir)/examples/*.py) \
	tests/python/package.sh tests/python/wheel.sh
TESTS += tests/python/package.sh

if HAVE_PYTHON
noinst_LTLIBRARIES += python/libnative.la
python_libnative_la_SOURCES = python/native/native.h python/native/dlpack.h \
	python/native/module.c python/native/arrow.c python/native/call.c python/native/column.c \
	python/native/device.c python/native/group.c python/native/join.c python/native/kept.c \
	python/native/kept.h python/native/map.c python/native/memory.c python/native/model.c \
	python/native/queue.c python/native/select.c python/native/sort.c
noinst_DATA = python/package.stamp
CLEANFILES += python/package.stamp python/gpucore/_native.abi3.so \
	$(wildcard python/gpucore/lib*.so.*)

# Unlike the newer run path, the older one also serves the libraries' own needs.
python/gpucore/_native.abi3.so: python/libnative.la libgpucore.la
	@$(MKDIR_P) $(@D) && rm -f $(@D)/lib*.so.*
	$(AM_V_CCLD)$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -o $@ -L.libs \
		-Wl,--whole-archive python/.libs/libnative.a -Wl,--no-whole-archive -lgpucore \
		-Wl,--disable-new-dtags,-rpath,'$$ORIGIN'
	@LD_LIBRARY_PATH=.libs:$$LD_LIBRARY_PATH ldd $@ | \
		$(AWK) '$$1 ~ /^lib(gpucore|hwy|hwy_contrib|xxhash|zstd)\.so/ { print $$3, "$(@D)/" $$1 }' | \
		xargs -n 2 cp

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
