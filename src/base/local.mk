base_sources = \
	src/base/array.c src/base/array.h \
	src/base/bytes.h \
	src/base/clock.c src/base/clock.h \
	src/base/error.c src/base/error.h \
	src/base/map.c src/base/map.h \
	src/base/random.h \
	src/base/text.c src/base/text.h \
	src/base/units.c src/base/units.h

libcyccnt_a_SOURCES += $(base_sources)
libcyccnt_a_SOURCES += src/base/file.c src/base/file.h
libcyccnt_a_SOURCES += src/base/replace.c src/base/replace.h
libcyccnt_a_SOURCES += src/base/base64.c src/base/base64.h
libcyccnt_a_SOURCES += src/base/json_reader.c src/base/json_reader.h
