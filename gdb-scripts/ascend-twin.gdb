# SPDX-License-Identifier: GPL-2.0-or-later
#
# Debugs all cores of an Ascend C program built for the CPU as one program. Start with `help twin-run`.
#
# The runtime forks one process for each core. gdb holds them all, and runs one at a time for a short slice, so that
# a core that waits for the others cannot block the session. Nothing is written into the program.
#
# gdb's language cannot read text and has no clock. So short awk programs turn gdb's own output into `set` commands,
# and a shell loop ends each slice with SIGURG, which a process ignores if it ever gets one. Those programs stand at
# the end of this file.
#
# Names that start with _twin are private. All variables are global, so each loop has a counter of its own.

# Seconds that a core may compute without passing a barrier before the prompt comes back.
init-if-undefined $twin_patience = 10
# 1: a core enters the kernel when it is first needed. 0: at once. -1: whichever suits the debug information.
init-if-undefined $twin_lazy = -1

# A start-up file may have loaded this already, and gdb would ask about each command that it redefines.
set $_twin_confirms = $_gdb_setting("confirm")
set confirm off

init-if-undefined $twin_cores = 0
init-if-undefined $twin_live = 0
init-if-undefined $twin_core = -1

# A core's states. READY still sits at its fork; BUSY was interrupted while it computed; FREE runs outside gdb.
set $_twin_FREE = 0
set $_twin_EXITED = 1
set $_twin_CRASHED = 2
set $_twin_READY = 3
set $_twin_HELD = 4
set $_twin_BUSY = 5
set $_twin_WAITING = 6

# More cores than any launch has.
set $_twin_MAX_CORES = 256
# Up to this many, forking with the libraries in place is quicker than _twin-fork-many.
set $_twin_FEW_CORES = 12
set $_twin_row = "0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL"
eval "set $_twin_row = \"%s,%s,%s,%s\"", $_twin_row, $_twin_row, $_twin_row, $_twin_row
eval "set $_twin_zeros = {%s,%s,%s,%s}", $_twin_row, $_twin_row, $_twin_row, $_twin_row

# The table of cores, one array for each field. gdb searches its variables one by one, so there must be few of them.
init-if-undefined $_twin_states = $_twin_zeros
init-if-undefined $_twin_inferiors = $_twin_zeros
init-if-undefined $_twin_pids = $_twin_zeros
init-if-undefined $_twin_types = $_twin_zeros
init-if-undefined $_twin_blocks = $_twin_zeros
init-if-undefined $_twin_indices = $_twin_zeros
init-if-undefined $_twin_statuses = $_twin_zeros
init-if-undefined $_twin_stacks = $_twin_zeros

set $_twin_NEXT = 1
set $_twin_STEP = 2
set $_twin_UNTIL = 3
set $_twin_CONTINUE = 4

# The ways to move a core once.
set $_twin_BY_RUNNING = 0
set $_twin_BY_FINISH = 1
set $_twin_BY_LINE = 2

# An odd number with mixed bits, for hashes.
set $_twin_MIX = 0x9e3779b97f4a7c15ULL

# Linux gives these the same numbers on x86-64 and aarch64.
set $_twin_SIGINT = 2
set $_twin_SIGTRAP = 5
set $_twin_SIGTSTP = 20
set $_twin_SIGURG = 23

init-if-undefined $_twin_installed = 0
init-if-undefined $_twin_host = 0
init-if-undefined $_twin_newest = 0
init-if-undefined $_twin_host_pid = 0
init-if-undefined $_twin_serial = 0
init-if-undefined $_twin_alarm = 0
init-if-undefined $_twin_trap = 0
init-if-undefined $_twin_watch = 0
init-if-undefined $_twin_watchpoint = 0
init-if-undefined $_twin_own = 0
init-if-undefined $_twin_guarded = 0
init-if-undefined $_twin_heavy = 0
init-if-undefined $_twin_mark = 0
init-if-undefined $_twin_event = -1

# ---------------------------------------------------------------------------------------------------------------------
# What the language lacks

# Aborts the command, and any script around it, after the caller has said why. gdb has no `error` command, and
# every error that can be provoked has misleading words; an interrupt has only "Quit".
define _twin-fail
  pipe echo | kill -INT $PPID
  set $_twin_f = 100000
  while $_twin_f--
    echo
  end
  _twin-refused
end

# $_twin_words_N is the text "$arg0 $arg1 ..." for N arguments. `eval` expands it inside a command, quotes and all.
set $_twin_MAX_WORDS = 40
set $_twin_words_1 = "$arg0"
set $_twin_word = 1
while $_twin_word < $_twin_MAX_WORDS
  eval "set $_twin_words_%d = \"%s $arg%d\"", $_twin_word + 1, $_twin_words_1, $_twin_word
  eval "set $_twin_words_1 = $_twin_words_%d", ++$_twin_word
end
set $_twin_words_1 = "$arg0"

define _twin-join
  if $arg0 > $_twin_MAX_WORDS
    printf "A twin command takes at most %d words.\n", $_twin_MAX_WORDS
    _twin-fail
  end
  set $_twin_args = $_twin_words_$arg0
end

define _twin-succeed
  _twin-join $argc
  eval "%s", $_twin_args
  set $_twin_ok = 1
end

# _twin-try COMMAND...: runs it in frame $_twin_level and sets $_twin_ok. An error is swallowed.
define _twin-try
  set $_twin_ok = 0
  _twin-join $argc
  eval "frame apply level %d -q -s _twin-succeed %s", $_twin_level, $_twin_args
end

define _twin-quietly
  _twin-join $argc
  eval "pipe -d @twin@ -- %s @twin@ trap '' INT; exec cat >/dev/null", $_twin_args
end

# _twin-parse PROGRAM COMMAND: the awk program turns the command's output into gdb commands, which are then run.
define _twin-parse
  eval "pipe $arg1 | trap '' INT; cd %s && exec awk -f common -f $arg0 >reply", $_twin_dir
  eval "source %s/reply", $_twin_dir
end

# _twin-do COMMAND...: runs the body of a public command.
define _twin-do
  _twin-join $argc
  eval "with pagination off -- with confirm off -- %s", $_twin_args
end

# ---------------------------------------------------------------------------------------------------------------------
# The session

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
  eval "pipe echo | cd %s && exec sh start $PPID", $_twin_dir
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
  set $_twin_own = 0, $_twin_guarded = 0, $twin_core = -1
  _twin-remove-traps
  eval "pipe info breakpoints | cd %s && exec awk -f conditions >conditions.gdb", $_twin_dir
  set $_twin_conditions = $_shell_exitcode & 1, $_twin_stack = $_twin_stop = $_twin_moved = 0
  set $_twin_known_stops = $_twin_zeros
  set $_twin_may_follow = !$_shell_exitcode && !$_twin_watch && !$_gdb_setting("logging enabled")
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

# Ends the session's processes. Cores that run free are in the host's process group.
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
  if !$_twin_attached
    eval "pipe echo | test -e /proc/%d || kill -KILL -%d 2>/dev/null", $_twin_host_pid, $_twin_host_pid
  end
  set $_twin_host_pid = 0, $twin_cores = 0, $twin_live = 0, $twin_core = -1, $_twin_watch = 0
end

# Clears the way for a new session, in the inferior that the last one began in.
define _twin-reset
  _twin-sync
  # Each inferior has its own arguments, and a `set args` made in a core is meant for the program.
  eval "pipe show args | cd %s && exec awk -f arguments >arguments.gdb", $_twin_dir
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

# ---------------------------------------------------------------------------------------------------------------------
# One process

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
  printf "@stack %d %d\n", $_twin_inf, $twin_core >= 0 ? $_twin_kernel_depth : 0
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

# `source` makes two system calls for each character, so what is read for every move holds values without names.
define _twin-take-stack
  set $_twin_depth = $arg0, $_twin_wait = $arg1, $_twin_source = $arg2, $_twin_user = $arg3, $_twin_line = $arg4, \
    $_twin_user_line = $arg5, $_twin_line_start = $arg6, $_twin_launcher = $arg7, $_twin_in_kernel = $arg8, \
    $_twin_has_flag = $arg9, $_twin_site = $arg10, $_twin_where = $arg11, $_twin_user_where = $arg12, \
    $_twin_kernel_frame = $arg13, $_twin_flag_text = $arg14, $_twin_soft = $arg15, $_twin_stack = $arg16
