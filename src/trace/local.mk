libcyccnt_a_SOURCES += src/trace/calls.c src/trace/calls.h
libcyccnt_a_SOURCES += src/trace/exceptions.c src/trace/exceptions.h
libcyccnt_a_SOURCES += src/trace/frames.c src/trace/frames.h
libcyccnt_a_SOURCES += src/trace/itm.c src/trace/itm.h
libcyccnt_a_SOURCES += src/trace/oflow.c src/trace/oflow.h
libcyccnt_a_SOURCES += src/trace/open_call.c src/trace/open_call.h
libcyccnt_a_SOURCES += src/trace/swo.c src/trace/swo.h
libcyccnt_a_SOURCES += src/trace/timeline.c src/trace/timeline.h
libcyccnt_a_SOURCES += src/trace/tpiu.c src/trace/tpiu.h

# For the benchmarks of this folder and of src/image.
check_PROGRAMS += tests/bench/parts
tests_bench_parts_SOURCES = tests/bench/parts.c
tests_bench_parts_LDADD = $(product_libs)
tests_bench_parts_DEPENDENCIES = libcyccnt.a
