# SPDX-License-Identifier: GPL-2.0-or-later
# Do not edit: `make scripts` joins this file from its sources.
#
# Counts the cycles of unmodified Cortex-M firmware, through a gdb server. Start with `help cyc-measure`.
#
# It needs no Python. gdb's `continue` has no time limit and lets interrupts in, so the script runs and stops the core
# itself, through the debug registers, while gdb believes that it is stopped. Only cyc-region uses a shell.
#
# Names that start with _cyc are private. All variables are global, so each loop has a counter of its own.
# {*POINTER@COUNT}[0] reads several words at once; without the braces, a variable would get only their address.

# A start-up file may have loaded this already, and gdb would ask about each command that it redefines.
with language c -- set $_cyc_confirms = $_gdb_setting("confirm")
set confirm off

# ---- Constants and settings

define _cyc_initialise
  set $_cyc_OFF = 0
  set $_cyc_ON = 1
  set $_cyc_AUTO = 2

  init-if-undefined $_cyc_hz = 0
  init-if-undefined $_cyc_mask_irq = $_cyc_AUTO
  init-if-undefined $_cyc_halts_motors = 0
  init-if-undefined $_cyc_timeout = 10
  init-if-undefined $_cyc_has_lap = 0
  init-if-undefined $_cyc_claimed = 0
  init-if-undefined $_cyc_known_to_wait = 1
  init-if-undefined $cyc_count = 0
  init-if-undefined $_cyc_has_cyccnt = 0

  # No instruction is at an odd address.
  set $_cyc_NOWHERE = 1
  set $_cyc_ANY_SP = 1
  # A call of fewer cycles cannot have waited for a time-out.
  set $_cyc_SHORTEST_WAIT = 100

  # What spoils a call. From FATAL up, it also ends the measurement.
  set $_cyc_RESET = 1
  set $_cyc_WRITTEN = 2
  set $_cyc_STOPPED = 3
  set $_cyc_UNPAIRED = 4
  set $_cyc_UNREACHABLE = 5
  set $_cyc_WATCHED = 6
  set $_cyc_TAKEN = 7
  set $_cyc_HELD = 8
  set $_cyc_WRAPPED = 9
  set $_cyc_STEPPED = 10
  set $_cyc_FATAL = 11
  set $_cyc_TIMEOUT = 11
  set $_cyc_BKPT = 12
  set $_cyc_SWITCHES = 13
  set $_cyc_LOCKUP = 14
  set $_cyc_RUNS_IN_HALT = 15
  set $_cyc_NO_COUNTER = 16
  set $_cyc_NO_COMPARATOR = 17
  set $_cyc_MOTOR = 18
  set $_cyc_EXITED = 19
  set $_cyc_UNWRITTEN = 20
  set $_cyc_INSIDE = 21

  set $_cyc_FUNCTION = 0
  set $_cyc_REGION = 1
  set $_cyc_TRIGGER = 2

  set $_cyc_OPENOCD = 1
  set $_cyc_PYOCD = 2

  # The counter during a call; see _cyc_start_counting.
  set $_cyc_BY_CYCCNT = 1
  set $_cyc_BORROWED = 2
  set $_cyc_POLLED = 3
  set $_cyc_TICKING = 4

  # Bits of the debug registers, and the numbers of the core's.
  set $_cyc_CYCCNTENA = 0x1
  set $_cyc_EVENT_COUNTERS = 0xc0000
  set $_cyc_CYCDISS = 0x800000
  set $_cyc_NOCYCCNT = 0x2000000
  set $_cyc_MATCHED = 0x1000000
  set $_cyc_V8_WORD = 0x815
  set $_cyc_V8_FIRST = 0x15
  set $_cyc_V8_LAST = 0x17
  set $_cyc_TRCENA = 0x1000000
  set $_cyc_VC_CORERESET = 0x1
  set $_cyc_DWTTRAP = 0x4
  set $_cyc_VCATCH = 0x8
  set $_cyc_S_REGRDY = 0x10000
  set $_cyc_S_HALT = 0x20000
  set $_cyc_S_SLEEP = 0x40000
  set $_cyc_S_LOCKUP = 0x80000
  set $_cyc_S_RESET_ST = 0x2000000
  set $_cyc_C_MASKINTS = 0x8
  set $_cyc_DO_RUN = 0xa05f0001
  set $_cyc_DO_HALT = 0xa05f0003
  set $_cyc_DO_STEP = 0xa05f0005
  set $_cyc_PENDSTSET = 0x4000000
  set $_cyc_PENDSVSET = 0x10000000
  set $_cyc_VECTACTIVE = 0x1ff
  set $_cyc_SLEEPDEEP = 0x4
  set $_cyc_DBG_SLEEP = 0x1
  set $_cyc_LARGEST_RELOAD = 0xffffff
  set $_cyc_SP = 13
  set $_cyc_LR = 14
  set $_cyc_PC = 15
  set $_cyc_PSP = 18
  set $_cyc_SPECIAL = 20
end

# ARMv7-M Architecture Reference Manual, B3 and C1. Typed here, where the target's types are known.
define _cyc_name_registers
  set $_cyc_SCS = (unsigned *) 0xe000e000
  set $_cyc_ICSR_TO_STIR = (unsigned *) 0xe000ec00
  set $_cyc_SYST_CSR = (unsigned *) 0xe000e010
  set $_cyc_SYST_RVR = (unsigned *) 0xe000e014
  set $_cyc_SYST_CVR = (unsigned *) 0xe000e018
  set $_cyc_ISER = (unsigned *) 0xe000e100
  set $_cyc_ICER = (unsigned *) 0xe000e180
  set $_cyc_ISPR = (unsigned *) 0xe000e200
  set $_cyc_CPUID = (unsigned *) 0xe000ed00
  set $_cyc_ICSR = (unsigned *) 0xe000ed04
  set $_cyc_VTOR = (unsigned *) 0xe000ed08
  set $_cyc_SCR = (unsigned *) 0xe000ed10
  set $_cyc_DFSR = (unsigned *) 0xe000ed30
  set $_cyc_DHCSR = (unsigned *) 0xe000edf0
  set $_cyc_DCRSR = (unsigned *) 0xe000edf4
  set $_cyc_DCRDR = (unsigned *) 0xe000edf8
  set $_cyc_DEMCR = (unsigned *) 0xe000edfc
  set $_cyc_STIR = (unsigned *) 0xe000ef00
  set $_cyc_DAUTHSTATUS = (unsigned *) 0xe000efb8
  set $_cyc_DWT_CTRL = (unsigned *) 0xe0001000
  set $_cyc_CYCCNT = (unsigned *) 0xe0001004
  set $_cyc_DWT_COMP = (unsigned *) 0xe0001020
  set $_cyc_DWT_LAR = (unsigned *) 0xe0001fb0
  set $_cyc_DWT_LSR = (unsigned *) 0xe0001fb4
  set $_cyc_FP_CTRL = (unsigned *) 0xe0002000
  set $_cyc_FP_COMP = (unsigned *) 0xe0002008
end

# ---- What gdb's language lacks

# _cyc_enter COMMAND A B C D: in C, with no prompts, no calls into the firmware, and access to the debug registers
# whatever the server's memory map says. gdb reads code to find its frames, and the ELF answers that sooner.
# Until here, a command may only test $argc with >, which Ada and Rust know too.
define _cyc_enter
  with pagination off -- with confirm off -- with may-call-functions off -- with trust-readonly-sections on -- \
    with mem inaccessible-by-default off -- with language c -- _cyc_enter_quietly $arg0 $arg1 $arg2 $arg3 $arg4
end

# The first command in a frame of another language draws a warning.
define _cyc_enter_quietly
  if $_thread
    eval "thread apply %d -q -s _cyc_then_fail _cyc_name_registers", $_thread
  end
  $arg0 $arg1 $arg2 $arg3 $arg4
end

define _cyc_reread_registers
  maintenance flush register-cache
  select-frame 0
end

# _cyc_try COMMAND: runs it with no output and no error, and sets $COMMAND_worked. `thread apply -s` throws the
# output away only if the command fails.
define _cyc_try
  set $$arg0_worked = 0
  eval "thread apply %d -q -s _cyc_then_fail $arg0", $_thread
end

define _cyc_then_fail
  $arg0
  set $$arg0_worked = 1
  _cyc_fail
end

define _cyc_fail
  set $_cyc_n = 1 / 0
end

# _cyc_take_text ARGUMENT: into $_cyc_text and $_cyc_length. A setting is the only place that takes any characters
# without reading a meaning into them. Clears $_cyc_ok for a double quote, which could end a string later.
define _cyc_take_text
  set $_cyc_found_cwd = $_gdb_setting_str("cwd")
  set cwd $arg0
  set $_cyc_text = $_gdb_setting_str("cwd")
  eval "set cwd %s", $_cyc_found_cwd
  set $_cyc_length = 0
  while $_cyc_length < sizeof($_cyc_text) && $_cyc_text[$_cyc_length]
    if $_cyc_text[$_cyc_length] == '"' && $_cyc_ok
      printf "cyccnt: %s has a double quote; put a name with spaces in single quotes\n", $_cyc_text
      set $_cyc_ok = 0
    end
    set $_cyc_length = $_cyc_length + 1
  end
end

# _cyc_is WORD: sets $_cyc_n if $_cyc_text is that word.
define _cyc_is
  set $_cyc_word = "$arg0"
  set $_cyc_n = $_cyc_length == sizeof($_cyc_word) - 1
  set $_cyc_letter = 0
  while $_cyc_n && $_cyc_letter < $_cyc_length
    set $_cyc_n = $_cyc_text[$_cyc_letter] == $_cyc_word[$_cyc_letter]
    set $_cyc_letter = $_cyc_letter + 1
  end
end

# _cyc_cut FROM TO: that part of $_cyc_text into $_cyc_part, without single quotes, and with / for a backslash.
define _cyc_cut
  set $_cyc_part = ""
  set $_cyc_letter = $arg0
  while $_cyc_letter < $arg1
    if $_cyc_text[$_cyc_letter] != 39
      eval "set $_cyc_part = \"%s%c\"", $_cyc_part, $_cyc_text[$_cyc_letter] == 92 ? '/' : $_cyc_text[$_cyc_letter]
    end
    set $_cyc_letter = $_cyc_letter + 1
  end
end

# _cyc_take_number ARGUMENT: the value of a number or an expression, into $_cyc_n.
define _cyc_take_number
  _cyc_take_text $arg0
  set $_cyc_n = 0
  if $_cyc_ok
    eval "set $_cyc_n = (%s)", $_cyc_text
  end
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

# _cyc_put ADDRESS VALUE, inside _cyc_try. After an assignment gdb would read all registers and frames again, which is
# slow, and fails while the server believes that the core runs.
define _cyc_put
  set $_cyc_w = (unsigned) ($arg1)
  eval "maintenance packet M%x,4:%02x%02x%02x%02x", (unsigned) ($arg0), \
    $_cyc_w & 255, $_cyc_w >> 8 & 255, $_cyc_w >> 16 & 255, $_cyc_w >> 24
end

# Never writes CYCCNT, since firmware uses it for its own delays.
define _cyc_turn_on
  set $_cyc_n = *$_cyc_CPUID >> 4 & 0xfff
  set $_cyc_architecture = $_cyc_n == 0xc20 || $_cyc_n == 0xc60 || $_cyc_n == 0xc21 ? 6 : $_cyc_n >> 8 == 0xc ? 7 : 8
  if !(*$_cyc_DEMCR & $_cyc_TRCENA)
    _cyc_put $_cyc_DEMCR *$_cyc_DEMCR|$_cyc_TRCENA
  end
  # M0, M0+, M1 and M23 read NOCYCCNT as 0 without having the counter.
  set $_cyc_has_cyccnt = $_cyc_architecture != 6 && $_cyc_n != 0xd20 && !(*$_cyc_DWT_CTRL & $_cyc_NOCYCCNT)
  if $_cyc_has_cyccnt && (*$_cyc_DWT_LSR & 3) == 3
    _cyc_put $_cyc_DWT_LAR 0xc5acce55
  end
  if $_cyc_has_cyccnt && !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
    _cyc_put $_cyc_DWT_CTRL *$_cyc_DWT_CTRL|$_cyc_CYCCNTENA
  end
end

# Every command that needs the core starts here. Leaves $_cyc_ok.
define _cyc_begin
  _cyc_check_target
  if $_cyc_ok
    # Ctrl-C can end a command before it has tidied up: the second one, or in gdb 14 and later the first.
    _cyc_release
    _cyc_try _cyc_turn_on
    if !$_cyc_turn_on_worked
      echo cyccnt: the gdb server cannot read the core's debug registers\n
      set $_cyc_ok = 0
    end
    if $_cyc_ok && $_cyc_has_cyccnt && !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
      echo cyccnt: the DWT is locked: it ignores writes even after its key, so the cycle counter stays off\n
      set $_cyc_ok = 0
    end
  end
end

# _cyc_read_register NUMBER: from the halted core itself, into $_cyc_n.
define _cyc_read_register
  _cyc_put $_cyc_DCRSR $arg0
  set $_cyc_state = {*$_cyc_DHCSR@3}[0]
  set $_cyc_reads = 1
  while !($_cyc_state[0] & ($_cyc_S_REGRDY | $_cyc_S_RESET_ST)) && $_cyc_reads++ < 50
    set $_cyc_state = {*$_cyc_DHCSR@3}[0]
  end
  if ($_cyc_state[0] & ($_cyc_S_REGRDY | $_cyc_S_HALT | $_cyc_S_RESET_ST)) != ($_cyc_S_REGRDY | $_cyc_S_HALT)
    _cyc_lose $_cyc_RESET
  end
  set $_cyc_n = $_cyc_state[2]
end

define _cyc_write_register
  _cyc_put $_cyc_DCRDR $arg1
  _cyc_put $_cyc_DCRSR 0x10000|$arg0
  _cyc_read_register $arg0
end

# ---- Motor-control timers (ST RM0090 17.3.21, RM0364 21.3.23). In a halt they go on driving their pins.

define _cyc_read_device_id
  set $_cyc_device_id = *(unsigned *) $_cyc_idcode & 0xfff
end

# _cyc_check_timer NAME ADDRESS CLOCKS BIT ARCHITECTURE IDCODE SWIER ID...: no register that it reads changes on reading.
define _cyc_check_timer
  if $arg4 == $_cyc_architecture && $arg5 != $_cyc_idcode && !$_cyc_is_known_chip
    # On another maker's chip, that address may fault.
    set $_cyc_idcode = $arg5
    set $_cyc_device_id = 0
    _cyc_try _cyc_read_device_id
  end
  set $_cyc_i = $arg4 == $_cyc_architecture && $arg5 == $_cyc_idcode ? 7 : $argc
  while $_cyc_i < $argc
    eval "set $_cyc_n = $_cyc_device_id == $arg%d", $_cyc_i++
    set $_cyc_is_known_chip |= $_cyc_n
    set $_cyc_swier = $_cyc_n ? $arg6 : $_cyc_swier
    if $_cyc_n && !$_cyc_halts_motors && *(unsigned *) $arg2 >> $arg3 & 1
      set $_cyc_word = "$arg0"
      # HRTIM: any output in OENR. The others: MOE or AOE in BDTR, and any output in CCER.
      set $_cyc_timer = (unsigned *) $arg1
      if $_cyc_word[0] == 'H' ? $_cyc_timer[0x394 / 4] & 0xfff : $_cyc_timer[0x44 / 4] & 0xc000 && $_cyc_timer[0x20 / 4] & 0x5555
        set $_cyc_live_timer = $_cyc_word
        _cyc_lose $_cyc_MOTOR
      end
    end
  end