end

define _twin-take-move
  set $_twin_signal = $arg0, $_twin_pc = $arg1, $_twin_status = $arg2, $_twin_crashed = $arg3, \
    $_twin_breakpoint = $arg4, $_twin_changed = $arg5, $_twin_reaping = $arg6, $_twin_signal_name = $arg7, \
    $_twin_old = $arg8, $_twin_new = $arg9
end

# Selects the process and reads its stack. The program "stack" below lists the variables that this sets.
define _twin-look
  _twin-parse stack _twin-select-and-describe
  _twin-record
end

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
    eval "pipe _twin-describe-stop | trap '' INT; cd %s && exec awk -f common -f stack said - >reply", $_twin_dir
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
    _twin-parse stack _twin-resume-and-describe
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
      eval "pipe echo | exec sh %s/interrupted %d", $_twin_dir, $_twin_pid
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

# ---------------------------------------------------------------------------------------------------------------------
# Who is who

# Learns the shape of the launch from the selected process, a core that is past set_core_type.
define _twin-read-shape
  set $_twin_level = 0, $_twin_count = 0, $_twin_per_block = 0, $_twin_type = 0
  _twin-try set $_twin_count = *(int *) &g_processNum, $_twin_per_block = $_twin_count / *(long long *) &block_num, \
    $_twin_type = *(int *) &g_coreType, $_twin_index = *(long long *) &block_idx + *(int *) &sub_block_idx + \
    *(int *) &g_taskRation
  set $_twin_known = $_twin_ok && $_twin_per_block > 0
  if !$_twin_known && !$_twin_warned
    echo The runtime's symbols are unknown, so cores are named by fork order, and their blocks are not shown.\n
    set $_twin_warned = 1
  end
  set $_twin_only_type = $_twin_known ? $_twin_type : 0
end

# Sets $_twin_name for core $twin_core. The runtime's types are 0 for a coupled core, 1 for a cube and 2 for a vector.
define _twin-name
  if $_twin_types[$twin_core]
    eval "set $_twin_name = \"AI%c_%d\"", $_twin_types[$twin_core] == 1 ? 'C' : 'V', $_twin_indices[$twin_core]
  else
    eval "set $_twin_name = \"CORE_%d\"", $twin_core
  end
end

define _twin-store-identity
  set $_twin_types[$twin_core] = $_twin_type, $_twin_blocks[$twin_core] = $_twin_block
  set $_twin_indices[$twin_core] = $_twin_index
  _twin-name
end

# Enters core $twin_core in the table, as FREE, with the identity that the fork order implies.
define _twin-enrol
  set $_twin_states[$twin_core] = $_twin_FREE, $_twin_statuses[$twin_core] = -1
  set $_twin_inferiors[$twin_core] = 0, $_twin_pids[$twin_core] = 0
  set $_twin_type = 0, $_twin_block = -1, $_twin_index = -1
  if $_twin_known
    set $_twin_block = $twin_core / $_twin_per_block, $_twin_place = $twin_core % $_twin_per_block
    set $_twin_type = $_twin_per_block == 1 ? $_twin_only_type : $_twin_place ? 2 : 1
    set $_twin_index = $_twin_place ? $_twin_block * ($_twin_per_block - 1) + $_twin_place - 1 : $_twin_block
  end
  _twin-store-identity
end

# _twin-hold INFERIOR: core $twin_core is that inferior.
define _twin-hold
  set $_twin_states[$twin_core] = $_twin_READY, $_twin_inferiors[$twin_core] = $arg0
  set $_twin_pids[$twin_core] = $_twin_pid_of[($arg0) % $_twin_MAX_CORES]
end

define _twin-read-identity
  set $_twin_type = *(int *) &g_coreType, $_twin_block = *(long long *) &block_idx, $_twin_sub = *(int *) &sub_block_idx
  set $_twin_index = $_twin_type == 2 ? $_twin_block * *(int *) &g_taskRation + $_twin_sub : $_twin_block
end

# The selected core's own word replaces what its place implied. Before the kernel, its globals hold plausible zeros.
define _twin-identify
  if $_twin_known && $_twin_in_kernel
    _twin-read-identity
    _twin-store-identity
  end
end

# _twin-find CORE: sets $_twin_found to the index of the core with that index or name, or says so and sets -1.
define _twin-find
  set $_twin_asker = $twin_core
  eval "pipe _twin-list-names $arg0 | cd %s && exec awk -f find >reply", $_twin_dir
  eval "source %s/reply", $_twin_dir
  set $twin_core = $_twin_asker
end

define _twin-list-names
  echo $arg0\n
  set $twin_core = 0
  while $twin_core < $twin_cores
    _twin-name
    printf "%s\n", $_twin_name
    set $twin_core++
  end
end

# ---------------------------------------------------------------------------------------------------------------------
# The host and its launches

define _twin-note-libraries
  eval "pipe info sharedlibrary | exec cat >%s/libraries", $_twin_dir
end

# _twin-set-trap COMMAND...: the one breakpoint of our own. Its condition tells its hits from the user's.
define _twin-set-trap
  _twin-remove-traps
  _twin-join $argc
  eval "_twin-quietly with breakpoint pending off -- %s if ($_twin_mark = 1)", $_twin_args
  set $_twin_trap = $bpnum
end

define _twin-trap-fork
  _twin-remove-traps
  _twin-quietly catch fork
  set $_twin_trap = $bpnum
  eval "_twin-quietly condition %d ($_twin_mark = 1)", $_twin_trap
end

# Runs the host to the trap in the midst of a launch, where nothing else may stop it.
define _twin-hurry-host
  _twin-load-host
  set $_twin_mark = 0, $_twin_depth = 1, $_twin_crashed = 0
  while !$_twin_mark
    if !$_twin_depth || $_twin_crashed
      echo The host failed while it forked the cores.\n
      _twin-fail
    end
    _twin-go 1000
  end
  _twin-remove-traps
end

# The host stands at a fork. Keeps the child, and loads it. The language stops gdb from reading its debug information.
define _twin-keep-child
  _twin-remove-traps
  _twin-load-host
  _twin-select
  _twin-quietly with language c++ -- with detach-on-fork off -- stepi
  _twin-list-inferiors
  set $_twin_inf = $_twin_newest
  set $_twin_pid = $_twin_pid_of[$_twin_inf % $_twin_MAX_CORES]
end

define _twin-release
  if $_twin_depth
    _twin-select
    _twin-quietly detach
  end
  _twin-load-host
  _twin-select
end

# Runs the loaded child to the trap. Sets $_twin_mark, unless it ends, waits or computes for a second first.
define _twin-probe
  set $_twin_tries = 50
  while $_twin_tries--
    _twin-go 20
    if $_twin_mark || !$_twin_depth || $_twin_crashed || $_twin_wait >= 0
      loop_break
    end
  end
  _twin-remove-traps
end

# Sets $_twin_is_core: the loaded child gets as far as the call before every kernel, or the runtime has no such call.
define _twin-probe-runtime
  set $_twin_is_core = 1
  _twin-try _twin-set-trap break -qualified set_ffts_base_addr
  if $_twin_ok
    _twin-probe
    set $_twin_is_core = $_twin_mark
  end
end

# Sets $_twin_wanted: the loaded child runs the user's kernel.
define _twin-probe-kernel
  eval "_twin-try _twin-set-trap break %s", $_twin_kernel
  if !$_twin_ok
    printf "The program has no function %s. `info functions REGEX` lists those that it has.\n", $_twin_kernel
    _twin-kill
    _twin-fail
  end
  _twin-probe
  set $_twin_wanted = $_twin_mark
end

