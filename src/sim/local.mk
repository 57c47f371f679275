# The simulator must keep real time, so it is never built with the sanitizers.
# Unicorn exports names of QEMU's and GLib's: ours stay hidden, and GLib is linked first.
if SIM
bin_PROGRAMS += cyccnt-sim
simshimdir = $(pkglibdir)
simshim_PROGRAMS = libcyccnt-sim-shim.so
endif

cyccnt_sim_CPPFLAGS = $(AM_CPPFLAGS) -DPKGLIBDIR='"$(pkglibdir)"'
cyccnt_sim_CFLAGS = $(strict_cflags) $(SIM_CFLAGS) -fvisibility=hidden -pthread
cyccnt_sim_LDADD = $(SIM_LIBS)
cyccnt_sim_SOURCES = $(base_sources) \
	src/sim/addresses.h \
	src/sim/ap.c \
	src/sim/board.c \
	src/sim/board.h \
	src/sim/bus.c \
	src/sim/bus.h \
	src/sim/calls.c \
	src/sim/chip.c \
	src/sim/chip.h \
	src/sim/config.h \
	src/sim/control.c \
	src/sim/control_client.c \
	src/sim/cpu.c \
	src/sim/cpu.h \
	src/sim/dap.c \
	src/sim/dap.h \
	src/sim/dap_transfer.c \
	src/sim/debug.c \
	src/sim/debug.h \
	src/sim/desk.c \
	src/sim/desk.h \
	src/sim/device.c \
	src/sim/device.h \
	src/sim/dp.c \
	src/sim/dwt.c \
	src/sim/dwt.h \
	src/sim/exception.c \
	src/sim/fiber.c \
	src/sim/fiber.h \
	src/sim/fpb.c \
	src/sim/image.c \
	src/sim/image.h \
	src/sim/itm.c \
	src/sim/itm.h \
	src/sim/jlink.c \
	src/sim/main.c \
	src/sim/memory.c \
	src/sim/memory.h \
	src/sim/nvic.c \
	src/sim/nvic.h \
	src/sim/options.c \
	src/sim/peripherals.c \
	src/sim/peripherals.h \
	src/sim/port.h \
	src/sim/protocol.h \
	src/sim/registers.c \
	src/sim/report.c \
	src/sim/station.c \
	src/sim/station.h \
	src/sim/swo.c \
	src/sim/swo.h \
	src/sim/thumb.c \
	src/sim/thumb.h \
	src/sim/truth.c \
	src/sim/truth.h \
	src/sim/usb.c \
	src/sim/usb.h \
	src/sim/wire.c

libcyccnt_sim_shim_so_SOURCES = src/sim/shim.c src/sim/protocol.h
libcyccnt_sim_shim_so_CFLAGS = $(strict_cflags) -fPIC
libcyccnt_sim_shim_so_LDFLAGS = -shared
libcyccnt_sim_shim_so_LDADD = -ldl