end

# Also sets $_cyc_is_known_chip, and its $_cyc_idcode and $_cyc_swier.
define _cyc_check_motors
  set $_cyc_idcode = $_cyc_swier = $_cyc_is_known_chip = 0
  _cyc_check_timer TIM1  0x40012c00 0x40021018 11 7 0xe0042000 0x40010410 0x410 0x412 0x414 0x418 0x420 0x428 0x430
  _cyc_check_timer TIM8  0x40013400 0x40021018 13 7 0xe0042000 0x40010410 0x410 0x412 0x414 0x418 0x420 0x428 0x430
  _cyc_check_timer TIM1  0x40010000 0x40023844  0 7 0xe0042000 0x40013c10 0x411
  _cyc_check_timer TIM8  0x40010400 0x40023844  1 7 0xe0042000 0x40013c10 0x411
  _cyc_check_timer TIM1  0x40012c00 0x40021018 11 7 0xe0042000 0x40010410 0x422 0x432 0x438 0x439 0x446
  _cyc_check_timer TIM8  0x40013400 0x40021018 13 7 0xe0042000 0x40010410 0x422 0x432 0x438 0x439 0x446
  _cyc_check_timer TIM20 0x40015000 0x40021018 20 7 0xe0042000 0x40010410 0x422 0x432 0x438 0x439 0x446
  _cyc_check_timer HRTIM 0x40017400 0x40021018 29 7 0xe0042000 0x40010410 0x422 0x432 0x438 0x439 0x446
  _cyc_check_timer TIM1  0x40010000 0x40023844  0 7 0xe0042000 0x40013c10 0x413 0x419 0x421 0x423 0x431 0x433 0x434 0x441 0x458 0x463
  _cyc_check_timer TIM8  0x40010400 0x40023844  1 7 0xe0042000 0x40013c10 0x413 0x419 0x421 0x423 0x431 0x433 0x434 0x441 0x458 0x463
  _cyc_check_timer TIM1  0x40010000 0x40023844  0 7 0xe0042000 0x40013c10 0x449 0x451 0x452
  _cyc_check_timer TIM8  0x40010400 0x40023844  1 7 0xe0042000 0x40013c10 0x449 0x451 0x452
  _cyc_check_timer TIM1  0x40012c00 0x40021060 11 7 0xe0042000 0x40010410 0x415 0x435 0x461 0x462 0x464 0x470 0x471
  _cyc_check_timer TIM8  0x40013400 0x40021060 13 7 0xe0042000 0x40010410 0x415 0x435 0x461 0x462 0x464 0x470 0x471
  _cyc_check_timer TIM1  0x40012c00 0x40021060 11 7 0xe0042000 0x40010410 0x468 0x469 0x479
  _cyc_check_timer TIM8  0x40013400 0x40021060 13 7 0xe0042000 0x40010410 0x468 0x469 0x479
  _cyc_check_timer TIM20 0x40015000 0x40021060 20 7 0xe0042000 0x40010410 0x468 0x469 0x479
  _cyc_check_timer HRTIM 0x40016800 0x40021060 26 7 0xe0042000 0x40010410 0x468 0x469 0x479
  _cyc_check_timer TIM1  0x40012c00 0x58000060 11 7 0xe0042000 0x58000808 0x494 0x495 0x496
  _cyc_check_timer TIM1  0x40012c00 0x58000060 11 7 0xe0042000 0x58000808 0x497
  _cyc_check_timer TIM1  0x40010000 0x580244f0  0 7 0x5c001000 0x58000008 0x450 0x483
  _cyc_check_timer TIM8  0x40010400 0x580244f0  1 7 0x5c001000 0x58000008 0x450 0x483
  _cyc_check_timer HRTIM 0x40017400 0x580244f0 29 7 0x5c001000 0x58000008 0x450 0x483
  _cyc_check_timer TIM1  0x40010000 0x58024550  0 7 0x5c001000 0x58000008 0x480
  _cyc_check_timer TIM8  0x40010400 0x58024550  1 7 0x5c001000 0x58000008 0x480
  _cyc_check_timer TIM1  0x42000000 0x58024550  0 7 0x5c001000 0x58000008 0x485
  _cyc_check_timer TIM1  0x40012c00 0x40021018 11 6 0x40015800 0x40010410 0x440 0x442 0x444 0x445 0x448
  _cyc_check_timer TIM1  0x40012c00 0x40021040 11 6 0x40015800 0x40021808 0x456 0x460 0x466 0x467
  _cyc_check_timer TIM1  0x40012c00 0x40021060 11 6 0x40015800 0x40021808 0x459 0x489
  _cyc_check_timer TIM1  0x40012c00 0x40021040 11 6 0x40015800 0x40021808 0x443 0x44c 0x44d 0x453 0x493
  _cyc_check_timer TIM1  0x40012c00 0x40021060 11 8 0xe0044000 0x4002f408 0x472
  _cyc_check_timer TIM8  0x40013400 0x40021060 13 8 0xe0044000 0x4002f408 0x472
  _cyc_check_timer TIM1  0x40012c00 0x40030ca4 11 8 0xe0044000 0x40032008 0x42a 0x454
  _cyc_check_timer TIM8  0x40013400 0x40030ca4 13 8 0xe0044000 0x40032008 0x42a 0x454
  _cyc_check_timer TIM1  0x40012c00 0x46020ca4 11 8 0xe0044000 0x46022008 0x455 0x476 0x481 0x482
  _cyc_check_timer TIM8  0x40013400 0x46020ca4 13 8 0xe0044000 0x46022008 0x455 0x476 0x481 0x482
  _cyc_check_timer TIM1  0x40012c00 0x46020ca4 11 8 0xe0044000 0x46022008 0x492 0x4b0
  _cyc_check_timer TIM1  0x40012c00 0x44020ca4 11 8 0x44024000 0x44022008 0x474 0x478 0x484
  _cyc_check_timer TIM8  0x40013400 0x44020ca4 13 8 0x44024000 0x44022008 0x474 0x478 0x484
end

# ---- From a name to an address. The script cannot read what gdb prints, so it counts the breakpoints that gdb would
# set. Each check clears $_cyc_ok and says why.

# Sets $_cyc_is_address, and then $_cyc_n, if $_cyc_text is a number, $VARIABLE or *EXPRESSION.
define _cyc_take_address
  set $_cyc_n = $_cyc_text[0]
  set $_cyc_is_address = $_cyc_n >= '0' && $_cyc_n <= '9' || $_cyc_n == '$' || $_cyc_n == '*' || $_cyc_n == '-'
  # A file's name may start with a digit too.
  _cyc_find_colon
  set $_cyc_is_address = $_cyc_is_address && $_cyc_colon < 0
  if $_cyc_is_address
    _cyc_cut ($_cyc_text[0]==42) $_cyc_length
    eval "set $_cyc_n = (unsigned) (%s)", $_cyc_part
  end
end

# Sets $_cyc_colon to the end of FILE in FILE:NAME, or -1; and $_cyc_is_plain unless NAME has brackets.
define _cyc_find_colon
  set $_cyc_colon = -1
  set $_cyc_is_plain = 1
  set $_cyc_i = 1
  while $_cyc_i < $_cyc_length - 1 && $_cyc_is_plain
    set $_cyc_n = $_cyc_text[$_cyc_i]
    if $_cyc_n == ':' && $_cyc_text[$_cyc_i - 1] != ':' && $_cyc_text[$_cyc_i + 1] != ':'
      set $_cyc_colon = $_cyc_i
    end
    set $_cyc_is_plain = $_cyc_n != '(' && $_cyc_n != '[' && $_cyc_n != '<'
    set $_cyc_i++
  end
end

# Sets $_cyc_name; and its file as an option of break, as the start of rbreak's pattern, and as a scope in C.
define _cyc_split_name
  _cyc_cut 0 $_cyc_colon
  set $_cyc_file_option = $_cyc_file_prefix = ""
  set $_cyc_file_scope = "::"
  if $_cyc_colon >= 0
    eval "set $_cyc_file_option = \"-source '%s'\"", $_cyc_part
    eval "set $_cyc_file_prefix = \"%s:\"", $_cyc_part
    eval "set $_cyc_file_scope = \"'%s'::\"", $_cyc_part
  end
  _cyc_cut $_cyc_colon+1 $_cyc_length
  set $_cyc_name = $_cyc_part
end

# Sets $_cyc_places: 1, or 2 for several.
define _cyc_count_places
  eval "with breakpoint pending off -- break %s -function '%s'", $_cyc_file_option, $_cyc_name
  if !$_isvoid($bpnum)
    set $_cyc_first_breakpoint = $bpnum
    set $_cyc_places = 1
    eval "enable %d.2", $bpnum
    set $_cyc_places = 2
  end
end

# rbreak leaves out the places where a function is inlined.
define _cyc_break_on_functions
  eval "rbreak %s\\(^\\|::\\)%s\\($\\|[(<]\\)", $_cyc_file_prefix, $_cyc_name
end

# One letter in quotes would be a character.
define _cyc_evaluate_name
  set $_cyc_quote = sizeof($_cyc_name) > 2 ? 39 : ' '
  eval "set $_cyc_from = (unsigned) &%s%c%s%c & ~1", $_cyc_file_scope, $_cyc_quote, $_cyc_name, $_cyc_quote
end

# gcc's copies of a function have its name in the debug information, and a suffix in the symbol table.
define _cyc_evaluate_copy
  eval "set $_cyc_n = (unsigned) &'%s.%s.0'", $_cyc_name, $_cyc_suffix
  set $_cyc_functions++
end

define _cyc_count_copies
  set $_cyc_suffix = "$arg0"
  _cyc_try _cyc_evaluate_copy
end

define _cyc_list_places
  eval "with print asm-demangle on -- info line %s -function '%s'", $_cyc_file_option, $_cyc_name
  set $_cyc_from = (unsigned) $_ & ~1
end

# Sets $_cyc_places and $_cyc_functions, and leaves no breakpoint.
define _cyc_count_functions
  set $_cyc_last_breakpoint = $bpnum
  set $bpnum = $_cyc_void
  set $_cyc_places = 0
  _cyc_try _cyc_count_places
  _cyc_try _cyc_evaluate_name
  set $_cyc_functions = $_cyc_places > 0 && $_cyc_evaluate_name_worked
  if $_cyc_places && ($_cyc_places > 1 || !$_cyc_evaluate_name_worked) && $_cyc_is_plain
    _cyc_try _cyc_break_on_functions
    set $_cyc_functions = $bpnum > $_cyc_first_breakpoint ? $bpnum - $_cyc_first_breakpoint : $_cyc_functions
  end
  if $_cyc_places > 1 && $_cyc_functions
    _cyc_count_copies part
    _cyc_count_copies constprop
    _cyc_count_copies isra
  end
  if $_cyc_places
    eval "delete %d-%d", $_cyc_first_breakpoint, $bpnum
  end
  set $bpnum = $_cyc_last_breakpoint
end

define _cyc_find_name
  _cyc_split_name
  _cyc_count_functions
  set $_cyc_is_inlined = $_cyc_places > 1
  set $_cyc_ok = $_cyc_functions == 1 && ($_cyc_evaluate_name_worked || $_cyc_places == 1)
  if $_cyc_ok && !$_cyc_evaluate_name_worked
    _cyc_try _cyc_list_places
    set $_cyc_ok = $_cyc_list_places_worked
  end
  if !$_cyc_places
    printf "cyccnt: gdb knows no function %s; for two lines of a function, use cyc-region\n", $_cyc_text
  end
  if $_cyc_places && !$_cyc_functions
    printf "cyccnt: %s is no function of its own: it is inlined. Time what holds it, or use cyc-region:\n", $_cyc_text
  end
  if $_cyc_functions && !$_cyc_ok
    printf "cyccnt: %s is ambiguous; give FILE:NAME, 'NAME(TYPES)' or one of these addresses:\n", $_cyc_text
  end
  if $_cyc_places && !$_cyc_ok
    _cyc_list_places
  end
end

# Sets $_cyc_from to the function that $_cyc_text names.
define _cyc_find_function
  _cyc_take_address
  if $_cyc_is_address
    set $_cyc_from = $_cyc_n & ~1
  else
    _cyc_find_name
  end
end

# _cyc_check_code ADDRESS HALFWORDS: the ELF's code must be the target's.
define _cyc_check_code
  set $_cyc_at = (unsigned short *) $arg0
  set $_cyc_ours = {*$_cyc_at@$arg1}[0]
  with trust-readonly-sections off -- set $_cyc_theirs = {*$_cyc_at@$arg1}[0]
  set $_cyc_i = 0
  while $_cyc_ok && $_cyc_i < $arg1
    if $_cyc_ours[$_cyc_i] != $_cyc_theirs[$_cyc_i]
      printf "cyccnt: the ELF is not what the target runs: they differ at 0x%08x; load it, or name the right file\n", $_cyc_at + $_cyc_i
      set $_cyc_ok = 0
    end
    set $_cyc_i++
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
  if $_cyc_ok
    _cyc_scan_function
    _cyc_check_code $_cyc_from $_cyc_halfwords
  end
end

# ---- Thumb instructions (ARMv7-M Architecture Reference Manual, A5), each as the halfwords $_cyc_first and $_cyc_second

# _cyc_fetch ADDRESS
define _cyc_fetch
  set $_cyc_first = (int) *(unsigned short *) ($arg0)
  set $_cyc_second = $_cyc_first >= 0xe800 ? (int) *(unsigned short *) ($arg0 + 2) : 0
  set $_cyc_is_sleep = $_cyc_first == 0xbf20 || $_cyc_first == 0xbf30
end

# Sets $_cyc_is_system for BKPT, SVC, CPSIE, MSR, a barrier or a sleep: those at which an exception is expected.
# Sets $_cyc_takes_one_cycle for arithmetic or a move, between registers and constants.
define _cyc_classify
  set $_cyc_n = $_cyc_first >> 8
  set $_cyc_is_system = $_cyc_n == 0xbe || $_cyc_n == 0xdf || $_cyc_first >> 4 == 0xb66 || $_cyc_is_sleep || \
    $_cyc_first >> 7 == 0x1e7 && ($_cyc_second & 0xd000) == 0x8000
  set $_cyc_takes_one_cycle = $_cyc_n < 0x44 && $_cyc_first >> 6 != 0x10d || $_cyc_n == 0x46 && ($_cyc_first & 0x87) != 0x87 || \
    $_cyc_n >> 4 == 0xa || $_cyc_n == 0xb0 || $_cyc_n >> 3 == 0x1e && !($_cyc_second & 0x8000)
end

