# SPDX-License-Identifier: GPL-2.0-or-later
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

