# make fuzz: libFuzzer under ASan and UBSan, on the reader and on the offsets of strings. What it finds
# lands in fuzz/. Once a fault of the reader is fixed, copy its input to tests/io/corpus, which make check runs.
EXTRA_DIST += tests/column/fuzz_strings.c
FUZZ_CC = clang
FUZZ_SECONDS = 60
# No input may cause an allocation beyond the largest window of zstd.
FUZZ_RUN = -max_total_time=$(FUZZ_SECONDS) -max_len=4000 -timeout=10 -malloc_limit_mb=130 -artifact_prefix=fuzz/
FUZZ_FLAGS = $(DEFS) -Ifuzz $(AM_CPPFLAGS) $(CPU_CFLAGS) -DGPCI_SHRINK=10 -g1 -O1 \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

fuzz/%.o: %.c fuzz/config.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(FUZZ_FLAGS) -MMD -MP -std=c11 -c -o $@ $<

fuzz/%.o: %.cc fuzz/config.h
	$(AM_V_CXX)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(FUZZ_FLAGS) -MMD -MP -std=c++17 -fno-exceptions -c -o $@ $<

-include $(wildcard fuzz/*/*/*.d fuzz/*/*/*/*.d)

fuzz/reader: $(call objects_in,fuzz,$(FUZZ_SOURCES))
fuzz/strings: fuzz/tests/column/fuzz_strings.o
fuzz/reader fuzz/strings: $(call objects_in,fuzz,$(filter-out lib/skiplist/% lib/pqueue/%,$(CPU_LIBRARY)))
	$(AM_V_GEN)$(FUZZ_CC) --driver-mode=g++ $(FUZZ_FLAGS) -o $@ $^ $(HWY_LIBS) $(XXHASH_LIBS) $(ZLIB_LIBS) $(ZSTD_LIBS)

.PHONY: fuzz
fuzz: fuzz/reader fuzz/strings
	$(MKDIR_P) fuzz/files fuzz/columns
	fuzz/reader $(FUZZ_RUN) fuzz/files $(srcdir)/tests/io/corpus
	fuzz/strings $(FUZZ_RUN) fuzz/columns
