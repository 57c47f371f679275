# SPDX-License-Identifier: GPL-2.0-or-later
#
# Counts the cycles of unmodified Cortex-M firmware, in stock OpenOCD 0.12. It needs no other file or program.
#
#   openocd -f cyccnt.cfg                          picks the attached probe, and serves gdb and telnet
#   openocd -f board/yours.cfg -f cyccnt.cfg       adds itself to your targets, in either order
#   openocd -f cyccnt.cfg -c "cyccnt elf fw.elf; cyccnt measure crc32 -n 100; shutdown"
#
# "cyccnt help" lists the commands. Where no adapter is configured, these variables choose one, from the
# environment or from -c "set NAME VALUE":
#
#   CYCCNT_PROBE      cmsis-dap, jlink or stlink, with an optional :SERIAL
#   CYCCNT_USB_PATH   the USB socket, as BUS-PORT
#
# Names that start with _cyccnt are private. The array _cyccnt holds settings, _cyccnt_elf the image, and
# _cyccnt_run one measurement.

if {![info exists _cyccnt]} {
	set _cyccnt {clock 0 mask auto method auto timeout 10 alone 0 hooked {} serves 0 debuggers 0 waits {}}
	set _cyccnt_elf {}
}
#include registers.tcl
#include core.tcl
#include motors.tcl
#include elf.tcl
#include rust.tcl
#include symbols.tcl
#include thumb.tcl
#include comparators.tcl
#include counter.tcl
#include stops.tcl
#include calibrate.tcl
#include interrupts.tcl
#include call.tcl
#include measure.tcl
#include report.tcl
#include profile.tcl
#include sample.tcl
#include clock.tcl
#include commands.tcl
#include probe.tcl
#include install.tcl
