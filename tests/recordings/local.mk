check_PROGRAMS += tests/recordings/fake-run
tests_recordings_fake_run_SOURCES = tests/recordings/fake-run.c
tests_recordings_fake_run_LDADD = $(product_libs)
tests_recordings_fake_run_DEPENDENCIES = libcyccnt.a
EXTRA_DIST += tests/recordings/version-1.cyc tests/recordings/version-1.txt