# Sets $_cyc_distance to where a branch goes, or 1; and $_cyc_leaves if the next instruction cannot follow.
# Of a wide branch only the low bits matter here, and those are enough for one within 4 KiB.
define _cyc_decode_branch
  set $_cyc_distance = 1
  set $_cyc_leaves = $_cyc_first >> 11 == 0x1c || $_cyc_first >> 7 == 0x8e || $_cyc_first >> 8 == 0xbd || \
    $_cyc_first == 0xe8bd && $_cyc_second >> 15 || $_cyc_first == 0xf85d && $_cyc_second >> 12 == 15
  if $_cyc_first >> 12 == 0xd && $_cyc_first < 0xde00
    set $_cyc_distance = 4 + 2 * (($_cyc_first & 0xff ^ 0x80) - 0x80)
  end
  if $_cyc_first >> 11 == 0x1c
    set $_cyc_distance = 4 + 2 * (($_cyc_first & 0x7ff ^ 0x400) - 0x400)
  end
  if ($_cyc_first & 0xf500) == 0xb100
    set $_cyc_distance = 4 + ($_cyc_first >> 3 & 0x40 | $_cyc_first >> 2 & 0x3e)
  end
  if $_cyc_first >> 11 == 0x1e && $_cyc_second >> 14 == 2
    set $_cyc_leaves = $_cyc_second >> 12 & 1
    set $_cyc_n = $_cyc_leaves ? 0x3ff : 0x3f
    if ($_cyc_first & $_cyc_n) == ($_cyc_first & 0x400 ? $_cyc_n : 0) && ($_cyc_leaves || ($_cyc_first & 0x380) != 0x380)
      set $_cyc_distance = 4 + 2 * ($_cyc_second & 0x7ff) - ($_cyc_first & 0x400 ? 4096 : 0)
    end
  end
end

# Sets $_cyc_loops (the entry may be a branch target), $_cyc_switches (it writes a stack pointer with MSR),
# $_cyc_sleeps and $_cyc_halfwords. gdb does not tell a function's size, so this reads on until no branch leads further.
define _cyc_scan_function
  set $_cyc_loops = $_cyc_switches = $_cyc_sleeps = $_cyc_offset = $_cyc_furthest = $_cyc_in_it = 0
  _cyc_fetch $_cyc_from
  set $_cyc_pushes = $_cyc_first >> 9 == 0x5a || $_cyc_first == 0xe92d
  while $_cyc_offset <= $_cyc_furthest && $_cyc_offset < 512
    _cyc_fetch $_cyc_from+$_cyc_offset
    _cyc_decode_branch
    set $_cyc_loops |= $_cyc_distance == -$_cyc_offset
    set $_cyc_sleeps |= $_cyc_is_sleep
    set $_cyc_switches |= ($_cyc_first & 0xfff0) == 0xf380 && ($_cyc_second & 0xd07e) == 0x8008
    # After a table branch, the rest cannot be followed.
    set $_cyc_loops |= ($_cyc_first & 0xfff0) == 0xe8d0 && $_cyc_second >> 5 == 0x780 && !$_cyc_pushes
    if $_cyc_distance > 1 && $_cyc_offset + $_cyc_distance > $_cyc_furthest && !($_cyc_leaves && $_cyc_first >= 0xe800)
      set $_cyc_furthest = $_cyc_offset + $_cyc_distance
    end
    set $_cyc_offset += $_cyc_first >= 0xe800 ? 4 : 2
    if (!$_cyc_leaves || $_cyc_in_it) && $_cyc_furthest < $_cyc_offset
      set $_cyc_furthest = $_cyc_offset
    end
    set $_cyc_in_it = $_cyc_first >> 8 == 0xbf && $_cyc_first & 15 ? $_cyc_first & 15 : $_cyc_in_it << 1 & 15
  end
  set $_cyc_loops = !$_cyc_pushes && ($_cyc_loops || $_cyc_offset >= 512)
  set $_cyc_halfwords = $_cyc_offset / 2
end

# ---- The gdb server. It must not take the script's stops for its own, and must have fresh registers afterwards.
#
# OpenOCD polls the core, so that is turned off. It resumes the core once, which writes the registers that gdb has
# changed, and then believes that the core runs. pyOCD keeps registers and RAM until it resumes the core itself.
# st-util keeps nothing, and any other server is taken to be like it.

define _cyc_write_as_openocd
  monitor mww 0xe000edf8 1
end

define _cyc_write_as_pyocd
  monitor write32 0xe000edf8 2
end

# Each has its own command to write a word; DCRDR shows which one worked.
define _cyc_identify_server
  _cyc_put $_cyc_DCRDR 0
  _cyc_try _cyc_write_as_openocd
  if *$_cyc_DCRDR != $_cyc_OPENOCD
    _cyc_try _cyc_write_as_pyocd
  end
  set $_cyc_server = *$_cyc_DCRDR == $_cyc_OPENOCD || *$_cyc_DCRDR == $_cyc_PYOCD ? *$_cyc_DCRDR : 0
end

# If gdb is killed, or runs the core before the script has tidied up, OpenOCD undoes the writes in its list.
define _cyc_silence_openocd
  monitor proc _cyc_give_back {} { \
    if {[info exists ::_cyc_undo]} {set undo $::_cyc_undo; unset ::_cyc_undo; halt; poll on; foreach {a v} $undo {mww $a $v}} \
  }
  monitor apply {{core} {foreach event {gdb-start gdb-detach} { \
    set script [$core cget -event $event]; \
    if {![string match *_cyc_give_back* $script]} {$core configure -event $event "_cyc_give_back\n$script"} \
  }}} [target current]
  monitor set _cyc_undo {}; poll off
end

# _cyc_undo_with ADDRESS VALUE
define _cyc_undo_with
  if $_cyc_server == $_cyc_OPENOCD
    eval "monitor lappend _cyc_undo %u %u; list", (unsigned) ($arg0), (unsigned) ($arg1)
  end
end

define _cyc_resume_by_server
  if $_cyc_server == $_cyc_OPENOCD
    monitor if {[[target current] curstate] eq "halted"} resume
  else
    monitor go
  end
  _cyc_note_server_resume
end

define _cyc_note_server_resume
  set $_cyc_halted = 0
  set $_cyc_masked = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  set $_cyc_resumes++
  set $_cyc_stops++
end

# The server resumes the core onto a breakpoint where it is. Pending interrupts run meanwhile.
define _cyc_resume_in_place
  _cyc_set_mask 0
  _cyc_set_breakpoint 0 $_cyc_pc
  _cyc_resume_by_server
  eval "_cyc_run_to %u %u", $_cyc_pc, $_cyc_sp
end

define _cyc_refresh_pyocd
  if $_cyc_server == $_cyc_PYOCD && $_cyc_pc < $_cyc_reach
    _cyc_resume_in_place
  end
end

# gdb has no clock, so $_cyc_ms counts the server's sleeps, and 1 ms for each poll.
# OpenOCD's own sleep sends keep-alive packets, and gdb loses step with the server if one follows a Ctrl-C.
define _cyc_sleep
  if $_cyc_server == $_cyc_OPENOCD
    eval "monitor if {[catch {after %d}]} {sleep %d}", $arg0, $arg0
  end
  if $_cyc_server == $_cyc_PYOCD
    eval "monitor sleep %d", $arg0
  end
  set $_cyc_ms += $_cyc_server ? $arg0 : 0
end

define _cyc_read_system_core_clock
  set $_cyc_likely_hz = (unsigned) SystemCoreClock
end

# Other servers cannot sleep, and a poll of st-util takes 90 ms. There, the core's cycles tell the time.
define _cyc_guess_clock
  set $_cyc_likely_hz = $_cyc_hz
  if !$_cyc_server && !$_cyc_hz
    _cyc_try _cyc_read_system_core_clock
  end
  set $_cyc_likely_hz = $_cyc_likely_hz >= 1000 ? $_cyc_likely_hz : 32000000
  set $_cyc_poll_ms = $_cyc_server ? 0 : 20
end

# After a poll of the running core. While it sleeps, the last answer stands.
define _cyc_count_poll_time
  if !$_cyc_server && !$_cyc_slept && $_cyc_polls > 2 && $_cyc_cycles > $_cyc_polled_cycles
    set $_cyc_poll_ms = 1000 * ($_cyc_cycles - $_cyc_polled_cycles) / $_cyc_likely_hz
  end
  set $_cyc_polled_cycles = $_cyc_cycles
  set $_cyc_ms += $_cyc_poll_ms
end

# OpenOCD serves a semihosting call, if it has been told to, when it polls. Sets $_cyc_n if it has.
define _cyc_ask_to_serve
  set $_cyc_n = 0
  if $_cyc_server == $_cyc_OPENOCD
    monitor mww 0xe000edf8 [string match *enabled* [arm semihosting]]
    set $_cyc_n = *$_cyc_DCRDR == 1
  end
end

define _cyc_serve_semihosting
  monitor [target current] arp_poll
  _cyc_resume_by_server
end

# ---- Comparators. gdb takes its own out of the core while it believes that the core is stopped.

# Two comparators become ours, unused ones if possible. Flash patches are left alone.
define _cyc_find_breakpoints
  set $_cyc_found_fp_ctrl = *$_cyc_FP_CTRL
  set $_cyc_breakpoints = $_cyc_found_fp_ctrl >> 8 & 0x70 | $_cyc_found_fp_ctrl >> 4 & 0xf
  set $_cyc_found_breakpoints = {*$_cyc_FP_COMP@($_cyc_breakpoints ? $_cyc_breakpoints : 1)}[0]
  set $_cyc_slots = {-1, -1}
  set $_cyc_i = 0
  while $_cyc_i < 2 * $_cyc_breakpoints
    set $_cyc_n = $_cyc_found_breakpoints[$_cyc_i % $_cyc_breakpoints]
    if $_cyc_i < $_cyc_breakpoints ? $_cyc_n & 1 && ($_cyc_n >> 30 || $_cyc_found_fp_ctrl >> 28) : !($_cyc_n & 1)
      set $_cyc_slots[1] = $_cyc_slots[0]
      set $_cyc_slots[0] = $_cyc_i % $_cyc_breakpoints
    end
    set $_cyc_i++
  end
  set $_cyc_aims = {1U, 1U}
  if $_cyc_slots[1] < 0
    _cyc_lose $_cyc_NO_COMPARATOR
  end
end

# _cyc_each_breakpoint COMMAND FACTOR: COMMAND ADDRESS VALUE for our comparators and for those that held a breakpoint,
# where VALUE is the one found, times FACTOR.
define _cyc_each_breakpoint
  set $_cyc_i = 0
  while $_cyc_i < $_cyc_breakpoints
    set $_cyc_n = $_cyc_found_breakpoints[$_cyc_i]
    if $_cyc_i == $_cyc_slots[0] || $_cyc_i == $_cyc_slots[1] || $_cyc_n & 1 && ($_cyc_n >> 30 || $_cyc_found_fp_ctrl >> 28)
      $arg0 $_cyc_FP_COMP+$_cyc_i $_cyc_n*$arg1
    end
    set $_cyc_i++
  end
  set $_cyc_aims = {1U, 1U}
end

# _cyc_set_breakpoint 0|1 ADDRESS
define _cyc_set_breakpoint
  if $_cyc_aims[$arg0] != $arg1
    set $_cyc_aims[$arg0] = $_cyc_w = (unsigned) $arg1
    set $_cyc_w = $_cyc_w == $_cyc_NOWHERE ? 0 : $_cyc_found_fp_ctrl >> 28 ? $_cyc_w | 1 : \
      $_cyc_w & 0x1ffffffc | ($_cyc_w & 2 ? 0x80000001 : 0x40000001)
    _cyc_put $_cyc_FP_COMP+$_cyc_slots[$arg0] $_cyc_w
  end
end

# _cyc_add_range ADDRESS IGNORED_BITS V8_FUNCTION: the next comparator stops the core at writes there. ARMv8-M ignores
# no bits; its function says whether this is one word, or the first or the last address of a range.
define _cyc_add_range
  if $_cyc_ranges < $_cyc_watchpoints
    set $_cyc_range_addresses[$_cyc_ranges++] = $_cyc_w = (unsigned) $arg0
    eval "set $_cyc_range_bytes_%d = \"%02x%02x%02x%02x%02x000000%04x000000000000\"", $_cyc_ranges, \
      $_cyc_w & 255, $_cyc_w >> 8 & 255, $_cyc_w >> 16 & 255, $_cyc_w >> 24, \
      $_cyc_architecture == 8 ? 0 : $arg1, $_cyc_architecture == 8 ? ($arg2 & 255) << 8 | $arg2 >> 8 : 0x0600
  end
end

# The longest row of free DWT comparators, which one write can arm. The first guards the counter, and the others see
# exceptions being raised. With few of them, one covers all of the system control space.
define _cyc_find_watchpoints
  set $_cyc_watchpoints = $_cyc_watching = $_cyc_ranges = $_cyc_row = $_cyc_i = 0
  set $_cyc_comparators = *$_cyc_DWT_CTRL >> 28
  while $_cyc_i < $_cyc_comparators
    set $_cyc_row = $_cyc_DWT_COMP[4 * $_cyc_i++ + 2] & 0xf ? 0 : $_cyc_row + ($_cyc_row < 4)
    if $_cyc_row >= $_cyc_watchpoints
      set $_cyc_watchpoints = $_cyc_row
      set $_cyc_watchpoint = $_cyc_DWT_COMP + 4 * ($_cyc_i - $_cyc_row)
    end
  end
  set $_cyc_range_addresses = {0U, 0U, 0U, 0U}
  set $_cyc_n = $_cyc_has_cyccnt ? $_cyc_CYCCNT : $_cyc_architecture == 8 ? $_cyc_SYST_CVR : $_cyc_SYST_CSR
  _cyc_add_range $_cyc_n ($_cyc_has_cyccnt?0:4) $_cyc_V8_WORD
  if $_cyc_watchpoints < 4 && $_cyc_architecture != 8
    _cyc_add_range $_cyc_SCS 12 0
  else
    # ISPR has a word for each 32 IRQs.
    set $_cyc_is_wide = 0
    set $_cyc_i = 1
    while $_cyc_architecture == 8 && $_cyc_watchpoints == 4 && $_cyc_i < 8
      set $_cyc_is_wide |= $_cyc_ISER[$_cyc_i++] && $_cyc_watchpoint[4 * 3 + 2] >> 31
    end
    # One covers ICSR and STIR, to make room. On a Cortex-M7 that would take in the cache's registers.
    # Where EXTI_SWIER lies at 0x10, the EXTI's first register says whether any line may interrupt.
    if $_cyc_architecture == 7 && $_cyc_swier && (*$_cyc_CPUID >> 4 & 0xfff) != 0xc27 && \
      (($_cyc_swier & 0xff) != 0x10 || *(unsigned *) ($_cyc_swier - 16) & 0xffff)
      _cyc_add_range $_cyc_ICSR_TO_STIR 10 0
      _cyc_add_range $_cyc_swier 0 0
    else
      _cyc_add_range $_cyc_ICSR 0 $_cyc_V8_WORD
    end
    _cyc_add_range $_cyc_ISPR 6 ($_cyc_is_wide?$_cyc_V8_FIRST:$_cyc_V8_WORD)
    _cyc_add_range $_cyc_STIR 0 ($_cyc_is_wide?$_cyc_V8_LAST:$_cyc_V8_WORD)
  end
  if !$_cyc_watchpoints
    _cyc_lose $_cyc_NO_COMPARATOR
  end
end

# _cyc_watch COUNT: arms the first COUNT ranges, and no others.
define _cyc_watch
  set $_cyc_bytes = ""
  set $_cyc_i = 0
  while $_cyc_i < $arg0 || $_cyc_i < $_cyc_watching
    if $_cyc_i++ < $arg0
      eval "set $_cyc_more = $_cyc_range_bytes_%d", $_cyc_i
    else
      set $_cyc_more = "00000000000000000000000000000000"
    end
    eval "set $_cyc_bytes = \"%s%s\"", $_cyc_bytes, $_cyc_more
  end
  if $_cyc_i
    eval "maintenance packet M%x,%x:%s", (unsigned) $_cyc_watchpoint, 16 * $_cyc_i, $_cyc_bytes
  end
  set $_cyc_watching = $arg0
end

