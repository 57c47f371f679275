# SPDX-License-Identifier: GPL-2.0-or-later
# The commands that move all cores.

# Says how the scheduler ended, and leaves a core selected.
define _twin-report
  if $_twin_deadlock
    echo Deadlock: every live core waits, and no wait ends.\n
    _twin-explain
  end
  if $_twin_impatient >= 0
    _twin-load $_twin_impatient
    set $_twin_selected = $twin_core
    if $_twin_state == $_twin_WAITING
      printf "%s has waited %g s for cores that run free. twin-continue waits on; `twin-attach %d` adopts them.\n", \
        $_twin_name, $twin_patience * 1.0, $_twin_host_pid
    else
      printf "%s is still computing: it may be slow, or loop for ever. ", $_twin_name
      printf "twin-continue gives it another %g s ($twin_patience).\n", $twin_patience * 1.0
    end
    _twin-explain
  end
  if !$_twin_deadlock && $_twin_impatient < 0 && ($_twin_mode != $_twin_CONTINUE || $_twin_event < 0)
    eval "pipe _twin-list-places | cd %s && exec awk -f group.awk", $_twin_dir
    _twin-leave-server
  end
  if $twin_live || $_twin_event >= 0
    _twin-show-selected
  else
    echo The launch is over. twin-continue lets the host go on.\n
    _twin-load-host
    _twin-select
  end
end

# A cube that serves Matmul requests has no more lines to show, so the selection moves to a core that has.
define _twin-leave-server
  if $_twin_selected >= 0 && $_twin_event < 0
    _twin-load $_twin_selected
    set $_twin_v = $_twin_state == $_twin_WAITING && $_twin_serving ? 1 : $twin_cores
    while $_twin_v < $twin_cores
      if $_twin_states[($twin_core + $_twin_v) % $twin_cores] == $_twin_HELD
        set $_twin_selected = ($twin_core + $_twin_v) % $twin_cores
        loop_break
      end
      set $_twin_v++
    end
  end
end

# Selects $_twin_selected, or the first live core if that one is gone, and shows its line.
define _twin-show-selected
  set $_twin_state = $_twin_EXITED, $_twin_v = 0
  if $_twin_selected >= 0
    _twin-load $_twin_selected
  end
  while $_twin_state <= $_twin_EXITED && $_twin_v < $twin_cores
    _twin-load $_twin_v++
  end
  _twin-enter
  _twin-select
  set $_twin_level = $_twin_state == $_twin_HELD ? 0 : $_twin_user
  if $twin_core == $_twin_event
    set $_twin_level = $_twin_event_level
  end
  printf "[%s, core %d] ", $_twin_name, $twin_core
  eval "frame level %d", $_twin_level
  display
  _twin-show-other-displays
  set $_twin_level = 0, $_twin_event = -1
end

# gdb shows a display of local variables only in the inferior where it was set, and forgets all displays when an
# inferior comes or goes. This shows them in the others, and brings back those that _twin-sync saw.
define _twin-show-other-displays
  eval "pipe info display | cd %s && exec awk -f displays.awk >displays.gdb", $_twin_dir
  eval "source %s/displays.gdb", $_twin_dir
end

# _twin-display [/FORMAT] EXPR...: for _twin-try, which drops the label, $_twin_text, too if the rest fails.
define _twin-display
  printf "%s = ", $_twin_text
  _twin-join $argc
  eval "output %s", $_twin_args
  echo \n
end

# The body of twin-next, twin-step, twin-until and twin-continue, after $_twin_mode is set.
define _twin-drive
  _twin-arm-alarm
  set $_twin_driving = 1
  while $_twin_driving
    set $_twin_driving = 0
    if $twin_live
      _twin-plan -1
      _twin-schedule
      set $_twin_driving = $_twin_mode == $_twin_CONTINUE && !$twin_live && $_twin_event < 0
      if !$_twin_driving
        _twin-report
      end
    else
      _twin-close-launch
      set $_twin_first_launch = !$_twin_seen
      _twin-run-host
      set $_twin_driving = $twin_cores && $_twin_mode == $_twin_CONTINUE && !$_twin_first_launch
      set $_twin_selected = $_twin_selected < $twin_cores ? $_twin_selected : -1
      if $twin_cores && !$_twin_driving
        _twin-present-launch
      end
    end
  end
  _twin-disarm-alarm
end

define twin-next
  _twin-need-gdb
  _twin-no-arguments twin-next $argc
  _twin-do _twin-begin
  set $_twin_mode = $_twin_NEXT
  _twin-do _twin-drive
end
document twin-next
Move every live core one source line, over calls and through barriers.
Usage: twin-next

A core that needs something which the others have yet to do is left waiting, and finishes
its line in a later step. After a launch's end, it goes to the kernel's next launch.
end

define twin-step
  _twin-need-gdb
  _twin-no-arguments twin-step $argc
  _twin-do _twin-begin
  set $_twin_mode = $_twin_STEP
  _twin-do _twin-drive
end
document twin-step
Move every live core one source line, into calls and through barriers.
Usage: twin-step

Like twin-next, but enters your own functions. It runs through those of Ascend C and of the
C++ library; gdb's own `step` enters them.
end

define twin-until
  _twin-need-gdb
  if !$argc
    echo Usage: twin-until LOCATION, where LOCATION is a line, FILE:LINE or a function.\n
    _twin-fail
  end
  _twin-do _twin-begin-with-cores
  if !$twin_live
    echo The launch is over. twin-continue lets the host go on.\n
    _twin-fail
  end
  set $_twin_mode = $_twin_UNTIL
  _twin-join $argc
  eval "_twin-set-trap break %s", $_twin_args
  _twin-do _twin-drive
end
document twin-until
Run every live core to a location, through barriers.
Usage: twin-until LOCATION

LOCATION is a line, FILE:LINE or a function, as for `break`. A core that never gets there
runs until it ends, or waits for the cores that did. A breakpoint or a crash stops all.
end

define twin-continue
  _twin-need-gdb
  _twin-no-arguments twin-continue $argc
  _twin-do _twin-begin
  set $_twin_mode = $_twin_CONTINUE
  _twin-do _twin-drive
end
document twin-continue
Run all cores to a breakpoint, a crash, a deadlock or the end of the program.
Usage: twin-continue

It goes on through later launches. Cores hit a breakpoint one after another; for one core
only, use `break LOCATION if $twin_core == 3`. The prompt also comes back when a core has
computed for $twin_patience seconds (10) without passing a barrier, and on Ctrl-C.
end
