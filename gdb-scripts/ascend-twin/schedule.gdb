# SPDX-License-Identifier: GPL-2.0-or-later
# Rounds of turns, until all cores are done or none can go on.

# Cores that begin a turn alike mostly end it alike, and gdb takes longer to work a turn out than to make it. So
# $_twin_key is a hash of all that decides core $_twin_i's first move. If another core of this round had that key, this
# makes the same move; and if one also stopped in the same place with its turn over, this copies its row of the table.
define _twin-imitate
  set $twin_core = $_twin_i, $_twin_inf = $_twin_inferiors[$_twin_i], $_twin_pid = $_twin_pids[$_twin_i], \
    $_twin_way = $_twin_ways[$_twin_slot], $_twin_level = $_twin_levels[$_twin_slot], \
    $_twin_slice = $_twin_slices[$_twin_slot]
  _twin-choose-command
  _twin-resume-unheard
  set $_twin_outcome = $_twin_key ^ $_twin_stop, $_twin_j = $_twin_models[$_twin_outcome % $_twin_MAX_CORES], \
    $_twin_moved = $_twin_outcomes[$_twin_outcome % $_twin_MAX_CORES] != $_twin_outcome, $_twin_level = 0
  if !$_twin_moved
    set $_twin_states[$_twin_i] = $_twin_states[$_twin_j], $_twin_stacks[$_twin_i] = $_twin_stop, \
      $_twin_due -= !($_twin_dues[$_twin_i] = $_twin_dues[$_twin_j])
    if $_twin_dues[$_twin_i]
      set $_twin_goals[$_twin_i] = $_twin_goals[$_twin_j], $_twin_origins[$_twin_i] = $_twin_origins[$_twin_j], \
        $_twin_budgets[$_twin_i] = $_twin_budgets[$_twin_j], $_twin_spent[$_twin_i] = $_twin_spent[$_twin_j], \
        $_twin_sites[$_twin_i] = $_twin_sites[$_twin_j]
    else
      set $_twin_all_used = 0, $_twin_statuses[$_twin_i] = $_twin_status
    end
  end
end

# Gives core $_twin_i its turn, by imitation if it can.
define _twin-serve
  set $_twin_key = $_twin_stacks[$_twin_i] * $_twin_MIX + ($_twin_goals[$_twin_i] << 32) + $_twin_origins[$_twin_i], \
    $_twin_key = $_twin_key * $_twin_MIX + ($_twin_budgets[$_twin_i] << 48) + ($_twin_spent[$_twin_i] << 8), \
    $_twin_key = (long long) (($_twin_key + $_twin_states[$_twin_i]) * $_twin_MIX >> 2), \
    $_twin_slot = $_twin_key % $_twin_MAX_CORES
  set $_twin_imitates = $_twin_may_follow && $_twin_states[$_twin_i] > $_twin_READY && \
    $_twin_keys[$_twin_slot] == $_twin_key
  if $_twin_imitates
    _twin-imitate
  end
  if $_twin_moved || !$_twin_imitates
    _twin-load $_twin_i
    _twin-turn
    if $_twin_may_follow && $_twin_nudges == 1 && $_twin_stack == $_twin_stop && $_twin_event < 0 && !$_twin_free
      set $_twin_outcome = $_twin_key ^ $_twin_stop, $_twin_models[$_twin_outcome % $_twin_MAX_CORES] = $_twin_i, \
        $_twin_outcomes[$_twin_outcome % $_twin_MAX_CORES] = $_twin_outcome
      # This core ended up in a wait, so its like need no more time than a waiting core does.
      if !$_twin_done && $_twin_wait_slice < $_twin_slice
        set $_twin_slices[$_twin_slot] = $_twin_wait_slice
      end
    end
  end
end

# _twin-plan CORE: makes that core due for a turn, or all for -1. A budget of 0 means that a core has no goal yet.
define _twin-plan
  set $_twin_first_slice = $_twin_mode <= $_twin_STEP ? 3 : 1
  set $_twin_event = -1, $_twin_impatient = -1, $_twin_halt = 0, $_twin_interrupted = 0, $_twin_all_used = 0
  set $_twin_goals = $_twin_origins = $_twin_budgets = $_twin_spent = $_twin_sites = $_twin_dues = $_twin_zeros
  set $_twin_due = 0, $_twin_p = 0
  while $_twin_p < $twin_cores
    if $_twin_states[$_twin_p] >= $_twin_READY && ($arg0 < 0 || $arg0 == $_twin_p)
      set $_twin_dues[$_twin_p] = 1, $_twin_due++
    end
    set $_twin_p++
  end
end

# Gives turns, round after round, until every core is done, something happens, or no wait ends. The verdict of a
# deadlock takes two more rounds with long slices, for a runtime that looks at its flags only now and then.
#
# A barrier that works takes about three rounds, so the second to the fourth are hasty: a core goes from its wait to its
# goal in one move, and in the second, one core that stays in a wait stands for all that wait at the same call. Such a
# round can miss progress, so it never counts towards a verdict.
define _twin-schedule
  set $_twin_idle = 0, $_twin_stuck = 0, $_twin_round = 0, $_twin_hasty = 0
  while $_twin_due && !$_twin_halt && !$_twin_stuck
    set $_twin_progress = 0, $_twin_t = 0, $_twin_blocked_site = -1, $_twin_round++
    set $_twin_keys = $_twin_ways = $_twin_levels = $_twin_slices = $_twin_outcomes = $_twin_models = $_twin_zeros
    set $_twin_wait_slice = $_twin_free ? 100 : $_twin_idle < 2 ? 1 : 2 + 200 / $_twin_due
    while $_twin_t < $twin_cores && !$_twin_halt
      set $_twin_i = ($_twin_cursor + $_twin_t++) % $twin_cores
      if $_twin_dues[$_twin_i] && $_twin_sites[$_twin_i] != $_twin_blocked_site
        _twin-serve
      end
    end
    set $_twin_idle = $_twin_progress || $_twin_hasty ? 0 : $_twin_idle + 1
    set $_twin_hasty = $_twin_progress && $_twin_round < 4 && !$_twin_free
    _twin-count
    set $_twin_stuck = $_twin_idle >= ($_twin_due == $twin_live ? 4 : 2)
  end
  set $_twin_deadlock = $_twin_stuck && $_twin_due == $twin_live
  if $_twin_interrupted
    _twin-drain
  end
  if $_twin_event >= 0
    set $_twin_selected = $_twin_event, $_twin_cursor = ($_twin_event + 1) % $twin_cores
  end
end
