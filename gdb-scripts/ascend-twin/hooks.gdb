# SPDX-License-Identifier: GPL-2.0-or-later
# gdb's own commands, which move the selected core alone and so could wait for ever.

# _twin-guard MODE MILLISECONDS: before such a command.
define _twin-guard
  if !$_twin_own && $_twin_host_pid
    _twin-sync
    if $twin_live && $_inferior == $_twin_host
      echo The host would wait for ever for the cores that gdb holds. Use twin-continue, or pick a core with twin-core.\n
      _twin-fail
    end
    if $twin_core >= 0
      _twin-load $twin_core
      if $_twin_state == $_twin_CRASHED
        printf "%s has crashed and cannot go on. twin-continue runs the other cores.\n", $_twin_name
        _twin-fail
      end
      if $_twin_state >= $_twin_READY
        _twin-arm-alarm
        _twin-look
        _twin-enter
        set $_twin_mode = $arg0, $_twin_guarded = 1, $_twin_selected = $twin_core
        _twin-set-goal
        _twin-quietly _twin-prepare
        _twin-timer $_twin_pid $arg1
      end
    end
  end
end

# After such a command. If the alarm cut it short, the scheduler finishes it for this one core.
# A hookpost would not do: at a terminal it runs while the core is still running.
define hook-stop
  set $_twin_own = 0
  if $_twin_guarded
    set $_twin_guarded = 0
    _twin-do _twin-after-plain
  end
end

define _twin-after-plain
  _twin-remove-traps
  _twin-look
  if $_twin_signal == $_twin_SIGINT || $_twin_signal == $_twin_SIGTSTP
    _twin-drain
    _twin-load $_twin_selected
    _twin-select
  end
  if $_twin_crashed
    set $_twin_event = -1
    _twin-report-crash
  end
  if $_twin_state == $_twin_EXITED
    set $_twin_statuses[$twin_core] = $_isvoid($_exitcode) ? -1 : $_exitcode
  end
  set $_twin_cut = $_twin_signal == $_twin_SIGURG && $_twin_state >= $_twin_READY, $_twin_impatient = -1
  if $_twin_cut && $_twin_mode != $_twin_UNTIL
    _twin-plan $_twin_selected
    set $_twin_goals[$twin_core] = $_twin_goal, $_twin_origins[$twin_core] = $_twin_origin, $_twin_budgets[$twin_core] = 64
    _twin-schedule
    _twin-load $_twin_selected
  end
  _twin-count
  if $_twin_cut && $_twin_state == $_twin_WAITING
    printf "%s waits for other cores. twin-next and twin-continue move them all.\n", $_twin_name
  end
  if $_twin_cut && $_twin_state == $_twin_BUSY
    printf "%s is still computing: it may be slow, or loop for ever.\n", $_twin_name
  end
  if $_twin_state == $_twin_EXITED
    printf "%s has ended. twin-continue runs the rest of the program.\n", $_twin_name
  end
  if ($_twin_cut || $_twin_state == $_twin_EXITED) && ($twin_live || $_twin_state == $_twin_CRASHED)
    _twin-show-selected
  else
    if $_twin_state >= $_twin_READY
      _twin-show-other-displays
    end
  end
  _twin-disarm-alarm
end

define hook-next
  _twin-guard $_twin_NEXT 500
end
define hook-step
  _twin-guard $_twin_STEP 500
end
define hook-continue
  _twin-guard $_twin_CONTINUE 500
end
define hook-finish
  _twin-guard $_twin_UNTIL $twin_patience*1000
end
define hook-until
  _twin-guard $_twin_UNTIL $twin_patience*1000
end
define hook-advance
  _twin-guard $_twin_UNTIL $twin_patience*1000
end

define hook-quit
  if $_twin_host_pid
    _twin-kill
  end
end
