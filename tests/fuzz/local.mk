# The targets need every part of the product.
if FIRMWARE
if SIM
if DAEMON
if REMOTE
if CMSIS_DAP
check_PROGRAMS += tests/fuzz/run
endif
endif
endif
endif
endif

fuzz_sources = tests/fuzz/fuzz.c tests/fuzz/text.c tests/fuzz/results.c tests/fuzz/images.c
fuzz_sources += tests/fuzz/links.c tests/fuzz/daemon.c src/sim/options.c src/sim/chip/chip.c
fuzz_program_objects = $(filter-out %/main.$(OBJEXT),$(cyccnt_OBJECTS) $(cyccntd_OBJECTS))
fuzz_libs = $(filter-out libcyccnt.a,$(cyccnt_LDADD)) $(DAEMON_LIBS)
fuzz_wraps = -Wl,--wrap=cyc_options_parse,--wrap=cyc_link_open,--wrap=cyc_dap_bulk_open,--wrap=cyc_board_profile
fuzz_wraps += -Wl,--wrap=cyc_signals_catch

tests_fuzz_run_SOURCES = tests/fuzz/driver.c tests/fuzz/fuzz.h $(fuzz_sources)
tests_fuzz_run_LDFLAGS = $(fuzz_wraps)
tests_fuzz_run_LDADD = $(fuzz_program_objects) libcyccnt.a $(fuzz_libs)
tests_fuzz_run_DEPENDENCIES = $(fuzz_program_objects) libcyccnt.a
EXTRA_DIST += tests/fuzz/elf.tcl

# No path of the build is in it, so that a seeded run is the same everywhere.
test_images += names-fuzz
image_sources_names_fuzz = $(image_sources_names)
image_flags_names_fuzz = $(image_flags_names) -ffunction-sections -Wl,--gc-sections -gno-record-gcc-switches \
	-ffile-prefix-map=$(srcdir)=. -ffile-prefix-map="$$PWD"=.

# `make fuzz [FUZZ=TARGET...] [FUZZ_SECONDS=N]` builds it all again with clang, and runs libFuzzer on each target.
# What it learns stays in fuzz/TARGET/corpus, and an input that fails is left in fuzz/TARGET.
FUZZ_SECONDS = 20
guided_flags = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -pthread
guided_objects = $(addprefix fuzz/objects/,$(sort $(fuzz_program_objects) $(libcyccnt_a_OBJECTS) \
	$(fuzz_sources:.c=.$(OBJEXT))))

fuzz/objects/%.$(OBJEXT): %.c | $(BUILT_SOURCES)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CLANG) $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) -std=c11 $(product_cflags) \
		$(guided_flags) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<
-include $(wildcard $(guided_objects:.$(OBJEXT)=.d))

fuzz/guided: $(guided_objects)
	$(AM_V_CCLD)$(CLANG) $(guided_flags) -fsanitize=fuzzer $(fuzz_wraps) -o $@ $^ $(fuzz_libs) $(LIBS)

fuzz: fuzz/guided tests/fuzz/run tests/firmware/names-fuzz.elf
	@failed=; for target in $(or $(FUZZ),$$(tests/fuzz/run --list)); do \
		CYC_FUZZ_TARGET=$$target fuzz/guided -max_total_time=$(FUZZ_SECONDS) -timeout=20 corpus \
			2>fuzz/$$target.log || failed="$$failed $$target"; \
		echo "$$target: $$(tail -n 1 fuzz/$$target.log)"; \
	done; test -z "$$failed" || { echo "Failed:$$failed; see fuzz/TARGET.log"; false; }

clean-fuzz:
	rm -rf fuzz fuzz-*.failed
clean-local: clean-fuzz

.PHONY: fuzz clean-fuzz