# Judges our comparators by $_cyc_dwt. Reading it has cleared their MATCHED flags.
define _cyc_check_watchpoints
  set $_cyc_i = 0
  while $_cyc_i < $_cyc_watchpoints
    set $_cyc_at = $_cyc_watchpoint - $_cyc_DWT_CTRL + 4 * $_cyc_i
    set $_cyc_n = $_cyc_dwt[$_cyc_at + 2]
    if $_cyc_n & 0xf && ($_cyc_i >= $_cyc_watching || $_cyc_dwt[$_cyc_at] != $_cyc_range_addresses[$_cyc_i])
      _cyc_lose $_cyc_TAKEN
    end
    if $_cyc_i < $_cyc_watching && (!($_cyc_n & 0xf) || $_cyc_n & $_cyc_MATCHED && !$_cyc_i)
      _cyc_lose ($_cyc_n&0xf?$_cyc_WRITTEN:$_cyc_STOPPED)
    end
    set $_cyc_raised |= $_cyc_i < $_cyc_watching && $_cyc_n & $_cyc_MATCHED
    set $_cyc_i++
  end
end

# Leaves alone a comparator that the firmware has taken.
define _cyc_free_watchpoints
  while $_cyc_watching
    set $_cyc_at = $_cyc_watchpoint + 4 * --$_cyc_watching
    if *$_cyc_at == $_cyc_range_addresses[$_cyc_watching]
      eval "maintenance packet M%x,c:%024d", (unsigned) $_cyc_at, 0
    end
  end
end

# Also after a reset, or a sleep that has wiped the debug units. pyOCD swallows DHCSR's reset flag, so resets are caught
# at their vector too.
define _cyc_arm
  set $_cyc_n = *$_cyc_DHCSR
  set $_cyc_masked = $_cyc_n & $_cyc_C_MASKINTS
  if !($_cyc_n & 1)
    _cyc_put $_cyc_DHCSR $_cyc_DO_RUN
  end
  _cyc_turn_on
  if $_cyc_has_cyccnt
    _cyc_put $_cyc_DWT_CTRL *$_cyc_DWT_CTRL|$_cyc_EVENT_COUNTERS
  end
  _cyc_put $_cyc_DEMCR *$_cyc_DEMCR|$_cyc_VC_CORERESET
  _cyc_put $_cyc_DFSR $_cyc_VCATCH|$_cyc_DWTTRAP
  _cyc_each_breakpoint _cyc_put 0
  _cyc_put $_cyc_FP_CTRL 3
  set $_cyc_halted = $_cyc_lost = $_cyc_raised = $_cyc_trusted = 0
  set $_cyc_count = -1LL
end

# ---- The counter, extended to 64 bits in $_cyc_cycles. During a call, $_cyc_counter says which it is:
#
#   BY_CYCCNT  DWT_CYCCNT
#   BORROWED   a SysTick that the firmware has left off, with the largest reload
#   POLLED     the firmware's SysTick, where polling can follow its wraps
#   TICKING    the firmware's SysTick, whose wraps are counted by its interrupt

# _cyc_follow_counter COUNT PERIOD
define _cyc_follow_counter
  if $_cyc_count >= 0
    set $_cyc_cycles += ($arg0 - $_cyc_count + $arg1) % $arg1
  end
  set $_cyc_count = (long long) $arg0
end

# SysTick counts down, and its interrupt becomes pending as it reaches 0.
define _cyc_follow_systick
  set $_cyc_systick = {*$_cyc_SYST_RVR@2}[0]
  set $_cyc_now = ($_cyc_period - $_cyc_systick[1]) % $_cyc_period
  if $_cyc_systick[0] + 1 != $_cyc_period
    _cyc_lose $_cyc_WRITTEN
  end
  if $_cyc_counter != $_cyc_TICKING
    _cyc_follow_counter $_cyc_now $_cyc_period
  else
    set $_cyc_n = (*$_cyc_ICSR & $_cyc_PENDSTSET) != 0
    if $_cyc_count >= 0
      set $_cyc_cycles += $_cyc_now - $_cyc_count + $_cyc_period * (($_cyc_pc == $_cyc_tick_handler) + $_cyc_n - $_cyc_tick_pending)
    end
    set $_cyc_count = $_cyc_now
    set $_cyc_tick_pending = $_cyc_n
  end
end

# Reading SYST_CSR clears a flag that the firmware may poll, so that is done only once for each period that it sets.
define _cyc_start_systick
  set $_cyc_n = *$_cyc_SYST_RVR
  if !($_cyc_systick_control & 1) || $_cyc_n != $_cyc_systick_reload
    set $_cyc_systick_control = *$_cyc_SYST_CSR & 7
    set $_cyc_systick_reload = $_cyc_n
  end
  set $_cyc_period = $_cyc_n + 1LL
  set $_cyc_count = -1LL
  set $_cyc_counter = !($_cyc_systick_control & 1) ? $_cyc_BORROWED : $_cyc_systick_control == 7 ? $_cyc_TICKING : \
    $_cyc_systick_control == 5 && $_cyc_n == $_cyc_LARGEST_RELOAD ? $_cyc_POLLED : 0
  if $_cyc_counter == $_cyc_BORROWED
    set $_cyc_period = $_cyc_LARGEST_RELOAD + 1LL
    _cyc_put $_cyc_SYST_RVR $_cyc_LARGEST_RELOAD
    _cyc_put $_cyc_SYST_CVR 0
    _cyc_put $_cyc_SYST_CSR 5
  end
  if $_cyc_counter
    _cyc_follow_systick
  else
    _cyc_lose $_cyc_NO_COUNTER
  end
end

# Many chips stop the counter in sleep. DBG_SLEEP, after the IDCODE of an STM32, keeps it running; but the Cortex-M4 of
# an STM32H7 has another bit.
define _cyc_count_sleep
  if $_cyc_is_known_chip && $_cyc_architecture == 7 && ($_cyc_idcode == 0xe0042000 || (*$_cyc_CPUID >> 4 & 0xfff) == 0xc27)
    set $_cyc_found_dbgmcu_cr = *(unsigned *) ($_cyc_idcode + 4)
    set $_cyc_dbgmcu_cr = $_cyc_idcode + 4
    _cyc_undo_with $_cyc_dbgmcu_cr $_cyc_found_dbgmcu_cr
    _cyc_put $_cyc_dbgmcu_cr $_cyc_found_dbgmcu_cr|$_cyc_DBG_SLEEP
  end
end

# At a call's first stop.
define _cyc_start_counting
  if $_cyc_has_cyccnt
    set $_cyc_counter = $_cyc_BY_CYCCNT
  else
    _cyc_start_systick
  end
end

# Gives a borrowed SysTick back, but for what the firmware has written to it meanwhile.
define _cyc_stop_counting
  if $_cyc_counter == $_cyc_BORROWED && $_cyc_lost != $_cyc_RESET
    if $_cyc_lost != $_cyc_WRITTEN
      _cyc_put $_cyc_SYST_CSR $_cyc_systick_control
    end
    if *$_cyc_SYST_RVR == $_cyc_LARGEST_RELOAD
      _cyc_put $_cyc_SYST_RVR $_cyc_systick_reload
    end
  end
  set $_cyc_counter = 0
end

# ---- Running and stopping. Whatever spoils a figure is noted in $_cyc_lost.

# The first cause stands, unless a reset explains it.
define _cyc_lose
  if !$_cyc_lost || $arg0 == $_cyc_RESET
    set $_cyc_lost = $arg0
  end
end

# Reads the DWT up to our last comparator. Some chips answer 0 in sleep, and so does OpenOCD for a read that fails.
define _cyc_read_counters
  set $_cyc_dwt = {*$_cyc_DWT_CTRL@($_cyc_watchpoint - $_cyc_DWT_CTRL + 4 * $_cyc_watchpoints - 1)}[0]
  if $_cyc_halted || $_cyc_dwt[0] && $_cyc_dwt[sizeof($_cyc_dwt) / 4 - 3]
    _cyc_check_watchpoints
  end
  if !($_cyc_dhcsr & 1) || ($_cyc_dwt[0] ? $_cyc_has_cyccnt && !($_cyc_dwt[0] & $_cyc_CYCCNTENA) : !$_cyc_asleep)
    _cyc_lose $_cyc_STOPPED
  end
  if $_cyc_has_cyccnt && ($_cyc_halted || $_cyc_dwt[0] && $_cyc_dwt[1])
    _cyc_follow_counter $_cyc_dwt[1] 0x100000000LL
  end
  if $_cyc_counter > $_cyc_BY_CYCCNT && ($_cyc_halted || $_cyc_counter != $_cyc_TICKING && $_cyc_dwt[0])
    _cyc_follow_systick
  end
end

define _cyc_take_stop
  _cyc_read_register $_cyc_PC
  set $_cyc_pc = $_cyc_n
  _cyc_read_register $_cyc_SP
  set $_cyc_sp = $_cyc_n
  _cyc_read_counters
  set $_cyc_exceptions = $_cyc_dwt[3]
  set $_cyc_sleep_count = $_cyc_dwt[4]
  set $_cyc_dfsr = *$_cyc_DFSR
  if $_cyc_dfsr & $_cyc_VCATCH
    _cyc_lose $_cyc_RESET
  end
end

define _cyc_poll
  set $_cyc_dhcsr = *$_cyc_DHCSR
  set $_cyc_halted = ($_cyc_dhcsr & $_cyc_S_HALT) != 0
  set $_cyc_slept |= $_cyc_asleep = $_cyc_dhcsr & $_cyc_S_SLEEP || !$_cyc_dhcsr
  set $_cyc_ms++
  if $_cyc_dhcsr & ($_cyc_S_RESET_ST | $_cyc_S_LOCKUP)
    _cyc_lose ($_cyc_dhcsr&$_cyc_S_RESET_ST?$_cyc_RESET:$_cyc_LOCKUP)
  end
  if $_cyc_halted
    _cyc_take_stop
  end
end

define _cyc_await_halt
  set $_cyc_polls = 0
  _cyc_poll
  while !$_cyc_halted && !$_cyc_lost
    if $_cyc_dhcsr && $_cyc_polls++
      _cyc_read_counters
    end
    _cyc_count_poll_time
    if $_cyc_masked && $_cyc_in_call
      _cyc_limit_hold
    end
    # SysTick wraps too soon for a pause between polls.
    if $_cyc_polls > 50 && $_cyc_counter <= $_cyc_BY_CYCCNT || !$_cyc_dhcsr
      _cyc_sleep ($_cyc_polls>100?50:5)
    end
    if $_cyc_ms > 1000 * $_cyc_timeout
      _cyc_lose $_cyc_TIMEOUT
    end
    if !$_cyc_lost
      _cyc_poll
    end
  end
end

# C_MASKINTS changes only in a write that keeps the core halted.
define _cyc_set_mask
  if $_cyc_masked != ($arg0 ? $_cyc_C_MASKINTS : 0)
    set $_cyc_masked ^= $_cyc_C_MASKINTS
    _cyc_put $_cyc_DHCSR $_cyc_DO_HALT|$_cyc_masked
  end
end

# _cyc_move DO_RUN|DO_STEP MASKED
define _cyc_move
  _cyc_set_mask $arg1
  _cyc_put $_cyc_DHCSR $arg0|$_cyc_masked
  set $_cyc_resumes++
  set $_cyc_stops++
  _cyc_await_halt
end

define _cyc_halt
  _cyc_put $_cyc_DHCSR $_cyc_DO_HALT|$_cyc_masked
  _cyc_await_halt
end

define _cyc_step
  set $_cyc_step_pc = $_cyc_pc
  set $_cyc_step_exceptions = $_cyc_exceptions
  _cyc_set_breakpoint 0 ($_cyc_aims[0]==$_cyc_pc?$_cyc_NOWHERE:$_cyc_aims[0])
  _cyc_set_breakpoint 1 ($_cyc_aims[1]==$_cyc_pc?$_cyc_NOWHERE:$_cyc_aims[1])
  _cyc_move $_cyc_DO_STEP 1
  # Arm's erratum 702596. An SVC enters an exception too.
  if $_cyc_in_call && !$_cyc_lost && $_cyc_exceptions != $_cyc_step_exceptions && *$_cyc_ICSR & $_cyc_VECTACTIVE
    _cyc_read_register $_cyc_LR
    if $_cyc_n >> 24 == 0xff && *(unsigned short *) $_cyc_step_pc >> 8 != 0xdf
      _cyc_lose $_cyc_STEPPED
    end
  end
end

define _cyc_serve_in_call
  _cyc_set_breakpoint 0 ($_cyc_pc+2)
  _cyc_serve_semihosting
  eval "_cyc_run_to %u %u", $_cyc_pc + 2, $_cyc_sp
end

# Where the server does not serve the call, it fails, as it would with no file to write to.
define _cyc_pass_semihosting
  _cyc_read_register 0
  if $_cyc_n == 0x18 || $_cyc_n == 0x20
    _cyc_lose $_cyc_EXITED
  end
  _cyc_ask_to_serve
  set $_cyc_is_served = $_cyc_n
  if $_cyc_is_served && $_cyc_in_call && $_cyc_pc >= $_cyc_reach
    _cyc_lose $_cyc_UNREACHABLE
  end
  if !$_cyc_lost && !$_cyc_is_served
    _cyc_write_register 0 -1
    _cyc_write_register $_cyc_PC $_cyc_pc+2
    set $_cyc_pc += 2
    set $_cyc_skipped_semihosting++
  end
  if !$_cyc_lost && $_cyc_is_served
    if !$_cyc_in_call
      _cyc_serve_semihosting
    else
      if $_cyc_holds
        _cyc_leave_out _cyc_serve_in_call
      else
        _cyc_serve_in_call
      end
    end
  end
end

define _cyc_take_stray_stop
  with trust-readonly-sections off -- _cyc_fetch $_cyc_pc
  if $_cyc_dfsr & $_cyc_DWTTRAP
    _cyc_lose $_cyc_WATCHED
  else
    if $_cyc_first == 0xbeab
      _cyc_pass_semihosting
    else
      if $_cyc_first >> 8 == 0xbe
        _cyc_lose $_cyc_BKPT
      end
      # A server may set its own breakpoints again when it resumes the core.
      _cyc_each_breakpoint _cyc_put 0
    end
  end
end

# One run or step towards an address. Sets $_cyc_is_stray if the core has stopped for another reason.
define _cyc_advance
  set $_cyc_steps = $_cyc_halted && ($_cyc_pc == $arg0 || $_cyc_pc == $_cyc_tick_handler)
  if $_cyc_steps
    _cyc_step
  else
    if $_cyc_halted && $_cyc_steps_left
      _cyc_calibrate_refill
    end
  end
  if !$_cyc_steps
    _cyc_set_breakpoint 0 $arg0
    _cyc_set_breakpoint 1 $_cyc_tick_handler
    if $_cyc_halted
      _cyc_move $_cyc_DO_RUN $_cyc_holds
    else
      _cyc_await_halt
    end
  end
  set $_cyc_is_stray = $_cyc_steps ? $_cyc_pc == $_cyc_step_pc : $_cyc_pc != $arg0
end

