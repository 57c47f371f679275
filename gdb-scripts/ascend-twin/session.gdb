# SPDX-License-Identifier: GPL-2.0-or-later
# The private folder, the timer, and the start and end of a session.

# Writes the shell and awk programs to a private folder. The shell's only way back into gdb is its exit status.
define _twin-install
  pipe echo | exit $((PPID % 256))
  set $_twin_gdb = $_shell_exitcode
  pipe echo | exit $((PPID / 256 % 256))
  set $_twin_gdb += $_shell_exitcode << 8
  pipe echo | exit $((PPID / 65536))
  set $_twin_gdb += $_shell_exitcode << 16
  # Files are rewritten for every slice, so memory is better than a disk.
  pipe echo | n=0; for top in /dev/shm /dev/shm /dev/shm /tmp /tmp /tmp; do n=$((n + 1)); \
    mkdir -m 700 $top/ascend-twin.$PPID.$n 2>/dev/null && exit $n; done; exit 0
  if !$_shell_exitcode
    echo Cannot make a folder in /dev/shm or /tmp.\n
    _twin-fail
  end
  set $_twin_dir = $_shell_exitcode <= 3 ? "/dev/shm" : "/tmp"
  eval "set $_twin_dir = \"%s/ascend-twin.%d.%d\"", $_twin_dir, $_twin_gdb, $_shell_exitcode
  eval "pipe help _twin-programs | cd %s && awk '/^## /{ file = $2 } file { print > file }' && mkfifo nap", $_twin_dir
  set $_twin_installed = 1
  _twin-list-inferiors
end

# _twin-timer PID MILLISECONDS: SIGURG goes to the process each time it has had that much. PID 0 is nobody.
define _twin-timer
  eval "dump binary value %s/request \"%d %d %d\"", $_twin_dir, ++$_twin_serial, $arg0, $arg1
end

# Sets $_twin_newest, $_twin_running (how many have a process), $_twin_host_now (a pid), and
# $_twin_pid_of[N % $_twin_MAX_CORES] for any other inferior N. Starts the timer if it is not running.
define _twin-list-inferiors
  eval "pipe echo | cd %s && exec sh start-timer.sh $PPID", $_twin_dir
  if $_shell_exitcode
    echo The twin commands need bash, and it could not be started.\n
    _twin-fail
  end
  _twin-parse inferiors _twin-info-inferiors
end

define _twin-info-inferiors
  printf "@known %d %d %d\n", $_twin_newest, $_twin_host, $_twin_MAX_CORES
  info inferiors
end

define _twin-remove-traps
  if $_twin_trap
    eval "_twin-quietly delete %d", $_twin_trap
    set $_twin_trap = 0
  end
  if $_twin_watchpoint
    eval "_twin-quietly delete %d", $_twin_watchpoint
    set $_twin_watchpoint = 0
  end
end

# Catches up with whatever happened since the last twin command: a kill, a detach, a `stepi`, a Ctrl-C half way.
define _twin-sync
  if !$_twin_installed
    _twin-install
  end
  set $_twin_own = 0, $_twin_guarded = 0, $_twin_under_all = 0, $twin_core = -1
  _twin-remove-traps
  eval "pipe info breakpoints | cd %s && exec awk -f conditions.awk >conditions.gdb", $_twin_dir
  set $_twin_conditions = $_shell_exitcode & 1, $_twin_stack = $_twin_stop = $_twin_moved = 0
  set $_twin_known_stops = $_twin_zeros
  # _twin-follow needs gdb's log for itself, and gdb 11 cannot be asked whether the log is in use.
  set $_twin_may_follow = !$_shell_exitcode && !$_twin_watch && $_gdb_major >= 12
  if $_twin_may_follow
    set $_twin_may_follow = !$_gdb_setting("logging enabled")
  end
  eval "pipe info display | exec cat >%s/displayed", $_twin_dir
  _twin-list-inferiors
  if $_twin_host_pid && $_twin_host_now != $_twin_host_pid
    _twin-kill
  end
  set $_twin_s = 0
  while $_twin_s < $twin_cores
    if $_twin_states[$_twin_s] > $_twin_EXITED && !$_twin_pid_of[$_twin_inferiors[$_twin_s] % $_twin_MAX_CORES]
      set $_twin_states[$_twin_s] = $_twin_EXITED
    end
    if $_twin_inferiors[$_twin_s] == $_inferior
      set $twin_core = $_twin_s
    end
    set $_twin_s++
  end
  _twin-count
end

