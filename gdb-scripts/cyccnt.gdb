# SPDX-License-Identifier: GPL-2.0-or-later
# Do not edit: `make scripts` joins this file from its sources.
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

# ---- Answers from text

# _cyc_number QUESTION BYTES ARGUMENT: QUESTION is a command that takes a shift and ARGUMENT. Sets $_cyc_n.
# Ctrl-C also ends the shell, which then has no exit status. gdb takes its own interrupt at the next `while`.
define _cyc_number
  set $_cyc_n = 0LL
  set $_cyc_shift = 0
  while $_cyc_shift < 8 * $arg1
    if $_cyc_shift == 0
      $arg0 0 $arg2
    end
    if $_cyc_shift == 8
      $arg0 8 $arg2
    end
    if $_cyc_shift == 16
      $arg0 16 $arg2
    end
    if $_cyc_shift == 24
      $arg0 24 $arg2
    end
    if !$_isvoid($_shell_exitcode)
      set $_cyc_n = $_cyc_n | (long long) $_shell_exitcode << $_cyc_shift
      set $_cyc_shift = $_cyc_shift + 8
    end
  end
end

define _cyc_ask_time
  pipe echo | exit $(($(date +%s) >> $arg0 & 255))
end

define _cyc_ask_seconds
  eval "pipe echo | s=$(($(date +%%s) - %d & 65535)); exit $((s > 255 ? 255 : s))", $_cyc_wall_clock
end

define _cyc_ask_enabled_breakpoint
  pipe info breakpoints | exit $(($(awk '/^[0-9]+ .* (keep|del|dis) +y/ && !n {n = $1} END {print n + 0}') >> $arg0 & 255))
end

define _cyc_ask_frame
  pipe info frame | exit $(($(sed -n 's/^Stack level.*frame at \(0x[0-9a-f]*\).*/\1/p') + 0 >> $arg0 & 255))
end

# The name as it was typed, then each place that has it. The name itself never reaches a shell.
define _cyc_list_places
  echo $arg0\n
  with print asm-demangle on -- with print symbol-filename off -- with width 0 -- info line $arg0
end

# A place is "0xADDRESS <SYMBOL>" for a function's entry, and has +OFFSET or another SYMBOL where it was inlined.
# Shifts up to 24 give the entry's address; 32 gives the number of entries, plus 128 if there are other places.
define _cyc_ask_entry
  pipe _cyc_list_places $arg1 | exit $((($(awk ' \
    NR == 1 {name = $0; gsub(/\047/, "", name); sub(/[(<].*/, "", name); sub(/.*:/, "", name); next} \
    match($0, /address 0x[0-9a-f]+ </) { \
      at = substr($0, RSTART + 8, RLENGTH - 10); symbol = substr($0, RSTART + RLENGTH); \
      sub(/>( and ends .*| but contains .*)?$/, "", symbol); \
      i = index("::" symbol "(", "::" name "(") + index("::" symbol, "::" name ".") + \
          index("::" symbol, "::" name "<") + index("::" symbol, "::" name "::h"); \
      if (symbol ~ /[+][0-9]+$/ || !i) others = 128; \
      else if (!seen[at]++) {entries++; entry = at} \
    } \
    END {print (entries > 1 ? 2 : entries) + others " << 32 | " (entry ? entry : 0)}')) >> $arg0 & 255))
end

# Likewise for a line: its address, or the number of its addresses.
define _cyc_ask_line
  pipe with width 0 -- info line $arg1 | exit $((($(awk ' \
    !/contains no code/ && match($0, /address 0x[0-9a-f]+/) { \
      if (!seen[at = substr($0, RSTART + 8, RLENGTH - 8)]++) places++ \
    } \
    END {print (places > 1 ? 2 : places + 0) " << 32 | " (at ? at : 0)}')) >> $arg0 & 255))
end

# 1 for a number, 2 for *EXPRESSION, 3 for SysTick, else 0.
define _cyc_ask_form
  pipe echo $arg0 | awk '{exit /^(0x[0-9a-fA-F]+|-?[0-9]+)$/ || /^[$]/ ? 1 : /^[*]/ ? 2 : /^SysTick$/ ? 3 : 0}'
end

# 0 at a function's start, 1 inside one, 2 where there is no symbol.
define _cyc_ask_symbol
  pipe info symbol $arg0 | awk 'NR == 1 {answer = /^No symbol/ ? 2 : / [+] [0-9]+ in section/} END {exit answer}'
end

# Bit 0: the entry is a branch target. Bit 1: it writes a stack pointer. Above: its instructions, up to 63.
define _cyc_ask_shape
  pipe with trust-readonly-sections on -- disassemble $_cyc_from | awk -F '\t' ' \
    function number(text) {sub(/^[^x]*x0*/, "", text); sub(/ .*/, "", text); return "x" text} \
    NF > 1 && !count++ {entry = number($1)} \
    $2 ~ /^b/ && $2 !~ /^blx?$/ && $3 ~ /^0x/ && number($3) == entry {loops = 1} \
    $2 ~ /^msr/ && $3 ~ /^[MPmp][Ss][Pp],/ {switches = 2} \
    END {exit loops + switches + 4 * (count > 63 ? 63 : count)}'
end

define _cyc_name_both_ends
  info symbol $_cyc_from
  info symbol $_cyc_to
end

define _cyc_ask_same_function
  pipe _cyc_name_both_ends | awk '{sub(/( [+] [0-9]+)? in section.*/, ""); n += !seen[$0]++} END {exit n == 1}'
end

# ---- The core

define _cyc_check_target
  set $_cyc_ok = 0
  if $_thread == 0
    echo cyccnt: gdb is not attached to a target; connect first, as in "target extended-remote :3333"\n
  else
    if $_isvoid($xpsr) && $_isvoid($xPSR) && $_isvoid($XPSR)
      echo cyccnt: gdb is attached to something that is not a Cortex-M, since it has no xPSR register\n
    else
      set $_cyc_ok = 1
    end
  end
end

# ARMv7-M Architecture Reference Manual, B3 and C1. Typed here, where the target's types are known.
define _cyc_name_registers
  set $_cyc_ISER = (unsigned *) 0xe000e100
  set $_cyc_ICER = (unsigned *) 0xe000e180
  set $_cyc_ISPR = (unsigned *) 0xe000e200
  set $_cyc_CPUID = (unsigned *) 0xe000ed00
  set $_cyc_ICSR = (unsigned *) 0xe000ed04
  set $_cyc_VTOR = (unsigned *) 0xe000ed08
  set $_cyc_DFSR = (unsigned *) 0xe000ed30
  set $_cyc_DHCSR = (unsigned *) 0xe000edf0
  set $_cyc_DCRSR = (unsigned *) 0xe000edf4
  set $_cyc_DCRDR = (unsigned *) 0xe000edf8
  set $_cyc_DEMCR = (unsigned *) 0xe000edfc
  set $_cyc_DWT_CTRL = (unsigned *) 0xe0001000
  set $_cyc_CYCCNT = (unsigned *) 0xe0001004
  set $_cyc_EXCCNT = (unsigned *) 0xe000100c
  set $_cyc_SLEEPCNT = (unsigned *) 0xe0001010
  set $_cyc_DWT_COMP = (unsigned *) 0xe0001020
  set $_cyc_DWT_LAR = (unsigned *) 0xe0001fb0
  set $_cyc_DWT_LSR = (unsigned *) 0xe0001fb4
  set $_cyc_FP_CTRL = (unsigned *) 0xe0002000
  set $_cyc_FP_COMP = (unsigned *) 0xe0002008
