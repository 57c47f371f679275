# SPDX-License-Identifier: GPL-2.0-or-later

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
