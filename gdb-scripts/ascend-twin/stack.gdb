# SPDX-License-Identifier: GPL-2.0-or-later
# Loading one process, and reading its stack.

# _twin-load CORE: makes it the one that the commands below work on, and recalls its stack. It is not yet selected.
define _twin-load
  set $twin_core = $arg0, $_twin_level = 0
  set $_twin_inf = $_twin_inferiors[$twin_core], $_twin_pid = $_twin_pids[$twin_core]
  set $_twin_state = $_twin_states[$twin_core]
  _twin-name
  if $_twin_state > $_twin_READY || $_twin_state == $_twin_CRASHED
    _twin-recall $_twin_stacks[$twin_core]
  end
end

# _twin-recall STACK: a stack goes by its inferior's number, or by its fingerprint if cores share it.
define _twin-recall
  if $_twin_stack != $arg0
    eval "source %s/stack.%lld", $_twin_dir, $arg0
  end
end

define _twin-load-host
  set $twin_core = -1, $_twin_inf = $_twin_host, $_twin_pid = $_twin_host_pid, $_twin_level = 0
end

define _twin-select
  if $_inferior != $_twin_inf
    eval "_twin-quietly inferior %d", $_twin_inf
  end
end

define _twin-describe
  printf "@stack %d %d %d\n", $_twin_inf, $twin_core >= 0 ? $_twin_kernel_depth : 0, \
    $twin_core >= 0 && $_twin_types[$twin_core] == $_twin_CUBE
  if $_thread
    printf "@signal %d\n", $_siginfo.si_signo
    printf "@pc %#lx\n", $pc
    backtrace -no-filters -frame-arguments none -frame-info location 1
    echo @frames\n
    with filename-display absolute -- with backtrace limit unlimited -- \
      backtrace -no-filters -frame-arguments presence -frame-info location-and-address
  end
end

define _twin-select-and-describe
  if $_inferior != $_twin_inf
    eval "inferior %d", $_twin_inf
  end
  with print address on -- _twin-describe
end

define _twin-record
  if $twin_core >= 0
    if $_twin_state != $_twin_CRASHED && ($_twin_state != $_twin_READY || $_twin_in_kernel)
      set $_twin_state = $_twin_wait >= 0 ? $_twin_WAITING : $_twin_signal == $_twin_SIGTRAP ? $_twin_HELD : $_twin_BUSY
    end
    if $_twin_crashed
      set $_twin_state = $_twin_CRASHED
      eval "set $_twin_crash_%d = $_twin_signal_name", $twin_core
    end
    if !$_twin_depth
      set $_twin_state = $_twin_EXITED
    end
    if $_twin_status >= 0
      set $_twin_statuses[$twin_core] = $_twin_status
    end
    set $_twin_states[$twin_core] = $_twin_state, $_twin_stacks[$twin_core] = $_twin_stack
    if $_twin_in_kernel && !$_twin_entry && !$_twin_named
      set $_twin_named = 1, $_twin_entry_name = $_twin_kernel_frame
    end
  end
end

# Selects the process and reads its stack. stack.awk lists the variables that this sets.
define _twin-look
  _twin-parse-stack _twin-select-and-describe
  _twin-record
end