end

# Never writes CYCCNT, since firmware uses it for its own delays.
define _cyc_turn_on
  set $_cyc_part = *$_cyc_CPUID >> 4 & 0xfff
  if !(*$_cyc_DEMCR & $_cyc_TRCENA)
    set *$_cyc_DEMCR |= $_cyc_TRCENA
  end
  # M0, M0+, M1 and M23 read NOCYCCNT as 0 without having the counter.
  set $_cyc_is_small = $_cyc_part == 0xc20 || $_cyc_part == 0xc60 || $_cyc_part == 0xc21 || $_cyc_part == 0xd20
  set $_cyc_has_counter = !$_cyc_is_small && !(*$_cyc_DWT_CTRL & $_cyc_NOCYCCNT)
  if $_cyc_has_counter && (*$_cyc_DWT_LSR & 3) == 3
    set *$_cyc_DWT_LAR = 0xc5acce55
  end
  if $_cyc_has_counter && !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
    set *$_cyc_DWT_CTRL |= $_cyc_CYCCNTENA
  end
end

define _cyc_name_core
  if $_cyc_part == 0xc60
    echo Cortex-M0+
  else
    if $_cyc_is_small
      printf "Cortex-M%d", $_cyc_part == 0xd20 ? 23 : $_cyc_part & 1
    else
      echo core
    end
  end
end

# Every command starts here. Leaves $_cyc_ok.
define _cyc_begin
  _cyc_check_target
  if $_cyc_ok
    _cyc_name_registers
    # An error, or Ctrl-C in some versions of gdb, can end a command before it has tidied up.
    if $_cyc_claimed || $_cyc_suspended
      set $_cyc_thread = $_thread
      pipe _cyc_release | cat >/dev/null
    end
    _cyc_turn_on
    if !$_cyc_has_counter
      printf "cyccnt: this "
      _cyc_name_core
      echo \ has no cycle counter; "cyccnt sample" can still profile it\n
    else
      if !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
        echo cyccnt: the DWT is locked: it ignores writes even after its key, so the cycle counter stays off\n
      end
    end
    set $_cyc_ok = $_cyc_has_counter && *$_cyc_DWT_CTRL & $_cyc_CYCCNTENA
  end
end

# A figure of an earlier command must not pass for one of this.
define _cyc_forget
  set $cyc_count = 0
  set $cyc_last = $_cyc_void
  set $cyc_min = $_cyc_void
  set $cyc_mean = $_cyc_void
  set $cyc_max = $_cyc_void
  set $cyc_latency_min = $_cyc_void
  set $cyc_latency_mean = $_cyc_void
  set $cyc_latency_max = $_cyc_void
end

# ---- What to time. Each check clears $_cyc_ok and says why.

define _cyc_take_count
  set $_cyc_wanted = $arg0
  if $_cyc_wanted < 1 || $_cyc_wanted != (int) $_cyc_wanted
    echo cyccnt: the number of calls is a whole number from 1\n
    set $_cyc_ok = 0
  end
end

# Sets $_cyc_n if the argument is an address. Leaves $_cyc_form.
define _cyc_take_address
  _cyc_ask_form $arg0
  set $_cyc_form = $_shell_exitcode
  if $_cyc_form == 1
    set $_cyc_n = (unsigned) $arg0 & ~1
  end
  if $_cyc_form == 2
    set $_cyc_n = (unsigned) &$arg0 & ~1
  end
end

define _cyc_find_function
  _cyc_take_address $arg0
  if $_cyc_form != 1 && $_cyc_form != 2
    _cyc_ask_entry 32 $arg0
    set $_cyc_entries = $_shell_exitcode & 127
    set $_cyc_is_inlined = $_shell_exitcode >> 7
    set $_cyc_ok = $_cyc_entries == 1
    if $_cyc_entries > 1
      echo cyccnt: $arg0 is ambiguous; give FILE:NAME, 'NAME(TYPES)' or one of these addresses:\n
    end
    if $_cyc_entries == 0
      echo cyccnt: $arg0 is no function of its own: it is inlined, an alias or a line. Time what holds it, or use cyc-region:\n
    end
    if $_cyc_ok
      _cyc_number _cyc_ask_entry 4 $arg0
    else
      with print asm-demangle on -- info line $arg0
    end
  end
  if $_cyc_ok
    set $_cyc_from = $_cyc_n & ~1
  end
end

define _cyc_find_line
  _cyc_take_address $arg0
  if $_cyc_form != 1 && $_cyc_form != 2
    _cyc_ask_line 32 $arg0
    if $_shell_exitcode == 1
      _cyc_number _cyc_ask_line 4 $arg0
    else
      echo cyccnt: $arg0 has no code, or code in several places; choose a line nearby, or one of these addresses:\n
      info line $arg0
      set $_cyc_ok = 0
    end
  end
end

# _cyc_check_code ADDRESS HALFWORDS: the ELF's code must be the target's.
define _cyc_check_code
  set $_cyc_at = (unsigned short *) $arg0
  while $_cyc_ok && $_cyc_at < (unsigned short *) $arg0 + $arg1
    with trust-readonly-sections on -- set $_cyc_ours = *$_cyc_at
    with trust-readonly-sections off -- set $_cyc_theirs = *$_cyc_at
    if $_cyc_ours != $_cyc_theirs
      printf "cyccnt: the ELF is not what the target runs: they differ at 0x%08x; load it, or name the right file\n", $_cyc_at
      set $_cyc_ok = 0
    end
    set $_cyc_at = $_cyc_at + 1
  end
end

# Revision 1 of the breakpoint unit reaches only the code region.
define _cyc_check_reach
  set $_cyc_reach = *$_cyc_FP_CTRL >> 28 ? 0xe0000000 : 0x20000000
  if $_cyc_ok && $arg0 >= $_cyc_reach
    printf "cyccnt: this core's breakpoints do not reach 0x%08x, in RAM; time its caller, or use the cyccnt program\n", $arg0
    set $_cyc_ok = 0
  end
end

define _cyc_check_function
  _cyc_check_reach $_cyc_from
  set $_cyc_loops = 1
  set $_cyc_switches = 0
  _cyc_ask_symbol $_cyc_from
  set $_cyc_symbol = $_shell_exitcode
  if $_cyc_ok && $_cyc_symbol == 1
    printf "cyccnt: 0x%08x is not the start of a function; cyc-region times any two places\n", $_cyc_from
    set $_cyc_ok = 0
  end
  if $_cyc_ok && $_cyc_symbol == 0
    _cyc_ask_shape
    set $_cyc_shape = $_shell_exitcode
    set $_cyc_loops = $_cyc_shape & 1
    set $_cyc_switches = $_cyc_shape & 2
    _cyc_check_code $_cyc_from ($_cyc_shape/4)
  end
end

define _cyc_find_guard
  set $_cyc_guard = 0
  set $_cyc_i = *$_cyc_DWT_CTRL >> 28
  while $_cyc_i > 0
    set $_cyc_i = $_cyc_i - 1
    if !($_cyc_DWT_COMP[4 * $_cyc_i + 2] & 0xf)
      set $_cyc_guard = $_cyc_DWT_COMP + 4 * $_cyc_i
    end
  end
end

# ---- Taking the core, and giving it back

