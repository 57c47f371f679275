# SPDX-License-Identifier: GPL-2.0-or-later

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
