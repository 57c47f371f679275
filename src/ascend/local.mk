libcyccnt_a_SOURCES += src/ascend/csv.c
libcyccnt_a_SOURCES += src/ascend/emit.c
libcyccnt_a_SOURCES += src/ascend/input.c
libcyccnt_a_SOURCES += src/ascend/log.c
libcyccnt_a_SOURCES += src/ascend/number.c src/ascend/number.h
libcyccnt_a_SOURCES += src/ascend/readings.c src/ascend/readings.h
libcyccnt_a_SOURCES += src/ascend/soc.c src/ascend/soc.h
libcyccnt_a_SOURCES += src/ascend/stamps.c src/ascend/stamps.h