# _cyc_run_to ADDRESS SP, or until something is lost. It may call itself, so give it values that cannot change.
define _cyc_run_to
  while !$_cyc_lost
    set $_cyc_arrived = $_cyc_halted && $_cyc_pc == $arg0 && ($arg1 == $_cyc_ANY_SP || $_cyc_sp == $arg1)
    if $_cyc_halted && $_cyc_raised
      _cyc_take_raised_interrupt
      loop_continue
    end
    if $_cyc_arrived
      loop_break
    end
    if ($_cyc_ms += 4) > 1000 * $_cyc_timeout
      _cyc_lose $_cyc_TIMEOUT
      loop_break
    end
    _cyc_advance $arg0
    if !$_cyc_lost && !$_cyc_raised && $_cyc_pc == $_cyc_tick_handler
      _cyc_take_tick
    else
      if !$_cyc_lost && !$_cyc_raised && $_cyc_is_stray
        _cyc_take_stray_stop
      end
    end
  end
end

# ---- What a stop adds to the counter

# Resuming onto a breakpoint runs no instruction, so the counter shows the overhead alone. An NMI may run meanwhile.
define _cyc_calibrate
  if $_cyc_has_cyccnt && *$_cyc_CYCCNT != $_cyc_count
    _cyc_poll
    _cyc_lose $_cyc_RUNS_IN_HALT
  end
  _cyc_set_breakpoint 0 $_cyc_from
  while $_cyc_overheads < 5 && !$_cyc_lost && $_cyc_pc == $_cyc_from
    set $_cyc_before = $_cyc_cycles
    set $_cyc_step_exceptions = $_cyc_exceptions
    _cyc_move $_cyc_DO_RUN 1
    set $_cyc_n = $_cyc_cycles - $_cyc_before
    if !$_cyc_lost && $_cyc_pc == $_cyc_from && $_cyc_exceptions == $_cyc_step_exceptions
      set $_cyc_least_overhead = !$_cyc_overheads || $_cyc_n < $_cyc_least_overhead ? $_cyc_n : $_cyc_least_overhead
      set $_cyc_most_overhead = !$_cyc_overheads++ || $_cyc_n > $_cyc_most_overhead ? $_cyc_n : $_cyc_most_overhead
      set $_cyc_overhead = ($_cyc_least_overhead + $_cyc_most_overhead) / 2
    end
    if $_cyc_ms > 1000 * $_cyc_timeout
      _cyc_lose $_cyc_TIMEOUT
    end
  end
end

# A stop after which instructions run may cost more, to refill the pipeline. So the first call is stepped up to an
# instruction that takes one cycle. Sets $_cyc_steps if it has taken a step.
define _cyc_calibrate_refill
  _cyc_fetch $_cyc_pc
  _cyc_classify
  set $_cyc_steps_left = $_cyc_is_system ? 0 : $_cyc_steps_left - 1
  if !$_cyc_is_system
    set $_cyc_before = $_cyc_cycles
    _cyc_step
    set $_cyc_steps = 1
    set $_cyc_n = $_cyc_cycles - $_cyc_before - 1 - $_cyc_overhead
    # Any other instruction gives only an upper bound.
    if !$_cyc_lost && (!$_cyc_has_refill || $_cyc_n < $_cyc_refill)
      set $_cyc_has_refill = 1
      set $_cyc_refill = $_cyc_n
    end
    # An answer other than 0 is checked once more, since the overhead itself may vary.
    if !$_cyc_lost && $_cyc_takes_one_cycle && (++$_cyc_refills == 2 || !$_cyc_n)
      set $_cyc_steps_left = 0
    end
  end
end

# Sets $_cyc_cost, which is subtracted for each stop in a call, and $_cyc_cost_doubt, by which that may be wrong.
define _cyc_find_cost
  set $_cyc_n = $_cyc_most_overhead - $_cyc_least_overhead
  set $_cyc_cost = $_cyc_overhead + ($_cyc_refills && $_cyc_refill > $_cyc_n ? $_cyc_refill : 0)
  set $_cyc_cost_doubt = $_cyc_n + ($_cyc_refill < 0 ? -$_cyc_refill : $_cyc_refill)
end

# What entering SysTick's handler takes, measured at a stop where only the tick is pending.
define _cyc_calibrate_tick_entry
  set $_cyc_before = $_cyc_cycles
  _cyc_find_tick_handler
  _cyc_set_breakpoint 0 $_cyc_pc
  _cyc_set_breakpoint 1 $_cyc_tick_handler
  _cyc_move $_cyc_DO_RUN 0
  if !$_cyc_lost && $_cyc_pc == $_cyc_tick_handler
    set $_cyc_tick_entry = $_cyc_cycles - $_cyc_before - $_cyc_overhead
  end
end

# ---- Keeping interrupts out of a call, without holding off one that the code counts on.
#
# While $_cyc_holds is set, the core runs with C_MASKINTS. Watchpoints stop it as soon as it raises an exception
# itself, as an RTOS does to block. A call that sleeps or spins instead is found by polling. That call is dropped,
# since the hold has stretched it, and $_cyc_waits then lets the later ones run with interrupts.
#
# A call that soon gives up waiting returns with its IRQ pending. So does one that only starts a transfer. The next call
# tells them apart: it runs with interrupts, and is quicker only if the first was kept waiting.

define _cyc_find_tick_handler
  with trust-readonly-sections off -- set $_cyc_tick_handler = ((unsigned *) *$_cyc_VTOR)[15] & ~1
end

# Sets $_cyc_irqs_on, $_cyc_irq_pending, and $_cyc_irq_is_new if a pending IRQ is not in $_cyc_piled_up.
# _cyc_read_irqs 1 first adds those that are pending to it.
define _cyc_read_irqs
  set $_cyc_enabled = {*$_cyc_ISER@($_cyc_architecture == 6 ? 1 : 8)}[0]
  set $_cyc_pending = {*$_cyc_ISPR@($_cyc_architecture == 6 ? 1 : 8)}[0]
  set $_cyc_irqs_on = $_cyc_irq_pending = $_cyc_irq_is_new = $_cyc_i = 0
  while $_cyc_i < sizeof($_cyc_enabled) / 4
    if $_cyc_enabled[$_cyc_i]
      set $_cyc_irqs_on = 1
      set $_cyc_n = $_cyc_pending[$_cyc_i] & $_cyc_enabled[$_cyc_i]
      set $_cyc_piled_up[$_cyc_i] |= $arg0 * $_cyc_n
      set $_cyc_irq_pending |= $_cyc_n != 0
      if $_cyc_n & ~$_cyc_piled_up[$_cyc_i]
        set $_cyc_irq_is_new = 1
        set $_cyc_new_word = $_cyc_i
        set $_cyc_new_irqs = $_cyc_n & ~$_cyc_piled_up[$_cyc_i]
      end
    end
    set $_cyc_i++
  end
end

# At the end of one of the first held calls: drops it if it may have given up waiting for an IRQ.
define _cyc_suspect_wait
  if $_cyc_holds && !$_cyc_in_handler && $_cyc_entries <= 2 && $_cyc_mask_irq == $_cyc_AUTO && $_cyc_figure >= $_cyc_SHORTEST_WAIT
    _cyc_read_irqs 0
    if $_cyc_irq_is_new
      set $_cyc_suspect_cycles = $_cyc_figure
      set $_cyc_suspect_word = $_cyc_new_word
      set $_cyc_suspects = $_cyc_new_irqs
      _cyc_lose $_cyc_HELD
    end
  end
end

define _cyc_end_suspicion
  set $_cyc_suspect_cycles = $_cyc_waits = 0
  set $_cyc_drops[$_cyc_HELD] -= 1
end

# At the start of the next call. An IRQ that comes while the core stands still is no answer to the call.
define _cyc_check_suspects
  _cyc_sleep 20
  _cyc_read_irqs 1
  if !($_cyc_suspects & ~$_cyc_piled_up[$_cyc_suspect_word])
    _cyc_end_suspicion
  end
end

# At a call's first stop: decides whether it is timed with interrupts or without.
define _cyc_choose_hold
  if $_cyc_suspect_cycles
    _cyc_check_suspects
  end
  set $_cyc_n = *$_cyc_ICSR
  set $_cyc_in_handler = ($_cyc_n & $_cyc_VECTACTIVE) != 0
  set $_cyc_held_ms = $_cyc_new_irq_ms = $_cyc_slept = 0
  # Unmasked, a handler that is chained to this one would be counted with it. A task switch that is pending already
  # was asked for in a critical section, which this call may end.
  set $_cyc_is_own = $_cyc_holds = $_cyc_is_handler || $_cyc_mask_irq && !$_cyc_waits && $_cyc_ranges > 1 && \
    ($_cyc_in_handler || !($_cyc_n & $_cyc_PENDSVSET))
  _cyc_watch ($_cyc_holds?$_cyc_ranges:1)
  # An IRQ that is pending at a first stop has piled up, and was not asked for by the call.
  if $_cyc_holds && ($_cyc_entries <= 4 || $_cyc_spans_ticks)
    _cyc_read_irqs 1
  end
  if $_cyc_counter == $_cyc_TICKING && !$_cyc_is_handler && (!$_cyc_holds || $_cyc_spans_ticks)
    set $_cyc_is_own = $_cyc_holds && $_cyc_tick_entry && !$_cyc_irqs_on
    set $_cyc_holds = 0
    _cyc_find_tick_handler
  end
end

# While a call runs masked. Another IRQ may be the answer that the call waits for, so it is held off for 2 ms.
# Ticks, and IRQs that halts pile up anyway, are held off for 50 ms, or for 1 s if the user insists.
define _cyc_limit_hold
  _cyc_read_irqs 0
  set $_cyc_irq_pending |= (*$_cyc_ICSR & ($_cyc_PENDSTSET | $_cyc_PENDSVSET)) != 0
  set $_cyc_ms++
  if $_cyc_asleep && $_cyc_irq_pending || $_cyc_new_irq_ms && $_cyc_ms - $_cyc_new_irq_ms >= 2 || \
    $_cyc_held_ms && $_cyc_ms - $_cyc_held_ms > ($_cyc_mask_irq == $_cyc_ON ? 1000 : 50)
    # The call may have ended while this computer was busy.
    _cyc_poll
    if !$_cyc_halted
      _cyc_lose $_cyc_HELD
    end
  end
  if !$_cyc_held_ms && ($_cyc_asleep || $_cyc_irq_pending)
    set $_cyc_held_ms = $_cyc_ms
  end
  if !$_cyc_new_irq_ms && $_cyc_irq_is_new && !$_cyc_in_handler
    set $_cyc_new_irq_ms = $_cyc_ms
  end
end

# _cyc_leave_out COMMAND: runs it with interrupts let in, and takes what it runs off the call's figure.
define _cyc_leave_out
  if $_cyc_holds && $_cyc_counter == $_cyc_TICKING && $_cyc_tick_pending
    _cyc_lose $_cyc_WRAPPED
  end
  set $_cyc_kept_cycles = $_cyc_cycles
  set $_cyc_kept = {(int) $_cyc_stops, (int) $_cyc_holds, (int) $_cyc_tick_handler, (int) $_cyc_steps_left, \
    (int) $_cyc_slept, (int) $_cyc_sleep_count}
  set $_cyc_holds = $_cyc_steps_left = 0
  set $_cyc_tick_handler = $_cyc_NOWHERE
  _cyc_set_breakpoint 1 $_cyc_NOWHERE
  set $_cyc_is_left_out = 1
  $arg0
  set $_cyc_is_left_out = 0
  set $_cyc_cycles = $_cyc_kept_cycles
  set $_cyc_stops = $_cyc_kept[0]
  set $_cyc_holds = $_cyc_kept[1]
  set $_cyc_tick_handler = (unsigned) $_cyc_kept[2]
  set $_cyc_steps_left = $_cyc_kept[3]
  set $_cyc_slept = $_cyc_kept[4]
  set $_cyc_start_sleep_count = $_cyc_start_sleep_count + $_cyc_sleep_count - $_cyc_kept[5] & 0xff
end

define _cyc_let_pending_run
  _cyc_set_breakpoint 0 $_cyc_pc
  eval "_cyc_run_back_to %u %u", $_cyc_pc, $_cyc_sp
end

define _cyc_run_back_to
  _cyc_move $_cyc_DO_RUN 0
  _cyc_run_to $arg0 $arg1
end

define _cyc_let_go
  set $_cyc_holds = $_cyc_is_own = $_cyc_steps_left = 0
  _cyc_watch 1
  if $_cyc_counter == $_cyc_TICKING
    _cyc_find_tick_handler
    if $_cyc_tick_pending
      _cyc_lose $_cyc_WRAPPED
    end
  end
end

# The call has written to a register that raises an exception. In a handler, whatever may preempt it does so now.
# Elsewhere the call waits from here on: the exception may be due only when a critical section ends.
define _cyc_take_raised_interrupt
  set $_cyc_raised = 0
  _cyc_put $_cyc_DFSR $_cyc_DWTTRAP
  if !$_cyc_is_left_out && $_cyc_is_own && !($_cyc_in_handler && $_cyc_arrived)
    if $_cyc_in_handler && $_cyc_pc < $_cyc_reach
      _cyc_leave_out _cyc_let_pending_run
    else
      if $_cyc_arrived || $_cyc_in_handler || !$_cyc_holds
        _cyc_lose $_cyc_HELD
      else
        _cyc_let_go
      end
    end
  end
end

define _cyc_run_out_of_tick
  _cyc_read_register $_cyc_LR
  _cyc_find_handler_end $_cyc_n
  eval "_cyc_run_to %u %u", $_cyc_return, $_cyc_return_sp
end

# The core has stopped at SysTick's handler, so that the wrap is counted.
define _cyc_take_tick
  if $_cyc_is_own
    set $_cyc_cycles -= $_cyc_tick_entry
    _cyc_leave_out _cyc_run_out_of_tick
  end
end

# ---- Asking gdb's unwinder about a stop

# The caller's stack pointer, into $_cyc_n. Frames of inlined code share their PC.
define _cyc_read_caller_sp
  maintenance flush register-cache
  # With an RTOS, gdb's thread may not be the one that runs.
  if (unsigned) $pc != $_cyc_pc
    _cyc_fail
  end
  while (unsigned) $pc == $_cyc_pc
    up-silently
  end
  set $_cyc_n = (unsigned) $sp
end

# Sets $_cyc_depth to the size of the function's frame at this stop. For that, the server must see the stop.
define _cyc_measure_frame
  if $_cyc_server == $_cyc_OPENOCD
    monitor halt
    set $_cyc_masked = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  end
  _cyc_refresh_pyocd
  _cyc_try _cyc_read_caller_sp
  set $_cyc_depth = $_cyc_read_caller_sp_worked ? (long long) $_cyc_n - $_cyc_sp : 0LL
  if $_cyc_server == $_cyc_OPENOCD
    _cyc_resume_in_place
  end
end

# Only the stack shows whether an address that the user gave is a function's start.
define _cyc_check_start
  set $_cyc_is_address = 0
  _cyc_measure_frame
  if $_cyc_depth
    _cyc_lose $_cyc_INSIDE
  end
end

# ---- Timing one call

# _cyc_find_handler_end EXC_RETURN: sets $_cyc_return and $_cyc_return_sp from the frame that the core has stacked.
# Secure registers may come first.
define _cyc_find_handler_end
  set $_cyc_exc_return = $arg0
  _cyc_refresh_pyocd
  _cyc_read_register ($_cyc_exc_return&4?$_cyc_PSP:$_cyc_SP)
  set $_cyc_frame = $_cyc_n + ($_cyc_exc_return & 0x40 && ~$_cyc_exc_return & 0x21 ? 0x28 : 0)
  set $_cyc_return = $_cyc_return_sp = 0
  if !$_cyc_lost
    set $_cyc_stacked = {*(unsigned *) ($_cyc_frame + 0x18)@2}[0]
    set $_cyc_return = $_cyc_stacked[0] & ~1
    set $_cyc_return_sp = $_cyc_frame + ($_cyc_exc_return & 0x10 ? 0x20 : 0x68) + ($_cyc_stacked[1] & 0x200 ? 4 : 0)
  end