# A breakpoint with a condition, or a dprintf, stops the core without our knowing, and each stop adds cycles.
define _cyc_suspend_breakpoints
  set $_cyc_last_breakpoint = $bpnum
  set $_cyc_n = !$_isvoid($bpnum)
  while $_cyc_n
    _cyc_number _cyc_ask_enabled_breakpoint 2 -
    if $_cyc_n
      eval "set $_cyc_suspended_%d = $_cyc_n", $_cyc_suspended
      set $_cyc_suspended = $_cyc_suspended + 1
      disable $_cyc_n
    end
  end
end

# Also after a reset. Servers swallow DHCSR's reset flag, so resets are caught at their vector; and the guard's
# address stays set, since a server that handles a reset clears it.
define _cyc_arm
  set $_cyc_n = *$_cyc_DHCSR
  _cyc_turn_on
  set *$_cyc_DWT_CTRL |= $_cyc_EVENT_COUNTERS
  set *$_cyc_DEMCR |= $_cyc_VC_CORERESET
  set *$_cyc_DFSR = $_cyc_VCATCH
  set $_cyc_guard[2] = 0
  set $_cyc_guard[1] = 0
  set $_cyc_guard[0] = (unsigned) $_cyc_CYCCNT
  set $_cyc_n = $_cyc_guard[2]
  set $_cyc_lost = 0
  set $_cyc_trusted = 0
end

define _cyc_claim
  set $_cyc_found_mask = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  set $_cyc_found_events = *$_cyc_DWT_CTRL & $_cyc_EVENT_COUNTERS
  set $_cyc_found_catch = *$_cyc_DEMCR & $_cyc_VC_CORERESET
  set $_cyc_claimed = 1
  # Ctrl-C makes the core stop, often at our own breakpoint, and the script would go on.
  catch signal SIGINT
  set $_cyc_catchpoint = $bpnum
  eval "condition %d ($_cyc_quit = 1)", $bpnum
  _cyc_arm
end

define _cyc_remove_breakpoint
  if $_cyc_breakpoint
    delete $_cyc_breakpoint
    set $_cyc_breakpoint = 0
  end
end

define _cyc_unmask
  if $_cyc_set_primask
    set $primask = 0
    set $_cyc_set_primask = 0
    # A server writes registers only when it resumes the core, and may end before that. PRIMASK is bit 0 of number 20.
    set *$_cyc_DCRSR = 20
    set *$_cyc_DCRDR = *$_cyc_DCRDR & ~1
    set *$_cyc_DCRSR = 0x10000 | 20
  end
end

define _cyc_release_target
  _cyc_end_dash
  _cyc_return_fpb
  _cyc_let_irqs_go
  set $_cyc_guard[2] = 0
  if $_cyc_server_is_stale
    _cyc_read_pc
    set $_cyc_goal = $_cyc_n
    _cyc_go
  end
  _cyc_unmask
  set $_cyc_guard[0] = 0
  set *$_cyc_DEMCR = *$_cyc_DEMCR & ~$_cyc_VC_CORERESET | $_cyc_found_catch
  set *$_cyc_DWT_CTRL = *$_cyc_DWT_CTRL & ~$_cyc_EVENT_COUNTERS | $_cyc_found_events
end

define _cyc_release
  _cyc_remove_breakpoint
  if $_cyc_catchpoint
    delete $_cyc_catchpoint
    set $_cyc_catchpoint = 0
  end
  if $_cyc_claimed && $_thread
    eval "thread %d", $_cyc_thread
    eval "thread apply %d -s _cyc_release_target", $_cyc_thread
  end
  set $_cyc_claimed = 0
  while $_cyc_suspended
    set $_cyc_suspended = $_cyc_suspended - 1
    eval "enable $_cyc_suspended_%d", $_cyc_suspended
  end
  set $bpnum = $_cyc_last_breakpoint
end

# ---- Moves that end at once. They go through DHCSR, since a server's own step costs an unknown number of stops.

# _cyc_read_register NUMBER: from the core itself, into $_cyc_n.
define _cyc_read_register
  set *$_cyc_DCRSR = $arg0
  set $_cyc_n = *$_cyc_DCRDR
end

define _cyc_read_pc
  _cyc_read_register 15
end

define _cyc_borrow_fpb
  set $_cyc_found_fp_ctrl = *$_cyc_FP_CTRL
  set $_cyc_found_fp_comp = *$_cyc_FP_COMP
  set $_cyc_borrows_fpb = 1
  set *$_cyc_DHCSR = $_cyc_DO_HALT | $_cyc_C_MASKINTS
end

define _cyc_aim_fpb
  set *$_cyc_FP_COMP = $_cyc_found_fp_ctrl >> 28 ? $arg0 | 1 : $arg0 & 0x1ffffffc | ($arg0 & 2 ? 0x80000001 : 0x40000001)
  set *$_cyc_FP_CTRL = 3
end

define _cyc_return_fpb
  if $_cyc_borrows_fpb
    set *$_cyc_DHCSR = $_cyc_DO_HALT | $_cyc_C_MASKINTS
    set *$_cyc_DHCSR = $_cyc_DO_HALT | $_cyc_found_mask
    set *$_cyc_FP_COMP = $_cyc_found_fp_comp
    set *$_cyc_FP_CTRL = 2 | $_cyc_found_fp_ctrl & 1
    set *$_cyc_DFSR = 3
    set $_cyc_borrows_fpb = 0
  end
end

# The server still has the registers from before the step, until its next stop.
define _cyc_step
  _cyc_borrow_fpb
  set *$_cyc_FP_CTRL = 2
  set $_cyc_server_is_stale = 1
  set *$_cyc_DHCSR = $_cyc_DO_STEP | $_cyc_C_MASKINTS
  set $_cyc_resumes = $_cyc_resumes + 1
  _cyc_return_fpb
end

# Resuming onto a breakpoint runs no instruction, so the counter shows what a stop costs.
define _cyc_calibrate
  _cyc_borrow_fpb
  _cyc_aim_fpb $_cyc_pc
  set $_cyc_cost_min = 0xffffffffLL
  set $_cyc_cost_max = 0LL
  set $_cyc_try = 0
  _cyc_look
  while $_cyc_try < 5 && !$_cyc_lost
    set $_cyc_before = *$_cyc_CYCCNT
    set *$_cyc_DHCSR = $_cyc_DO_RUN | $_cyc_C_MASKINTS
    set $_cyc_cost = (long long) (*$_cyc_CYCCNT - $_cyc_before)
    set $_cyc_cost_min = $_cyc_cost < $_cyc_cost_min ? $_cyc_cost : $_cyc_cost_min
    set $_cyc_cost_max = $_cyc_cost > $_cyc_cost_max ? $_cyc_cost : $_cyc_cost_max
    set $_cyc_try = $_cyc_try + 1
    set $_cyc_resumes = $_cyc_resumes + 1
  end
  _cyc_return_fpb
  _cyc_read_pc
  set $_cyc_server_is_stale = $_cyc_n != $_cyc_pc
  _cyc_look
  if $_cyc_server_is_stale && !$_cyc_lost
    set $_cyc_lost = $_cyc_STRAY
  end
  set $_cyc_calibrated = !$_cyc_lost
end

# ---- Running

