bin_PROGRAMS += cyccnt

cyccnt_LDADD = $(product_libs)
cyccnt_DEPENDENCIES = libcyccnt.a
cyccnt_SOURCES = src/cli/main.c src/cli/cli.h src/cli/commands.h src/cli/options.c src/cli/signals.c
cyccnt_SOURCES += src/cli/terminal.c src/cli/terminal.h src/cli/members.h
cyccnt_SOURCES += src/cli/output_options.c src/cli/output_options.h
cyccnt_SOURCES += src/cli/output_recording.c src/cli/output_recording.h
cyccnt_SOURCES += src/cli/desk.c src/cli/desk.h src/cli/desk_options.c
cyccnt_SOURCES += src/cli/cmd_probes.c src/cli/cmd_info.c src/cli/cmd_measure.c src/cli/cmd_sample.c
cyccnt_SOURCES += src/cli/output.c src/cli/output.h src/cli/output_file.c src/cli/output_file.h
cyccnt_SOURCES += src/cli/output_progress.c src/cli/output_progress.h
cyccnt_SOURCES += src/cli/cmd_ascend.c src/cli/cmd_diff.c src/cli/cmd_report.c
product_cflags += $(REMOTE_CFLAGS)
cyccnt_SOURCES += src/cli/remote.c src/cli/remote.h src/cli/remote_http.c src/cli/remote_job.c
cyccnt_SOURCES += src/cli/sheet.c src/cli/sheet.h src/cli/cmd_selftest.c
cyccnt_SOURCES += src/cli/cmd_boards.c src/cli/cmd_lend.c
cyccnt_SOURCES += src/cli/cmd_top.c src/cli/top.h src/cli/top_window.c
if CURSES
cyccnt_SOURCES += src/cli/top_draw.c src/cli/top_list.c src/cli/top_screen.c
cyccnt_LDADD += $(CURSES_LIBS)
product_cflags += $(filter-out -D%,$(CURSES_CFLAGS))
endif
cyccnt_SOURCES += src/cli/cmd_setup.c

# `cyccnt setup` finds the scripts through these links when it runs from the build folder.
script_links = share/cyccnt/cyccnt.cfg share/cyccnt/cyccnt.gdb share/cyccnt/ascend-twin.gdb
noinst_DATA += $(script_links)
CLEANFILES += $(script_links)
$(script_links):
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	ln -sf "$(abs_srcdir)/$(if $(filter %.cfg,$@),openocd,gdb)-scripts/$(@F)" $@
cyccnt_SOURCES += src/cli/cmd_irq.c src/cli/cmd_decode.c
