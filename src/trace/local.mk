libcyccnt_a_SOURCES += \
	src/trace/itm.c src/trace/itm.h \
	src/trace/swo.c src/trace/swo.h \
	src/trace/tpiu.c src/trace/tpiu.h