# The first thing that every command on a running program does.
define _twin-begin
  _twin-sync
  if !$_twin_host_pid
    echo No program is under the twin commands. Start one with twin-run or twin-only, or adopt one with twin-attach.\n
    _twin-fail
  end
  if $_twin_forking
    echo The launch was interrupted while its cores were being gathered. Start again with twin-run.\n
    _twin-fail
  end
  if $twin_core >= 0
    _twin-load $twin_core
    if $_twin_state >= $_twin_READY
      _twin-look
      _twin-identify
    end
  end
  set $_twin_selected = $twin_core
end

define _twin-begin-with-cores
  _twin-begin
  if !$twin_cores
    echo The host is between launches, so there are no cores. twin-continue runs it on.\n
    _twin-fail
  end
end

define _twin-count
  set $twin_live = 0, $_twin_free = 0, $_twin_n = 0
  while $_twin_n < $twin_cores
    set $twin_live += $_twin_states[$_twin_n] >= $_twin_READY, $_twin_free += $_twin_states[$_twin_n++] == $_twin_FREE
  end
end

# Tells the shell programs which process the host is.
define _twin-note-host
  eval "pipe echo | echo %d %d >%s/host.pid", $_twin_host_pid, !$_twin_attached, $_twin_dir
  set $_twin_text = $_twin_attached ? "adopt" : "start"
  eval "pipe echo | exec sh %s/findings.sh %s %d", $_twin_dir, $_twin_text, $_twin_host_pid
end

# Ends the session's processes, and removes the files that they leave.
define _twin-kill
  _twin-list-inferiors
  set $_twin_k = $_twin_newest
  while $_twin_k >= $_twin_first && $_twin_k > $_twin_newest - $_twin_MAX_CORES
    if $_twin_pid_of[$_twin_k % $_twin_MAX_CORES]
      eval "_twin-quietly with confirm off -- kill inferiors %d", $_twin_k
    end
    set $_twin_k--
  end
  if $_twin_host_now == $_twin_host_pid
    eval "_twin-quietly with confirm off -- kill inferiors %d", $_twin_host
  end
  eval "pipe echo | cd %s && exec sh sweep.sh", $_twin_dir
  set $_twin_host_pid = 0, $twin_cores = 0, $twin_live = 0, $twin_core = -1, $_twin_watch = 0
end

# Clears the way for a new session, in the inferior that the last one began in.
define _twin-reset
  _twin-sync
  # Each inferior has its own arguments, and a `set args` made in a core is meant for the program.
  eval "pipe show args | cd %s && exec awk -f arguments.awk >arguments.gdb", $_twin_dir
  if $_twin_host_pid
    _twin-kill
  end
  _twin-list-inferiors
  if $_twin_host
    eval "_twin-quietly inferior %d", $_twin_host
    eval "source %s/arguments.gdb", $_twin_dir
  end
  set $_twin_host = $_inferior, $_twin_first = $_twin_newest + 1
  set $_twin_forking = 0, $_twin_attached = 0, $_twin_only = 0, $_twin_skipping = 0, $_twin_seen = 0, $_twin_to_skip = 0
  set $_twin_level = 0, $_twin_kernel_depth = 0, $_twin_warned = 0
  set non-stop off
  # An asynchronous gdb polls once for each inferior, and each poll compares every inferior with every thread.
  if !$_twin_running
    maintenance set target-async off
  end
  set schedule-multiple off
  set follow-fork-mode parent
  # Off only while a launch forks: gdb cannot hold the child of the vfork inside a host's system() or popen().
  set detach-on-fork on
  # Or else every stop of one core takes every core's breakpoints out and puts them back.
  set breakpoint always-inserted on
  _twin-quietly handle SIGURG nostop noprint nopass
  _twin-quietly handle SIGINT SIGTSTP stop print nopass
end

# A catchpoint, unlike `handle`, can stop without a word. The user's `delete` may have taken the last one.
define _twin-arm-alarm
  eval "pipe info breakpoints %d | exec grep -q SIGURG", $_twin_alarm ? $_twin_alarm : 1
  if $_shell_exitcode || !$_twin_alarm
    _twin-quietly _twin-make-alarm
  end
  eval "enable %d", $_twin_alarm
end

# In the host, which outlives the cores: a breakpoint goes with the inferior that it was made in.
define _twin-make-alarm
  set $_twin_back = $_inferior
  eval "inferior %d", $_twin_host
  catch signal SIGURG
  set $_twin_alarm = $bpnum
  commands
    silent
  end
  eval "inferior %d", $_twin_back
end

define _twin-disarm-alarm
  _twin-timer 0 0
  eval "disable %d", $_twin_alarm
  _twin-remove-traps
  _twin-count
end
