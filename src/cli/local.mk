bin_PROGRAMS += cyccnt

cyccnt_LDADD = $(product_libs)
cyccnt_DEPENDENCIES = libcyccnt.a
product_cflags += $(REMOTE_CFLAGS)
cyccnt_SOURCES =
cyccnt_SOURCES += src/cli/cli.h
cyccnt_SOURCES += src/cli/commands.h
cyccnt_SOURCES += src/cli/main.c
cyccnt_SOURCES += src/cli/members.h
cyccnt_SOURCES += src/cli/options.c
cyccnt_SOURCES += src/cli/session.c src/cli/session.h
cyccnt_SOURCES += src/cli/session_options.c
cyccnt_SOURCES += src/cli/sheet.c src/cli/sheet.h
cyccnt_SOURCES += src/cli/signals.c
cyccnt_SOURCES += src/cli/terminal.c src/cli/terminal.h
cyccnt_SOURCES += src/cli/commands/ascend.c
cyccnt_SOURCES += src/cli/commands/boards.c
cyccnt_SOURCES += src/cli/commands/decode.c
cyccnt_SOURCES += src/cli/commands/diff.c
cyccnt_SOURCES += src/cli/commands/info.c
cyccnt_SOURCES += src/cli/commands/irq.c
cyccnt_SOURCES += src/cli/commands/lend.c
cyccnt_SOURCES += src/cli/commands/measure.c
cyccnt_SOURCES += src/cli/commands/probes.c
cyccnt_SOURCES += src/cli/commands/report.c
cyccnt_SOURCES += src/cli/commands/sample.c
cyccnt_SOURCES += src/cli/commands/selftest.c
cyccnt_SOURCES += src/cli/commands/setup.c
cyccnt_SOURCES += src/cli/commands/top.c
cyccnt_SOURCES += src/cli/commands/tree.c
cyccnt_SOURCES += src/cli/commands/watch.c
cyccnt_SOURCES += src/cli/output/file.c src/cli/output/file.h
cyccnt_SOURCES += src/cli/output/live_table.c src/cli/output/live_table.h
cyccnt_SOURCES += src/cli/output/options.c src/cli/output/options.h
cyccnt_SOURCES += src/cli/output/output.c src/cli/output/output.h
cyccnt_SOURCES += src/cli/output/progress.c src/cli/output/progress.h
cyccnt_SOURCES += src/cli/output/recording.c src/cli/output/recording.h
cyccnt_SOURCES += src/cli/remote/http.c
cyccnt_SOURCES += src/cli/remote/job.c
cyccnt_SOURCES += src/cli/remote/remote.c src/cli/remote/remote.h
cyccnt_SOURCES += src/cli/top/top.h
cyccnt_SOURCES += src/cli/top/window.c
if CURSES
cyccnt_SOURCES += src/cli/top/draw.c
cyccnt_SOURCES += src/cli/top/list.c
cyccnt_SOURCES += src/cli/top/screen.c
cyccnt_LDADD += $(CURSES_LIBS)
product_cflags += $(filter-out -D%,$(CURSES_CFLAGS))
endif

# `cyccnt setup` finds the scripts through these links when it runs from the build folder.
script_links = share/cyccnt/cyccnt.cfg share/cyccnt/cyccnt.gdb share/cyccnt/ascend-twin.gdb
noinst_DATA += $(script_links)
CLEANFILES += $(script_links)
$(script_links):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	ln -sf "$(abs_srcdir)/$(if $(filter %.cfg,$@),openocd,gdb)-scripts/$(@F)" $@
