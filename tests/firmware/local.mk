# To add an image, add its name to test_images. NAME.elf and NAME-VARIANT.elf are built from NAME.c or
# NAME.cpp in this folder, with the demo's start-up code. With each "-" of the name written as "_":
#   image_flags_NAME    adds compiler and linker flags, such as -mcpu=cortex-m0plus
#   image_sources_NAME  names other sources in this folder
test_images = cases pending
test_images += cases-O0 cases-Os cases-lto cases-hardfloat cases-dwarf4z cases-nodebug cases-gc cases-at0
test_images += servo servo-slow
test_images += nucleo pico
image_flags_pico = -mcpu=cortex-m0plus -Wl,--defsym=flash_origin=0x10000100
image_flags_servo_slow = -DTAPS=72
test_images += gate gate-slow
image_flags_gate_slow = -DROUNDS=220

test_images += cases-m7 cases-m33 slow marathon delay delay-own zeroing zeroing-boot
test_images += detours detours-sleeponexit dozes
test_images += rtos sleepy sleepy-deep product product-watchdog product-hangs

image_flags_cases_m7 = -mcpu=cortex-m7 -mfloat-abi=hard -mfpu=fpv5-d16
image_flags_cases_m33 = -mcpu=cortex-m33
image_flags_delay_own = -DOWN_COUNTER
image_flags_detours_sleeponexit = -DSLEEP_ON_EXIT
image_flags_zeroing_boot = -DONLY_AT_BOOT
image_flags_sleepy_deep = -DDEEP
image_flags_product_watchdog = -DWATCHDOG
image_flags_product_hangs = -DHANGS
image_sources_pending = cases.c
image_flags_pending = -DTIM2_HERTZ=10000
image_flags_cases_O0 = -O0
image_flags_cases_Os = -Os
image_flags_cases_lto = -flto -flto-partition=one
image_flags_cases_hardfloat = -mfloat-abi=hard -mfpu=fpv4-sp-d16
image_flags_cases_dwarf4z = -gdwarf-4 -gz
image_flags_cases_nodebug = -g0 -Wl,--strip-debug
image_flags_cases_gc = -DWITH_GARBAGE -ffunction-sections -Wl,--gc-sections
# Code in an instruction RAM at address 0, where the dropped function's debug information lies too.
image_flags_cases_at0 = $(image_flags_cases_gc) -Wl,--defsym=ramfunc_origin=0

test_images += cases-v6m names exits newlib newlib-m0
image_flags_cases_v6m = -mcpu=cortex-m0plus
image_sources_names = names.cpp names_spi.c names_uart.c
image_flags_names = -fno-exceptions
image_sources_exits = exits.S

# Every function of the C and maths libraries, to disassemble; they are never run.
whole_newlib = -Wl,--whole-archive,-l:libc.a,-l:libm.a,--no-whole-archive,--no-warnings \
	-Wl,--unresolved-symbols=ignore-all,--allow-multiple-definition
image_sources_newlib = cases.c
image_flags_newlib = $(whole_newlib)
image_sources_newlib_m0 = cases.c
image_flags_newlib_m0 = -mcpu=cortex-m0 $(whole_newlib)
test_images += counted counted-m0 counted-fpu counted-tasks
image_flags_counted_m0 = -mcpu=cortex-m0plus
image_flags_counted_fpu = -mfloat-abi=hard -mfpu=fpv4-sp-d16
image_flags_counted_tasks = -DTASKS

test_images += nohalt nohalt-varied nohalt-fast nohalt-flood nohalt-sleep nohalt-blink nohalt-meddle nohalt-tasks
test_images += interrupts interrupts-quiet
test_images += control control-nested control-motor control-asleep control-guard control-m0 control-late
image_flags_control_late = -DLATE
image_flags_control_nested = -DNESTED
image_flags_control_motor = -DMOTOR
image_flags_control_asleep = -DASLEEP
image_flags_control_guard = -DGUARD
image_flags_control_m0 = -mcpu=cortex-m0plus
image_flags_nohalt_varied = -DVARIED
image_flags_nohalt_fast = -DFAST
image_flags_nohalt_flood = -DFLOOD
image_flags_nohalt_sleep = -DSLEEP
image_flags_nohalt_blink = -DBLINK
image_flags_nohalt_meddle = -DMEDDLE
image_flags_nohalt_tasks = -DTASKS
image_flags_interrupts_quiet = -DQUIET
test_images += critical critical-O0 critical-m0 critical-stuck
image_flags_critical_O0 = -O0
image_flags_critical_m0 = -mcpu=cortex-m0plus -Os
image_flags_critical_stuck = -DSTUCK
test_images += interrupts-pending
image_flags_interrupts_pending = -DQUIET -DPENDING

test_images += habits habits-zero habits-trace habits-bkpt habits-enable
image_flags_habits_enable = -DENABLES_LATE
image_flags_habits_zero = -DTROUBLE=ZERO_COUNTER
image_flags_habits_trace = -DTROUBLE=STOP_TRACE
image_flags_habits_bkpt = -DTROUBLE=BREAK
test_images += straight straight-sleep straight-deep straight-onexit
image_flags_straight_deep = -DSLEEP -DSLEEP_CONTROL=4
image_flags_straight_onexit = -DSLEEP_CONTROL=2
image_flags_straight = -mcpu=cortex-m0plus
image_flags_straight_sleep = -DSLEEP

