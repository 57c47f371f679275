# SPDX-License-Identifier: GPL-2.0-or-later
# Running the host from one launch to the next.

# Says what went wrong in a launch, which the runtime does not, and lets the host have its children.
define _twin-close-launch
  eval "pipe _twin-list-failures | cd %s && exec awk -f group.awk", $_twin_dir
  set $_twin_c = 0
  while $_twin_c < $twin_cores
    _twin-load $_twin_c++
    if $_twin_state == $_twin_CRASHED
      eval "_twin-quietly kill inferiors %d", $_twin_inf
    end
  end
  _twin-show-new-findings
  set $twin_cores = 0, $_twin_watch = 0
end

# Runs the host until a launch is held ($twin_cores is then not 0), or until something stops it.
define _twin-run-host
  _twin-load-host
  _twin-select
  set $_twin_stopped = 0
  while !$twin_cores && !$_twin_stopped
    if $_twin_skipping
      _twin-set-trap break -qualified waitpid
    else
      _twin-trap-fork
    end
    set $_twin_expired = 1, $_twin_reaping = 0
    while $_twin_expired && !$_twin_reaping
      _twin-go $twin_patience*1000
    end
    if !$_twin_mark
      set $_twin_stopped = 1
    else
      if $_twin_skipping
        set $_twin_skipping = 0
      else
        _twin-examine-fork
      end
    end
  end
  if $_twin_stopped
    _twin-report-host
  end
end

define _twin-report-host
  if !$_twin_depth
    _twin-show-new-findings
    if !$_twin_seen
      printf "The program ended before that launch of %s.\n", $_twin_kernel
    end
    if $_twin_status < 0
      printf "The program was ended by %s.\n", $_twin_signal_name
    else
      printf "The program exited with status %d.\n", $_twin_status
    end
    _twin-kill
  else
    if $_twin_expired
      printf "The host has waited %g s for cores that run free. twin-continue waits on; ", $twin_patience * 1.0
      printf "`twin-attach %d` adopts them.\n", $_twin_host_pid
    end
    if $_twin_crashed
      printf "The host crashed with %s.\n", $_twin_signal_name
    end
    if $_twin_interrupted
      echo Interrupted in the host.\n
    end
    if $_twin_breakpoint
      printf "The host hit breakpoint %d.\n", $_twin_breakpoint
    end
    eval "frame level %d", $_twin_signal == $_twin_SIGTRAP ? 0 : $_twin_user
  end
end

# The cores of a launch have just been gathered for the user to step.
define _twin-present-launch
  if $twin_lazy == 0 || ($twin_lazy < 0 && !$_twin_heavy)
    _twin-enter-all
  end
  set $_twin_selected = $_twin_cursor
  if $_twin_only
    _twin-load $_twin_selected
    printf "%s is held at %s; the other cores run free.\n", $_twin_name, $_twin_kernel
  else
    set $_twin_text = $twin_cores == 1 ? "core is" : "cores are"
    printf "%d %s held at %s.\n", $twin_cores, $_twin_text, $_twin_kernel
  end
  _twin-show-selected
end

define _twin-start
  _twin-quietly starti
  set $_twin_host = $_inferior
  _twin-list-inferiors
  set $_twin_host_pid = $_twin_host_now
  _twin-note-host
  set $_twin_mode = $_twin_NEXT
  _twin-arm-alarm
  _twin-run-host
  if $twin_cores
    _twin-present-launch
  end
  _twin-disarm-alarm
end

define twin-run
  _twin-need-gdb
  dont-repeat
  set $_twin_ok = $argc == 1
  if $argc == 2
    _twin-check-number $arg1
  end
  if !$_twin_ok
    echo Usage: twin-run KERNEL [LAUNCH], where LAUNCH counts that kernel's launches from 1.\n
    _twin-fail
  end
  _twin-do _twin-reset
  _twin-take-text $arg0
  set $_twin_kernel = $_twin_text
  if $argc == 2
    set $_twin_to_skip = $arg1 - 1
  end
  _twin-do _twin-start
end
document twin-run
Start the program, and hold every core at a kernel's first line.
Usage: twin-run KERNEL [LAUNCH]

KERNEL is the kernel function's name. LAUNCH counts that kernel's launches from 1; earlier
launches run free. Give the program's arguments with `set args`. $twin_cores becomes the
number of cores, $twin_live the number that can still move, $twin_core the selected one.

Look:  twin-cores, twin-core, twin-print, twin-all, twin-why, twin-findings
Data:  twin-tensor, twin-compare, twin-save, twin-queue
Move:  twin-next, twin-step, twin-until, twin-continue, twin-watch
Start: twin-run, twin-only, twin-attach
gdb's own print, backtrace, next and so on work on the selected core; break covers all.
end

define twin-only
  _twin-need-gdb
  dont-repeat
  if $argc != 2
    echo Usage: twin-only KERNEL CORE, where CORE is a fork index from 0 or a name such as AIV_1.\n
    _twin-fail
  end
  _twin-do _twin-reset
  _twin-take-text $arg0
  set $_twin_kernel = $_twin_text
  _twin-take-text $arg1
  set $_twin_only = 1, $_twin_only_core = $_twin_text
  _twin-do _twin-start
end
document twin-only
Start the program, and hold one core at a kernel's first line; the others run free.
Usage: twin-only KERNEL CORE

CORE is a fork index from 0, or a name such as AIV_1. Breakpoints stop that core alone, in
every launch of KERNEL. This is the quick way into a program with much debug information.
end