# The host stands at a fork. Holds the cores if that begins a launch that we want, and else lets it pass.
define _twin-examine-fork
  set $_twin_forking = 1, $_twin_entry = 0, $_twin_named = 0
  set $_twin_kernel_depth = $_twin_depth - $_twin_source + 1
  _twin-note-libraries
  _twin-keep-child
  # What gdb spends on the first child's debug information, it would spend on every other.
  eval "pipe echo | exec sh %s/effort start $PPID", $_twin_dir
  _twin-probe-runtime
  set $_twin_wanted = $_twin_is_core, $_twin_launched = $_twin_is_core && $_twin_ok
  set $_twin_parked = $_twin_mode != $_twin_CONTINUE || $_twin_only || !$_twin_seen
  if $_twin_is_core && $_twin_parked && !$_twin_attached
    _twin-probe-kernel
    set $_twin_launched |= $_twin_wanted
    if $_twin_wanted
      set $_twin_entry = $_twin_pc, $_twin_kernel_depth = $_twin_depth, $_twin_entry_where = $_twin_where
    end
  end
  eval "pipe echo | exec sh %s/effort check $PPID", $_twin_dir
  set $_twin_heavy |= $_shell_exitcode
  if $_twin_wanted && $_twin_to_skip
    set $_twin_to_skip--, $_twin_wanted = 0
  end
  # A later launch that lacks twin-only's core runs free.
  if $_twin_wanted && $_twin_only && $_twin_seen
    _twin-read-shape
    set $_twin_wanted = !$_twin_known || $_twin_only_index < $_twin_count
  end
  if $_twin_wanted
    _twin-gather
  else
    _twin-release
    set $_twin_skipping = $_twin_launched
  end
  set $_twin_forking = 0
end

define _twin-enrol-all
  if $_twin_count > $_twin_MAX_CORES
    printf "This launch has %d cores, and the twin commands hold at most %d.\n", $_twin_count, $_twin_MAX_CORES
    _twin-fail
  end
  set $twin_cores = $_twin_count, $twin_core = 0
  while $twin_core < $twin_cores
    _twin-enrol
    set $twin_core++
  end
end

# A breakpoint on a name is looked up in every inferior at each fork, so where the number of forks is known, count them.
define _twin-fork-all
  if !$_twin_known
    _twin-set-trap break -qualified waitpid
    _twin-hurry-host
  end
  if $_twin_known && $_twin_count > 1
    _twin-load-host
    _twin-select
    _twin-trap-fork
    set $_twin_forks = 1
    eval "_twin-quietly condition %d ($_twin_mark = ++$_twin_forks == $_twin_count)", $_twin_trap
    _twin-hurry-host
    _twin-keep-child
  end
end

# Twice at each fork, gdb makes its own breakpoints anew in the libraries of every inferior, at a cost that grows with
# the cube of their number. So it is kept from finding libraries until all cores are there, and then does that once for
# each. Setting the root makes it look again, for the selected inferior alone.
define _twin-fork-many
  eval "pipe with sysroot %s/nothing -- _twin-fork-aloud | trap '' INT; exec sed '1,/^@aloud/d'", $_twin_dir
  # Given straight to %s, the text would be copied into the program by a call, which gdb 13 cannot make on a host with AMX.
  set $_twin_text = $_gdb_setting_str("sysroot")
  eval "_twin-quietly thread apply all -ascending -q -s set sysroot %s", $_twin_text
end

define _twin-fork-aloud
  echo @aloud\n
  _twin-fork-all
end

# Each `next`, `step` or `finish` copies gdb's breakpoints on longjmp, and each copy has gdb compare those of all
# inferiors in pairs. Kernels have no longjmp. gdb brings them back when it next reads a program or a library.
define _twin-drop-longjmp-breakpoints
  _twin-parse longjmp _twin-info-internal-breakpoints
end

define _twin-info-internal-breakpoints
  printf "@host %d\n", $_twin_host
  maintenance info breakpoints
end

# The launch's first child is loaded. Lets the host fork the rest.
define _twin-gather
  set $_twin_first = $_twin_inf, $_twin_cursor = 0
  _twin-read-shape
  if $_twin_only
    _twin-gather-one
  else
    if $_twin_count > $_twin_FEW_CORES || !$_twin_known
      with language c++ -- with detach-on-fork off -- _twin-fork-many
    else
      with language c++ -- with detach-on-fork off -- _twin-fork-all
    end
    _twin-list-inferiors
    _twin-drop-longjmp-breakpoints
    set $_twin_count = $_twin_newest - $_twin_first + 1
    _twin-enrol-all
    set $twin_core = 0
    while $twin_core < $twin_cores
      _twin-hold $_twin_first+$twin_core
      set $twin_core++
    end
    _twin-load 0
    _twin-look
    _twin-identify
  end
  _twin-drain
  _twin-count
  set $_twin_seen = 1
end

define _twin-gather-one
  set $_twin_count = $_twin_known ? $_twin_count : $_twin_MAX_CORES
  _twin-enrol-all
  eval "_twin-find %s", $_twin_only_core
  if $_twin_found < 0
    _twin-kill
    _twin-fail
  end
  set $_twin_cursor = $_twin_found, $_twin_only_index = $_twin_found, $_twin_forks = 1, $twin_core = -1
  if $_twin_found
    _twin-release
  end
  set $_twin_held = $_twin_found ? 0 : $_twin_inf
  _twin-load-host
  _twin-select
  _twin-quietly catch fork
  # This catchpoint counts the forks, and leaves the mark 2 at the one that we want.
  set $_twin_counter = $bpnum, $_twin_mark = 2
  eval "_twin-quietly condition %d ($_twin_mark = $_twin_forks++ == $_twin_found ? 2 : 0)", $_twin_counter
  while $_twin_mark == 2
    _twin-set-trap break -qualified waitpid
    _twin-hurry-host
    if $_twin_mark == 2
      _twin-keep-child
      set $_twin_held = $_twin_inf, $_twin_mark = 2
    end
  end
  eval "delete %d", $_twin_counter
  if !$_twin_held
    printf "There is no core %s: this launch has cores 0 to %d.\n", $_twin_only_core, $_twin_forks - 1
    _twin-kill
    _twin-fail
  end
  set $twin_cores = $_twin_forks, $twin_core = $_twin_found
  _twin-hold $_twin_held
  _twin-load $_twin_found
  _twin-select
  # In a process group of its own it takes Ctrl-C alone, which would end the cores that run free.
  _twin-try set $_twin_n = ((int (*)(int, int)) setpgid)(0, 0)
  if !$_twin_found
    _twin-look
  end
end

# Brings the loaded core from its fork to the kernel's first line.
define _twin-enter
  if $_twin_state == $_twin_READY && ($_twin_entry || $_twin_named)
    if $_twin_entry
      eval "set $_twin_command = \"advance *%#lx\"", $_twin_entry
    else
      eval "set $_twin_command = \"advance %s\"", $_twin_entry_name
    end
    set $_twin_tries = 10
    while $_twin_tries--
      # From the outermost frame, since `advance` also ends when its frame returns.
      _twin-move 1000 1000
      if $_twin_state < $_twin_READY || $_twin_in_kernel
        loop_break
      end
    end
    if !$_twin_entry && $_twin_in_kernel && !$_twin_expired
      set $_twin_entry = $_twin_pc, $_twin_entry_where = $_twin_where
    end
    _twin-identify
  end
  if $_twin_state == $_twin_READY
    _twin-look
  end
end

define _twin-enter-all
  set $_twin_e = 0
  while $_twin_e < $twin_cores
    _twin-load $_twin_e++
    _twin-enter
  end
end

# Says what went wrong in a launch, which the runtime does not, and lets the host have its children.
define _twin-close-launch
  eval "pipe _twin-list-failures | cd %s && exec awk -f group", $_twin_dir
  set $_twin_c = 0
  while $_twin_c < $twin_cores
    _twin-load $_twin_c++
    if $_twin_state == $_twin_CRASHED
      eval "_twin-quietly kill inferiors %d", $_twin_inf
    end
  end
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
  eval "pipe echo | echo %d >%s/group.pid", $_twin_host_pid, $_twin_dir
  set $_twin_mode = $_twin_NEXT
  _twin-arm-alarm
  _twin-run-host
  if $twin_cores
    _twin-present-launch
  end
  _twin-disarm-alarm
end

# ---------------------------------------------------------------------------------------------------------------------
# The scheduler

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
    if $_twin_mode == $_twin_STEP && $_twin_depth - $_twin_source > $_twin_goal && $_twin_stepped
      set $_twin_goal = $_twin_depth - $_twin_source, $_twin_origin = 0
    end
    if $_twin_depth < $_twin_kernel_depth || ($_twin_launcher == 0 && !$_twin_kernel_depth)
      set $_twin_goal = 0
    else
      set $_twin_done = $_twin_stepped && !$_twin_expired
      set $_twin_done |= $_twin_depth == $_twin_goal && $_twin_line_start && $_twin_line != $_twin_origin
    end
  end
