# The test harness. A *.test is a Check program that reports in TAP; a *.sh is a script whose
# status is its result (77 for a skip). Each folder's local.mk adds its own.
TEST_EXTENSIONS = .test .sh
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = PATH='$(abs_builddir)/bin':"$$PATH" SOURCE_DIR='$(abs_srcdir)' \
	BUILD_DIR='$(abs_builddir)'; export PATH SOURCE_DIR BUILD_DIR;
EXTRA_DIST += tests/harness.bash

SUITE_LIBS = tests/libharness.la libgpucore.la $(CHECK_LIBS) -lm
# The shared library hides gpci_*, so a test that calls those links the same objects directly.
PRIVATE_SUITE_LIBS = tests/libharness.la tests/libprivate.la $(CHECK_LIBS) -lm
if HAVE_CHECK
check_LTLIBRARIES += tests/libharness.la tests/libprivate.la
tests_libprivate_la_SOURCES = $(libgpucore_la_SOURCES)
tests_libprivate_la_LIBADD = $(libgpucore_la_LIBADD)
tests_libharness_la_SOURCES = tests/harness.c tests/harness.h
endif
