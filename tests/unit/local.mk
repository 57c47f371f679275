if CHECK
check_PROGRAMS += tests/unit/run
TESTS = tests/unit/run
endif

tests_unit_run_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS) -Wno-pedantic -DSOURCE_DIR='"$(srcdir)"'
tests_unit_run_LDADD = $(product_libs) $(CHECK_LIBS)
tests_unit_run_DEPENDENCIES = libcyccnt.a
tests_unit_run_SOURCES = tests/unit/main.c tests/unit/suite.h
tests_unit_run_SOURCES += tests/unit/test_ascend.c
tests_unit_run_SOURCES += tests/unit/test_base.c
tests_unit_run_SOURCES += tests/unit/test_chips.c
tests_unit_run_SOURCES += tests/unit/test_histogram.c
tests_unit_run_SOURCES += tests/unit/test_ports.c
tests_unit_run_SOURCES += tests/unit/test_trace.c tests/unit/test_captures.c
if FIRMWARE
tests_unit_run_SOURCES += tests/unit/images.c tests/unit/images.h
tests_unit_run_SOURCES += tests/unit/test_ends.c
tests_unit_run_SOURCES += tests/unit/test_image.c tests/unit/test_site.c tests/unit/test_flow.c
tests_unit_run_SOURCES += tests/unit/test_image_files.c
tests_unit_run_SOURCES += tests/unit/test_variable.c
tests_unit_run_SOURCES += tests/unit/test_tree.c
tests_unit_run_SOURCES += tests/unit/test_turns.c
if SIM
tests_unit_run_SOURCES += tests/unit/test_unwind.c
tests_unit_run_LDADD += -lunicorn
endif
endif
tests_unit_run_SOURCES += tests/unit/test_result.c tests/unit/test_sleep.c
tests_unit_run_SOURCES += tests/unit/test_speed.c
tests_unit_run_SOURCES += tests/unit/test_stlink.c
tests_unit_run_SOURCES += tests/unit/test_swd.c tests/unit/test_openocd.c
tests_unit_run_SOURCES += tests/unit/test_hazards.c tests/unit/test_systick.c tests/unit/test_tracker.c
tests_unit_run_SOURCES += tests/unit/test_adi_pack.c tests/unit/test_cycles.c
tests_unit_run_SOURCES += tests/unit/test_poll.c tests/unit/test_timeline.c
tests_unit_run_SOURCES += tests/unit/test_daemon.c
tests_unit_run_SOURCES += tests/unit/test_gate.c
tests_unit_run_SOURCES += tests/unit/test_choose.c
tests_unit_run_SOURCES += tests/unit/test_daemon_guards.c
tests_unit_run_SOURCES += tests/unit/test_values.c
tests_unit_run_SOURCES += tests/unit/test_frames.c tests/unit/test_runs.c
tests_unit_run_SOURCES += tests/unit/test_rhythm.c