end

# Sets $_twin_command for $_twin_way.
define _twin-choose-command
  set $_twin_command = $_twin_way == $_twin_BY_LINE ? ($_twin_mode == $_twin_STEP ? "step" : "next") : \
    $_twin_way == $_twin_BY_FINISH ? "finish" : "signal 0"
end

# Moves the loaded core once towards its goal. Leaving a wait is a move of its own, since that is how progress is seen,
# except in a hasty round.
define _twin-nudge
  set $_twin_was_waiting = $_twin_state == $_twin_WAITING, $_twin_site_before = $_twin_site
  set $_twin_in_wait = $_twin_was_waiting && $_twin_depth - $_twin_wait > $_twin_goal
  if $_twin_in_wait && !$_twin_hasty
    set $_twin_way = $_twin_BY_FINISH, $_twin_level = $_twin_wait
  else
    set $_twin_way = !$_twin_goal ? $_twin_BY_RUNNING : $_twin_depth > $_twin_goal ? $_twin_BY_FINISH : $_twin_BY_LINE
    set $_twin_level = $_twin_way == $_twin_BY_FINISH ? $_twin_depth - $_twin_goal - 1 : 0
  end
  set $_twin_slice = $_twin_in_wait ? $_twin_wait_slice : $_twin_budget, $_twin_stepped = $_twin_way == $_twin_BY_LINE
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
    printf "%s crashed with %s at %s.\n", $_twin_name, $_twin_signal_name, $_twin_where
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
    eval "pipe _twin-list-places | cd %s && exec awk -f group", $_twin_dir
  end
  if $twin_live || $_twin_event >= 0
    _twin-show-selected
  else
    echo The launch is over. twin-continue lets the host go on.\n
    _twin-load-host
    _twin-select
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
  eval "pipe info display | cd %s && exec awk -f displays >displays.gdb", $_twin_dir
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

# ---------------------------------------------------------------------------------------------------------------------
# Reports

# Prints the loaded core's state, a tab, and its place.
define _twin-print-place
  if $_twin_state == $_twin_FREE
    echo runs free\t
  end
  if $_twin_state == $_twin_EXITED
    set $_twin_status = $_twin_statuses[$twin_core]
    if $_twin_status < 0
      echo ended\t
    else
      printf "exited %d\t", $_twin_status
    end
  end
  if $_twin_state == $_twin_CRASHED
    eval "printf \"crashed %%s\\t%%s\", $_twin_crash_%d, $_twin_user_where", $twin_core
  end
  if $_twin_state == $_twin_READY
    if $_twin_entry
      printf "held\t%s", $_twin_entry_where
    else
      echo not started\t
    end
  end
  if $_twin_state == $_twin_HELD
    printf "held\t%s", $_twin_where
  end
  if $_twin_state == $_twin_BUSY
    printf "computing\t%s", $_twin_user_where
  end
  if $_twin_state == $_twin_WAITING
    printf "waiting\t%s", $_twin_user_where
  end
end

define _twin-list-places
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    printf "@\t%d\t%s\t", $twin_core, $_twin_name
    _twin-print-place
    echo \n
  end
end

define _twin-list-failures
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    set $_twin_status = $_twin_statuses[$twin_core]
    if $_twin_state == $_twin_CRASHED || $_twin_status > 0
      printf "@heading\tThe launch ended with failed cores, which the host does not notice:\n"
      printf "@\t%d\t%s\t", $twin_core, $_twin_name
      _twin-print-place
      echo \n
    end
  end
end

# The runtime is stripped, so the flag is what the caller's source line passed, worked out in the caller's frame.
define _twin-print-wait
  set $_twin_ok = 0
  if $_twin_has_flag
    _twin-select
    set $_twin_level = $_twin_wait + 1
    eval "with may-call-functions off -- _twin-try set $_twin_flag = (int) (%s)", $_twin_flag_text
  end
  if $_twin_ok
    printf "waiting on flag %d", $_twin_flag
  else
    if $_twin_has_flag
      printf "waiting on flag %s", $_twin_flag_text
    else
      set $_twin_text = $_twin_soft ? "in a software barrier" : "on an unknown flag"
      printf "waiting %s", $_twin_text
    end
  end
  printf "\t%s", $_twin_user_where
end

# _twin-list-side WAITING: the cores that wait (1), or those that do not (0).
define _twin-list-side
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    if $arg0 == ($_twin_state == $_twin_WAITING)
      if $arg0
        printf "@heading\tWaiting:\n@\t%d\t%s\t", $twin_core, $_twin_name
        _twin-print-wait
        set $_twin_waiters++
      else
        if $_twin_waiters
          echo @heading\tNot arrived:\n
        else
          echo @heading\tNo core waits:\n
        end
        printf "@\t%d\t%s\t", $twin_core, $_twin_name
        _twin-print-place
      end
      echo \n
    end
  end
end

define _twin-list-sides
  set $_twin_waiters = 0
  _twin-list-side 1
  _twin-list-side 0
end

define _twin-explain
  eval "pipe _twin-list-sides | cd %s && exec awk -f group", $_twin_dir
  if $_twin_waiters == $twin_cores
    echo No core is missing, so look for a flag that is never set, or for cores at different barriers.\n
  end
end

define _twin-list-table
  echo \tcore\tname\tblock\tGetBlockIdx()\tinferior\tpid\tstate\tsource line\n
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    set $_twin_block = $_twin_blocks[$twin_core], $_twin_index = $_twin_indices[$twin_core]
    printf "%c\t%d\t%s\t%d\t%d\t%d\t%d\t", $twin_core == $_twin_selected ? '*' : ' ', $twin_core, $_twin_name, \
      $_twin_block, $_twin_index, $_twin_inf ? $_twin_inf : -1, $_twin_pid ? $_twin_pid : -1
    _twin-print-place
    echo \n
  end
  set $twin_core = $_twin_selected
end

define _twin-remember-place
  set $_twin_home = $_inferior, $_twin_home_level = 0
  if $_thread
    _twin-parse level frame
    set $_twin_home_level = $_twin_frame_level
  end
end

define _twin-return-to-place
  set $_twin_inf = $_twin_home, $twin_core = $_twin_selected
  _twin-select
  if $_thread
    eval "select-frame level %d", $_twin_home_level
  end
end

# Runs `output` in the innermost frame from the user's outwards where it works, or shows the user's frame's error.
define _twin-print-here
  set $_twin_level = $_twin_from, $_twin_ok = 0
  while !$_twin_ok && ($_twin_level == $_twin_from || $_twin_level < $_twin_depth - $_twin_floor)
    _twin-join $argc
    eval "_twin-try output %s", $_twin_args
    set $_twin_level++
  end
  if $_twin_ok
    echo \n
  else
    _twin-join $argc
    eval "frame apply level %d -q -c output %s", $_twin_from, $_twin_args
  end
end

# _twin-each WORDS...: twin-print if $_twin_printing, else twin-all.
define _twin-each
  _twin-begin-with-cores
  _twin-remember-place
  _twin-arm-alarm
  _twin-enter-all
  _twin-disarm-alarm
  set $_twin_a = 0
  while $_twin_a < $twin_cores
    _twin-load $_twin_a++
    if $_twin_state > $_twin_EXITED
      _twin-select
      set $_twin_from = $_twin_inf == $_twin_home ? $_twin_home_level : $_twin_state == $_twin_HELD ? 0 : $_twin_user
      _twin-join $argc
      if $_twin_printing
        printf "%-8s", $_twin_name
        set $_twin_floor = $_twin_kernel_depth ? $_twin_kernel_depth - 1 : $_twin_launcher < 0 ? 0 : \
          $_twin_depth - $_twin_launcher
        eval "_twin-print-here %s", $_twin_args
      else
        printf "[%s, core %d]\n", $_twin_name, $twin_core
        eval "frame apply level %d -q -c %s", $_twin_from, $_twin_args
      end
    else
      if $_twin_state == $_twin_EXITED && $_twin_printing
        printf "%-8s<exited>\n", $_twin_name
      end
    end
  end
  _twin-return-to-place
end

# Sets $_twin_kind (h half, b bfloat16, f float, d signed, u unsigned, 0 none), $_twin_size and $_twin_c_type.
define _twin-describe-element
  _twin-join $argc
  eval "ptype %s", $_twin_args
  eval "printf \"@size %%d\\n\", sizeof(%s)", $_twin_args
