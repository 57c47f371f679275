# SPDX-License-Identifier: GPL-2.0-or-later
# One core's turn: its goal, and the moves towards it.

# The loaded core begins a step: it is over when the stack is no deeper than now, at the start of another line.
define _twin-set-goal
  set $_twin_goal = 0, $_twin_origin = 0
  if $_twin_mode <= $_twin_STEP
    set $_twin_goal = $_twin_depth - ($_twin_state == $_twin_HELD ? 0 : $_twin_user)
    set $_twin_origin = $_twin_state == $_twin_HELD ? $_twin_line : $_twin_user_line
  end
end

# Sets $_twin_done if the step is over. Beyond the kernel's last line there is no goal but the core's exit.
define _twin-check-goal
  if $_twin_goal && $_twin_state >= $_twin_READY
    if $_twin_depth < $_twin_goal
      set $_twin_goal = $_twin_depth, $_twin_origin = 0
    end
    # A step stays in a function of the user's that it has entered, and runs out of one of Ascend C's.
    if $_twin_mode == $_twin_STEP && $_twin_depth - $_twin_user > $_twin_goal && $_twin_way == $_twin_BY_STEP
      set $_twin_goal = $_twin_depth - $_twin_user, $_twin_origin = 0
    end
    if $_twin_depth < $_twin_kernel_depth || ($_twin_launcher == 0 && !$_twin_kernel_depth)
      set $_twin_goal = 0
    else
      set $_twin_done = !$_twin_expired && \
        ($_twin_way == $_twin_BY_NEXT || ($_twin_way == $_twin_BY_STEP && $_twin_depth <= $_twin_goal))
      set $_twin_done |= $_twin_depth == $_twin_goal && $_twin_line_start && $_twin_line != $_twin_origin
    end
  end
end

# Sets $_twin_command for $_twin_way.
define _twin-choose-command
  set $_twin_command = $_twin_way == $_twin_BY_NEXT ? "next" : $_twin_way == $_twin_BY_STEP ? "step" : \
    $_twin_way == $_twin_BY_FINISH ? "finish" : "signal 0"
end

# Moves the loaded core once towards its goal. Leaving a wait is a move of its own, since that is how progress is seen,
# except in a hasty round.
define _twin-nudge
  set $_twin_was_waiting = $_twin_state == $_twin_WAITING, $_twin_site_before = $_twin_site
  set $_twin_in_wait = $_twin_was_waiting && ($_twin_serving || $_twin_depth - $_twin_wait > $_twin_goal)
  if $_twin_in_wait && (!$_twin_hasty || $_twin_serving)
    set $_twin_way = $_twin_BY_FINISH, $_twin_level = $_twin_wait
  else
    # A cube that `next` has not got off its line may be a Matmul server, which a `step` into its calls shows at once.
    set $_twin_way = !$_twin_goal ? $_twin_BY_RUNNING : $_twin_depth > $_twin_goal ? $_twin_BY_FINISH : \
      $_twin_mode == $_twin_STEP || ($_twin_state == $_twin_BUSY && $_twin_types[$twin_core] == $_twin_CUBE) ? \
      $_twin_BY_STEP : $_twin_BY_NEXT
    set $_twin_level = $_twin_way == $_twin_BY_FINISH ? $_twin_depth - $_twin_goal - 1 : 0
  end
  set $_twin_slice = $_twin_in_wait ? $_twin_wait_slice : $_twin_budget
  if !$_twin_nudges++
    set $_twin_keys[$_twin_slot] = $_twin_key, $_twin_ways[$_twin_slot] = $_twin_way, \
      $_twin_levels[$_twin_slot] = $_twin_level, $_twin_slices[$_twin_slot] = $_twin_slice
  end
  _twin-choose-command
  _twin-move $_twin_slice $_twin_level
end

