# SPDX-License-Identifier: GPL-2.0-or-later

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