end

# Sets $_cyc_end, $_cyc_end_sp and $_cyc_is_handler, at a function's first instruction.
define _cyc_find_end
  _cyc_read_register $_cyc_LR
  set $_cyc_is_handler = $_cyc_n >> 24 == 0xff && $_cyc_n != 0xffffffff
  set $_cyc_return = $_cyc_n & ~1
  set $_cyc_return_sp = $_cyc_sp
  if !$_cyc_is_handler && (!($_cyc_n & 1) || $_cyc_n >= 0xe0000000)
    _cyc_lose $_cyc_UNPAIRED
  end
  if $_cyc_is_handler
    _cyc_find_handler_end $_cyc_n
  end
  if $_cyc_is_handler && $_cyc_switches
    _cyc_lose $_cyc_SWITCHES
  end
  if $_cyc_return >= $_cyc_reach
    _cyc_lose $_cyc_UNREACHABLE
  end
  set $_cyc_end = $_cyc_return
  set $_cyc_end_sp = $_cyc_return_sp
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
  set $cyc_count++
  set $cyc_last = $_cyc_figure
  _cyc_add cyc $cyc_last
  set $_cyc_longest = $cyc_max
  set $cyc_elapsed += !$_cyc_is_own
  if $_cyc_kind == $_cyc_TRIGGER
    set $_cyc_latency = $_cyc_latency_raw - $_cyc_latency_stops * ($_cyc_was_queued ? $_cyc_cost : $_cyc_overhead)
    _cyc_add cyc_latency $_cyc_latency
    set $_cyc_queued += $_cyc_was_queued
  end
  set $_cyc_slept_calls += $_cyc_slept
  # SysTick, which is what wakes the core, runs on in an ordinary sleep.
  set $_cyc_misses_sleep |= $_cyc_slept && (!$_cyc_dbgmcu_cr && $_cyc_counter != $_cyc_TICKING || *$_cyc_SCR & $_cyc_SLEEPDEEP)
  set $cyc_lower_bound = $_cyc_misses_sleep || $_cyc_hides_secure_code
  set $_cyc_doubt = $_cyc_call_stops * $_cyc_cost_doubt > $_cyc_doubt ? $_cyc_call_stops * $_cyc_cost_doubt : $_cyc_doubt
  set $_cyc_drops_in_a_row = $_cyc_resets_in_a_row = $_cyc_may_step = $_cyc_suspect_cycles = $_cyc_ms = 0
end

# Sets $_cyc_is_whole. A stop at a loop head may be inside a call. Once one has been followed out, the next with its SP
# is not; unless a task was interrupted, when another may have entered unseen.
define _cyc_judge_start
  set $_cyc_is_known = $_cyc_i = 0
  while $_cyc_loops && $_cyc_i < $_cyc_trusted && !$_cyc_is_known
    eval "set $_cyc_is_known = $_cyc_trusted_%d == $_cyc_start_sp", $_cyc_i++
  end
  set $_cyc_is_whole = $_cyc_is_known || !$_cyc_loops || $_cyc_at_boot || $_cyc_is_gdb_call || $_cyc_kind == $_cyc_TRIGGER
  if $_cyc_loops && !$_cyc_holds && ($_cyc_exceptions != $_cyc_start_exceptions || !$_cyc_has_cyccnt)
    _cyc_read_register $_cyc_SPECIAL
    if $_cyc_n & 0x2000000
      set $_cyc_trusted = $_cyc_is_known = 0
    end
  end
  if $_cyc_loops && !$_cyc_is_known
    eval "set $_cyc_trusted_%d = $_cyc_start_sp", $_cyc_trusted++
  end
  set $_cyc_at_boot = 0
end

# With the firmware's SysTick as the counter, one wrap under the mask looks like any number of them. Such a call is
# dropped. If it began late in a tick, that does not yet show that calls are long.
define _cyc_judge_phase
  set $_cyc_is_late = 0
  if $_cyc_counter == $_cyc_TICKING && $_cyc_holds
    set $_cyc_n = !$cyc_count || 4 * $_cyc_longest > $_cyc_period ? $_cyc_period / 2 : 2 * $_cyc_longest
    set $_cyc_is_late = $_cyc_tick_pending || $_cyc_period - $_cyc_count < $_cyc_n
  end
end

# From now on, the core stops at each tick. The handler's time can be taken off if its entry can be measured here.
define _cyc_start_counting_ticks
  set $_cyc_spans_ticks = 1
  _cyc_read_irqs 0
  if !$_cyc_in_handler && !$_cyc_irqs_on
    _cyc_calibrate_tick_entry
  end
end

define _cyc_close_call
  _cyc_watch 0
  _cyc_find_cost
  set $_cyc_call_stops = $_cyc_stops
  set $_cyc_figure = $_cyc_cycles - $_cyc_start_cycles - $_cyc_stops * $_cyc_cost
  set $_cyc_slept |= $_cyc_sleep_count != $_cyc_start_sleep_count
  set $_cyc_has_wrapped = $_cyc_counter == $_cyc_TICKING && $_cyc_tick_pending
  _cyc_judge_start
  if $_cyc_is_own ? $_cyc_slept : $_cyc_mask_irq == $_cyc_ON
    _cyc_lose $_cyc_HELD
  end
  if !$_cyc_lost && $_cyc_has_wrapped
    if $_cyc_was_held && (!$_cyc_is_late || $_cyc_drops_in_a_row >= 3)
      _cyc_start_counting_ticks
    end
    _cyc_lose $_cyc_WRAPPED
  end
  if $_cyc_is_whole && $_cyc_figure <= 0
    _cyc_lose $_cyc_STOPPED
  end
  if !$_cyc_lost && $_cyc_suspect_cycles && $_cyc_figure >= $_cyc_suspect_cycles
    _cyc_end_suspicion
    set $_cyc_is_whole = 0
  end
  if !$_cyc_lost
    _cyc_suspect_wait
  end
  if !$_cyc_lost && $_cyc_is_whole && $_cyc_kind == $_cyc_REGION
    _cyc_judge_region_end
  end
  if !$_cyc_lost && $_cyc_is_whole
    _cyc_record
  end
end

# Follows the call that begins at this stop to its end, and records it.
define _cyc_time_call
  set $_cyc_start_sp = $_cyc_sp
  if $_cyc_kind == $_cyc_FUNCTION && $_cyc_is_address
    _cyc_check_start
  end
  if $_cyc_kind == $_cyc_REGION
    _cyc_find_region_end
  else
    _cyc_find_end
  end
  if !$_cyc_lost
    _cyc_start_counting
  end
  if !$_cyc_lost && $_cyc_overheads < 5
    _cyc_calibrate
  end
  if $_cyc_pc == $_cyc_from
    set $_cyc_in_call = 1
  end
  if !$_cyc_lost && $_cyc_in_call
    _cyc_choose_hold
    _cyc_judge_phase
    set $_cyc_was_held = $_cyc_holds
    set $_cyc_stops = 0
    set $_cyc_steps_left = $_cyc_may_step ? 12 : 0
    set $_cyc_start_cycles = $_cyc_cycles
    set $_cyc_start_exceptions = $_cyc_exceptions
    set $_cyc_start_sleep_count = $_cyc_sleep_count
    if $_cyc_end == $_cyc_from
      _cyc_step
    end
    _cyc_run_to $_cyc_end $_cyc_end_sp
    if !$_cyc_lost
      _cyc_close_call
    end
  end
end

define _cyc_leave_call
  _cyc_stop_counting
  set $_cyc_in_call = $_cyc_holds = $_cyc_is_own = $_cyc_steps_left = $_cyc_is_left_out = 0
  set $_cyc_tick_handler = $_cyc_NOWHERE
end

# ---- Timing a number of calls: taking the core, the loop, and giving the core back

# gdb checks the types on both sides of && and ||, so a variable that either names must have a value.
define _cyc_reset_counts
  set $_cyc_drops = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}
  set $_cyc_piled_up = {0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U}
  set $_cyc_cycles = $_cyc_refill = $_cyc_tick_entry = $_cyc_suspect_cycles = $_cyc_doubt = 0LL
  set $_cyc_entries = $_cyc_resumes = $_cyc_stops = $_cyc_resets = $_cyc_slept = $_cyc_slept_calls = $_cyc_queued = 0
  set $_cyc_drops_in_a_row = $_cyc_resets_in_a_row = $_cyc_skipped_semihosting = $_cyc_ms = 0
  set $_cyc_overheads = $_cyc_refills = $_cyc_has_refill = $_cyc_systick_control = $_cyc_spans_ticks = $_cyc_counter = 0
  set $_cyc_lost = $_cyc_cause = $_cyc_gives_up = $_cyc_finished = $_cyc_failed = $_cyc_holds_irqs = $cyc_elapsed = 0
  set $_cyc_least_overhead = $_cyc_most_overhead = $_cyc_longest = $_cyc_period = $_cyc_polled_cycles = 0LL
  set $_cyc_tick_pending = $_cyc_irqs_on = $_cyc_exceptions = $_cyc_watchpoints = $_cyc_systick_reload = 0
  set $_cyc_pc = $_cyc_sp = $_cyc_step_pc = $_cyc_NOWHERE
  set $_cyc_dbgmcu_cr = $_cyc_found_dbgmcu_cr = $_cyc_misses_sleep = 0
  set $_cyc_may_step = 1
  set $_cyc_waits = $_cyc_mask_irq == $_cyc_AUTO && ($_cyc_sleeps || $_cyc_known_to_wait == $_cyc_from)
  _cyc_leave_call
end

# gdb's `call` leaves a breakpoint without a number where the function returns to.
define _cyc_find_gdb_call
  set $_ = 1
  maintenance info breakpoints 0
  set $_cyc_is_gdb_call = $_cyc_kind == $_cyc_FUNCTION && $_cyc_found_pc == $_cyc_from && (unsigned) $_ == ((unsigned) $lr & ~1)
  set $_cyc_gdb_return = (unsigned) $_
end

define _cyc_claim
  set $_cyc_found_mask = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  set $_cyc_found_events = *$_cyc_DWT_CTRL & $_cyc_EVENT_COUNTERS
  set $_cyc_found_catch = *$_cyc_DEMCR & $_cyc_VC_CORERESET
  set $_cyc_hides_secure_code = $_cyc_architecture == 8 && (*$_cyc_DWT_CTRL & $_cyc_CYCDISS || (*$_cyc_DAUTHSTATUS >> 6 & 3) == 2)
  set $_cyc_claimed = 1
  if $_cyc_server == $_cyc_OPENOCD
    _cyc_silence_openocd
  end
  _cyc_each_breakpoint _cyc_undo_with 1
  _cyc_undo_with $_cyc_DEMCR *$_cyc_DEMCR
  if $_cyc_has_cyccnt
    _cyc_undo_with $_cyc_DWT_CTRL *$_cyc_DWT_CTRL|$_cyc_CYCCNTENA
  end
  set $_cyc_i = 0
  while $_cyc_i < $_cyc_ranges
    _cyc_undo_with $_cyc_watchpoint+4*$_cyc_i+2 0
    set $_cyc_i++
  end
  _cyc_count_sleep
  _cyc_arm
end

define _cyc_take_over
  if $_cyc_server == $_cyc_OPENOCD
    _cyc_set_breakpoint 0 ($_cyc_kind==$_cyc_TRIGGER?$_cyc_NOWHERE:$_cyc_from)
    _cyc_resume_by_server
  else
    _cyc_halt
    if $_cyc_pc != $_cyc_found_pc && !$_cyc_server
      _cyc_lose $_cyc_UNWRITTEN
    end
  end
  # pyOCD removes gdb's breakpoints only when it next resumes the core.
  if $_cyc_server == $_cyc_PYOCD && !$_cyc_lost
    _cyc_each_breakpoint _cyc_put 1
    _cyc_refresh_pyocd
    _cyc_set_breakpoint 0 $_cyc_NOWHERE
    _cyc_find_breakpoints
    _cyc_each_breakpoint _cyc_put 0
  end
  # A pending interrupt may call the function too, before the call that the core was stopped at.
  if $_cyc_found_pc == $_cyc_from && $_cyc_kind != $_cyc_TRIGGER
    _cyc_run_to $_cyc_from $_cyc_found_sp
  end
end

# Counts what was lost, and gets ready for the next call, unless there is no use in going on.
define _cyc_recover
  set $_cyc_cause = $_cyc_lost
  if $_cyc_in_call && $_cyc_cause < $_cyc_FATAL
    set $_cyc_drops[$_cyc_cause] += 1
    set $_cyc_drops_in_a_row++
  end
  set $_cyc_waits |= $_cyc_cause == $_cyc_HELD && $_cyc_mask_irq == $_cyc_AUTO
  set $_cyc_may_step &= $_cyc_cause != $_cyc_STEPPED
  set $_cyc_resets += $_cyc_cause == $_cyc_RESET
  set $_cyc_resets_in_a_row += $_cyc_cause == $_cyc_RESET
  set $_cyc_gives_up = $_cyc_cause >= $_cyc_FATAL || $_cyc_is_gdb_call || $_cyc_resets_in_a_row >= 2 || \
    $_cyc_drops_in_a_row >= ($_cyc_cause == $_cyc_HELD ? 3 : 10) || ($_cyc_ms += 20) > 1000 * $_cyc_timeout
  # A reset can last, and must be counted once.
  set $_cyc_i = 0
  while $_cyc_cause == $_cyc_RESET && *$_cyc_DHCSR & $_cyc_S_RESET_ST && $_cyc_i++ < 100
  end
  if !$_cyc_gives_up
    _cyc_free_watchpoints
    _cyc_leave_call
    if $_cyc_cause == $_cyc_TAKEN
      _cyc_find_watchpoints
    end
    set $_cyc_at_boot = $_cyc_systick_control = 0
    _cyc_arm
    if !$_cyc_watchpoints
      _cyc_lose $_cyc_NO_COMPARATOR
    end
    # The mask comes off only in a halt.
    if $_cyc_masked && !$_cyc_lost
      _cyc_halt
    end
    if !$_cyc_lost && ($_cyc_cause == $_cyc_UNPAIRED || $_cyc_cause == $_cyc_UNREACHABLE)
      _cyc_halt
      _cyc_step
    end
  end
end

define _cyc_next_call
  if $_cyc_kind == $_cyc_TRIGGER
    _cyc_trigger
  else
    _cyc_run_to $_cyc_from $_cyc_ANY_SP
  end
  # A motor may have started since.
  if !$_cyc_lost && ++$_cyc_entries % 64 == 1
    _cyc_check_motors
  end
  if !$_cyc_lost
    _cyc_time_call
  end
  if !$_cyc_lost
    _cyc_leave_call
    set $_cyc_gives_up = $_cyc_is_gdb_call
  end
end

define _cyc_loop
  _cyc_find_gdb_call
  _cyc_identify_server
  _cyc_guess_clock
  _cyc_check_motors
  _cyc_find_breakpoints
  _cyc_find_watchpoints
  if !$_cyc_lost
    _cyc_claim
    _cyc_take_over
  end
  while $cyc_count < $_cyc_wanted && !$_cyc_gives_up
    if $_cyc_lost
      _cyc_recover
    else
      _cyc_next_call
    end
  end
  set $_cyc_finished = 1
end

