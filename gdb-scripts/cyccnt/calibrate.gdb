# SPDX-License-Identifier: GPL-2.0-or-later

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