test_images += variables variables-dwarf2 variables-lto variables-nodebug
image_sources_variables = variables.c variables_other.cpp
image_sources_variables_dwarf2 = $(image_sources_variables)
image_sources_variables_lto = $(image_sources_variables)
image_sources_variables_nodebug = $(image_sources_variables)
image_flags_variables_dwarf2 = -gdwarf-2
image_flags_variables_lto = -flto -flto-partition=one
image_flags_variables_nodebug = -g0

test_images += arguments arguments-O0 arguments-hardfloat arguments-hardO0
image_flags_arguments_O0 = -O0
image_flags_arguments_hardfloat = -mfloat-abi=hard -mfpu=fpv4-sp-d16
image_flags_arguments_hardO0 = $(image_flags_arguments_hardfloat) -O0

test_images += inlined inlined-Os inlined-O0 inlined-m0 inlined-m0Os
image_flags_inlined_Os = -Os
image_flags_inlined_m0Os = -mcpu=cortex-m0plus -Os
image_flags_inlined_O0 = -O0
image_flags_inlined_m0 = -mcpu=cortex-m0plus
test_images += ticking
test_images += stall

test_images += zero zero-tick
image_flags_zero_tick = -DTICK -Wl,--defsym=ramfunc_origin=0
image_flags_zero = -Wl,--defsym=ramfunc_origin=0

test_images += labels
image_sources_labels = labels.S

test_images += kernels kernels-smp kernels-threadx kernels-zephyr kernels-chibios kernels-rtx kernels-nuttx kernels-gc
image_flags_kernels_smp = -DFREERTOS_SMP
image_flags_kernels_threadx = -DTHREADX
image_flags_kernels_zephyr = -DZEPHYR
image_flags_kernels_chibios = -DCHIBIOS
image_flags_kernels_rtx = -DRTX
image_flags_kernels_nuttx = -DNUTTX
image_flags_kernels_gc = -DCHIBIOS -fdata-sections -Wl,--gc-sections

test_images += woken

test_images += needs needs-talks needs-m0 needs-m0tick needs-m0timer
image_flags_needs = -DTICK -DTIMER
image_flags_needs_talks = -DTIMER -DTALKS
image_flags_needs_m0 = -mcpu=cortex-m0plus
image_flags_needs_m0tick = -mcpu=cortex-m0plus -DTICK
image_flags_needs_m0timer = -mcpu=cortex-m0plus -DTICK -DTIMER
test_images += patience patience-strict patience-O0 patience-m0 patience-long
image_flags_patience_long = -DLONG
image_flags_patience_strict = -DSTRICT
image_flags_patience_O0 = -DSTRICT -O0
image_flags_patience_m0 = -DSTRICT -mcpu=cortex-m0plus -Os
test_images += vendor vendor-g0 vendor-nrf52 vendor-rp2040
image_flags_vendor_g0 = -mcpu=cortex-m0plus -DSTM32G0
image_flags_vendor_nrf52 = -DNRF52
image_flags_vendor_rp2040 = -mcpu=cortex-m0plus -DRP2040

test_images += callees callees-O0 callees-m0 callees-slow callees-million objects objects-m33 shares
image_flags_callees_O0 = -O0
image_flags_callees_m0 = -mcpu=cortex-m0plus -Os -flto -flto-partition=one
image_flags_callees_slow = -DROWS=400
image_flags_callees_million = -DTURNS=1000000
image_flags_objects = -fno-exceptions -fno-rtti
image_flags_objects_m33 = $(image_flags_objects) -mcpu=cortex-m33 -Os -flto -flto-partition=one

if CLANG
test_images += cases-clang callees-clang
endif

test_image_files = $(test_images:%=tests/firmware/%.elf)
if FIRMWARE
check_DATA += $(test_image_files)
endif
CLEANFILES += $(test_image_files) tests/firmware/cases-clang.o tests/firmware/callees-clang.o
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/tests/firmware/*.,c cpp h S ld)))

image_setting = $(image_$(1)_$(subst -,_,$(2)))
image_default = $(wildcard $(addprefix $(srcdir)/tests/firmware/$(firstword $(subst -, ,$(1))).,c cpp))
image_inputs = $(or $(addprefix $(srcdir)/tests/firmware/,$(call image_setting,sources,$(1))),$(call image_default,$(1)))

.SECONDEXPANSION:
tests/firmware/%.elf: $$(call image_inputs,$$*) $(board_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(ARM_CC) $(firmware_cflags) $(call image_setting,flags,$*) -o $@ $(filter %.c %.cpp %.S,$^) $(firmware_ldflags)

tests/firmware/cases-clang.elf tests/firmware/callees-clang.elf: tests/firmware/%-clang.elf: tests/firmware/%.c $(board_files)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(CLANG) --target=arm-none-eabi $(firmware_cflags) -mfloat-abi=soft -fshort-enums -fno-unroll-loops \
		-isystem "$$($(ARM_CC) -print-file-name=../../../arm-none-eabi/include)" -c -o $(@:.elf=.o) $< && \
	$(ARM_CC) $(firmware_cflags) -Wl,-z,noexecstack -o $@ $(@:.elf=.o) $(filter %/startup.c,$^) $(firmware_ldflags)