# Reads the counters, then the signs that they cannot be believed.
define _cyc_look
  set $_cyc_pc = (unsigned) $pc
  set $_cyc_thread = $_thread
  set $_cyc_cyccnt = *$_cyc_CYCCNT
  set $_cyc_exccnt = *$_cyc_EXCCNT
  set $_cyc_sleepcnt = *$_cyc_SLEEPCNT
  if $_cyc_in_call && $_cyc_guard[2] & $_cyc_MATCHED
    set $_cyc_lost = $_cyc_WRITTEN
  end
  if !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
    set $_cyc_lost = $_cyc_STOPPED
  end
  set $_cyc_dhcsr = *$_cyc_DHCSR
  set $_cyc_ran_away = !($_cyc_dhcsr & $_cyc_S_HALT)
  if $_cyc_ran_away || $_cyc_dhcsr & $_cyc_S_RESET_ST || *$_cyc_DFSR & $_cyc_VCATCH || $_cyc_guard[0] != (unsigned) $_cyc_CYCCNT
    set $_cyc_lost = $_cyc_RESET
    set $_cyc_set_primask = 0
    set $_cyc_holds_irqs = 0
  end
  if $_cyc_quit
    set $_cyc_lost = $_cyc_QUIT
  end
end

# Unlike continue, a jump to where the core is never steps over a breakpoint first. It writes no register.
define _cyc_go
  eval "hbreak *0x%x", $_cyc_goal
  set $_cyc_breakpoint = $bpnum
  jump *$pc
  set $_cyc_server_is_stale = 0
  set $_cyc_resumes = $_cyc_resumes + 1
  _cyc_remove_breakpoint
end

# _cyc_identify PAIRING: sets $_cyc_n to what marks this activation.
define _cyc_identify
  set $_cyc_n = $arg0 == $_cyc_BY_SP ? (unsigned) $sp : $arg0 == $_cyc_BY_EXCEPTION ? *$_cyc_ICSR & 0x1ff : 0
  if $arg0 == $_cyc_BY_FRAME
    _cyc_number _cyc_ask_frame 3 -
  end
end

define _cyc_check_bkpt
  with trust-readonly-sections off -- set $_cyc_n = $_cyc_pc < 0xe0000000 ? *(unsigned short *) $_cyc_pc : 0
  if $_cyc_n >> 8 == 0xbe
    set $_cyc_lost = $_cyc_BKPT
  end
end

# _cyc_run_to ADDRESS PAIRING MARK, or until something is lost.
define _cyc_run_to
  set $_cyc_goal = $arg0
  set $_cyc_arrived = 0
  while !$_cyc_arrived && !$_cyc_lost
    if $_cyc_pc == $_cyc_goal
      # After a dash the server holds a PC to write back, which would undo the step.
      if $_cyc_server_is_stale
        _cyc_go
      end
      _cyc_step
    end
    _cyc_go
    _cyc_look
    if !$_cyc_lost && $_cyc_pc == $_cyc_goal
      _cyc_identify $arg1
      set $_cyc_arrived = $_cyc_n == $arg2
    end
    if !$_cyc_lost && $_cyc_pc != $_cyc_goal
      _cyc_check_bkpt
      set $_cyc_lost = $_cyc_lost ? $_cyc_lost : $_cyc_STRAY
    end
  end
end

# Sets $_cyc_seconds since the last tick, up to 255. $_cyc_wall_clock holds 16 bits of this computer's clock.
define _cyc_tick
  _cyc_number _cyc_ask_seconds 1 -
  set $_cyc_seconds = $_cyc_n
  set $_cyc_wall_clock = $_cyc_wall_clock + $_cyc_seconds
  if $_cyc_seconds == 255
    _cyc_number _cyc_ask_time 2 -
    set $_cyc_wall_clock = $_cyc_n
  end
end

# Starts counting at this stop, with a watchpoint on the firmware's writes to the counter.
define _cyc_start_span
  set $_cyc_guard[2] = $_cyc_part >> 8 == 0xc ? 6 : 0x815
  set $_cyc_in_call = 1
  set $_cyc_start_cyccnt = $_cyc_cyccnt
  set $_cyc_start_exccnt = $_cyc_exccnt
  set $_cyc_start_sleepcnt = $_cyc_sleepcnt
  set $_cyc_start_resumes = $_cyc_resumes
  _cyc_tick
end

# Sets $_cyc_raw and $_cyc_stops. gdb cannot read the counter while the core runs, so this computer's clock must
# rule out a whole wrap.
define _cyc_end_span
  set $_cyc_guard[2] = 0
  set $_cyc_raw = (long long) ($_cyc_cyccnt - $_cyc_start_cyccnt)
  set $_cyc_stops = $_cyc_resumes - $_cyc_start_resumes
  _cyc_tick
  set $_cyc_most = ($_cyc_seconds + 1) * ($_cyc_hz ? 1.25 * $_cyc_hz : 1e9)
  if !$_cyc_lost && ($_cyc_seconds == 255 || $_cyc_most > $_cyc_raw + 4294967296.0)
    set $_cyc_lost = $_cyc_TOO_LONG
  end
end

# ---- Dashes. A server may take 100 ms to tell of a stop, so the way from one call to the next goes through DHCSR.
# Nothing is counted on that way, so whatever the server does meanwhile changes no figure.

# OpenOCD never answers a continue while it believes that the core runs, and it ignores register writes just as long.
# So once it takes the PC that the core has anyway, it is ready.
define _cyc_offer_pc
  maintenance flush register-cache
  if (unsigned) $pc != $_cyc_from
    set $pc = $_cyc_from
    maintenance flush register-cache
  end
  set $_cyc_settled = (unsigned) $pc == $_cyc_from
  if !$_cyc_settled
    pipe echo | sleep 0.02
  end
end

# Anywhere else the PC is left alone, since OpenOCD would skip a BKPT there. The server gets the time to poll, to
# handle a reset, or to serve semihosting and resume the core.
define _cyc_sit_out_polls
  set $_cyc_may_dash = 0
  set $_cyc_halted_at = $_cyc_n
  pipe echo | sleep 0.3
  maintenance flush register-cache
  if *$_cyc_DHCSR & $_cyc_S_HALT
    _cyc_read_pc
    set $_cyc_settled = $_cyc_n == $_cyc_halted_at
  end
end

# Halts the core, and waits for a server whose poll saw it run.
define _cyc_end_dash
  set $_cyc_offers = $_cyc_settled = 0
  while $_cyc_in_dash && !$_cyc_settled
    set *$_cyc_DHCSR = $_cyc_DO_HALT
    _cyc_read_pc
    if $_cyc_n == $_cyc_from && $_cyc_offers < 50
      set $_cyc_offers = $_cyc_offers + 1
      _cyc_offer_pc
    else
      _cyc_sit_out_polls
    end
  end
  set $_cyc_in_dash = 0
end

# Sets $_cyc_arrived at the entry. One miss ends the dashes. It watches DFSR, since a read of DHCSR would hide a
# reset from the server.
define _cyc_dash
  _cyc_borrow_fpb
  _cyc_aim_fpb $_cyc_from
  set *$_cyc_DFSR = 7
  set *$_cyc_DHCSR = $_cyc_DO_HALT
  set $_cyc_server_is_stale = $_cyc_in_dash = 1
  set *$_cyc_DHCSR = $_cyc_DO_RUN
  set $_cyc_resumes = $_cyc_resumes + 1
  set $_cyc_try = 0
  while $_cyc_try < 200 && !(*$_cyc_DFSR & $_cyc_ANY_HALT)
    set $_cyc_try = $_cyc_try + 1
  end
  _cyc_end_dash
  _cyc_return_fpb
  _cyc_look
  if !$_cyc_lost && $_cyc_pc == $_cyc_from
    # A handler is timed with PRIMASK set, for which the server needs all of its registers fresh.
    _cyc_read_register 14
    if $_cyc_n >> 24 == 0xff
      set $_cyc_goal = $_cyc_from
      _cyc_go
      _cyc_look
    end
    set $_cyc_arrived = $_cyc_pc == $_cyc_from
  end
  if !$_cyc_lost && !$_cyc_arrived
    _cyc_check_bkpt
  end
