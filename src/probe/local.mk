libcyccnt_a_SOURCES += src/probe/batch.c src/probe/batch.h src/probe/link.c src/probe/link.h src/probe/open.c
libcyccnt_a_SOURCES += src/probe/options.c src/probe/options.h src/probe/stream.c src/probe/stream.h
libcyccnt_a_SOURCES += src/probe/speed.c src/probe/speed.h
libcyccnt_a_SOURCES += src/probe/discovery.c src/probe/discovery.h src/probe/usb.h src/probe/dap/dap.h
libcyccnt_a_SOURCES += src/probe/failures.c
libcyccnt_a_SOURCES += src/probe/adi/adi.h src/probe/adi/attach.c src/probe/adi/pack.c
libcyccnt_a_SOURCES += src/probe/adi/ports.c src/probe/adi/vendors.c src/probe/adi/vendors.h
libcyccnt_a_SOURCES += src/probe/swd/swd.h src/probe/swd/frame.c src/probe/swd/transfer.c src/probe/swd/batch.c
libcyccnt_a_SOURCES += src/probe/jlink/jlink.h src/probe/openocd/openocd.h src/probe/openocd/link.h src/probe/openocd/openocd.c
libcyccnt_a_SOURCES += src/probe/openocd/batch.c src/probe/openocd/child.c src/probe/openocd/rpc.c src/probe/openocd/swo.c
libcyccnt_a_SOURCES += src/probe/openocd/histogram.c src/probe/openocd/histogram.h src/probe/openocd/profile.c
libcyccnt_a_SOURCES += src/probe/stlink/stlink.h src/probe/stlink/link.h src/probe/stlink/stlink.c src/probe/stlink/batch.c
libcyccnt_a_SOURCES += src/probe/stlink/command.c src/probe/stlink/memory.c src/probe/stlink/port.c src/probe/stlink/swo.c

if USB
libcyccnt_a_SOURCES += src/probe/stlink/pipe.c
libcyccnt_a_SOURCES += src/probe/usb.c
endif

if JLINK
libcyccnt_a_SOURCES += src/probe/jlink/jlink.c src/probe/jlink/drain.c
product_cflags += $(JLINK_CFLAGS)
product_libs += $(JLINK_LIBS)
endif

if CMSIS_DAP
libcyccnt_a_SOURCES += src/probe/dap/dap.c src/probe/dap/link.h src/probe/dap/transfer.c
libcyccnt_a_SOURCES += src/probe/dap/command.c src/probe/dap/packet.c
libcyccnt_a_SOURCES += src/probe/dap/host_waits.c
libcyccnt_a_SOURCES += src/probe/dap/bulk.c src/probe/dap/swo.c
product_cflags += $(CMSIS_DAP_CFLAGS)
product_libs += $(CMSIS_DAP_LIBS)
if HID
libcyccnt_a_SOURCES += src/probe/dap/hid.c
product_cflags += $(HID_CFLAGS)
product_libs += $(HID_LIBS)
endif
endif
