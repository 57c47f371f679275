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
cyccnt_sim_SOURCES = $(base_sources)
cyccnt_sim_SOURCES += src/sim/board.c src/sim/board.h
cyccnt_sim_SOURCES += src/sim/config.h
cyccnt_sim_SOURCES += src/sim/control.c
cyccnt_sim_SOURCES += src/sim/control_client.c
cyccnt_sim_SOURCES += src/sim/image.c src/sim/image.h
cyccnt_sim_SOURCES += src/sim/line.c
cyccnt_sim_SOURCES += src/sim/main.c
cyccnt_sim_SOURCES += src/sim/options.c
cyccnt_sim_SOURCES += src/sim/rig.c src/sim/rig.h
cyccnt_sim_SOURCES += src/sim/station.c src/sim/station.h
cyccnt_sim_SOURCES += src/sim/station_state.c
cyccnt_sim_SOURCES += src/sim/chip/addresses.h
cyccnt_sim_SOURCES += src/sim/chip/bus.c src/sim/chip/bus.h
cyccnt_sim_SOURCES += src/sim/chip/chip.c src/sim/chip/chip.h
cyccnt_sim_SOURCES += src/sim/chip/memory.c src/sim/chip/memory.h
cyccnt_sim_SOURCES += src/sim/chip/peripherals.c src/sim/chip/peripherals.h
cyccnt_sim_SOURCES += src/sim/chip/counter.h src/sim/chip/held.h
cyccnt_sim_SOURCES += src/sim/chip/nrf52.c src/sim/chip/rp2040.c src/sim/chip/stm32.c
cyccnt_sim_SOURCES += src/sim/chip/spin.c src/sim/chip/spin.h
cyccnt_sim_SOURCES += src/sim/chip/uart.c src/sim/chip/uart.h
cyccnt_sim_SOURCES += src/sim/chip/timers.c src/sim/chip/timers.h
cyccnt_sim_SOURCES += src/sim/chip/vendor.c src/sim/chip/vendor.h
cyccnt_sim_SOURCES += src/sim/core/cpu.c src/sim/core/cpu.h
cyccnt_sim_SOURCES += src/sim/core/exception.c
cyccnt_sim_SOURCES += src/sim/core/fiber.c src/sim/core/fiber.h
cyccnt_sim_SOURCES += src/sim/core/nvic.c src/sim/core/nvic.h
cyccnt_sim_SOURCES += src/sim/core/registers.c
cyccnt_sim_SOURCES += src/sim/core/thumb.c src/sim/core/thumb.h
cyccnt_sim_SOURCES += src/sim/debug/ap.c
cyccnt_sim_SOURCES += src/sim/debug/debug.c src/sim/debug/debug.h
cyccnt_sim_SOURCES += src/sim/debug/dp.c
cyccnt_sim_SOURCES += src/sim/debug/dwt.c src/sim/debug/dwt.h
cyccnt_sim_SOURCES += src/sim/debug/fpb.c
cyccnt_sim_SOURCES += src/sim/debug/itm.c src/sim/debug/itm.h
cyccnt_sim_SOURCES += src/sim/debug/port.h
cyccnt_sim_SOURCES += src/sim/debug/swo.c src/sim/debug/swo.h
cyccnt_sim_SOURCES += src/sim/debug/wire.c
cyccnt_sim_SOURCES += src/sim/probe/dap.c src/sim/probe/dap.h
cyccnt_sim_SOURCES += src/sim/probe/dap_transfer.c
cyccnt_sim_SOURCES += src/sim/probe/device.c src/sim/probe/device.h
cyccnt_sim_SOURCES += src/sim/probe/jlink.c
cyccnt_sim_SOURCES += src/sim/probe/protocol.h
cyccnt_sim_SOURCES += src/sim/probe/stlink.c src/sim/probe/stlink.h
cyccnt_sim_SOURCES += src/sim/probe/stlink_swd.c
cyccnt_sim_SOURCES += src/sim/probe/usb.c src/sim/probe/usb.h
cyccnt_sim_SOURCES += src/sim/truth/calls.c
cyccnt_sim_SOURCES += src/sim/truth/masks.c
cyccnt_sim_SOURCES += src/sim/truth/report.c
cyccnt_sim_SOURCES += src/sim/truth/truth.c src/sim/truth/truth.h

libcyccnt_sim_shim_so_SOURCES = src/sim/probe/shim.c src/sim/probe/protocol.h
libcyccnt_sim_shim_so_CFLAGS = $(strict_cflags) -fPIC
libcyccnt_sim_shim_so_LDFLAGS = -shared
libcyccnt_sim_shim_so_LDADD = -ldl
