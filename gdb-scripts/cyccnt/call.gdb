# SPDX-License-Identifier: GPL-2.0-or-later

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