# Catches an error, and prints it in place of all the loop's output.
define _cyc_loop_to_error
  eval "thread apply %d -q -c _cyc_loop", $_thread
  set $_cyc_failed = !$_cyc_finished
end

# Ctrl-C ends any script at once. Up to gdb 13, interpreter-exec turns that into an error, which can be caught.
define _cyc_loop_to_interrupt
  interpreter-exec console _cyc_loop_to_error
  if $_cyc_finished
    _cyc_fail
  end
end

define _cyc_release_core
  set $_cyc_was_in_call = $_cyc_in_call
  _cyc_let_irqs_go
  set $_cyc_masked = *$_cyc_DHCSR & $_cyc_C_MASKINTS
  _cyc_put $_cyc_DHCSR $_cyc_DO_HALT|$_cyc_masked
  _cyc_free_watchpoints
  _cyc_leave_call
  set $_cyc_lost = $_cyc_raised = 0
  set $_cyc_ms = 1000 * $_cyc_timeout - 1000
  _cyc_put $_cyc_DFSR 0x1f
  if $_cyc_server == $_cyc_PYOCD && $_cyc_watchpoints
    _cyc_await_halt
    _cyc_refresh_pyocd
    monitor halt
  end
  _cyc_put $_cyc_DHCSR $_cyc_DO_HALT|$_cyc_found_mask
  _cyc_read_register $_cyc_PC
  set $_cyc_pc = $_cyc_n
  _cyc_each_breakpoint _cyc_put 1
  if $_cyc_dbgmcu_cr && !($_cyc_found_dbgmcu_cr & $_cyc_DBG_SLEEP)
    _cyc_put $_cyc_dbgmcu_cr *(unsigned*)$_cyc_dbgmcu_cr&~$_cyc_DBG_SLEEP
  end
  _cyc_put $_cyc_FP_CTRL 2|$_cyc_found_fp_ctrl&1
  _cyc_put $_cyc_DEMCR *$_cyc_DEMCR&~$_cyc_VC_CORERESET|$_cyc_found_catch
  if $_cyc_has_cyccnt
    _cyc_put $_cyc_DWT_CTRL *$_cyc_DWT_CTRL&~$_cyc_EVENT_COUNTERS|$_cyc_found_events
  end
end

define _cyc_release_openocd
  if $_cyc_release_core_worked
    monitor set _cyc_undo {}
  end
  monitor _cyc_give_back
end

define _cyc_release
  if $_cyc_claimed
    _cyc_try _cyc_release_core
    if $_cyc_server == $_cyc_OPENOCD
      _cyc_try _cyc_release_openocd
    end
    set $_cyc_claimed = 0
    _cyc_try _cyc_reread_registers
    if !$_cyc_release_core_worked
      echo cyccnt: the target does not answer, so a breakpoint may be left in it; reset it or cut its power\n
      echo cyccnt: after a Ctrl-C, gdb may only be out of step with its server; then connect again\n
    end
  end
end

# The core is where gdb's `call` returns to, and must never run on from there. This puts its registers back.
define _cyc_finish_gdb_call
  return
end

define _cyc_time
  # gdb's registers are stale after a monitor command such as reset.
  if *$_cyc_DHCSR & $_cyc_S_HALT
    _cyc_try _cyc_reread_registers
  end
  select-frame 0
  set $_cyc_found_pc = (unsigned) $pc
  set $_cyc_found_sp = (unsigned) $sp
  set $_cyc_at_boot = (unsigned) $lr == 0xffffffff
  set $_cyc_is_gdb_call = $_cyc_gdb_return = $_cyc_was_in_call = 0
  _cyc_reset_counts
  eval "thread apply %d -q -s _cyc_loop_to_interrupt", $_thread
  _cyc_release
  if $_cyc_is_gdb_call && (unsigned) $pc == $_cyc_gdb_return
    _cyc_try _cyc_finish_gdb_call
  end
  _cyc_report
end

# ---- Results

# A figure of an earlier command must not pass for one of this.
define _cyc_forget
  set $cyc_count = 0
  set $cyc_last = $cyc_min = $cyc_mean = $cyc_max = $cyc_elapsed = $cyc_lower_bound = $_cyc_void
  set $cyc_latency_min = $cyc_latency_mean = $cyc_latency_max = $_cyc_void
end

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
  printf " %6d %11lld %11.1f %11lld  cycles", $cyc_count, $$arg1_min, $$arg1_mean, $$arg1_max
  if $cyc_lower_bound
    echo \ or more
  end
  echo \n
  if $_cyc_hz
    printf "               "
    _cyc_print_time $$arg1_min
    _cyc_print_time $$arg1_mean
    _cyc_print_time $$arg1_max
    printf "  at %g MHz\n", $_cyc_hz / 1e6
  end
end

# _cyc_say CAUSE TEXT: prints the text if that cause is being explained.
define _cyc_say
  if $_cyc_explained == $_cyc_$arg0
    printf $arg1
  end
end

define _cyc_explain
  set $_cyc_explained = $arg0
  _cyc_say RESET "the target was reset"
  _cyc_say WRITTEN "the firmware wrote the cycle counter"
  _cyc_say STOPPED "the cycle counter was off or stood still, as in Secure code or a deep sleep"
  _cyc_say UNPAIRED "LR held no return address"
  _cyc_say UNREACHABLE "it returns into RAM, where this core's breakpoints do not reach"
  _cyc_say WATCHED "another watchpoint stopped the core"
  _cyc_say TAKEN "the firmware took a DWT comparator that was in use"
  _cyc_say HELD "it needed an interrupt that was held off, or ran too long to hold one off"
  _cyc_say WRAPPED "SysTick wrapped while its interrupt was held off"
  _cyc_say STEPPED "a step entered an interrupt, as on an early Cortex-M7"
  _cyc_say BKPT "the core stops at a BKPT instruction (an assertion or a software breakpoint)"
  _cyc_say SWITCHES "this handler switches stacks, so it does not return to where it came from; the cyccnt program can time it"
  _cyc_say LOCKUP "the core is in lockup, after a fault inside a fault handler; reset it"
  _cyc_say RUNS_IN_HALT "the cycle counter runs on while the core is halted, so halts cannot time anything on this chip"
  _cyc_say NO_COUNTER "this core has no cycle counter, and the firmware's SysTick is on another clock or wraps without an interrupt; use the cyccnt program"
  _cyc_say NO_COMPARATOR "timing needs two hardware breakpoints and a free watchpoint"
  _cyc_say INSIDE "that address is not the start of a function; cyc-region times any two places"
  _cyc_say EXITED "the firmware has ended, with a semihosting call"
  _cyc_say UNWRITTEN "the gdb server has not given the core its new registers; step once first"
  if $arg0 == $_cyc_MOTOR
    printf "the PWM outputs of %s are live, and each halt leaves them without their control loop; ", $_cyc_live_timer
    printf "'cyc-method halt' halts anyway"
  end
end

define _cyc_explain_wait
  if $_cyc_was_in_call
    printf "entered, not returned"
  else
    if $_cyc_entries
      printf "no further call"
    else
      printf "never entered"
    end
  end
  printf "; the core is at "
  with print asm-demangle on -- output/a $_cyc_pc
end

define _cyc_explain_shortfall
  printf "cyccnt: %d of %d calls: ", $cyc_count, $_cyc_wanted
  if $_cyc_failed
    printf "stopped by the error above"
  end
  if !$_cyc_finished && !$_cyc_failed
    printf "interrupted; "
    _cyc_explain_wait
  end
  if $_cyc_finished && $_cyc_cause == $_cyc_TIMEOUT
    printf "gave up after about %g s (see cyc-timeout); ", (double) $_cyc_timeout
    _cyc_explain_wait
  end
  if $_cyc_finished && $_cyc_resets_in_a_row >= 2
    printf "the target resets at each stop; the likely cause is a watchdog that runs on while the core is halted"
  else
    if $_cyc_finished && $_cyc_is_gdb_call && !$_cyc_cause
      printf "gdb's call command makes only one"
    end
    if $_cyc_finished
      _cyc_explain $_cyc_cause
    end
  end
  echo \n
  # A function that runs only once needs a second try.
  if !$cyc_count && $_cyc_waits && $_cyc_drops[$_cyc_HELD]
    set $_cyc_known_to_wait = $_cyc_from
    echo The next measurement of this code lets interrupts in from the start.\n
  end
end

define _cyc_print_meaning
  if !$cyc_elapsed
    echo This is own time: callees are counted, and interrupts and other tasks are not.\n
  end
  if $cyc_elapsed && !$_cyc_mask_irq
    echo This is elapsed time, with interrupts, of which the halts pile up more than usual.\n
  end
  if $cyc_elapsed && $_cyc_mask_irq
    printf "%d of %d calls are elapsed time, with interrupts and other tasks, ", $cyc_elapsed, $cyc_count
    echo since the code waits or interrupts could not be kept out. Calls that began meanwhile were not seen.\n
  end
  if $_cyc_queued
    printf "%d of %d latencies include another handler.\n", $_cyc_queued, $cyc_count
  end
  if $_cyc_slept_calls
    printf "%d of %d calls slept", $_cyc_slept_calls, $cyc_count
    if $_cyc_misses_sleep
      echo ; this chip may stop the counter in sleep, and the figures then leave that time out.\n
    else
      echo , which is counted.\n
    end
  end
  if $_cyc_hides_secure_code
    echo The counter stands still in Secure code on this chip, so the figures leave out any time spent there.\n
  end
end

define _cyc_print_figures
  with print asm-demangle on -- output/a $_cyc_from
  if $_cyc_kind == $_cyc_REGION
    printf " to "
    with print asm-demangle on -- output/a $_cyc_to
  end
  printf "\n          calls         min        mean         max\n"
  if $_cyc_kind == $_cyc_TRIGGER
    _cyc_print_row latency\040 cyc_latency
  end
  _cyc_print_row duration cyc
  _cyc_print_meaning
  printf "The core was halted %d times; each stop costs %d cycles, which are subtracted.\n", $_cyc_resumes, $_cyc_cost
  if $_cyc_doubt
    printf "That cost is not certain, so each figure may be off by %d cycles or a few more.\n", $_cyc_doubt
  end
end

define _cyc_report
  if $cyc_count
    _cyc_print_figures
  end
  set $_cyc_i = 0
  while ++$_cyc_i < $_cyc_FATAL
    if $_cyc_drops[$_cyc_i]
      printf "Dropped %d: ", $_cyc_drops[$_cyc_i]
      _cyc_explain $_cyc_i
      echo .\n
    end
  end
  if $_cyc_resets
    printf "Resets of the target: %d.\n", $_cyc_resets
  end
  if $_cyc_skipped_semihosting
    printf "Semihosting calls that were skipped: %d. Only OpenOCD serves them meanwhile, ", $_cyc_skipped_semihosting
    echo after 'monitor arm semihosting enable'.\n
  end
  if $cyc_count < $_cyc_wanted
    _cyc_explain_shortfall
  end
end

# ---- cyc-measure

# _cyc_prepare KIND COUNT: the start of each command that times something. Leaves $_cyc_ok.
define _cyc_prepare
  _cyc_forget
  set $_cyc_kind = $arg0
  set $_cyc_is_inlined = $_cyc_wanted = $_cyc_is_address = $_cyc_n = 0
  _cyc_begin
  if $_cyc_ok
    _cyc_take_number $arg1
    set $_cyc_wanted = $_cyc_n
  end
  if $_cyc_ok && ($_cyc_wanted < 1 || $_cyc_wanted != (int) $_cyc_wanted)
    echo cyccnt: the number of calls is a whole number from 1\n
    set $_cyc_ok = 0
  end
end

# _cyc_refuse USAGE
define _cyc_refuse
  _cyc_forget
  printf "Usage: "
  printf $arg0
  echo \n
end

define _cyc_measure
  _cyc_prepare $_cyc_FUNCTION $arg1
  if $_cyc_ok
    _cyc_take_text $arg0
  end
  if $_cyc_ok
    _cyc_find_function
  end
  if $_cyc_ok
    _cyc_check_function
  end
  if $_cyc_ok && $_cyc_is_inlined
    printf "cyccnt: %s is also inlined, and those calls are missed\n", $_cyc_text
  end
  if $_cyc_ok
    _cyc_time
  end
end

define cyc-measure
  dont-repeat
  if ($argc - 1) * ($argc - 2) > 0
    _cyc_enter _cyc_refuse "cyc-measure FUNC [N]" - - -
  else
    if $argc > 1
      _cyc_enter _cyc_measure $arg0 $arg1 - -
    else
      _cyc_enter _cyc_measure $arg0 1 - -
    end
  end
end
document cyc-measure
Time calls of a function on a Cortex-M, in core cycles.
Usage: cyc-measure FUNC [N]

Runs the core until N calls (1) have returned, and prints their count, min, mean
and max. FUNC is a name, FILE:NAME, Class::method, 'NAME(TYPES)' or an address;
an interrupt handler works too. Ctrl-C ends it early, with what it has.

If the core is stopped at FUNC's first instruction, that call is the first.
So `break *f`, `call f(1)`, `cyc-measure f` times f with your own arguments.

A figure is the call's own time: with callees, without interrupts. A call that
waits for an interrupt or another task is timed with its wait. The core halts at
both ends, and what a halt costs is measured and subtracted.

Leaves $cyc_count (0 after a failure), $cyc_last, $cyc_min, $cyc_mean, $cyc_max,
$cyc_elapsed, the number of calls that were timed with interrupts, and
$cyc_lower_bound, which is 1 if the counter may have missed sleep or Secure code.
Example: cyc-measure crc32 100
See also cyc-clock, cyc-mask-irq, cyc-timeout, cyc-region and cyc-irq-trigger.
end

# ---- cyc-region. It reads gdb's output with awk, whose exit status carries the answer, a byte at a time.
# The shell's command line never holds an argument or a name.

define _cyc_list_line
  eval "with width 0 -- info line %s", $_cyc_text
end

# _cyc_ask_line SHIFT: up to 24, a byte of the line's address; 32 gives the number of its addresses.
define _cyc_ask_line
  pipe _cyc_list_line | exit $((($(awk ' \
!/contains no code/ && match($0, /address 0x[0-9a-f]+/) { \
	if (!seen[at = substr($0, RSTART + 8, RLENGTH - 8)]++) places++; \
}; \
END { print (places > 1 ? 2 : places + 0) " << 32 | " (at ? at : 0) } \
    ')) >> $arg0 & 255))
  set $_cyc_n = $_cyc_n << 8 | $_shell_exitcode
end

define _cyc_name_both_ends
  info symbol $_cyc_from
  info symbol $_cyc_to
end

define _cyc_ask_same_function
  pipe _cyc_name_both_ends | awk ' \
{ sub(/( [+] [0-9]+)? in section.*/, ""); functions += !seen[$0]++ }; \
END { exit functions == 1 } \
    '
end

define _cyc_check_shell
  pipe echo | awk 'BEGIN {exit 42}'
end

# _cyc_find_line ARGUMENT: its address, into $_cyc_n.
define _cyc_find_line
  _cyc_take_text $arg0
  if $_cyc_ok
    _cyc_take_address
  end
  if $_cyc_ok && !$_cyc_is_address
    set $_cyc_n = 0U
    _cyc_ask_line 32
    set $_cyc_ok = $_cyc_n == 1
    if $_cyc_ok
      _cyc_ask_line 24
      _cyc_ask_line 16
      _cyc_ask_line 8
      _cyc_ask_line 0
    else
      printf "cyccnt: %s has no code, or code in several places; choose a line nearby, or one of these addresses:\n", $_cyc_text
      _cyc_list_line
    end
  end
  if $_cyc_ok
    set $_cyc_n &= ~1
  end
