libcyccnt_a_SOURCES += src/result/event.h
libcyccnt_a_SOURCES += src/result/add.c
libcyccnt_a_SOURCES += src/result/names.c src/result/names.h
libcyccnt_a_SOURCES += src/result/result.c src/result/result.h
libcyccnt_a_SOURCES += src/result/series.c src/result/series.h
libcyccnt_a_SOURCES += src/result/shares.c src/result/shares.h