end

define _twin-read-element
  _twin-join $argc
  eval "pipe _twin-describe-element %s | cd %s && exec awk -f element >reply", $_twin_args, $_twin_dir
  eval "source %s/reply", $_twin_dir
end

define _twin-locate-local
  set $_twin_data = (unsigned long) $_twin_value.address_.absAddr, $_twin_bytes = 0 + $_twin_value.address_.dataLen
  eval "pipe ptype $_twin_value | cd %s && exec awk -f tensor >reply", $_twin_dir
  eval "source %s/reply", $_twin_dir
  eval "_twin-try _twin-read-element %s::PrimType", $_twin_tensor_type
  if !$_twin_ok
    eval "_twin-read-element %s", $_twin_argument_type
  end
end

define _twin-locate-global
  set $_twin_data = (unsigned long) $_twin_value.address_
  _twin-read-element *$_twin_value.address_
end

# _twin-locate EXPR...: for a tensor, an array or a pointer, sets the above, $_twin_data, and $_twin_bytes if known.
define _twin-locate
  _twin-parse level frame
  set $_twin_level = $_twin_frame_level, $_twin_bytes = 0, $_twin_kind = 0, $_twin_data = 0
  _twin-join $argc
  eval "set $_twin_value = (%s)", $_twin_args
  eval "pipe -d @twin@ -- ptype %s @twin@ exec awk -f %s/shape", $_twin_args, $_twin_dir
  set $_twin_shape = $_shell_exitcode
  if $_twin_shape == 2
    eval "set $_twin_bytes = sizeof(%s), $_twin_value = &(%s)[0]", $_twin_args, $_twin_args
  end
  if $_twin_shape
    set $_twin_data = (unsigned long) $_twin_value
    _twin-try _twin-read-element *$_twin_value
  else
    _twin-try _twin-locate-local
    if !$_twin_ok
      _twin-try _twin-locate-global
    end
  end
end

# ---------------------------------------------------------------------------------------------------------------------
# Adopting a run

define _twin-attach-core
  add-inferior
  _twin-list-inferiors
  eval "inferior %d", $_twin_newest
  eval "with language c++ -- attach %d", $_twin_pid
end

# Finds the selected process's place in the launch, and enters it in the table. Cores that have ended leave gaps.
define _twin-adopt-core
  set $_twin_adopted = $_inferior
  if !$twin_cores
    _twin-read-shape
    set $_twin_count = $_twin_known ? $_twin_count : $_twin_children
    _twin-enrol-all
  end
  set $twin_core = $_twin_child
  if $_twin_known
    _twin-read-identity
    set $twin_core = $_twin_block * $_twin_per_block + ($_twin_per_block > 1 && $_twin_type == 2 ? 1 + $_twin_sub : 0)
    _twin-store-identity
  end
  _twin-list-inferiors
  _twin-hold $_twin_adopted
  _twin-load $twin_core
  _twin-look
end

define _twin-attach
  _twin-sync
  eval "pipe echo | cd %s && exec sh children %d >reply", $_twin_dir, $arg0
  eval "source %s/reply", $_twin_dir
  if $_twin_children <= 0
    if $_twin_children < 0
      echo There is no process $arg0.\n
    else
      echo Process $arg0 has no cores. Give the pid of the program itself, the parent of the cores.\n
    end
    _twin-fail
  end
  if $arg0 != $_twin_host_pid
    _twin-reset
    _twin-quietly attach $arg0
    set $_twin_host_pid = $arg0, $_twin_attached = 1, $_twin_kernel = "the kernel"
  end
  set $_twin_forking = 1, $_twin_only = 0, $_twin_skipping = 0, $_twin_to_skip = 0, $_twin_seen = 1
  set $_twin_entry = 0, $_twin_named = 0, $_twin_parked = 0, $_twin_cursor = 0, $_twin_child = 0
  _twin-note-libraries
  while $_twin_child < $_twin_children
    eval "set $_twin_pid = $_twin_child_%d", $_twin_child
    if $_twin_pid
      _twin-quietly _twin-attach-core
      _twin-adopt-core
    end
    set $_twin_child++
  end
  set $_twin_c = 0
  while $_twin_c < $twin_cores
    if $_twin_states[$_twin_c] == $_twin_FREE
      set $_twin_states[$_twin_c] = $_twin_EXITED
    end
    set $_twin_c++
  end
  set $_twin_forking = 0, $_twin_selected = -1
  _twin-count
  printf "Adopted process %d with %d of its %d cores. `quit` will end them.\n", $arg0, $twin_live, $twin_cores
  _twin-explain
  if $twin_live
    _twin-show-selected
  end
end

# ---------------------------------------------------------------------------------------------------------------------
# gdb's own commands, which move the selected core alone and so could wait for ever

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

# ---------------------------------------------------------------------------------------------------------------------
# The commands

# _twin-check-number WORD: sets $_twin_ok if it is a whole number from 1 up. The word reaches the shell as data only.
define _twin-check-number
  pipe echo $arg0 | exec grep -Eqx '[1-9][0-9]{0,8}'
  set $_twin_ok = !$_shell_exitcode
end

define twin-run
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
  set $_twin_kernel = "$arg0"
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

Look:  twin-cores, twin-core, twin-print, twin-all, twin-tensor, twin-why
Move:  twin-next, twin-step, twin-until, twin-continue, twin-watch
Start: twin-run, twin-only, twin-attach
gdb's own print, backtrace, next and so on work on the selected core; break covers all.
end

define twin-only
  dont-repeat
  if $argc != 2
    echo Usage: twin-only KERNEL CORE, where CORE is a fork index from 0 or a name such as AIV_1.\n
    _twin-fail
  end
  _twin-do _twin-reset
  set $_twin_kernel = "$arg0", $_twin_only = 1, $_twin_only_core = "$arg1"
  _twin-do _twin-start
end
document twin-only
Start the program, and hold one core at a kernel's first line; the others run free.
Usage: twin-only KERNEL CORE

CORE is a fork index from 0, or a name such as AIV_1. Breakpoints stop that core alone, in
every launch of KERNEL. This is the quick way into a program with much debug information.
end

define twin-attach
  dont-repeat
  set $_twin_ok = 0
  if $argc == 1
    _twin-check-number $arg0
  end
  if !$_twin_ok
    echo Usage: twin-attach PID, where PID is the process that forked the cores.\n
    _twin-fail
  end
  _twin-do _twin-attach $arg0
end
document twin-attach
Adopt a program that already runs or hangs, with its cores, and say who waits for whom.
Usage: twin-attach PID

PID is the process that forked the cores: `pgrep -o NAME` finds it. `quit` ends the program.
To leave it running, first let go of it with `detach inferiors 1-N`.
end

define _twin-no-arguments
  if $arg1
    echo $arg0 takes no arguments.\n
    _twin-fail
  end
end

define twin-cores
  _twin-no-arguments twin-cores $argc
  _twin-begin-with-cores
  eval "pipe _twin-list-table | exec awk -f %s/table", $_twin_dir
end
document twin-cores
List the cores: index, name, block, GetBlockIdx(), inferior, pid, state and source line.
Usage: twin-cores

A star marks the selected core. The states are held, waiting (at a barrier or for a flag),
computing (stopped in mid-line), crashed SIGNAL, exited STATUS, ended (status unknown),
not started, and runs free (outside gdb).
end

define _twin-switch
  _twin-begin-with-cores
  _twin-find $arg0
  if $_twin_found < 0
    _twin-fail
  end
  _twin-load $_twin_found
  if $_twin_state <= $_twin_EXITED
    set $_twin_text = $_twin_state == $_twin_FREE ? "runs free" : "has ended"
    printf "%s cannot be selected: it %s.\n", $_twin_name, $_twin_text
    set $twin_core = $_twin_selected
    _twin-fail
  end
  set $_twin_selected = $_twin_found, $_twin_cursor = $_twin_found
  _twin-arm-alarm
  _twin-show-selected
  _twin-disarm-alarm
end

define twin-core
  if $argc != 1
    echo Usage: twin-core CORE, where CORE is a fork index from 0 or a name such as AIV_1.\n
    _twin-fail
  end
  _twin-do _twin-switch $arg0
