libcyccnt_a_SOURCES += src/image/image.h src/image/site.h src/image/flow.h src/image/unwind.h