end

define _cyc_run_to_entry
  set $_cyc_arrived = 0
  if $_cyc_may_dash && $_cyc_calibrated && $_cyc_is_fresh && !$_cyc_masks && !$_cyc_found_mask
    _cyc_dash
  end
  if !$_cyc_arrived
    _cyc_run_to $_cyc_from $_cyc_ANY 0
  end
end

# ---- Timing

# Sets $_cyc_end, $_cyc_mark and $_cyc_is_handler, at a function's first instruction.
define _cyc_find_end
  set $_cyc_lr = (unsigned) $lr
  set $_cyc_mark = (unsigned) $sp
  if $_cyc_server_is_stale
    _cyc_read_register 14
    set $_cyc_lr = $_cyc_n
    _cyc_read_register 13
    set $_cyc_mark = $_cyc_n
  end
  set $_cyc_end = $_cyc_lr & ~1
  set $_cyc_is_handler = $_cyc_lr >> 24 == 0xff && $_cyc_lr != 0xffffffff
  if $_cyc_is_handler
    # LR is EXC_RETURN, which describes the frame that the core stacked. Secure registers may come first.
    set $_cyc_frame = ($_cyc_lr & 4 ? (unsigned) $psp : $_cyc_mark) + ($_cyc_lr & 0x40 && ~$_cyc_lr & 0x21 ? 0x28 : 0)
    set $_cyc_stacked = (unsigned *) ($_cyc_frame + 0x18)
    set $_cyc_end = $_cyc_stacked[0] & ~1
    set $_cyc_mark = $_cyc_frame + ($_cyc_lr & 0x10 ? 0x20 : 0x68) + ($_cyc_stacked[1] & 0x200 ? 4 : 0)
  end
  if $_cyc_end >= $_cyc_reach
    set $_cyc_lost = $_cyc_UNREACHABLE
  end
  if !$_cyc_is_handler && (!($_cyc_lr & 1) || $_cyc_lr >= 0xe0000000)
    set $_cyc_lost = $_cyc_UNPAIRED
  end
  if $_cyc_is_handler && $_cyc_switches
    set $_cyc_lost = $_cyc_SWITCHES
  end
end

# _cyc_add NAME VALUE: into $NAME_min, $NAME_mean and $NAME_max, as number $cyc_count.
define _cyc_add
  if $cyc_count == 1
    set $$arg0_min = $arg1
    set $$arg0_max = $arg1
    set $_$arg0_sum = 0LL
  end
  set $$arg0_min = $arg1 < $$arg0_min ? $arg1 : $$arg0_min
  set $$arg0_max = $arg1 > $$arg0_max ? $arg1 : $$arg0_max
  set $_$arg0_sum = $_$arg0_sum + $arg1
  set $$arg0_mean = (double) $_$arg0_sum / $cyc_count
end

define _cyc_record
  set $cyc_count = $cyc_count + 1
  set $cyc_last = $_cyc_cycles
  _cyc_add cyc $cyc_last
  if $_cyc_kind == $_cyc_TRIGGER
    set $_cyc_latency = $_cyc_latency_raw - $_cyc_latency_stops * (($_cyc_cost_min + $_cyc_cost_max) / 2)
    _cyc_add cyc_latency $_cyc_latency
    set $_cyc_queued = $_cyc_queued + $_cyc_was_queued
  end
  set $_cyc_interrupted = $_cyc_interrupted + (!$_cyc_is_handler && $_cyc_exccnt != $_cyc_start_exccnt)
  set $_cyc_slept = $_cyc_slept + ($_cyc_sleepcnt != $_cyc_start_sleepcnt)
  set $_cyc_most_stops = $_cyc_stops > $_cyc_most_stops ? $_cyc_stops : $_cyc_most_stops
  set $_cyc_losses = 0
  set $_cyc_resets_in_a_row = 0
end

# A stop at a loop head may be inside a call. Once one has been followed out, the next with its SP is not; unless a
# task was interrupted, when another may have entered unseen.
define _cyc_close_call
  set $_cyc_is_whole = !$_cyc_loops || $_cyc_at_boot || $_cyc_kind == $_cyc_TRIGGER
  set $_cyc_i = 0
  while $_cyc_i < $_cyc_trusted && !$_cyc_is_whole
    eval "set $_cyc_is_whole = $_cyc_trusted_%d == $_cyc_mark", $_cyc_i
    set $_cyc_i = $_cyc_i + 1
  end
  if $_cyc_is_whole
    _cyc_record
  end
  if $_cyc_loops && $_cyc_exccnt != $_cyc_start_exccnt && !$_cyc_is_handler && ($_isvoid($psp) || (unsigned) $psp == $_cyc_mark)
    set $_cyc_trusted = 0
    set $_cyc_is_whole = 0
  end
  if $_cyc_loops && (!$_cyc_is_whole || $_cyc_at_boot)
    eval "set $_cyc_trusted_%d = $_cyc_mark", $_cyc_trusted
    set $_cyc_trusted = $_cyc_trusted + 1
  end
  set $_cyc_at_boot = 0
end

# Follows the call that begins at this stop to its end.
define _cyc_time_call
  set $_cyc_in_call = 1
  if $_cyc_kind == $_cyc_REGION
    _cyc_identify $_cyc_pairing
    set $_cyc_mark = $_cyc_n
    set $_cyc_end = $_cyc_to
    set $_cyc_is_handler = 0
  else
    _cyc_find_end
  end
  if !$_cyc_lost
    # Unmasked, a handler that is chained to this one would be counted with it. Servers overwrite C_MASKINTS.
    set $_cyc_masks = $_cyc_is_handler || $_cyc_mask_irq
    if $_cyc_masks && !($primask & 1)
      set $_cyc_set_primask = 1
      set $primask = 1
    end
    _cyc_start_span
    _cyc_run_to $_cyc_end $_cyc_pairing $_cyc_mark
    _cyc_end_span
    set $_cyc_cycles = $_cyc_raw - $_cyc_stops * (($_cyc_cost_min + $_cyc_cost_max) / 2)
    if !$_cyc_lost && $_cyc_is_handler && !($primask & 1)
      set $_cyc_lost = $_cyc_UNMASKED
    end
    if !$_cyc_lost && $_cyc_cycles <= 0
      set $_cyc_lost = $_cyc_STOPPED
    end
    _cyc_unmask
  end
  if !$_cyc_lost
    _cyc_close_call
    set $_cyc_in_call = 0
  end
end

# Keeps every IRQ but ours from being taken; they stay pending. SysTick needs no such care, since it stops in a halt.
define _cyc_hold_irqs
  set $_cyc_found_iser = {0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U}
  set $_cyc_holds_irqs = 1
  set $_cyc_i = 0
  while $_cyc_i < 16
    set $_cyc_found_iser[$_cyc_i] = $_cyc_ISER[$_cyc_i]
    if $_cyc_found_iser[$_cyc_i]
      set $_cyc_ICER[$_cyc_i] = ~($_cyc_irq >= 0 && $_cyc_irq / 32 == $_cyc_i ? 1U << ($_cyc_irq & 31) : 0U)
    end
    set $_cyc_i = $_cyc_i + 1
  end
