libcyccnt_a_SOURCES += src/probe/batch.c src/probe/batch.h src/probe/link.c src/probe/link.h src/probe/open.c
libcyccnt_a_SOURCES += src/probe/options.c src/probe/options.h src/probe/stream.c src/probe/stream.h
libcyccnt_a_SOURCES += src/probe/discovery.c src/probe/discovery.h src/probe/usb.h src/probe/dap.h
libcyccnt_a_SOURCES += src/probe/adi.h src/probe/adi_attach.c src/probe/adi_pack.c
libcyccnt_a_SOURCES += src/probe/swd.h src/probe/swd_frame.c src/probe/swd_transfer.c src/probe/swd_batch.c
libcyccnt_a_SOURCES += src/probe/jlink.h src/probe/openocd.h src/probe/openocd_link.h src/probe/openocd.c
libcyccnt_a_SOURCES += src/probe/openocd_batch.c src/probe/openocd_child.c src/probe/openocd_rpc.c src/probe/openocd_swo.c

if USB
libcyccnt_a_SOURCES += src/probe/usb.c
endif

if JLINK
libcyccnt_a_SOURCES += src/probe/jlink.c src/probe/jlink_drain.c
product_cflags += $(JLINK_CFLAGS)
product_libs += $(JLINK_LIBS)
endif

if CMSIS_DAP
libcyccnt_a_SOURCES += src/probe/dap.c src/probe/dap_link.h src/probe/dap_transfer.c
libcyccnt_a_SOURCES += src/probe/dap_bulk.c src/probe/dap_swo.c
product_cflags += $(CMSIS_DAP_CFLAGS)
product_libs += $(CMSIS_DAP_LIBS)
if HID
libcyccnt_a_SOURCES += src/probe/dap_hid.c
product_cflags += $(HID_CFLAGS)
product_libs += $(HID_LIBS)
endif
endif
