board_files = demo/board/board.h demo/board/board.ld demo/board/startup.c
demo_files = demo/motor.h demo/comms.c demo/control.c demo/crc32.c demo/current.c demo/main.c demo/pid.c
EXTRA_DIST += $(board_files) $(demo_files) demo/cyccnt-demo.sh

# Later flags win, so an image changes its core or its optimisation by adding its own.
firmware_cflags = -mcpu=cortex-m4 -mthumb -O2 -g -Wall -Wextra -I$(srcdir)/demo/board
firmware_ldflags = -nostartfiles --specs=nano.specs --specs=nosys.specs -T $(srcdir)/demo/board/board.ld -lm

if FIRMWARE
firmwaredir = $(pkgdatadir)
firmware_DATA = demo/demo.elf
CLEANFILES += demo/demo.elf
if SIM
bin_SCRIPTS = cyccnt-demo
CLEANFILES += cyccnt-demo
endif
endif

demo/demo.elf: $(demo_files) $(board_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(ARM_CC) $(firmware_cflags) $(ARM_CFLAGS) -ffunction-sections -Wl,--gc-sections \
		-o $@ $(filter %.c,$^) $(firmware_ldflags)

cyccnt-demo: demo/cyccnt-demo.sh Makefile
	$(AM_V_GEN)sed 's|@pkgdatadir[@]|$(pkgdatadir)|' $(srcdir)/demo/cyccnt-demo.sh >$@ && chmod +x $@