end

define _cyc_let_irqs_go
  set $_cyc_i = 0
  while $_cyc_holds_irqs && $_cyc_i < 16
    if $_cyc_found_iser[$_cyc_i]
      set $_cyc_ISER[$_cyc_i] = $_cyc_found_iser[$_cyc_i]
    end
    set $_cyc_i = $_cyc_i + 1
  end
  set $_cyc_holds_irqs = 0
end

define _cyc_trigger
  if $_cyc_mask_irq
    _cyc_hold_irqs
  end
  if $_cyc_poke_address
    set *(unsigned *) $_cyc_poke_address = (unsigned) $_cyc_poke_value
  else
    if $_cyc_irq < 0
      set *$_cyc_ICSR = $_cyc_PENDSTSET
    else
      set $_cyc_ISPR[$_cyc_irq / 32] = 1U << $_cyc_irq % 32
    end
  end
  set $_cyc_n = *$_cyc_ICSR
  set $_cyc_was_queued = $_cyc_n & 0x1ff || ($_cyc_n >> 12 & 0x1ff) != $_cyc_exception
  _cyc_start_span
  _cyc_run_to $_cyc_from $_cyc_BY_EXCEPTION $_cyc_exception
  _cyc_end_span
  _cyc_let_irqs_go
  set $_cyc_latency_raw = $_cyc_raw
  set $_cyc_latency_stops = $_cyc_stops
end

define _cyc_recover
  set $_cyc_cause = $_cyc_lost
  set $_cyc_losses = $_cyc_losses + ($_cyc_lost == $_cyc_TOO_LONG ? 3 : $_cyc_in_call || $_cyc_lost == $_cyc_STRAY)
  if $_cyc_in_call && $_cyc_lost < $_cyc_FATAL
    set $_cyc_drops[$_cyc_lost] = $_cyc_drops[$_cyc_lost] + 1
  end
  if $_cyc_lost == $_cyc_RESET
    set $_cyc_resets = $_cyc_resets + 1
    set $_cyc_resets_in_a_row = $_cyc_resets_in_a_row + 1
    set $_cyc_pc = -1
  end
  set $_cyc_gives_up = $_cyc_lost >= $_cyc_FATAL || $_cyc_losses >= 6 || $_cyc_resets_in_a_row >= 4 || $_cyc_ran_away
  if !$_cyc_gives_up
    set $_cyc_in_call = 0
    set $_cyc_at_boot = 0
    # OpenOCD takes two polls over a reset, and never answers a continue that comes between them.
    if $_cyc_cause == $_cyc_RESET
      pipe echo | sleep 0.3
    end
    _cyc_arm
  end
end

define _cyc_loop
  _cyc_suspend_breakpoints
  _cyc_find_guard
  if $_cyc_guard
    _cyc_claim
    _cyc_look
    # After load or "set $pc", the server holds a PC that the core has not got yet.
    _cyc_read_pc
    set $_cyc_pc = $_cyc_n == $_cyc_pc ? $_cyc_pc : -1
    set $_cyc_at_boot = (unsigned) $lr == 0xffffffff
  end
  set $_cyc_is_fresh = 1
  set $_cyc_may_dash = $_cyc_kind == $_cyc_FUNCTION
  while $_cyc_guard && $cyc_count < $_cyc_wanted && !$_cyc_gives_up
    if $_cyc_kind == $_cyc_TRIGGER && !$_cyc_lost
      _cyc_trigger
    else
      if $_cyc_pc != $_cyc_from || !$_cyc_is_fresh
        _cyc_run_to_entry
      end
    end
    set $_cyc_entered = $_cyc_entered || !$_cyc_lost
    if !$_cyc_lost && !$_cyc_calibrated
      _cyc_calibrate
    end
    if !$_cyc_lost
      _cyc_time_call
    end
    set $_cyc_is_fresh = !$_cyc_lost
    if $_cyc_lost
      _cyc_recover
    end
  end
  set $_cyc_finished = 1
  echo \ncyc-finished\n
end

# After each write gdb finds the frame again, with some twenty reads of code that the ELF can answer.
define _cyc_loop_on_elf
  with trust-readonly-sections on -- _cyc_loop
end

# Catches an error, and prints it in place of all the loop's output.
define _cyc_try_loop
  eval "thread apply %d -q -c -- with print frame-info location -- with print frame-arguments none -- _cyc_loop_on_elf", $_thread
  # If Ctrl-C caused that error, it must take effect here, and not while the core is given back.
  while 0
  end
end

# Ctrl-C between two runs ends any script at once. interpreter-exec turns that into an error, which can be caught.
# It can also leave half a stack frame, on which the end of any command fails; so this runs twice, to flush that.
define _cyc_shield_loop
  maintenance flush register-cache
  if !$_cyc_started
    set $_cyc_started = 1
    interpreter-exec console _cyc_try_loop
  end
end

define _cyc_run_loop
  set $_cyc_started = 0
  eval "thread apply %d %d -q -s _cyc_shield_loop", $_thread, $_thread
end

# ---- Results

define _cyc_print_time
  set $_cyc_ns = 1e9 * $arg0 / $_cyc_hz
  if $_cyc_ns < 1e3
    printf " %8.4g ns", $_cyc_ns
  else
    if $_cyc_ns < 1e6
      printf " %8.4g us", $_cyc_ns / 1e3
    else
      printf " %8.6g ms", $_cyc_ns / 1e6
    end
  end
end

# _cyc_print_row LABEL NAME
define _cyc_print_row
  echo $arg0
  printf " %6d %11lld %11.1f %11lld  cycles\n", $cyc_count, $$arg1_min, $$arg1_mean, $$arg1_max
  if $_cyc_hz
    printf "               "
    _cyc_print_time $$arg1_min
    _cyc_print_time $$arg1_mean
    _cyc_print_time $$arg1_max
    printf "  at %g MHz\n", $_cyc_hz / 1e6
  end
end

define _cyc_explain
  if $arg0 == $_cyc_RESET
    echo the target was reset, or a deep sleep wiped its debug units
  end
  if $arg0 == $_cyc_WRITTEN
    echo the firmware wrote the cycle counter
  end
  if $arg0 == $_cyc_STOPPED
    echo the cycle counter was off or stood still, as in Secure code
  end
  if $arg0 == $_cyc_TOO_LONG
    echo it took so long that the counter may have wrapped; cyc-clock can rule that out, and "cyccnt measure" follows wraps
  end
  if $arg0 == $_cyc_UNPAIRED
    echo LR held no return address
  end
  if $arg0 == $_cyc_UNREACHABLE
    echo it returns into RAM, where this core's breakpoints do not reach
  end
  if $arg0 == $_cyc_UNMASKED
    echo the handler clears PRIMASK, so another may have been counted with it; use cyc-region or "cyccnt measure"
  end
  if $arg0 == $_cyc_STRAY
    echo something else halted the core
  end
end