end
document twin-core
Select a core for print, backtrace, next and gdb's other commands.
Usage: twin-core CORE

CORE is a fork index from 0, or a name as twin-cores shows it. CORE_5 also means index 5.
In a core that waits, the frame of your own code is selected.
end

define twin-next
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
  _twin-no-arguments twin-step $argc
  _twin-do _twin-begin
  set $_twin_mode = $_twin_STEP
  _twin-do _twin-drive
end
document twin-step
Move every live core one source line, into calls and through barriers.
Usage: twin-step

Like twin-next, but enters functions that have debug information.
end

define twin-until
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

define twin-print
  if !$argc
    echo Usage: twin-print[/FORMAT] EXPR\n
    _twin-fail
  end
  set $_twin_printing = 1
  _twin-join $argc
  eval "_twin-do _twin-each %s", $_twin_args
end
document twin-print
Print an expression on every core, one labelled line each.
Usage: twin-print[/FORMAT] EXPR

A core that waits, or stands inside a call, uses the nearest frame where EXPR has a meaning.
end

define twin-all
  if !$argc
    echo Usage: twin-all COMMAND\n
    _twin-fail
  end
  pipe -d @twin@ -- echo $arg0 @twin@ exec grep -Eqx -e 'twin-(run|only|attach|cores?|next|step|until|continue|all|print|why)' \
    -e '[cnrsu]|cont(inue)?|(next|step)i?|[ns]i|until|advance|fin(ish)?|run|start|jump|signal'
  if !$_shell_exitcode
    echo twin-all is for commands that look at one core. twin-next, twin-step, twin-until and twin-continue move all.\n
    _twin-fail
  end
  set $_twin_printing = 0
  _twin-join $argc
  eval "_twin-do _twin-each %s", $_twin_args
end
document twin-all
Run a gdb command on every core, one labelled block each.
Usage: twin-all COMMAND

For example `twin-all backtrace 3`, `twin-all info locals` or `twin-all twin-tensor xLocal 8`.
An error on one core does not stop the others. Commands that resume a core are refused.
end

define _twin-why
  _twin-begin-with-cores
  _twin-remember-place
  _twin-explain
  _twin-return-to-place
end

define twin-why
  _twin-no-arguments twin-why $argc
  _twin-do _twin-why
end
document twin-why
Say which cores wait on which flag, and which have not arrived.
Usage: twin-why

It moves nothing, so it shows the present, not a verdict: twin-continue finds out whether
the waits end. SyncAll uses flags 11 to 14. The flag is read from the waiting call's source.
end

define _twin-need-frame
  if !$_twin_installed
    _twin-install
  end
  if !$_thread
    echo No core is selected. Start the program with twin-run.\n
    _twin-fail
  end
end

define twin-tensor
  set $_twin_ok = $argc == 1, $_twin_elements = 0
  if $argc == 2
    _twin-check-number $arg1
  end
  if !$_twin_ok
    echo Usage: twin-tensor EXPR [N], with no spaces in EXPR, and N from 1.\n
    _twin-fail
  end
  _twin-need-frame
  _twin-locate $arg0
  if !$_twin_kind
    echo $arg0 is not a tensor, array or pointer of half, bfloat16, float or integer elements.\n
    _twin-fail
  end
  set $_twin_length = $_twin_bytes / $_twin_size
  set $_twin_elements = $_twin_length && $_twin_length < 64 ? $_twin_length : $_twin_length ? 64 : 16
  if $argc == 2
    set $_twin_elements = $_twin_length && $_twin_length < $arg1 ? $_twin_length : $arg1
  end
  printf "%s at %#lx, ", $_twin_element_name, $_twin_data
  if $_twin_length
    printf "%d of %d elements:\n", $_twin_elements, $_twin_length
  else
    printf "%d elements (its length is unknown):\n", $_twin_elements
  end
  eval "pipe x/%d%c%c %#lx | cd %s && exec awk -v kind=%c -f common -f numbers", $_twin_elements, \
    $_twin_kind == 'd' || $_twin_kind == 'f' ? $_twin_kind : 'u', $_twin_unit, $_twin_data, $_twin_dir, $_twin_kind
end
document twin-tensor
Show a tensor's elements as numbers: half, bfloat16, float or integers.
Usage: twin-tensor EXPR [N]

EXPR is a LocalTensor, a GlobalTensor, an array or a typed pointer in the selected frame,
written without spaces, such as xLocal or (half*)x+128. N elements are shown: by default
up to 64, or 16 where the length is unknown.
end

define _twin-watch
  _twin-begin
  _twin-need-frame
  _twin-join $argc
  eval "_twin-locate %s", $_twin_args
  if !$_twin_data
    _twin-try set $_twin_data = (unsigned long) ($_twin_value + 0)
  end
  if !$_twin_kind
    set $_twin_kind = 'u'
    if $_twin_data % 4
      set $_twin_element_name = "byte", $_twin_c_type = "unsigned char"
    else
      set $_twin_element_name = "4 bytes", $_twin_c_type = "unsigned int"
    end
  end
  eval "pipe echo | exec sh %s/shared %d %#lx", $_twin_dir, $_twin_host_pid, $_twin_data
  if $_shell_exitcode
    printf "%#lx is not in global memory, which all cores share. For one core's own memory, use `watch`.\n", $_twin_data
    _twin-fail
  end
  set $_twin_watch = $_twin_data, $_twin_watch_type = $_twin_c_type
  eval "pipe echo | echo %c >%s/watched", $_twin_kind, $_twin_dir
  printf "Watching the %s at %#lx in every core.\n", $_twin_element_name, $_twin_watch
end

define twin-watch
  dont-repeat
  if !$argc
    echo Usage: twin-watch ADDRESS, or twin-watch off\n
    _twin-fail
  end
  pipe echo $arg0 | exec grep -qx off
  if $argc == 1 && !$_shell_exitcode
    set $_twin_watch = 0
    echo No global memory is watched.\n
  else
    _twin-join $argc
    eval "_twin-do _twin-watch %s", $_twin_args
  end
end
document twin-watch
Stop in whichever core changes an element of global memory.
Usage: twin-watch ADDRESS
       twin-watch off

ADDRESS is a pointer to the element, such as zGm.address_+5, or a number (4 bytes). Then
move the cores, for example with twin-continue. A write of the same value is not seen.
There is one watch at a time, and it lasts until the launch ends.
end

# ---------------------------------------------------------------------------------------------------------------------
# The shell and awk programs. A help text is the only place where gdb keeps lines as they are written.

