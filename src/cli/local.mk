bin_PROGRAMS += cyccnt

cyccnt_LDADD = $(product_libs)
cyccnt_DEPENDENCIES = libcyccnt.a
cyccnt_SOURCES = src/cli/main.c src/cli/cli.h src/cli/commands.h src/cli/options.c src/cli/signals.c
cyccnt_SOURCES += src/cli/output.h
