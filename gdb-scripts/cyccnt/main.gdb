# SPDX-License-Identifier: GPL-2.0-or-later
#
# Counts the cycles of unmodified Cortex-M firmware, over any gdb server. Start with `help cyc-measure`.
#
# It needs no Python: only registers, memory and hardware breakpoints. gdb's language cannot read text and has no
# clock, so gdb's own output is piped through sh and awk, whose exit status carries the answer, a byte at a time.
#
# Names that start with _cyc are private. All variables are global, so each loop has a counter of its own.

# A start-up file may have loaded this already, and gdb would ask about each command that it redefines.
with language c -- set $_cyc_confirms = $_gdb_setting("confirm")
set confirm off

define _cyc_initialise
  init-if-undefined $_cyc_hz = 0
  init-if-undefined $_cyc_mask_irq = 0
  init-if-undefined $_cyc_has_lap = 0
  init-if-undefined $_cyc_wall_clock = 0
  init-if-undefined $cyc_count = 0

  # What a measurement has changed, and _cyc_release takes back.
  init-if-undefined $_cyc_breakpoint = 0
  init-if-undefined $_cyc_catchpoint = 0
  init-if-undefined $_cyc_suspended = 0
  init-if-undefined $_cyc_claimed = 0
  init-if-undefined $_cyc_set_primask = 0
  init-if-undefined $_cyc_holds_irqs = 0
  init-if-undefined $_cyc_borrows_fpb = 0
  init-if-undefined $_cyc_server_is_stale = 0
  init-if-undefined $_cyc_in_dash = 0

  # What spoils a call. From FATAL up, it also ends the measurement.
  set $_cyc_RESET = 1
  set $_cyc_WRITTEN = 2
  set $_cyc_STOPPED = 3
  set $_cyc_TOO_LONG = 4
  set $_cyc_UNPAIRED = 5
  set $_cyc_UNREACHABLE = 6
  set $_cyc_UNMASKED = 7
  set $_cyc_STRAY = 8
  set $_cyc_FATAL = 9
  set $_cyc_QUIT = 9
  set $_cyc_BKPT = 10
  set $_cyc_SWITCHES = 11

  # How the stop that ends a call is told from another activation's.
  set $_cyc_ANY = 0
  set $_cyc_BY_SP = 1
  set $_cyc_BY_FRAME = 2
  set $_cyc_BY_EXCEPTION = 3

  set $_cyc_FUNCTION = 0
  set $_cyc_REGION = 1
  set $_cyc_TRIGGER = 2

  # Bits of the debug registers.
  set $_cyc_CYCCNTENA = 0x1
  set $_cyc_EVENT_COUNTERS = 0xc0000
  set $_cyc_NOCYCCNT = 0x2000000
  set $_cyc_MATCHED = 0x1000000
  set $_cyc_TRCENA = 0x1000000
  set $_cyc_VC_CORERESET = 0x1
  set $_cyc_VCATCH = 0x8
  set $_cyc_ANY_HALT = 0x1f
  set $_cyc_S_HALT = 0x20000
  set $_cyc_S_RESET_ST = 0x2000000
  set $_cyc_C_MASKINTS = 0x8
  set $_cyc_DO_RUN = 0xa05f0001
  set $_cyc_DO_HALT = 0xa05f0003
  set $_cyc_DO_STEP = 0xa05f0005
  set $_cyc_PENDSTSET = 0x4000000
end

# The firmware may have made gdb's language Rust.
with language c -- _cyc_initialise

# _cyc_enter COMMAND ARGUMENT: with a known language, no prompts, no calls into the firmware, and access to the debug
# registers whatever the server's memory map says.
define _cyc_enter
  with pagination off -- with confirm off -- with may-call-functions off -- \
    with mem inaccessible-by-default off -- with language c -- _cyc_enter_quietly $arg0 $arg1
end

# The first command in a frame of another language draws a warning.
define _cyc_enter_quietly
  pipe echo | cat >/dev/null
  $arg0 $arg1
end

#include text.gdb
#include core.gdb
#include locate.gdb
#include claim.gdb
#include run.gdb
#include timing.gdb
#include report.gdb
#include commands.gdb