define _twin-programs
end
document _twin-programs
Private: the small programs that the twin commands write to their folder.
## start
# Usage: sh start GDB_PID. Starts the timer unless it runs.
read -r pid 2>/dev/null <timer.pid && kill -0 "$pid" 2>/dev/null && exit
command -v bash >/dev/null || exit 1
trap '' INT TSTP HUP QUIT TERM
bash timer "$1" </dev/null >/dev/null 2>&1 3>&- &
echo $! >timer.pid
## timer
# Ends slices. A slice counts only time that the process has had: on a processor, or asleep by its own choice.
# So on a busy machine a slice takes longer, and is worth the same. Each time it is scheduled counts as 50 us,
# for waits that yield. When the host is gone, this ends the cores that ran free; when gdb is gone, it clears up.
exec 9<>nap
measure() {
    state=
    read -r stat <"/proc/$pid/stat" || return
    set -- ${stat##*) }
    state=$1 ns=0 runs=0
    read -r ns _ runs <"/proc/$pid/schedstat"
    ((ns)) || ns=$(((${12} + ${13}) * 10000000))
}
sweep() {
    read -r group <group.pid && [[ $group ]] || return
    read -r stat <"/proc/$group/stat" && [[ ${stat##*) } != Z* ]] && return
    kill -KILL -- "-$group"
    : >group.pid
}
while kill -0 "$1"; do
    read -r -d '' serial pid ms <request || serial=$last
    nap=50
    if ((pid)) && measure; then
        [[ $serial == "$last" ]] || last=$serial ns0=$ns runs0=$runs slept=0 state= grace=0
        nap=$((ms < 100 ? 1 : 10))
        [[ $state == S ]] && ((slept += nap))
        if (((ns - ns0) / 1000000 + (runs - runs0) / 20 + slept >= ms + grace)); then
            kill -URG "$pid"
            # The kernel books the last tick when the process stops. A second signal for it would end the next slice.
            ns0=$ns runs0=$runs slept=0 grace=20
        fi
    elif [[ $serial == "$last" || $pid == 0 ]]; then
        sweep
        ((pid)) && nap=1
    else
        last=$serial nap=1
    fi
    # A command that was aborted leaves its request behind.
    [[ $serial:$ns == "$seen" && $state != S ]] || seen=$serial:$ns unchanged=0
    ((++unchanged > 1000)) && nap=50
    printf -v nap 0.%03d "$nap"
    read -r -t "$nap" -u 9
done
sleep 0.1
sweep
rm -rf "$PWD"
## interrupted
# Usage: sh interrupted PID. Succeeds if SIGINT or SIGTSTP is pending.
while read -r name mask; do
    [ "$name" = ShdPnd: ] && exit $((!(0x${mask#????????} & 0x80002)))
done <"/proc/$1/status"
exit 1
## effort
# Usage: sh effort start|check GDB_PID. The check fails if gdb has computed for more than 0.3 s since the start.
now=$(sed 's/.*) //' "/proc/$2/stat" | awk '{ print $12 }')
[ "$1" = start ] && echo "$now" >"$0.start"
exit $((now - $(cat "$0.start") > 30))
## shared
# Usage: sh shared PID ADDRESS. Succeeds if the address lies in a shared mapping.
while read -r range mode _; do
    case $mode in
    *s) [ $((0x${range%-*} <= $2 && $2 < 0x${range#*-})) = 1 ] && exit ;;
    esac
done <"/proc/$1/maps"
exit 1
## children
# Usage: sh children PID. Lists the children that run the same program, oldest first; 0 for one that is dead or held.
[ -d "/proc/$1" ] || { echo 'set $_twin_children = -1'; exit; }
cat /proc/[0-9]*/stat 2>/dev/null | awk -v parent="$1" -v own="$(cat "/proc/$1/comm")" '
    { pid = $1; same = index($0, "(" own ") "); sub(/.*\) /, "") }
    same && $2 == parent { print $20, pid, $1 }' | sort -k1,1n -k2,2n | awk '
    { printf "set $_twin_child_%d = %d\n", NR - 1, ($3 ~ /[Zt]/ ? 0 : $2) }
    END { printf "set $_twin_children = %d\n", NR }'
## common
# The assignments make one command, which gdb runs much faster than many.
function number(name, value) { sets = sets (sets == "" ? "set " : ", ") "$_twin_" name " = " value }
function decode(kind, bits,    span, top, sign, exponent, fraction) {
    if (kind != "h" && kind != "b") return bits
    span = kind == "h" ? 1024 : 128
    top = 32768 / span - 1
    sign = bits + 0 >= 32768 ? "-" : ""
    exponent = int(bits % 32768 / span)
    fraction = bits % span / span
    if (exponent == top) return fraction ? "nan" : sign "inf"
    return sign sprintf("%g", (exponent ? 1 + fraction : 2 * fraction) * 2 ^ (exponent - (top - 1) / 2))
}
## inferiors
/^@known/ { newest = $2; host = $3; size = $4; number("pid_of", "$_twin_zeros"); number("host_now", 0) }
{ sub(/^\*/, "") }
$1 ~ /^[0-9]+$/ {
    if ($1 > newest + 0) newest = $1
    if ($2 == "process") running++
    if ($2 == "process") number($1 == host ? "host_now" : "pid_of[" $1 % size "]", $3)
}
END { number("newest", newest); number("running", running + 0); print sets }
## longjmp
# `delete` takes a negative number only from a variable.
/^@host/ { host = $2 }
/^-[0-9]+ +longjmp master / && $(NF - 1) == "inf" && $NF != host { print "set $_twin_n = " $1 "\ndelete $_twin_n" }
## conditions
# From `info breakpoints`: commands that set each condition again. Exits with 1 if there are any, plus 2 if anything
# of the user's is enabled.
/^[0-9]+ .* (keep|del|dis) +y/ && !/ signal "SIGURG"/ { enabled = 2 }
/^[0-9]+ / { id = $2 ~ /^(breakpoint|dprintf)$/ || ($2 == "hw" && $3 == "breakpoint") ? $1 : 0 }
id && sub(/^\tstop only if /, "") { sub(/ \((host|target) evals\)$/, ""); print "condition -force " id " " $0; any = 1 }
END { exit any + enabled }
## displays
/^[0-9]+:/ { any = 1 }
$2 == "y" && sub(/ \(cannot be evaluated in the current context\)$/, "") && !/["\\$]/ {
    id = $1
    sub(/^[0-9]+: +y +/, "")
    print "set $_twin_text = \"" id " " $0 "\"\n_twin-try _twin-display " $0
}
END {
    while (!any && (getline < "displayed") > 0)
        if (sub(/^[0-9]+: +y +/, "")) { sub(/ \(cannot be evaluated.*/, ""); print "_twin-try display " $0; back = 1 }
    if (back) print "display"
}
## arguments
sub(/^[^"]*"/, "") && sub(/"\.$/, "") && length() { print "set args " $0 }
## level
/^#[0-9]/ { print "set $_twin_frame_level = " substr($1, 2) }
## stack
# Reads what gdb said of a move, then a backtrace. The stack's variables go to a file, for _twin-recall:
#   depth             frames; 0 if the process has ended
#   wait              level of the call that waits for other cores, or -1
#   site              a positive number that stands for the place of that call, or 0
#   source, user      innermost level outside the system's libraries; and outside Ascend C's headers too
#   where, line       place of frame 0; user_where and user_line are those of the user's frame
# The move's variables follow. _twin-take-stack and _twin-take-move give the order.
function value(item) { values = values " " item }
function words(string) { gsub(/[\\"$]/, "?", string); value("\"" string "\"") }
function place(level,    name) {
    name = file[level]
    sub(/.*\//, "", name)
    return line[level] ? name ":" line[level] : call[level]
}
function in_system(level,    i) {
    for (i = 1; i <= libraries; i++) if (pc[level] >= low[i] && pc[level] < high[i]) return 1
    return !line[level]
}
# The last argument of the waiting call on a frame's source line, if it can be evaluated without side effects.
function flag_argument(level,    i, code, row, nesting, c, argument) {
    for (i = 1; i < line[level] + 4 && (getline row < file[level]) > 0; i++)
        if (i >= line[level]) code = code " " row
    if (!match(code, /(wait_flag_dev|wait_intra_block) *\(/)) return ""
    for (i = RSTART + RLENGTH; i <= length(code); i++) {
        c = substr(code, i, 1)
        nesting += (c == "(") - (c == ")")
        if (nesting < 0) break
        argument = c == "," && !nesting ? "" : argument c
    }
    gsub(/^[ \t]+|[ \t]+$/, "", argument)
    return nesting >= 0 || argument ~ /[=$"\\#@]|\+\+|--/ ? "" : argument
}
BEGIN {
    status = wait = launcher = wrapper = -1
    while ((getline < "libraries") > 0)
        if ($1 ~ /^0x/ && $NF ~ /\/(ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|cpudebug)[.-])[^\/]*$/) {
            low[++libraries] = $1 ""
            high[libraries] = $2 ""
        }
    getline watched < "watched"
}
/^@move/ { moving = $1 == "@move"; printing = moving; next }
/^@stack/ { inferior = $2; kernel_depth = $3; next }
/^@fingerprint/ { fingerprint = $2; next }
/^@signal/ { signal = $2; next }
/^@pc/ { here = $2; next }
/^@frames/ { listing = 1; next }
# What a dprintf says comes before anything that gdb says of the stop.
printing && /^($|\[|Thread |Run till |Continuing|Single stepping|Reading |Using |warning: |0x|[0-9]+\t)|\) at .+:[0-9]+$/ {
    printing = /^(\[|Run till |Continuing)/
    if (!/^\[Inferior/) next
}
moving && /^\[Inferior .* exited/ {
    code = $NF ~ /normally/ ? 0 : $NF + 0
    status = int(code / 100) * 64 + int(code / 10) % 10 * 8 + code % 10
    printing = 0
}
printing && !/^(Program|Breakpoint|Temporary|Catchpoint|Hardware|Watchpoint)/ { gsub(/\\/, "\\\\"); print "echo " $0 "\\n" }
moving && match($0, /(received|with) signal SIG[A-Z0-9]+/) { name = substr($0, RSTART, RLENGTH); sub(/.* /, "", name) }
moving && match($0, /(^|hit )(Temporary b|B)reakpoint [0-9]+/) {
    breakpoint = substr($0, RSTART, RLENGTH)
    sub(/.* /, "", breakpoint)
}
moving && /^Old value = / { old = decode(watched, $4) }
moving && /^New value = / { new = decode(watched, $4) }
!listing && /^#0 / { line_start = $2 !~ /^0x/ }
listing && /^#[0-9]+ / {
    n = depth++
    pc[n] = $2 ""
    call[n] = $0
    # On aarch64, [PAC] follows a return address that was signed.
    sub(/^#[0-9]+ +(0x[0-9a-f]+( \[[A-Z]+\])? in )?/, "", call[n])
    if (match(call[n], /\) at .*:[0-9]+$/)) {
        file[n] = line[n] = substr(call[n], RSTART + 5)
        sub(/:[0-9]+$/, "", file[n])
        sub(/.*:/, "", line[n])
        line[n] += 0
    }
    sub(/ \((\.\.\.)?\)( (at|from) .*)?$/, "", call[n])
    if (call[n] ~ /(^|::)(wait_flag_dev|wait_intra_block|SoftSyncAllImpl)([(<@]|$)/) wait = n
    if (call[n] ~ /::(SyncAllImpl|WaitEventImpl)(<|$)/ && wrapper < 0) wrapper = n
    if (call[n] ~ /^AscendC::RunKernelFunctionOnCpu/) launcher = n
    if (call[n] ~ /wait(pid|4)$/ && n < 4) reaping = 1
    if (call[n] ~ /(system|pclose|proc_close)$/) reaping = 0
}
END {
    for (source = 0; source < depth - 1 && in_system(source); source++) continue
    if (in_system(source)) source = 0
    # In a runtime with other names, a wait is whatever one of the headers' wrappers calls in it.
    if (wait < 0 && wrapper > 0 && wrapper == source) wait = wrapper - 1
    kernel = kernel_depth ? depth - kernel_depth : launcher >= 0 ? launcher - 1 : depth - 1
    for (user = source; user < kernel; user++)
        if (!in_system(user) && call[user] !~ /^AscendC::/ && file[user] !~ /^\/usr\/include\// && user > wait) break
    flag = wait >= 0 ? flag_argument(wait + 1) : ""
    if (call[wait] ~ /SoftSync/) flag = ""

    value(depth + 0); value(wait); value(source); value(user); value(line[0] + 0); value(line[user] + 0)
    value(line_start + 0); value(launcher); value((depth && kernel >= 0 && !in_system(kernel))); value(flag != "")
    value(wait >= 0 && pc[wait + 1] ~ /^0x/ ? "0x1" substr(pc[wait + 1], length(pc[wait + 1]) - 6) : 0)
    words(place(0)); words(place(user)); words(call[kernel]); words(flag)
    value(call[wait] ~ /SoftSync/ ? 1 : 0)
    crashed = depth && (name == "SIGTRAP" || signal !~ /^(2|5|17|19|20|23)$/)
    # After a slice, the fingerprint lacks the innermost place, which is of no account only inside the runtime's wait.
    shared = fingerprint != "" && !crashed && (status >= 0 || signal == 5 || (signal == 23 && wait >= 0 && source > 0))
    stack = shared ? fingerprint : inferior + 0
    value(stack)
    print "_twin-take-stack" values > ("stack." stack)
    print "_twin-take-stack" values

    values = ""
    value(signal + 0); value(here == "" ? 0 : here); value(status); value(crashed)
    value(breakpoint + 0); value(new != ""); value(reaping + 0)
    split("SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE", names)
    words(name != "" ? name : signal in names ? names[signal] : "a signal"); words(old); words(new)
    print "_twin-take-move" values
}
## find
NR == 1 { asked = $0; wanted = toupper($0); found = -1; next }
NR == 2 { first = $0 }
wanted == $0 || wanted == (NR - 2) "" || wanted == "CORE_" (NR - 2) { found = NR - 2 }
END {
    print "set $_twin_found = " found
    if (found < 0) printf "echo There is no core %s: this launch has cores 0 to %d, from %s to %s.\\n\n", asked, NR - 2, first, $0
}
## group
# Joins the cores that are in the same state at the same place into one line.
function ranges(list,    core, count, i, result) {
    count = split(list, core, " ")
    for (i = 1; i <= count; i++)
        if (i == 1 || core[i] != core[i - 1] + 1) result = result (i > 1 ? "," : "") core[i]
        else if (i == count || core[i + 1] != core[i] + 1) result = result "-" core[i]
    return result
}
BEGIN { FS = "\t" }
$1 == "@heading" { heading = $2 }
$1 == "@" {
    key = $4 ($5 == "" ? "" : " at " $5)
    if (!(key in size)) { order[++groups] = key; title[groups] = heading }
    names[key] = names[key] (size[key]++ ? ", " : "") $3
    cores[key] = cores[key] " " $2
}
END {
    for (g = 1; g <= groups; g++) {
        key = order[g]
        if (title[g] != title[g - 1]) print title[g]
        who = size[key] <= 4 ? names[key] : size[key] " cores (" ranges(cores[key]) ")"
        print (title[g] == "" ? "" : "  ") who ": " key
    }
}
## table
BEGIN { FS = "\t" }
{
    for (i = 1; i <= 9; i++) {
        cell[NR, i] = $i == "-1" ? "-" : $i
        if (length(cell[NR, i]) > width[i]) width[i] = length(cell[NR, i])
    }
}
END {
    for (r = 1; r <= NR; r++) {
        row = sprintf("%1s", cell[r, 1])
        for (i = 2; i <= 9; i++) row = row sprintf(" %-" (width[i] + 1) "s", cell[r, i])
        sub(/ +$/, "", row)
        print row
    }
}
## shape
# From `ptype`: exits with 2 for an array, 1 for a pointer, and else 0.
{ shape = /\]$/ ? 2 : /\*( const)?( restrict)?( &)?$/ ? 1 : 0 }
END { exit shape }
## tensor
# From `ptype` of a tensor: its type, and its template argument without a TensorTrait around it.
NR == 1 {
    sub(/^type = (const |volatile )*(class|struct) /, "")
    sub(/ (\[with|: |\{).*/, "")
    print "set $_twin_tensor_type = \"" $0 "\""
    sub(/.*</, "")
    sub(/ *[,>].*/, "")
    print "set $_twin_argument_type = \"" $0 "\""
}
## element
NR == 1 { sub(/^type = (const |volatile )*/, ""); type = $0 }
/^@size/ { size = $2 }
END {
    bare = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long long"
    c_type = "unsigned " bare
    if (size == 2 && type ~ /Bf16|bfloat16|__bf16/) { kind = "b"; name = "bfloat16" }
    else if (size == 2 && type ~ /[ :][Hh]alf |^_Float16|^__fp16/) { kind = "h"; name = "half" }
    else if (type ~ /^(float|double)$/) { kind = "f"; name = c_type = type }
    else if (type ~ /^(bool|unsigned [a-z ]+)$/) { kind = "u"; name = "uint" 8 * size }
    else if (type ~ /^(signed |char|short|int|long| )+$/) { kind = "d"; name = "int" 8 * size; c_type = "signed " bare }
    printf "set $_twin_kind = %s, $_twin_size = %d\n", (kind == "" || size > 8) ? 0 : "'" kind "'", size
    printf "set $_twin_unit = '%s'\n", (size == 1 ? "b" : size == 2 ? "h" : size == 4 ? "w" : "g")
    printf "set $_twin_element_name = \"%s\", $_twin_c_type = \"%s\"\n", name, c_type
}
## numbers
BEGIN { FS = "\t" }
{
    for (i = 2; i <= NF; i++) if ($i != "") {
        value[count++] = decode(kind, $i)
        if (length(value[count - 1]) > width) width = length(value[count - 1])
    }
}
END {
    for (i = 0; i < count; i++) {
        if (i % 8 == 0) printf "%" (length(count "") + 2) "s", "[" i "]"
        printf " %" (width + 1) "s%s", value[i], (i % 8 == 7 || i == count - 1) ? "\n" : ""
    }
}
end

if $_twin_confirms
  set confirm on
end