end

# Within one function, both ends must be in the same call. The stack pointer tells, once both depths are known.
define _cyc_find_region_end
  if $_cyc_in_one_function && $_cyc_from_depth < 0
    _cyc_measure_frame
    set $_cyc_from_depth = $_cyc_depth
  end
  set $_cyc_is_handler = 0
  set $_cyc_end = $_cyc_to
  set $_cyc_end_sp = $_cyc_to_depth < 0 ? $_cyc_ANY_SP : (unsigned) ($_cyc_sp + $_cyc_from_depth - $_cyc_to_depth)
end

# The first pass may have ended in another call, and then it does not count.
define _cyc_judge_region_end
  if $_cyc_in_one_function && $_cyc_to_depth < 0
    set $_cyc_depth = $_cyc_from_depth
    if $_cyc_sp != $_cyc_start_sp
      _cyc_leave_out _cyc_measure_frame
    end
    set $_cyc_to_depth = $_cyc_depth
    set $_cyc_is_whole = $_cyc_sp + $_cyc_to_depth == $_cyc_start_sp + $_cyc_from_depth
  end
end

define _cyc_region
  _cyc_prepare $_cyc_REGION $arg2
  if $_cyc_ok
    _cyc_try _cyc_check_shell
    set $_cyc_ok = $_isvoid($_shell_exitcode) ? 0 : $_cyc_check_shell_worked && $_shell_exitcode == 42
    if !$_cyc_ok
      echo cyccnt: cyc-region needs sh and awk; cyc-measure does not\n
    end
  end
  if $_cyc_ok
    _cyc_find_line $arg0
    set $_cyc_from = $_cyc_n
  end
  if $_cyc_ok
    _cyc_find_line $arg1
    set $_cyc_to = $_cyc_n
    _cyc_check_reach $_cyc_from
    _cyc_check_reach $_cyc_to
  end
  if $_cyc_ok
    _cyc_check_code $_cyc_from 4
    _cyc_check_code $_cyc_to 4
  end
  if $_cyc_ok
    # A region that spans two functions may span two contexts, as from a handler to the code that it wakes.
    _cyc_ask_same_function
    set $_cyc_in_one_function = $_shell_exitcode && $_cyc_from != $_cyc_to
    set $_cyc_loops = $_cyc_sleeps = 0
    set $_cyc_from_depth = $_cyc_to_depth = -1LL
    _cyc_time
  end
end

define cyc-region
  dont-repeat
  if ($argc - 2) * ($argc - 3) > 0
    _cyc_enter _cyc_refuse "cyc-region FROM TO [N]" - - -
  else
    if $argc > 2
      _cyc_enter _cyc_region $arg0 $arg1 $arg2 -
    else
      _cyc_enter _cyc_region $arg0 $arg1 1 -
    end
  end
end
document cyc-region
Time the code between two places on a Cortex-M, in core cycles.
Usage: cyc-region FROM TO [N]

FROM and TO are each FILE:LINE or an address. A pass runs from FROM up to, and
without, TO. Within one function, both must be in the same call. The addresses
chosen are printed, since an optimiser moves lines. It needs sh and awk.
Otherwise as cyc-measure.
Example: cyc-region control.c:20 control.c:31 50
end

# ---- cyc-irq-trigger

# Keeps every IRQ but ours from being taken; they stay pending. SysTick needs no such care, since it stops in a halt.
define _cyc_hold_irqs
  set $_cyc_found_iser = {*$_cyc_ISER@($_cyc_architecture == 6 ? 1 : 16)}[0]
  set $_cyc_holds_irqs = 1
  set $_cyc_i = 0
  while $_cyc_i < sizeof($_cyc_found_iser) / 4
    set $_cyc_n = $_cyc_found_iser[$_cyc_i] & ~($_cyc_irq >= 0 && $_cyc_irq / 32 == $_cyc_i ? 1U << ($_cyc_irq & 31) : 0U)
    set $_cyc_found_iser[$_cyc_i] = $_cyc_n
    if $_cyc_n
      _cyc_put $_cyc_ICER+$_cyc_i $_cyc_n
    end
    set $_cyc_i++
  end
end

define _cyc_let_irqs_go
  set $_cyc_i = 0
  while $_cyc_holds_irqs && $_cyc_i < sizeof($_cyc_found_iser) / 4
    if $_cyc_found_iser[$_cyc_i]
      _cyc_put $_cyc_ISER+$_cyc_i $_cyc_found_iser[$_cyc_i]
    end
    set $_cyc_i++
  end
  set $_cyc_holds_irqs = 0
end

# Halts the core outside any handler, with nothing pending but what the halt piles up.
define _cyc_halt_in_thread
  _cyc_halt
  set $_cyc_tries = 0
  while !$_cyc_lost && *$_cyc_ICSR & ($_cyc_VECTACTIVE | $_cyc_PENDSTSET | $_cyc_PENDSVSET) && $_cyc_tries++ < 20
    _cyc_set_breakpoint 0 $_cyc_NOWHERE
    _cyc_set_mask 0
    _cyc_put $_cyc_DHCSR $_cyc_DO_RUN
    set $_cyc_resumes++
    _cyc_halt
  end
end

define _cyc_raise
  if $_cyc_poke_address
    _cyc_put $_cyc_poke_address $_cyc_poke_value
  else
    if $_cyc_irq < 0
      _cyc_put $_cyc_ICSR $_cyc_PENDSTSET
    else
      _cyc_put $_cyc_ISPR+$_cyc_irq/32 1U<<$_cyc_irq%32
    end
  end
end

# Raises the interrupt, and runs to its handler. Another interrupt may have the same one.
define _cyc_trigger
  _cyc_halt_in_thread
  if !$_cyc_lost
    _cyc_start_counting
    # A latency is far shorter than a tick.
    set $_cyc_counter = $_cyc_counter == $_cyc_TICKING ? $_cyc_POLLED : $_cyc_counter
  end
  if !$_cyc_lost
    if $_cyc_mask_irq
      _cyc_hold_irqs
    end
    _cyc_raise
    set $_cyc_n = *$_cyc_ICSR
    set $_cyc_was_queued = $_cyc_n & $_cyc_VECTACTIVE || ($_cyc_n >> 12 & 0x1ff) != $_cyc_exception
    set $_cyc_latency_raw = -$_cyc_cycles
    set $_cyc_stops = 0
    _cyc_run_to $_cyc_from $_cyc_ANY_SP
    while !$_cyc_lost && (*$_cyc_ICSR & $_cyc_VECTACTIVE) != $_cyc_exception
      _cyc_step
      _cyc_run_to $_cyc_from $_cyc_ANY_SP
    end
    set $_cyc_latency_raw += $_cyc_cycles
    set $_cyc_latency_stops = $_cyc_stops
    _cyc_let_irqs_go
    _cyc_stop_counting
  end
end

define _cyc_find_vector
  set $_cyc_vectors = {*(unsigned *) *$_cyc_VTOR@($_cyc_architecture == 6 ? 48 : 256)}[0]
  set $_cyc_matches = 0
  set $_cyc_i = 14
  while ++$_cyc_i < sizeof($_cyc_vectors) / 4
    if $_cyc_vectors[$_cyc_i] == $_cyc_from + 1
      set $_cyc_irq = $_cyc_i - 16
      set $_cyc_matches++
    end
  end
  if $_cyc_matches != 1
    printf "cyccnt: that function handles %d interrupts; give an IRQ number\n", $_cyc_matches
    set $_cyc_ok = 0
  end
end

# Sets $_cyc_irq from $_cyc_text; SysTick is -1.
define _cyc_find_irq
  set $_cyc_irq = -1
  _cyc_is SysTick
  if !$_cyc_n
    _cyc_take_address
    if $_cyc_is_address && $_cyc_text[0] != '*'
      set $_cyc_irq = (int) $_cyc_n
    else
      _cyc_find_function
      if $_cyc_ok
        _cyc_find_vector
      end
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
  _cyc_prepare $_cyc_TRIGGER $arg1
  if $_cyc_ok
    _cyc_take_number $arg2
    set $_cyc_poke_address = (unsigned) $_cyc_n
    _cyc_take_number $arg3
    set $_cyc_poke_value = (unsigned) $_cyc_n
    _cyc_take_text $arg0
  end
  if $_cyc_ok
    _cyc_find_irq
  end
  if $_cyc_ok
    set $_cyc_exception = $_cyc_irq + 16
    with trust-readonly-sections off -- set $_cyc_from = ((unsigned *) *$_cyc_VTOR)[$_cyc_exception] & ~1
    _cyc_check_function
  end
  if $_cyc_ok
    _cyc_time
  end
end

define cyc-irq-trigger
  dont-repeat
  if ($argc - 1) * ($argc - 2) * ($argc - 4) * ($argc - 4) > 0
    _cyc_enter _cyc_refuse "cyc-irq-trigger IRQ [N [ADDR VALUE]]" - - -
  else
    if $argc > 2
      _cyc_enter _cyc_irq_trigger $arg0 $arg1 $arg2 $arg3
    else
      if $argc > 1
        _cyc_enter _cyc_irq_trigger $arg0 $arg1 0 0
      else
        _cyc_enter _cyc_irq_trigger $arg0 1 0 0
      end
    end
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

# ---- The counter itself, and settings

define _cyc_need_cyccnt
  _cyc_begin
  if $_cyc_ok && !$_cyc_has_cyccnt
    echo cyccnt: this core has no cycle counter; cyc-measure and cyc-region count with SysTick instead\n
    set $_cyc_ok = 0
  end
end

define _cyc_lap
  _cyc_forget
  _cyc_need_cyccnt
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
  _cyc_enter _cyc_lap - - - -
end
document cyc-lap
Print the cycles that a Cortex-M has counted since the last cyc-lap.
Usage: cyc-lap

For use between your own next, finish and continue. It is the counter's plain
difference, modulo 2^32, with a few cycles for each stop, which cyc-region takes
off. Leaves it in $cyc_last.
end

define _cyc_enable
  _cyc_need_cyccnt
  if $_cyc_ok
    echo The cycle counter is on.\n
  end
end

define cyc-enable
  _cyc_enter _cyc_enable - - - -
end
document cyc-enable
Turn a Cortex-M's cycle counter on, without changing its value.
Usage: cyc-enable

The other cyc- commands do this themselves.
end

# Sets $_cyc_n from a $_cyc_text such as 168MHz or 1.5e8, or to 0.
define _cyc_read_hertz
  set $_cyc_i = $_cyc_length
  if $_cyc_i > 2 && ($_cyc_text[$_cyc_i - 2] | 32) == 'h' && ($_cyc_text[$_cyc_i - 1] | 32) == 'z'
    set $_cyc_i -= 2
  end
  set $_cyc_n = $_cyc_text[$_cyc_i - 1] | 32
  set $_cyc_scale = $_cyc_n == 'k' ? 1e3 : $_cyc_n == 'm' ? 1e6 : $_cyc_n == 'g' ? 1e9 : 1
  set $_cyc_i -= $_cyc_scale > 1
  _cyc_cut 0 $_cyc_i
  # Digits, and at most one point or exponent, which stands between digits.
  set $_cyc_marks = 0
  while $_cyc_i-- > 0
    set $_cyc_n = $_cyc_text[$_cyc_i]
    set $_cyc_marks += $_cyc_n >= '0' && $_cyc_n <= '9' ? 0 : $_cyc_n == '.' ? 1 : $_cyc_n == 'e' ? 4 : 2
  end
  set $_cyc_n = 0
  if $_cyc_marks == 0 || $_cyc_marks == 1 || $_cyc_marks == 4 || $_cyc_marks == 5
    eval "set $_cyc_n = %s * $_cyc_scale + 0.5", $_cyc_part
  end
end

define _cyc_clock
  set $_cyc_ok = 1
  _cyc_take_text $arg0
  if $_cyc_ok && $_cyc_text[0] >= '0' && $_cyc_text[0] <= '9'
    _cyc_read_hertz
  else
    if $_cyc_ok
      _cyc_take_number $arg0
    end
  end
  if $_cyc_ok
    if $_cyc_n >= 1000 && $_cyc_n <= 1e11
      set $_cyc_hz = (long long) $_cyc_n
    else
      printf "cyccnt: %s is no core clock; give one such as 168MHz, 168000000 or SystemCoreClock\n", $_cyc_text
    end
  end
end

define cyc-clock
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-clock HZ\n
  else
    _cyc_enter _cyc_clock $arg0 - - -
  end
end
document cyc-clock
Give the core clock, so that the cyc- commands show times beside cycles.
Usage: cyc-clock HZ

HZ is such as 168MHz or 168000000, or an expression such as SystemCoreClock.
end

# _cyc_choose WORD VARIABLE VALUE: sets the variable, and $_cyc_is_chosen, if $_cyc_text is that word.
define _cyc_choose
  _cyc_is $arg0
  if $_cyc_n
    set $arg1 = $arg2
    set $_cyc_is_chosen = 1
  end
end

define _cyc_take_choice
  set $_cyc_ok = $_cyc_is_chosen = 0
  _cyc_take_text $arg0
end

define _cyc_set_mask_irq
  _cyc_take_choice $arg0
  _cyc_choose auto $_cyc_mask_irq $_cyc_AUTO
  _cyc_choose on $_cyc_mask_irq $_cyc_ON
  _cyc_choose off $_cyc_mask_irq $_cyc_OFF
  if !$_cyc_is_chosen
    echo Usage: cyc-mask-irq auto|on|off\n
  end
end

define cyc-mask-irq
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-mask-irq auto|on|off\n
  else
    _cyc_enter _cyc_set_mask_irq $arg0 - - -
  end
end
document cyc-mask-irq
Choose whether the cyc- commands count interrupts.
Usage: cyc-mask-irq auto|on|off

auto  Own time, without interrupts; a call that waits is timed with its wait.
on    Own time only. A call that needs an interrupt gets it, and is dropped.
off   Elapsed time. Timers run on in a halt, so more interrupts come than usual.

It is auto at first. Unless it is off, cyc-irq-trigger disables the other IRQs
until its own is taken.
end

define _cyc_set_method
  _cyc_take_choice $arg0
  _cyc_choose auto $_cyc_halts_motors 0
  _cyc_choose halt $_cyc_halts_motors 1
  if !$_cyc_is_chosen
    echo Usage: cyc-method auto|halt\n
  end
end

define cyc-method
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-method auto|halt\n
  else
    _cyc_enter _cyc_set_method $arg0 - - -
  end
end
document cyc-method
Choose whether the cyc- commands may halt a chip that drives a motor.
Usage: cyc-method auto|halt

With auto, as at first, they refuse while an STM32's motor-control timer has live
outputs: each halt leaves those at their last duty cycle, with no control loop.
end

define _cyc_set_timeout
  set $_cyc_ok = 1
  _cyc_take_number $arg0
  if $_cyc_n > 0 && $_cyc_n <= 1e6
    set $_cyc_timeout = $_cyc_n
  else
    echo cyccnt: the time-out is a number of seconds above 0 and up to 1000000\n
  end
end

define cyc-timeout
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-timeout SECONDS\n
  else
    _cyc_enter _cyc_set_timeout $arg0 - - -
  end
end
document cyc-timeout
Set how long the cyc- commands wait for each call (10 s at first).
Usage: cyc-timeout SECONDS

gdb has no clock, so this is approximate: a slow probe makes the wait longer.
end

with language c -- _cyc_initialise
with language c -- eval "set confirm %d", $_cyc_confirms
