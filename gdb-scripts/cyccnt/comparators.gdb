# SPDX-License-Identifier: GPL-2.0-or-later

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