# Sets $_twin_event to the loaded core, unless another came first, if its last move ended in something to report.
define _twin-check-event
  set $_twin_hit = $_twin_breakpoint && $_twin_breakpoint != $_twin_trap
  # A breakpoint whose commands begin with `silent` leaves no other trace.
  set $_twin_quiet = $_twin_signal == $_twin_SIGTRAP && $_twin_way == $_twin_BY_RUNNING && !$_twin_mark
  if $_twin_crashed
    _twin-report-crash
  end
  if $_twin_changed
    printf "%s changed %#lx from %s to %s at %s.\n", $_twin_name, $_twin_watch, $_twin_old, $_twin_new, \
      $_twin_user_where
  end
  if $_twin_hit
    printf "%s hit breakpoint %d.\n", $_twin_name, $_twin_breakpoint
  end
  if $_twin_interrupted
    echo Interrupted.\n
    set $_twin_halt = 1
  end
  if $_twin_crashed || $_twin_changed || $_twin_hit || $_twin_quiet
    set $_twin_done = 1, $_twin_halt = $_twin_mode >= $_twin_UNTIL
    if $_twin_event < 0
      set $_twin_event = $twin_core, $_twin_event_level = $_twin_crashed || $_twin_changed ? $_twin_user : 0
    end
  end
end

# The loaded core has left a wait or reached its goal, so patience starts afresh.
define _twin-credit
  set $_twin_progress = 1, $_twin_used = 0, $_twin_all_used = 0, $_twin_budget = $_twin_first_slice
end

# The slice ran out. A core that computes gets longer slices, until it has used up the user's patience.
define _twin-charge
  if $_twin_was_waiting && $_twin_site != $_twin_site_before
    _twin-credit
  end
  if $_twin_state == $_twin_WAITING
    set $_twin_progress |= !$_twin_was_waiting
    if $_twin_was_waiting && $_twin_site == $_twin_site_before && $_twin_hasty && $_twin_round == 2
      set $_twin_blocked_site = $_twin_site
    end
    # A wait for cores that gdb does not hold can end at any time.
    if $_twin_was_waiting && $_twin_free
      set $_twin_used += $_twin_slice, $_twin_progress = 1
    end
  else
    set $_twin_used += $_twin_slice, $_twin_all_used += $_twin_slice, $_twin_progress = 1
    set $_twin_budget = $_twin_budget < 256 ? $_twin_budget * 2 : $_twin_budget
  end
  if $_twin_used >= $twin_patience * 1000 || $_twin_all_used >= $twin_patience * 6000
    set $_twin_halt = 1, $_twin_impatient = $twin_core
  end
end

# Gives the loaded core its turn: until it is done, or a slice runs out.
define _twin-turn
  set $_twin_goal = $_twin_goals[$twin_core], $_twin_origin = $_twin_origins[$twin_core]
  set $_twin_budget = $_twin_budgets[$twin_core], $_twin_used = $_twin_spent[$twin_core]
  if !$_twin_budget
    set $_twin_budget = $_twin_first_slice
    if $_twin_parked || $_twin_mode <= $_twin_STEP
      _twin-enter
    end
    _twin-set-goal
  end
  set $_twin_done = $_twin_state < $_twin_READY, $_twin_expired = $_twin_nudges = 0
  while !$_twin_done && !$_twin_expired && !$_twin_halt
    _twin-nudge
    set $_twin_done = $_twin_mark || !$_twin_depth
    if !$_twin_done && !$_twin_interrupted
      _twin-check-goal
    end
    _twin-check-event
    if $_twin_expired && !$_twin_done
      _twin-charge
    else
      if $_twin_was_waiting || $_twin_done
        _twin-credit
      end
    end
  end
  if $_twin_done && $_twin_state == $_twin_BUSY
    set $_twin_states[$twin_core] = $_twin_HELD
  end
  set $_twin_goals[$twin_core] = $_twin_goal, $_twin_origins[$twin_core] = $_twin_origin
  set $_twin_budgets[$twin_core] = $_twin_budget, $_twin_spent[$twin_core] = $_twin_used
  set $_twin_sites[$twin_core] = $_twin_site, $_twin_dues[$twin_core] = !$_twin_done, $_twin_due -= !!$_twin_done
end
