board_files = demo/board/board.h demo/board/board.ld demo/board/startup.c
demo_files = demo/motor.h demo/comms.c demo/control.c demo/crc32.c demo/current.c demo/main.c demo/pid.c
EXTRA_DIST += $(board_files) $(demo_files)

# Later flags win, so an image changes its core or its optimisation by adding its own.
firmware_cflags = -mcpu=cortex-m4 -mthumb -O2 -g -Wall -Wextra -I$(srcdir)/demo/board
firmware_ldflags = -nostartfiles --specs=nano.specs --specs=nosys.specs -T $(srcdir)/demo/board/board.ld -lm

if FIRMWARE
firmwaredir = $(pkgdatadir)
firmware_DATA = demo/demo.elf
CLEANFILES += demo/demo.elf
endif

demo/demo.elf: $(demo_files) $(board_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(ARM_CC) $(firmware_cflags) -ffunction-sections -Wl,--gc-sections -o $@ $(filter %.c,$^) $(firmware_ldflags)
EXTRA_DIST += demo/run.sh
