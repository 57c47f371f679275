libcyccnt_a_SOURCES += src/result/event.h
