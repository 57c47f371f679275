libcyccnt_a_SOURCES += \
	src/image/calls.c \
	src/image/calls.h \
	src/image/debug.c \
	src/image/debug.h \
	src/image/disasm.c \
	src/image/disasm.h \
	src/image/elf.c \
	src/image/flow.c \
	src/image/flow.h \
	src/image/image.c \
	src/image/image.h \
	src/image/internal.h \
	src/image/lines.c \
	src/image/lookup.c \
	src/image/member.c \
	src/image/names.c \
	src/image/names.h \
	src/image/resolve.h \
	src/image/site.c \
	src/image/site.h \
	src/image/site_name.c \
	src/image/site_region.c \
	src/image/source.c \
	src/image/source.h \
	src/image/symbols.c \
	src/image/thumb.c \
	src/image/thumb.h src/image/opcodes.h \
	src/image/unwind.c \
	src/image/unwind.h