define _cyc_explain_shortfall
  printf "cyccnt: %d of %d calls: ", $cyc_count, $_cyc_wanted
  if !$_cyc_finished || $_cyc_cause == $_cyc_QUIT
    if !$_cyc_finished && $_cyc_failed
      echo stopped by the error above
    else
      echo interrupted
    end
    if $_cyc_in_call && $_cyc_entered
      echo ; entered, not returned
    end
    if $_cyc_in_call && $_cyc_masks
      echo \ with interrupts masked, so it may be waiting for one
    end
    if !$_cyc_entered
      echo ; never entered
    end
  else
    if !$_cyc_guard
      echo no watchpoint is free, and one must guard the counter
    end
    if $_cyc_cause == $_cyc_BKPT
      printf "the core stops at a BKPT instruction at 0x%08x (an assertion, or semihosting)", $_cyc_pc
    end
    if $_cyc_cause == $_cyc_SWITCHES
      echo this handler switches stacks, so it does not return to where it came from; "cyccnt measure" can time it
    end
    if $_cyc_cause == $_cyc_RESET
      echo the target resets at each stop; the likely cause is a watchdog that runs on while the core is halted
    else
      _cyc_explain $_cyc_cause
    end
  end
  echo \n
end

define _cyc_print_figures
  printf "          calls         min        mean         max\n"
  if $_cyc_kind == $_cyc_TRIGGER
    _cyc_print_row latency\040 cyc_latency
  end
  _cyc_print_row duration cyc
  printf "The core was halted %d times; each stop costs %d cycles, which are subtracted.\n", $_cyc_resumes, ($_cyc_cost_min + $_cyc_cost_max) / 2
  if $_cyc_cost_min != $_cyc_cost_max
    printf "That cost varies, so each figure may be off by %d cycles or a few more.\n", $_cyc_most_stops * ($_cyc_cost_max - $_cyc_cost_min)
  end
  if $_cyc_interrupted
    printf "%d of %d calls include an interrupt, since timers run on in a halt; 'cyc-mask-irq on' keeps them out.\n", $_cyc_interrupted, $cyc_count
  end
  if $_cyc_queued
    printf "%d of %d latencies include another handler, since timers run on in a halt; 'cyc-mask-irq on' keeps them out.\n", $_cyc_queued, $cyc_count
  end
  if $_cyc_slept
    printf "%d of %d calls slept; on a chip that stops the counter in sleep, the figures leave that time out.\n", $_cyc_slept, $cyc_count
  end
end

define _cyc_report
  if $cyc_count
    if $_cyc_kind == $_cyc_REGION
      output/a $_cyc_from
      printf " to "
      output/a $_cyc_to
    else
      with print asm-demangle on -- output/a $_cyc_from
    end
    echo \n
    _cyc_print_figures
  end
  set $_cyc_i = 1
  while $_cyc_i < $_cyc_FATAL
    if $_cyc_drops[$_cyc_i]
      printf "Dropped %d: ", $_cyc_drops[$_cyc_i]
      _cyc_explain $_cyc_i
      echo .\n
    end
    set $_cyc_i = $_cyc_i + 1
  end
  if $_cyc_resets
    printf "Resets of the target: %d.\n", $_cyc_resets
  end
  if $cyc_count < $_cyc_wanted
    _cyc_explain_shortfall
  end
end

define _cyc_time
  set $_cyc_drops = {0, 0, 0, 0, 0, 0, 0, 0, 0}
  set $_cyc_resumes = $_cyc_resets = $_cyc_interrupted = $_cyc_slept = $_cyc_queued = $_cyc_most_stops = 0
  set $_cyc_losses = $_cyc_resets_in_a_row = $_cyc_cause = $_cyc_gives_up = $_cyc_quit = $_cyc_finished = 0
  set $_cyc_thread = $_thread
  select-frame 0
  set $_cyc_calibrated = $_cyc_entered = $_cyc_in_call = $_cyc_masks = 0
  pipe _cyc_run_loop | trap '' INT; \
    awk '/^cyc-finished$/ {done = 1} NF {text = text $0 "\n"} END {if (!done) printf "%s", text; exit !done && text != ""}'
  set $_cyc_failed = $_shell_exitcode
  pipe _cyc_release | trap '' INT; cat >/dev/null
  _cyc_report
end

# ---- Commands

define _cyc_measure
  set $_cyc_kind = $_cyc_FUNCTION
  set $_cyc_pairing = $_cyc_BY_SP
  _cyc_find_function $arg0
  if $_cyc_ok
    _cyc_check_function
  end
  if $_cyc_ok && $_cyc_is_inlined
    echo cyccnt: $arg0 is also inlined, and those calls are missed\n
  end
  if $_cyc_ok
    _cyc_time
  end
end

# _cyc_prepare COUNT
define _cyc_prepare
  set $_cyc_is_inlined = 0
  _cyc_begin
  if $_cyc_ok
    _cyc_take_count $arg0
  end
end

define cyc-measure
  dont-repeat
  _cyc_forget
  set $_cyc_ok = 0
  if $argc == 1
    _cyc_enter _cyc_prepare 1
  end
  if $argc == 2
    _cyc_enter _cyc_prepare $arg1
  end
  if $argc < 1 || $argc > 2
    echo Usage: cyc-measure FUNC [N]\n
  end
  if $_cyc_ok
    _cyc_enter _cyc_measure $arg0
  end
end
document cyc-measure
Time calls of a function on a Cortex-M, in core cycles.
Usage: cyc-measure FUNC [N]

Runs the core until N calls (1) have returned, and prints their count, min, mean
and max. FUNC is a name, FILE:NAME, Class::method, 'NAME(TYPES)' or an address;
an interrupt handler works too. If the core is stopped at FUNC's first
instruction, that call is the first. Ctrl-C ends it early, with what it has.

A call runs from its first instruction to the first one back in its caller,
callees and interrupts included. The core halts at both ends; what a halt costs
is measured and subtracted. Your breakpoints are disabled meanwhile.

Leaves $cyc_count (0 after a failure), $cyc_last, $cyc_min, $cyc_mean, $cyc_max.
Example: cyc-measure crc32 100
See also cyc-clock, cyc-mask-irq, cyc-region, cyc-irq-trigger and cyc-lap.
end

define _cyc_region_from
  _cyc_find_line $arg0
  set $_cyc_from = $_cyc_n
end

define _cyc_region_to
  _cyc_find_line $arg0
  set $_cyc_to = $_cyc_n
  _cyc_check_reach $_cyc_from
  _cyc_check_reach $_cyc_to
  if $_cyc_ok
    _cyc_check_code $_cyc_from 4
    _cyc_check_code $_cyc_to 4
  end
  if $_cyc_ok
    set $_cyc_kind = $_cyc_REGION
    set $_cyc_loops = 0
    # A region that spans two functions may span two contexts, as from a handler to the code that it wakes.
    _cyc_ask_same_function
    set $_cyc_pairing = $_shell_exitcode && $_cyc_from != $_cyc_to ? $_cyc_BY_FRAME : $_cyc_ANY
    _cyc_time
  end
end

define cyc-region
  dont-repeat
  _cyc_forget
  set $_cyc_ok = 0
  if $argc == 2
    _cyc_enter _cyc_prepare 1
  end
  if $argc == 3
    _cyc_enter _cyc_prepare $arg2
  end
  if $argc < 2 || $argc > 3
    echo Usage: cyc-region FROM TO [N]\n
  end
  if $_cyc_ok
    _cyc_enter _cyc_region_from $arg0
  end
  if $_cyc_ok
    _cyc_enter _cyc_region_to $arg1
  end
end
document cyc-region
Time the code between two places on a Cortex-M, in core cycles.
Usage: cyc-region FROM TO [N]

FROM and TO are each FILE:LINE or an address. A pass runs from FROM up to, and
without, TO. Within one function, both must be in the same call. The addresses
chosen are printed, since an optimiser moves lines. Otherwise as cyc-measure.
Example: cyc-region control.c:20 control.c:31 50
end

