# These sources stand in for src/common/team.c, which the linker then leaves in its archive.
if HAVE_MPI
MPI_PROGRAM_CORE = src/mpi/team.c src/mpi/input.c src/mpi/ranks.h
bin_PROGRAMS += bin/cdf-place-mpi bin/sl-bench-mpi
bin_cdf_place_mpi_SOURCES = $(MPI_PROGRAM_CORE) $(CDF_PLACE_CORE) src/mpi/sorting.c
bin_cdf_place_mpi_LDADD = libgpucore-mpi.la $(PROGRAM_LIBS) $(MPI_LIBS)
bin_sl_bench_mpi_SOURCES = $(MPI_PROGRAM_CORE) $(SL_BENCH_CORE) src/mpi/map_engine.c
bin_sl_bench_mpi_LDADD = $(bin_cdf_place_mpi_LDADD)

check_PROGRAMS += tests/mpi/library
tests_mpi_library_SOURCES = tests/mpi/library.c tests/mpi/library.h tests/mpi/sorts.c \
	tests/mpi/maps.c tests/keys.c tests/keys.h
tests_mpi_library_LDADD = libgpucore-mpi.la libgpucore.la $(MPI_LIBS) -lm
endif
dist_man_MANS += man/cdf-place-mpi.1 man/sl-bench-mpi.1
TESTS += tests/mpi/library.sh tests/mpi/programs.sh
EXTRA_DIST += tests/mpi/library.sh tests/mpi/programs.sh tests/mpi/helpers.bash
