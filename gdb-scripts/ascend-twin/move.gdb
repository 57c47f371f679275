# SPDX-License-Identifier: GPL-2.0-or-later
# Moving one process for one slice.

# Readies the selected process to run. gdb ties a condition's local variables to the inferior that was selected when
# the condition was set, and fails in any other; so the user's conditions are set again.
define _twin-prepare
  if $_twin_conditions
    eval "source %s/conditions.gdb", $_twin_dir
  end
  if $_twin_watch && $twin_core >= 0
    eval "watch -location *(%s *) %#lx", $_twin_watch_type, $_twin_watch
    set $_twin_watchpoint = $bpnum
  end
end

define _twin-resume
  if $_inferior == $_twin_inf
    select-frame level 0
  else
    eval "inferior %d", $_twin_inf
  end
  if $_twin_level
    eval "up-silently %d", $_twin_level
  end
  _twin-prepare
  _twin-timer $_twin_pid $_twin_slice
  echo @move\n
  set $_twin_own = 1, $_twin_mark = 0
  eval "%s", $_twin_command
  set $_twin_own = 0
  echo \n@moved\n
  # When a core exits, gdb 12 and older select another process.
  if $_inferior != $_twin_inf
    eval "inferior %d", $_twin_inf
  end
  if $_twin_watchpoint
    eval "delete %d", $_twin_watchpoint
    set $_twin_watchpoint = 0
  end
end

define _twin-resume-and-describe
  _twin-resume
  with print address on -- _twin-describe
end

# Sets $_twin_stop to a fingerprint: a hash of why the selected core stopped and of each frame's place, or of its exit
# status. The end of a slice falls anywhere in the innermost function, so that place is left out. Bit 62 keeps it apart
# from an inferior's number.
define _twin-take-fingerprint
  if $_thread
    set $_twin_signal = $_siginfo.si_signo + 0, $_twin_pc = (long long) $pc, $_twin_status = -1
    set $_twin_skipped = $_twin_signal == $_twin_SIGURG ? $_twin_pc : 0, \
      $_twin_stop = ($_twin_kernel_depth * 256ULL + $_siginfo.si_code) * 256 + $_twin_signal
    with backtrace limit unlimited -- frame apply all -q -s \
      set $_twin_stop = ($_twin_stop + ($pc == $_twin_skipped ? 1 : (long long) $pc)) * $_twin_MIX
  else
    set $_twin_signal = $_twin_pc = 0, $_twin_status = $_isvoid($_exitcode) ? -1 : $_exitcode
    set $_twin_stop = ($_twin_status + 2) * $_twin_MIX
  end
  set $_twin_stop = (long long) ($_twin_stop >> 2 | 1ULL << 62)
end

define _twin-describe-stop
  printf "@fingerprint %lld\n", $_twin_stop
  with print address on -- _twin-describe
end

# A move that starts no other program. What gdb says of it goes to a file, which may never be read.
define _twin-resume-unheard
  eval "with logging file %s/said -- with logging overwrite on -- with logging redirect on -- \
    with logging enabled on -- _twin-resume", $_twin_dir
  _twin-take-fingerprint
end

# A move for when no breakpoint or watch can have anything to say. Most cores stop where another just has, and then
# need no backtrace and no awk. If $_twin_moved is set, _twin-imitate has made the move, and only the looking is left.
define _twin-follow
  if !$_twin_moved
    _twin-resume-unheard
  end
  set $_twin_moved = 0
  if $_twin_known_stops[$_twin_stop % $_twin_MAX_CORES] == $_twin_stop
    _twin-recall $_twin_stop
    set $_twin_crashed = $_twin_breakpoint = $_twin_changed = 0
  else
    eval "pipe _twin-describe-stop | trap '' INT; cd %s && exec awk %s said - >reply", $_twin_dir, $_twin_STACK_PROGRAMS
    eval "source %s/reply", $_twin_dir
    set $_twin_known_stops[$_twin_stop % $_twin_MAX_CORES] = $_twin_stack
  end
end

# _twin-move MILLISECONDS LEVEL: runs $_twin_command from that frame for at most one slice, then looks.
define _twin-move
  set $_twin_slice = $arg0, $_twin_level = $arg1
  if $_twin_may_follow && $twin_core >= 0
    _twin-follow
  else
    _twin-parse-stack _twin-resume-and-describe
  end
  set $_twin_level = 0
  set $_twin_expired = $_twin_signal == $_twin_SIGURG
  set $_twin_interrupted = $_twin_signal == $_twin_SIGINT || $_twin_signal == $_twin_SIGTSTP
  _twin-record
end

# _twin-go MILLISECONDS. `signal 0` is `continue` without a signal for the program.
define _twin-go
  set $_twin_command = "signal 0"
  _twin-move $arg0 0
end

# Ctrl-C reaches every process, and each would stop for it later. Resumed now, it stops before it has run at all.
# A core that has yet to enter the kernel is left alone, and _twin-enter takes its signal.
define _twin-drain
  set $_twin_d = -1, $_twin_drained = $twin_core
  while $_twin_d < $twin_cores
    _twin-load-host
    set $_twin_state = $_twin_HELD
    if $_twin_d >= 0
      _twin-load $_twin_d
    end
    if $_twin_state > $_twin_READY || ($_twin_state == $_twin_READY && !$_twin_parked)
      eval "pipe echo | exec sh %s/interrupted.sh %d", $_twin_dir, $_twin_pid
      if !$_shell_exitcode
        _twin-select
        _twin-timer $_twin_pid 20
        _twin-quietly signal 0
      end
    end
    set $_twin_d++
  end
  set $twin_core = $_twin_drained
end