define _cyc_find_vector
  set $_cyc_vectors = (unsigned *) *$_cyc_VTOR
  set $_cyc_matches = 0
  set $_cyc_i = 15
  while $_cyc_i < 256
    if $_cyc_vectors[$_cyc_i] == $_cyc_from + 1
      set $_cyc_irq = $_cyc_i - 16
      set $_cyc_matches = $_cyc_matches + 1
    end
    set $_cyc_i = $_cyc_i + 1
  end
  if $_cyc_matches != 1
    printf "cyccnt: that function handles %d interrupts; give an IRQ number\n", $_cyc_matches
    set $_cyc_ok = 0
  end
end

define _cyc_find_irq
  set $_cyc_irq = -1
  _cyc_ask_form $arg0
  set $_cyc_irq_form = $_shell_exitcode
  if $_cyc_irq_form == 1
    set $_cyc_irq = $arg0
  end
  if $_cyc_irq_form == 0 || $_cyc_irq_form == 2
    _cyc_find_function $arg0
    if $_cyc_ok
      _cyc_find_vector
    end
  end
  if $_cyc_ok && ($_cyc_irq < -1 || $_cyc_irq > 495)
    echo cyccnt: IRQ is a number from 0 to 495, SysTick, or a handler's name\n
    set $_cyc_ok = 0
  end
  if $_cyc_ok && $_cyc_irq >= 0 && !($_cyc_ISER[$_cyc_irq / 32] >> ($_cyc_irq & 31) & 1)
    printf "cyccnt: IRQ %d is not enabled in the NVIC; let the firmware run until it has set it up\n", $_cyc_irq
    set $_cyc_ok = 0
  end
end

define _cyc_irq_trigger
  set $_cyc_kind = $_cyc_TRIGGER
  set $_cyc_pairing = $_cyc_BY_SP
  _cyc_find_irq $arg0
  if $_cyc_ok
    set $_cyc_exception = $_cyc_irq + 16
    set $_cyc_from = ((unsigned *) *$_cyc_VTOR)[$_cyc_exception] & ~1
    _cyc_check_function
  end
  if $_cyc_ok
    _cyc_time
  end
end

define cyc-irq-trigger
  dont-repeat
  _cyc_forget
  set $_cyc_ok = 0
  set $_cyc_poke_address = 0
  if $argc == 1
    _cyc_enter _cyc_prepare 1
  end
  if $argc == 2 || $argc == 4
    _cyc_enter _cyc_prepare $arg1
  end
  if $argc == 4
    set $_cyc_poke_address = $arg2
    set $_cyc_poke_value = $arg3
  end
  if $argc < 1 || $argc == 3 || $argc > 4
    echo Usage: cyc-irq-trigger IRQ [N [ADDR VALUE]]\n
  end
  if $_cyc_ok
    _cyc_enter _cyc_irq_trigger $arg0
  end
end
document cyc-irq-trigger
Raise an interrupt on a Cortex-M, and give its latency and duration in cycles.
Usage: cyc-irq-trigger IRQ [N [ADDR VALUE]]

IRQ is an IRQ number, SysTick, or a handler's name. It is raised N times (1) in
the NVIC, or by writing the word VALUE to ADDR, for a handler that needs its
peripheral's flag. Latency runs from where the core is stopped to the handler's
first instruction; duration, from there to its exception return.

The duration is left as by cyc-measure, and the latency in $cyc_latency_min,
$cyc_latency_mean and $cyc_latency_max.
Example: cyc-irq-trigger EXTI0_IRQHandler 10 0x40013c10 1
end

define _cyc_lap
  _cyc_begin
  if $_cyc_ok && $_cyc_has_lap
    set $cyc_count = 1
    set $cyc_last = (long long) (*$_cyc_CYCCNT - $_cyc_lap_start)
    _cyc_add cyc $cyc_last
    printf "%lld cycles", $cyc_last
    if $_cyc_hz
      printf " (%g us)", 1e6 * $cyc_last / $_cyc_hz
    end
    echo \ on the raw counter: it adds a few for each stop, and knows nothing of wraps or resets.\n
  end
  if $_cyc_ok && !$_cyc_has_lap
    echo Lap started; run the core, then type cyc-lap again.\n
  end
  if $_cyc_ok
    set $_cyc_lap_start = *$_cyc_CYCCNT
    set $_cyc_has_lap = 1
  end
end

define cyc-lap
  _cyc_forget
  _cyc_enter _cyc_lap -
end
document cyc-lap
Print the cycles that a Cortex-M has counted since the last cyc-lap.
Usage: cyc-lap

For use between your own next, finish and continue. It is the counter's plain
difference, modulo 2^32, with a few cycles for each stop; cyc-region is exact.
Leaves it in $cyc_last.
end

define cyc-enable
  _cyc_enter _cyc_begin -
  if $_cyc_ok
    echo The cycle counter is on.\n
  end
end
document cyc-enable
Turn a Cortex-M's cycle counter on, without changing its value.
Usage: cyc-enable

The other cyc- commands do this themselves.
end

define _cyc_ask_hertz
  pipe echo $arg1 | exit $(($(awk '{ \
    text = tolower($0); sub(/hz$/, "", text); \
    hz = text * (text ~ /k$/ ? 1e3 : text ~ /m$/ ? 1e6 : text ~ /g$/ ? 1e9 : 1); \
    printf "%.0f", text ~ /^[0-9]+[.]?[0-9]*(e[0-9])?[kmg]?$/ && hz < 4294967296 ? hz : 0}') >> $arg0 & 255))
end

define _cyc_clock
  pipe echo $arg0 | awk '{exit /^[0-9]/}'
  if $_shell_exitcode
    _cyc_number _cyc_ask_hertz 4 $arg0
  else
    set $_cyc_n = (long long) $arg0
  end
  if $_cyc_n >= 1000
    set $_cyc_hz = $_cyc_n
  else
    echo cyccnt: $arg0 is no core clock; give one such as 168MHz, 168000000 or SystemCoreClock\n
  end
end

define cyc-clock
  if $argc == 1
    _cyc_enter _cyc_clock $arg0
  else
    echo Usage: cyc-clock HZ\n
  end
end
document cyc-clock
Give the core clock, so that the cyc- commands show times beside cycles.
Usage: cyc-clock HZ

HZ is such as 168MHz or 168000000, or an expression such as SystemCoreClock.
end

define _cyc_mask_irq
  pipe echo $arg0 | awk '{exit $0 == "on" ? 1 : $0 == "off" ? 0 : 2}'
  if $_shell_exitcode == 2
    echo Usage: cyc-mask-irq on|off\n
  else
    set $_cyc_mask_irq = $_shell_exitcode
  end
end

define cyc-mask-irq
  if $argc == 1
    _cyc_enter _cyc_mask_irq $arg0
  else
    echo Usage: cyc-mask-irq on|off\n
  end
end
document cyc-mask-irq
Keep interrupts out of the calls that the cyc- commands time (off at first).
Usage: cyc-mask-irq on|off

Timers run on while the core is halted, so their interrupts pile up and land in
the call. With this on, PRIMASK is set for each timed call. Leave it off for code
that waits for an interrupt, changes PRIMASK, or executes SVC, which would fault.
cyc-irq-trigger then holds the other interrupts back until its own is taken.
end

with language c -- eval "set confirm %d", $_cyc_confirms
