# SPDX-License-Identifier: GPL-2.0-or-later
# Do not edit: `make scripts` joins this file from its sources.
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

# An older gdb still loads the file, since that may be part of its start-up, and refuses the commands.
init-if-undefined $_gdb_major = 0
set $_twin_usable = $_gdb_major >= 11, $_twin_confirms = 0

# A start-up file may have loaded this already, and gdb would ask about each command that it redefines.
if $_gdb_major >= 9
  set $_twin_confirms = $_gdb_setting("confirm")
  set confirm off
end

# Settings, constants, and the table of cores.

# Seconds that a core may compute without passing a barrier before the prompt comes back.
init-if-undefined $twin_patience = 10
# 1: a core enters the kernel when it is first needed. 0: at once. -1: whichever suits the debug information.
init-if-undefined $twin_lazy = -1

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

# The runtime's types of core. A coupled core has 0.
set $_twin_CUBE = 1
set $_twin_VECTOR = 2

# More cores than any launch has.
set $_twin_MAX_CORES = 256
# Up to this many, forking with the libraries in place is quicker than _twin-fork-many.
set $_twin_FEW_CORES = 12

set $_twin_NEXT = 1
set $_twin_STEP = 2
set $_twin_UNTIL = 3
set $_twin_CONTINUE = 4

# The ways to move a core once.
set $_twin_BY_RUNNING = 0
set $_twin_BY_FINISH = 1
set $_twin_BY_NEXT = 2
set $_twin_BY_STEP = 3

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
init-if-undefined $_twin_under_all = 0
init-if-undefined $_twin_guarded = 0
init-if-undefined $_twin_heavy = 0
init-if-undefined $_twin_mark = 0
init-if-undefined $_twin_event = -1

if $_twin_usable
  set $_twin_STACK_PROGRAMS = "-f common.awk -f formats.awk -f names.awk -f waits.awk -f move.awk -f stack.awk"

  set $_twin_row = "0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL,0LL"
  eval "set $_twin_row = \"%s,%s,%s,%s\"", $_twin_row, $_twin_row, $_twin_row, $_twin_row
  eval "set $_twin_zeros = {%s,%s,%s,%s}", $_twin_row, $_twin_row, $_twin_row, $_twin_row

  # The table of cores, one array for each field. gdb searches its variables one by one, so there must be few of them.
  init-if-undefined $_twin_states = $_twin_zeros
  init-if-undefined $_twin_inferiors = $_twin_zeros
  init-if-undefined $_twin_pids = $_twin_zeros
  init-if-undefined $_twin_types = $_twin_zeros
  init-if-undefined $_twin_blocks = $_twin_zeros
  init-if-undefined $_twin_subs = $_twin_zeros
  init-if-undefined $_twin_indices = $_twin_zeros
  init-if-undefined $_twin_statuses = $_twin_zeros
  init-if-undefined $_twin_stacks = $_twin_zeros

  # $_twin_words_N is what _twin-join gives for N arguments.
  set $_twin_MAX_WORDS = 40
  set $_twin_words_1 = "$arg0"
  set $_twin_word = 1
  while $_twin_word < $_twin_MAX_WORDS
    eval "set $_twin_words_%d = \"%s $arg%d\"", $_twin_word + 1, $_twin_words_1, $_twin_word
    eval "set $_twin_words_1 = $_twin_words_%d", ++$_twin_word
  end
  set $_twin_words_1 = "$arg0"
end

# What gdb's command language lacks: errors, argument lists, and reading the output of a command.
#
# gdb pastes an argument into a line before it reads the line, so a | in one would start a shell command. Therefore no
# `pipe` line may hold an argument, or any text from the program. Such text travels in variables and on standard input.

# Aborts the command, and any script around it, after the caller has said why. gdb has no `error` command, and
# every error that can be provoked has misleading words; an interrupt has only "Quit". Under twin-all, which hides the
# words and must go on, it is an error.
define _twin-fail
  set $_twin_was_refused = 1
  if !$_twin_under_all
    pipe echo | kill -INT $PPID
    set $_twin_f = 100000
    while $_twin_f--
      echo
    end
  end
  _twin-refused
end

# The first line of every public command.
define _twin-need-gdb
  if !$_twin_usable
    echo The twin commands need gdb 11 or later, and this gdb is older.\n
    _twin-fail
  end
end

# _twin-join $argc: sets $_twin_args to the text "$arg0 $arg1 ...". `eval` expands it inside a command, quotes and all.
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
  pipe eval "%s", $_twin_args | trap '' INT; exec cat >/dev/null
end

# _twin-take-text WORDS...: sets $_twin_text to the words as they were typed. Between quotes, a quote of their own would
# end the string; this setting, which gdb keeps for its own tests, takes anything.
define _twin-take-text
  _twin-join $argc
  eval "maintenance set test-settings string-noescape %s", $_twin_args
  set $_twin_text = $_gdb_maint_setting_str("test-settings string-noescape")
end

# _twin-parse PROGRAM COMMAND: the awk program turns the command's output into gdb commands, which are then run.
define _twin-parse
  eval "pipe $arg1 | trap '' INT; cd %s && exec awk -f common.awk -f $arg0.awk >reply", $_twin_dir
  eval "source %s/reply", $_twin_dir
end

# The same for the programs that read a move and a stack.
define _twin-parse-stack
  eval "pipe $arg0 | trap '' INT; cd %s && exec awk %s >reply", $_twin_dir, $_twin_STACK_PROGRAMS
  eval "source %s/reply", $_twin_dir
end

# Prints the file "shown" through gdb, so that it keeps its place among gdb's own output, and reaches a log.
define _twin-show-file
  eval "pipe echo | cd %s && exec awk -f echo.awk shown >shown.gdb", $_twin_dir
  eval "source %s/shown.gdb", $_twin_dir
end

# _twin-do COMMAND...: runs the body of a public command.
define _twin-do
  _twin-join $argc
  eval "with pagination off -- with confirm off -- %s", $_twin_args
end

# _twin-check-number WORD: sets $_twin_ok if it is a whole number from 1 up.
define _twin-check-number
  _twin-take-text $arg0
  pipe printf "%s\n", $_twin_text | exec grep -Eqx '[1-9][0-9]{0,8}'
  set $_twin_ok = !$_shell_exitcode
end

define _twin-no-arguments
  if $arg1
    echo $arg0 takes no arguments.\n
    _twin-fail
  end
end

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

# Which process is which core.

# Takes the addresses of the runtime's globals in the host, inside the C library. In a kernel, the user's own variable
# named block_idx or block_num would hide them.
define _twin-find-globals
  set $_twin_level = 0
  _twin-try set $_twin_count_at = (int *) &g_processNum, $_twin_blocks_at = (long long *) &block_num, \
    $_twin_type_at = (int *) &g_coreType, $_twin_block_at = (long long *) &block_idx, \
    $_twin_sub_at = (int *) &sub_block_idx, $_twin_ration_at = (int *) &g_taskRation
  set $_twin_has_globals = $_twin_ok
end

# Learns the shape of the launch from the selected process, a core that is past set_core_type.
define _twin-read-shape
  set $_twin_count = 0, $_twin_per_block = 0
  if $_twin_has_globals
    set $_twin_count = *$_twin_count_at, $_twin_type = *$_twin_type_at
    set $_twin_per_block = *$_twin_blocks_at > 0 ? $_twin_count / *$_twin_blocks_at : 0
  end
  set $_twin_known = $_twin_per_block > 0
  if !$_twin_known && !$_twin_warned
    echo The runtime's symbols are unknown, so cores are named by fork order, and their blocks are not shown.\n
    set $_twin_warned = 1
  end
  set $_twin_only_type = $_twin_known ? $_twin_type : 0
end

# Sets $_twin_name for core $twin_core.
define _twin-name
  if $_twin_types[$twin_core]
    eval "set $_twin_name = \"AI%c_%d\"", $_twin_types[$twin_core] == $_twin_CUBE ? 'C' : 'V', \
      $_twin_indices[$twin_core]
  else
    eval "set $_twin_name = \"CORE_%d\"", $twin_core
  end
end

# Sets $_twin_label to the name that core $twin_core has in Ascend C's own messages, or to "-".
define _twin-label
  set $_twin_label = "-"
  if $_twin_types[$twin_core]
    eval "set $_twin_label = \"[Block_%d][AI%c_%d]\"", $_twin_blocks[$twin_core], \
      $_twin_types[$twin_core] == $_twin_CUBE ? 'C' : 'V', $_twin_subs[$twin_core]
  end
  if !$_twin_types[$twin_core] && $_twin_known
    eval "set $_twin_label = \"[Core_%d]\"", $_twin_blocks[$twin_core]
  end
end

define _twin-store-identity
  set $_twin_types[$twin_core] = $_twin_type, $_twin_blocks[$twin_core] = $_twin_block
  set $_twin_indices[$twin_core] = $_twin_index, $_twin_subs[$twin_core] = $_twin_sub
  _twin-name
end

# Enters core $twin_core in the table, as FREE, with the identity that the fork order implies.
define _twin-enrol
  set $_twin_states[$twin_core] = $_twin_FREE, $_twin_statuses[$twin_core] = -1
  set $_twin_inferiors[$twin_core] = 0, $_twin_pids[$twin_core] = 0
  set $_twin_type = 0, $_twin_block = -1, $_twin_index = -1, $_twin_sub = 0
  if $_twin_known
    set $_twin_block = $twin_core / $_twin_per_block, $_twin_place = $twin_core % $_twin_per_block
    set $_twin_type = $_twin_per_block == 1 ? $_twin_only_type : $_twin_place ? $_twin_VECTOR : $_twin_CUBE
    set $_twin_sub = $_twin_place ? $_twin_place - 1 : 0
    set $_twin_index = $_twin_place ? $_twin_block * ($_twin_per_block - 1) + $_twin_sub : $_twin_block
  end
  _twin-store-identity
end

# _twin-hold INFERIOR: core $twin_core is that inferior.
define _twin-hold
  set $_twin_states[$twin_core] = $_twin_READY, $_twin_inferiors[$twin_core] = $arg0
  set $_twin_pids[$twin_core] = $_twin_pid_of[($arg0) % $_twin_MAX_CORES]
end

define _twin-read-identity
  set $_twin_type = *$_twin_type_at, $_twin_block = *$_twin_block_at, $_twin_sub = *$_twin_sub_at
  set $_twin_index = $_twin_type == $_twin_VECTOR ? $_twin_block * *$_twin_ration_at + $_twin_sub : $_twin_block
end

# The selected core's own word replaces what its place implied. Before the kernel, its globals hold plausible zeros.
define _twin-identify
  if $_twin_known && $_twin_in_kernel
    _twin-read-identity
    _twin-store-identity
  end
end

# Sets $_twin_found to the index of the core with the index or name $_twin_asked, or says so and sets -1.
define _twin-find
  set $_twin_asker = $twin_core
  _twin-parse find _twin-list-names
  set $twin_core = $_twin_asker
  if $_twin_found < 0
    printf "There is no core %s: this launch has cores 0 to %d, from %s to %s.\n", $_twin_asked, $twin_cores - 1, \
      $_twin_first_name, $_twin_name
  end
end

define _twin-list-names
  printf "%s\n", $_twin_asked
  set $twin_core = 0
  while $twin_core < $twin_cores
    _twin-name
    _twin-label
    printf "%s\t%s\n", $_twin_name, $_twin_label
    set $twin_core++
  end
end

define _twin-switch
  _twin-begin-with-cores
  _twin-find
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
  _twin-need-gdb
  if $argc != 1
    echo Usage: twin-core CORE, where CORE is a fork index from 0 or a name such as AIV_1.\n
    _twin-fail
  end
  _twin-take-text $arg0
  set $_twin_asked = $_twin_text
  _twin-do _twin-switch
end
document twin-core
Select a core for print, backtrace, next and gdb's other commands.
Usage: twin-core CORE

CORE is a fork index from 0, or either name that twin-cores shows, such as AIV_3 or
[Block_1][AIV_1]. CORE_5, as in the runtime's exit lines, also means index 5.
In a core that waits, the frame of your own code is selected.
end

# Finding out whether a fork of the host begins a launch that we want.

# With the host selected, at the start of a launch.
define _twin-note-launch
  eval "pipe info sharedlibrary | cd %s && : >server && exec cat >libraries", $_twin_dir
  _twin-find-globals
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
  if $_twin_wanted
    _twin-pass-wrapper
  end
end

# The vendor's ascendc_library renames kernel K to K_origin, and generates a K that calls it. Runs on to the user's code.
define _twin-pass-wrapper
  eval "_twin-try _twin-set-trap break %s_origin", $_twin_kernel
  if $_twin_ok
    eval "pipe _twin-describe-wrapper | exec awk -f %s/wrapper.awk", $_twin_dir
    if $_shell_exitcode
      _twin-probe
      set $_twin_wanted = $_twin_mark
    end
    _twin-remove-traps
  end
end

define _twin-describe-wrapper
  printf "%s\n", $_twin_kernel
  disassemble
end

# The host stands at a fork. Holds the cores if that begins a launch that we want, and else lets it pass.
define _twin-examine-fork
  set $_twin_forking = 1, $_twin_entry = 0, $_twin_named = 0
  set $_twin_kernel_depth = $_twin_depth - $_twin_source + 1
  _twin-note-launch
  _twin-keep-child
  # What gdb spends on the first child's debug information, it would spend on every other.
  eval "pipe echo | exec sh %s/effort.sh start $PPID", $_twin_dir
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
  eval "pipe echo | exec sh %s/effort.sh check $PPID", $_twin_dir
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

# Holding the cores of a launch, and bringing them to the kernel.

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
  set $_twin_asked = $_twin_only_core
  _twin-find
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

# Where each core is, and who waits for whom.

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
    eval "with may-call-functions off -- _twin-try set $_twin_flag = (int) (%s)", $_twin_reason
  end
  if $_twin_ok
    printf "waiting on flag %d", $_twin_flag
  else
    if $_twin_has_flag
      printf "waiting on flag %s", $_twin_reason
    else
      printf "waiting %s", $_twin_reason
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
  eval "pipe _twin-list-sides | cd %s && exec awk -f group.awk", $_twin_dir
  if $_twin_waiters == $twin_cores
    echo No core is missing, so look for a flag that is never set, or for cores at different barriers.\n
  end
end

define _twin-list-table
  echo \tcore\tname\tblock\tGetBlockIdx()\tinferior\tpid\tstate\tsource line\tin messages\n
  set $_twin_r = 0
  while $_twin_r < $twin_cores
    _twin-load $_twin_r++
    set $_twin_block = $_twin_blocks[$twin_core], $_twin_index = $_twin_indices[$twin_core]
    printf "%c\t%d\t%s\t%d\t%d\t%d\t%d\t", $twin_core == $_twin_selected ? '*' : ' ', $twin_core, $_twin_name, \
      $_twin_block, $_twin_index, $_twin_inf ? $_twin_inf : -1, $_twin_pid ? $_twin_pid : -1
    _twin-print-place
    _twin-label
    printf "\t%s\n", $_twin_label
  end
  set $twin_core = $_twin_selected
end

define twin-cores
  _twin-need-gdb
  _twin-no-arguments twin-cores $argc
  _twin-begin-with-cores
  eval "pipe _twin-list-table | exec awk -f %s/table.awk", $_twin_dir
end
document twin-cores
List the cores: index, name, block, GetBlockIdx(), inferior, pid, state and source line.
Usage: twin-cores

A star marks the selected core. The states are held, waiting (for other cores),
computing (stopped in mid-line), crashed SIGNAL, exited STATUS, ended (status unknown),
not started, and runs free (outside gdb). The last column has the core's name in the
messages of Ascend C's checks.
end

define _twin-why
  _twin-begin-with-cores
  _twin-remember-place
  _twin-explain
  _twin-return-to-place
end

define twin-why
  _twin-need-gdb
  _twin-no-arguments twin-why $argc
  _twin-do _twin-why
end
document twin-why
Say which cores wait for what, and which have not arrived.
Usage: twin-why

It moves nothing, so it shows the present, not a verdict: twin-continue finds out whether
the waits end. SyncAll uses flags 11 to 14. The flag is read from the waiting call's source.
end

# Looking at every core in turn.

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

define _twin-run-to-end
  _twin-join $argc
  eval "%s", $_twin_args
  set $_twin_ended = 1
end

define _twin-aloud
  _twin-join $argc
  pipe eval "%s", $_twin_args | exec cat
end

# _twin-apply-here COMMAND...: runs it in frame $_twin_from, and goes on after an error. gdb drops what a failed command
# has printed, so a twin command that refuses is run again to say why.
define _twin-apply-here
  set $_twin_ended = 0, $_twin_was_refused = 0, $_twin_under_all = 1
  if $_twin_is_ours
    _twin-join $argc
    eval "frame apply level %d -q -s _twin-run-to-end %s", $_twin_from, $_twin_args
  end
  _twin-join $argc
  if $_twin_was_refused
    eval "frame apply level %d -q -s _twin-aloud %s", $_twin_from, $_twin_args
  else
    if !$_twin_ended
      eval "frame apply level %d -q -c %s", $_twin_from, $_twin_args
    end
  end
  set $_twin_under_all = 0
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
        eval "_twin-apply-here %s", $_twin_args
      end
    else
      if $_twin_state == $_twin_EXITED && $_twin_printing
        printf "%-8s<exited>\n", $_twin_name
      end
    end
  end
  _twin-return-to-place
end

define twin-print
  _twin-need-gdb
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
  _twin-need-gdb
  if !$argc
    echo Usage: twin-all COMMAND\n
    _twin-fail
  end
  _twin-take-text $arg0
  pipe printf "%s\n", $_twin_text | exec grep -Eqx \
    -e 'twin-(run|only|attach|cores?|next|step|until|continue|all|print|why|watch|findings)' \
    -e '[cnrsu]|cont(inue)?|(next|step)i?|[ns]i|until|advance|fin(ish)?|run|start|jump|signal'
  if !$_shell_exitcode
    echo twin-all is for commands that look at one core. twin-next, twin-step, twin-until and twin-continue move all.\n
    _twin-fail
  end
  pipe printf "%s\n", $_twin_text | exec grep -q ^twin-
  set $_twin_printing = 0, $_twin_is_ours = !$_shell_exitcode
  _twin-join $argc
  eval "_twin-do _twin-each %s", $_twin_args
end
document twin-all
Run a gdb command on every core, one labelled block each.
Usage: twin-all COMMAND

For example `twin-all backtrace 3`, `twin-all info locals` or `twin-all twin-tensor xLocal 8`.
An error on one core does not stop the others. Commands that resume a core are refused.
end

# Finding a tensor's elements, and showing them.

define _twin-need-frame
  if !$_twin_installed
    _twin-install
  end
  if !$_thread
    echo No core is selected. Start the program with twin-run.\n
    _twin-fail
  end
end

define _twin-print-type
  eval "ptype %s", $_twin_typed
end

define _twin-describe-element
  _twin-print-type
  eval "printf \"@size %%d\\n\", sizeof(%s)", $_twin_typed
end

# _twin-read-element WORDS...: a type, or an expression of that type. element.awk lists what this sets.
define _twin-read-element
  _twin-join $argc
  eval "_twin-take-text %s", $_twin_args
  set $_twin_typed = $_twin_text
  _twin-parse element _twin-describe-element
end

define _twin-locate-local
  set $_twin_data = (unsigned long) $_twin_value.address_.absAddr, $_twin_bytes = (long) $_twin_value.address_.dataLen
  _twin-try set $_twin_offset = (long) $_twin_value.address_.bufferAddr
  set $_twin_typed = "$_twin_value"
  _twin-parse tensor _twin-print-type
  eval "_twin-try _twin-read-element %s::PrimType", $_twin_tensor_type
  if !$_twin_ok
    eval "_twin-read-element %s", $_twin_argument_type
  end
end

# A GlobalTensor that was given no length has 0.
define _twin-locate-global
  set $_twin_data = (unsigned long) $_twin_value.address_, $_twin_size = 0
  _twin-read-element *$_twin_value.address_
  _twin-try set $_twin_size = (long) $_twin_value.bufferSize_
  if $_twin_size > 0
    set $_twin_bytes = ($_twin_size * $_twin_bits + 7) / 8, $_twin_length = $_twin_size
  end
end

# Global memory ends with its allocation, whatever the tensor says: a slice keeps the length of the whole, and gdb would
# read the page behind it as zeros.
define _twin-fit-allocation
  eval "pipe info proc | cd %s && exec sh mapping.sh %ld >reply", $_twin_dir, $_twin_data
  eval "source %s/reply", $_twin_dir
  set $_twin_room = (long) ($_twin_map_end - $_twin_data)
  set $_twin_to_end = $_twin_map_end && ($_twin_bytes < 0 ? $_twin_allocated : $_twin_bytes > $_twin_room)
  if $_twin_to_end
    set $_twin_bytes = $_twin_room, $_twin_length = -1
  end
end

# For the tensor, array or pointer $_twin_expression in the selected frame, sets:
#   $_twin_data                  the address of its elements
#   $_twin_bits, $_twin_format   their size, which is 0 if they are not numbers, and their format
#   $_twin_length, $_twin_bytes  how many there are, or -1; $_twin_to_end if that is up to the end of an allocation
#   $_twin_offset                a LocalTensor's place in its on-chip memory, or -1
define _twin-locate
  _twin-parse level frame
  set $_twin_level = $_twin_frame_level, $_twin_typed = $_twin_expression
  set $_twin_data = 0, $_twin_bits = 0, $_twin_bytes = -1, $_twin_length = -1, $_twin_offset = -1
  eval "pipe _twin-print-type | exec awk -f %s/shape.awk", $_twin_dir
  set $_twin_shape = $_shell_exitcode
  if $_twin_shape == 2
    eval "set $_twin_bytes = (long) sizeof(%s), $_twin_value = &(%s)[0]", $_twin_expression, $_twin_expression
  else
    eval "set $_twin_value = (%s)", $_twin_expression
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
  _twin-fit-allocation
  if $_twin_bits && $_twin_bytes >= 0 && $_twin_length < 0
    set $_twin_length = $_twin_bytes * 8 / $_twin_bits
  end
end

# _twin-need-tensor EXPR: the same for a command's argument.
define _twin-need-tensor
  _twin-need-frame
  _twin-take-text $arg0
  set $_twin_expression = $_twin_text
  _twin-locate
  if !$_twin_bits
    printf "%s is not a tensor, array or pointer of numbers in a known format.\n", $_twin_expression
    _twin-fail
  end
  if !$_twin_length || !$_twin_data
    printf "%s has no elements.\n", $_twin_expression
    _twin-fail
  end
end

# Copies the first $_twin_elements elements to the file "data".
define _twin-dump
  eval "dump binary memory %s/data %#lx %#lx", $_twin_dir, $_twin_data, \
    $_twin_data + ((long) $_twin_elements * $_twin_bits + 7) / 8
end

define twin-tensor
  _twin-need-gdb
  set $_twin_ok = $argc == 1
  if $argc == 2
    _twin-check-number $arg1
  end
  if !$_twin_ok
    echo Usage: twin-tensor EXPR [N], with no spaces in EXPR, and N from 1.\n
    _twin-fail
  end
  _twin-need-tensor $arg0
  set $_twin_elements = $_twin_length < 0 ? 16 : 64
  if $argc == 2
    set $_twin_elements = $arg1
  end
  if $_twin_length >= 0 && $_twin_length < $_twin_elements
    set $_twin_elements = $_twin_length
  end
  _twin-dump
  printf "%s at %#lx, ", $_twin_format, $_twin_data
  if $_twin_length < 0
    printf "%ld elements (its length is unknown)", $_twin_elements
  else
    printf "%ld of %ld elements", $_twin_elements, $_twin_length
  end
  if $_twin_to_end
    echo \ (to the end of its allocation)
  end
  if $_twin_offset > 0 && $_twin_offset % 32
    printf ", %d bytes past a multiple of 32", $_twin_offset % 32
  end
  echo :\n
  eval "pipe echo | cd %s && export LC_ALL=C && od -An -v -t %s data | \
    awk -v format=%s -v count=%ld -f formats.awk -f numbers.awk >shown", $_twin_dir, $_twin_od_type, $_twin_format, \
    $_twin_elements
  _twin-show-file
end
document twin-tensor
Show a tensor's elements as numbers.
Usage: twin-tensor EXPR [N]

EXPR is a LocalTensor, a GlobalTensor, an array or a typed pointer in the selected frame,
written without spaces, such as xLocal or (half*)x+128. N elements are shown: by default
up to 64, or 16 where the length is unknown. The elements may be integers, int4, half,
bfloat16, float, double, or the 8-bit and 4-bit floats.
end

# Comparing a tensor with a file of raw elements, and saving one.

# _twin-use-file save|open: file.sh does that to $_twin_file, or says why it cannot.
define _twin-use-file
  eval "pipe printf \"%%s\\n\", $_twin_file | exec sh %s/file.sh $arg0 >%s/shown", $_twin_dir, $_twin_dir
  if $_shell_exitcode
    _twin-show-file
    _twin-fail
  end
end

# Golden data is mostly that of a whole allocation, and a core's GlobalTensor a part of it. The allocation ends with its
# mapping, and the runtime fills the start of the first page with 0xff. If the file fits that, sets $_twin_skip.
define _twin-place-in-allocation
  set $_twin_start = $_twin_map_end - $_twin_file_bytes
  if $_twin_allocated && $_twin_start >= $_twin_map_start && $_twin_start <= $_twin_data
    set $_twin_ok = $_twin_start == $_twin_map_start
    if !$_twin_ok && $_twin_start - $_twin_map_start < 65536
      set $_twin_ok = *(unsigned char *) $_twin_map_start == 0xff && *(unsigned char *) ($_twin_start - 1) == 0xff
    end
    if $_twin_ok
      set $_twin_skip = (long) ($_twin_data - $_twin_start) * 8 / $_twin_bits
    end
  end
end

# Compares the located tensor with the opened file from its element $_twin_skip, which is -1 if the user gave none.
define _twin-compare
  if $_twin_file_bytes * 8 % $_twin_bits
    printf "%s has %ld bytes, which is not a whole number of %s elements.\n", $_twin_file, $_twin_file_bytes, $_twin_format
    _twin-fail
  end
  set $_twin_in_file = $_twin_file_bytes * 8 / $_twin_bits
  if $_twin_skip < 0
    set $_twin_skip = 0
    if $_twin_in_file > $_twin_length
      _twin-place-in-allocation
    end
  end
  if $_twin_skip >= $_twin_in_file || $_twin_skip * $_twin_bits % 8
    printf "FIRST must be below %ld, the number of %s elements in %s, and at the start of a byte.\n", $_twin_in_file, \
      $_twin_format, $_twin_file
    _twin-fail
  end
  set $_twin_elements = $_twin_in_file - $_twin_skip
  if $_twin_length >= 0 && $_twin_length < $_twin_elements
    set $_twin_elements = $_twin_length
  end
  _twin-dump
  if $_twin_elements < $_twin_in_file
    printf "Comparing with elements %ld to %ld of the %ld in %s.\n", $_twin_skip, $_twin_skip + $_twin_elements - 1, \
      $_twin_in_file, $_twin_file
  end
  if $_twin_elements < $_twin_length
    printf "%s ends early, so the last %ld of the tensor's %ld elements are not compared.\n", $_twin_file, \
      $_twin_length - $_twin_elements, $_twin_length
  end
  eval "pipe printf \"%%s\\n\", $_twin_tolerance | cd %s && exec sh compare.sh %s %s %ld %ld >shown", $_twin_dir, \
    $_twin_format, $_twin_od_type, $_twin_elements, $_twin_skip * $_twin_bits / 8
  set $_twin_ok = !$_shell_exitcode
  _twin-show-file
  if !$_twin_ok
    _twin-fail
  end
  eval "source %s/reply", $_twin_dir
end

define twin-compare
  _twin-need-gdb
  set $_twin_ok = $argc >= 2 && $argc <= 4, $_twin_text = "0", $twin_mismatches = -1
  if $argc >= 3
    _twin-take-text $arg2
    pipe printf "%s\n", $_twin_text | exec grep -Eqx '([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?%?'
    set $_twin_ok &= !$_shell_exitcode
  end
  if !$_twin_ok
    echo Usage: twin-compare EXPR FILE [TOLERANCE [FIRST]], with no spaces in EXPR, and a TOLERANCE such as 0.001 or 1%.\n
    _twin-fail
  end
  set $_twin_tolerance = $_twin_text, $_twin_skip = -1
  _twin-need-tensor $arg0
  if $argc == 4
    set $_twin_skip = (long) ($arg3)
    if $_twin_skip < 0
      echo FIRST cannot be negative.\n
      _twin-fail
    end
  end
  _twin-take-text $arg1
  set $_twin_file = $_twin_text
  _twin-use-file open
  eval "source %s/reply", $_twin_dir
  _twin-compare
end
document twin-compare
Compare a tensor with golden data: the first mismatch, the largest error, and the count of NaN.
Usage: twin-compare EXPR FILE [TOLERANCE [FIRST]]

EXPR is as for twin-tensor. FILE holds raw elements of the same type, as NumPy's tofile() writes
them; quote a name that has spaces. Elements match if they differ by no more than TOLERANCE (0),
or by no more than that share of the golden value if it ends in %. Two NaNs match.

FIRST is the index in FILE of the tensor's first element, and may be an expression such as
progress*128. Without it, a part of global memory is compared with its own part of a file that
is as long as the whole allocation. $twin_mismatches becomes the number of mismatches.
end

define twin-save
  _twin-need-gdb
  dont-repeat
  if $argc != 2
    echo Usage: twin-save EXPR FILE, with no spaces in EXPR.\n
    _twin-fail
  end
  _twin-need-tensor $arg0
  if $_twin_length < 0
    printf "The length of %s is unknown. Give one, in the form *POINTER@COUNT.\n", $_twin_expression
    _twin-fail
  end
  set $_twin_elements = $_twin_length
  _twin-dump
  _twin-take-text $arg1
  set $_twin_file = $_twin_text
  _twin-use-file save
  printf "Saved %ld %s elements (%ld bytes) to %s.\n", $_twin_length, $_twin_format, $_twin_bytes, $_twin_file
end
document twin-save
Write all elements of a tensor to a file, as raw bytes.
Usage: twin-save EXPR FILE

EXPR is as for twin-tensor. NumPy's fromfile() and twin-compare read the file. An existing
FILE is replaced; quote a name that has spaces.
end

# The buffers of a TQue.

# For _twin-try: lists the buffers of $_twin_expression, and fails if it is not a queue.
define _twin-list-buffers
  eval "set $_twin_buffers = (int) (%s).bufNum, $_twin_buffer = (%s).bufStart", $_twin_expression, $_twin_expression
  set $_twin_b = 0, $_twin_unused = 0
  while $_twin_b < $_twin_buffers
    set $_twin_use = (int) $_twin_buffer[$_twin_b].state, $_twin_unused += !$_twin_use
    set $_twin_text = $_twin_use == 0 ? "free" : $_twin_use == 1 ? "held, from AllocTensor" : $_twin_use == 2 ? "queued" : \
      $_twin_use == 3 ? "held, from DeQue" : "in an unknown state"
    printf "  buffer %d: %u bytes at offset %u, %s\n", $_twin_b, $_twin_buffer[$_twin_b].dataLen, \
      $_twin_buffer[$_twin_b].address, $_twin_text
    set $_twin_b++
  end
  if !$_twin_buffers
    echo \  The queue has no buffers. InitBuffer gives it some.\n
  end
  if $_twin_buffers && !$_twin_unused
    echo \  No buffer is free, so AllocTensor fails until FreeTensor gives one back.\n
  end
end

define twin-queue
  _twin-need-gdb
  if !$argc
    echo Usage: twin-queue EXPR, where EXPR is a TQue.\n
    _twin-fail
  end
  _twin-need-frame
  _twin-join $argc
  eval "_twin-take-text %s", $_twin_args
  set $_twin_expression = $_twin_text
  # For gdb's own message, if the expression is wrong.
  eval "_twin-quietly whatis %s", $_twin_expression
  _twin-parse level frame
  set $_twin_level = $_twin_frame_level
  _twin-try _twin-list-buffers
  if !$_twin_ok
    printf "%s is not a TQue whose buffers can be read.\n", $_twin_expression
    _twin-fail
  end
end
document twin-queue
Show which buffers of a queue are free, held or queued.
Usage: twin-queue EXPR

EXPR is a TQue or a TQueBind in the selected frame, such as inQueueX or op.inQueueX.
`twin-all twin-queue inQueueX` shows it for every core.
end

# Watching one element of global memory in every core.

define _twin-watch
  _twin-begin
  _twin-need-frame
  _twin-locate
  if !$_twin_data
    _twin-try set $_twin_data = (unsigned long) ($_twin_value + 0)
    _twin-fit-allocation
  end
  set $_twin_text = $_twin_format
  if $_twin_bits < 8
    if $_twin_bits || $_twin_data % 4
      set $_twin_text = "byte", $_twin_format = "uint8", $_twin_c_type = "unsigned char"
    else
      set $_twin_text = "4 bytes", $_twin_format = "uint32", $_twin_c_type = "unsigned int"
    end
  end
  if !$_twin_map_end
    printf "%#lx is not in global memory, which all cores share. For one core's own memory, use `watch`.\n", $_twin_data
    _twin-fail
  end
  set $_twin_watch = $_twin_data, $_twin_watch_type = $_twin_c_type
  eval "pipe echo | echo %s >%s/watched", $_twin_format, $_twin_dir
  printf "Watching the %s at %#lx in every core.\n", $_twin_text, $_twin_watch
end

define twin-watch
  _twin-need-gdb
  dont-repeat
  if !$argc
    echo Usage: twin-watch ADDRESS, or twin-watch off\n
    _twin-fail
  end
  _twin-take-text $arg0
  pipe printf "%s\n", $_twin_text | exec grep -qx off
  if $argc == 1 && !$_shell_exitcode
    set $_twin_watch = 0
    echo No global memory is watched.\n
  else
    _twin-join $argc
    eval "_twin-take-text %s", $_twin_args
    set $_twin_expression = $_twin_text
    _twin-do _twin-watch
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

# What went wrong in a core: a crash, a failed check of Ascend C, and the checker's findings.

# The loaded core has just crashed. Many cores may fail alike, so only the first one's call is described.
define _twin-report-crash
  set $_twin_level = 0
  _twin-try _twin-show-unwritten-output
  printf "%s crashed with %s at %s.\n", $_twin_name, $_twin_signal_name, $_twin_user_where
  if $_twin_user > $_twin_source && $_twin_event < 0
    _twin-label
    if $_twin_known
      printf "Ascend C's messages call this core %s.\n", $_twin_label
    end
    printf "It failed in %s.\n", $_twin_api_call
    set $_twin_level = $_twin_user - 1
    _twin-try _twin-describe-call
    set $_twin_level = 0
  end
end

# A failed check prints its reason, which stays in the core's buffer if the output is a pipe or a file. The two pointers
# around the buffered text have fixed places in glibc's FILE.
define _twin-show-unwritten-output
  set $_twin_from = ((char **) &_IO_2_1_stdout_)[4], $_twin_n = ((char **) &_IO_2_1_stdout_)[5] - $_twin_from
  if $_twin_n > 0
    eval "with max-value-size unlimited -- set $_twin_text = *$_twin_from@%d", $_twin_n
    printf "%s", $_twin_text
    if $_twin_from[$_twin_n - 1] != '\n'
      echo \n
    end
  end
end

define _twin-describe-call
  eval "pipe _twin-list-arguments | cd %s && exec awk -f common.awk -f call.awk >call.gdb", $_twin_dir
  eval "source %s/call.gdb", $_twin_dir
end

define _twin-list-arguments
  with print pretty off -- with print static-members off -- info args
end

# For _twin-try: one line on the tensor $_twin_expression.
define _twin-describe-argument
  _twin-locate
  if $_twin_bits
    printf "  %s: %s, ", $_twin_expression, $_twin_format
    if $_twin_length < 0
      echo of unknown length
    else
      printf "%ld elements (%ld bytes)", $_twin_length, $_twin_bytes
    end
    if $_twin_offset >= 0
      printf ", at offset %ld, ", $_twin_offset
      if $_twin_offset % 32
        printf "%d bytes past a multiple of 32", $_twin_offset % 32
      else
        echo aligned to 32 bytes
      end
    end
    echo \n
  end
end

define _twin-show-new-findings
  eval "pipe echo | exec sh %s/findings.sh new %d", $_twin_dir, $_twin_host_pid
end

define twin-findings
  _twin-need-gdb
  _twin-no-arguments twin-findings $argc
  _twin-do _twin-sync
  eval "pipe echo | exec sh %s/findings.sh all %d", $_twin_dir, $_twin_host_pid
  if $twin_live
    echo A core's log is complete only after it has exited normally.\n
  end
end
document twin-findings
List what the vendor's checker (npuchk) found in this run, with your source lines.
Usage: twin-findings

It reads npuchk/*_npuchk.log in the program's working folder. Before any twin-run, it reads
all logs in gdb's working folder. twin-continue shows the findings too, as each launch ends.
end

# Adopting a program that already runs.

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
    set $twin_core = $_twin_block * $_twin_per_block + ($_twin_per_block > 1 && $_twin_type == $_twin_VECTOR ? 1 + $_twin_sub : 0)
    _twin-store-identity
  end
  _twin-list-inferiors
  _twin-hold $_twin_adopted
  _twin-load $twin_core
  _twin-look
end

define _twin-attach
  _twin-sync
  eval "pipe echo | cd %s && exec sh children.sh %d >reply", $_twin_dir, $arg0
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
    _twin-note-host
  end
  set $_twin_forking = 1, $_twin_only = 0, $_twin_skipping = 0, $_twin_to_skip = 0, $_twin_seen = 1
  set $_twin_entry = 0, $_twin_named = 0, $_twin_parked = 0, $_twin_cursor = 0, $_twin_child = 0
  _twin-load-host
  _twin-select
  _twin-note-launch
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

define twin-attach
  _twin-need-gdb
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

# The shell and awk programs, which _twin-install writes to files. A help text is the only place where gdb keeps lines as
# they are written.

define _twin-programs
end
document _twin-programs
Private: the small programs that the twin commands write to their folder.
## arguments.awk
# From `show args`: the command that sets them again.
sub(/^[^"]*"/, "") && sub(/"\.$/, "") && length() { print "set args " $0 }
## call.awk
# From `info args` in a failed call: the commands that describe each argument.
$1 ~ /^[A-Za-z_][A-Za-z_0-9]*$/ && $2 == "=" {
    value = substr($0, length($1) + 4)
    sub(/^@0x[0-9a-f]+: /, "", value)
    print "set $_twin_expression = " quoted($1 == "this" ? "*this" : $1)
    if ($1 == "this") print "_twin-try _twin-list-buffers"
    if ($1 == "this" || value ~ /address_ = /) print "_twin-try _twin-describe-argument"
    else if (length(value) <= 200) print "set $_twin_text = " quoted("  " $1 " = " value) "\nprintf \"%s\\n\", $_twin_text"
}
## children.sh
#!/bin/sh
# Usage: sh children.sh PID. Lists the children that run the same program, oldest first; 0 for one that is dead or held.
[ -d "/proc/$1" ] || { echo 'set $_twin_children = -1'; exit; }
cat /proc/[0-9]*/stat 2>/dev/null | awk -v parent="$1" -v own="$(cat "/proc/$1/comm")" '
    { pid = $1; same = index($0, "(" own ") "); sub(/.*\) /, "") }
    same && $2 == parent { print $20, pid, $1 }' | sort -k1,1n -k2,2n | awk '
    { printf "set $_twin_child_%d = %d\n", NR - 1, ($3 ~ /[Zt]/ ? 0 : $2) }
    END { printf "set $_twin_children = %d\n", NR }'
## common.awk
# Shared by the programs that answer with gdb commands.

# Text from the program as a gdb string. It may later be part of a command, so it keeps no way to run anything.
function quoted(string) { gsub(/[\\"$]/, "?", string); return "\"" string "\"" }

# These gather assignments in `sets`. They make one command, which gdb runs much faster than many.
function number(name, value) { sets = sets (sets == "" ? "set " : ", ") "$_twin_" name " = " value }
function text(name, string) { number(name, quoted(string)) }
## compare.awk
# Compares `count` elements from od with those in the file `golden`, also from od. `tolerance` may end in %.
function magnitude(value) { return value < 0 ? -value : value + 0 }
function pair(bits, golden_bits) { return "[" at "] is " shown(format, bits) ", expected " shown(format, golden_bits) }
function compare(bits, golden_bits,    actual, kind, expected, error, differs) {
    actual = decode(format, bits)
    kind = special
    expected = decode(format, golden_bits)
    nans += kind == "nan"
    golden_nans += special == "nan"
    if (bits "" == golden_bits "") return
    if (kind != "" || special != "") {
        differs = kind != special
        if (differs && kind != "nan" && special != "nan" && infinite == "") infinite = pair(bits, golden_bits)
    } else {
        error = magnitude(format ~ /int64/ ? wide_difference(actual, expected) : actual - expected)
        differs = error > (relative ? limit / 100 * magnitude(expected) : limit)
        if (error > largest) { largest = error; worst = pair(bits, golden_bits) }
    }
    if (differs && !mismatches++) first = pair(bits, golden_bits)
}
# awk's numbers hold 53 bits, so the last nine digits are subtracted apart.
function wide_difference(a, b) { return (high(a) - high(b)) * 1e9 + (low(a) - low(b)) }
function high(digits) { return length(digits) > 9 ? substr(digits, 1, length(digits) - 9) + 0 : 0 }
function low(digits) { return length(digits) > 9 ? (digits ~ /^-/ ? -1 : 1) * substr(digits, length(digits) - 8) : digits + 0 }

BEGIN { at = 0; relative = tolerance ~ /%$/; limit = tolerance + 0 }
(getline golden_row < golden) > 0 {
    in_row = elements(format, $0, row)
    if (elements(format, golden_row, golden_elements) < in_row) exit
    for (i = 1; i <= in_row && at < count; i++) { compare(row[i], golden_elements[i]); at++ }
}
END {
    if (at < count) { print "The file could not be read to the end."; exit 1 }
    margin = limit ? " (tolerance " tolerance ")" : ""
    if (mismatches) printf "%d of %d %s elements differ%s.\n  First mismatch: %s\n", mismatches, count, format, margin, first
    else printf "All %d %s elements match%s.\n", count, format, margin
    if (infinite != "") print "  Largest error: inf; " infinite
    else printf "  Largest error: %g%s\n", largest, largest ? "; " worst : ""
    printf "  NaN: %d in the tensor, %d in the file\n", nans, golden_nans
    printf "set $twin_mismatches = %d\n", mismatches > "reply"
}
## compare.sh
#!/bin/sh
# Usage: sh compare.sh FORMAT OD_TYPE COUNT SKIPPED_BYTES, with the tolerance as input. Compares "data" with "golden".
export LC_ALL=C
read -r tolerance
od -An -v -t "$2" -j "$4" -N "$(wc -c <data)" golden | {
    od -An -v -t "$2" data |
        awk -v format="$1" -v count="$3" -v tolerance="$tolerance" -v golden=/dev/fd/3 -f formats.awk -f compare.awk
} 3<&0
## conditions.awk
# From `info breakpoints`: commands that set each condition again. Exits with 1 if there are any, plus 2 if anything
# of the user's is enabled.
/^[0-9]+ .* (keep|del|dis) +y/ && !/ signal "SIGURG"/ { enabled = 2 }
/^[0-9]+ / { id = $2 ~ /^(breakpoint|dprintf)$/ || ($2 == "hw" && $3 == "breakpoint") ? $1 : 0 }
id && sub(/^\tstop only if /, "") { sub(/ \((host|target) evals\)$/, ""); print "condition -force " id " " $0; any = 1 }
END { exit any + enabled }
## displays.awk
# From `info display`: commands that show the displays which gdb cannot, and bring back those that it forgot.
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
## echo.awk
# Turns lines of text into the gdb commands that print them. The first backslash keeps leading spaces.
{ gsub(/\\/, "&&"); print "echo " (/^ / ? "\\" : "") $0 "\\n" }
## effort.sh
#!/bin/sh
# Usage: sh effort.sh start|check GDB_PID. The check fails if gdb has computed for more than 0.3 s since the start.
now=$(sed 's/.*) //' "/proc/$2/stat" | awk '{ print $12 }')
[ "$1" = start ] && echo "$now" >"$0.start"
exit $((now - $(cat "$0.start") > 30))
## element.awk
# From `ptype` and the size of an element: its format, its bits (0 if the format is unknown), how od is to read it, and a
# C type to watch it with.
NR == 1 { sub(/^type = (const |volatile )*/, ""); type = $0 }
/^@size/ { size = $2 + 0 }
END {
    bits = 8 * size
    letter = "u"
    if (size == 2 && type ~ /Bf16|bfloat16|__bf16/) format = "bfloat16"
    else if (size == 2 && type ~ /[ :]([Hh]alf|Fp16T) |^_Float16|^__fp16/) format = "half"
    else if (size == 1 && type ~ /Hif8T /) format = "hifloat8"
    else if (size == 1 && match(type, /Fp(8e4m3|8e5m2|8e8m0|4e2m1|4e1m2)T /)) {
        format = "fp" substr(type, RSTART + 2, 1) "_" substr(type, RSTART + 3, 4)
        if (format ~ /^fp4/) bits = 4
    }
    else if (size == 1 && type ~ /(IntegerSubType|integer_sub_type)<4u?, true>|int4x2_t /) { format = "int4"; bits = 4 }
    else if (type == "float") format = type
    else if (type == "double") { format = type; letter = "f" }
    else if (type ~ /^(bool|unsigned [a-z ]+)$/) format = "uint" bits
    else if (type ~ /^(signed |char|short|int|long| )+$/) { format = "int" bits; letter = "d" }

    integer = size == 1 ? "char" : size == 2 ? "short" : size == 4 ? "int" : "long long"
    text("c_type", letter == "f" ? "double" : (letter == "d" ? "signed " : "unsigned ") integer)
    text("format", format); text("od_type", letter size); number("bits", format == "" || size > 8 ? 0 : bits)
    print sets
}
## file.sh
#!/bin/sh
# Usage: sh file.sh save|open, with a file's name as input. Says why it fails.
#   save   copies the dumped tensor to the file
#   open   links the file as "golden", and gives its size
here=${0%/*}
refuse() {
    printf '%s\n' "$1"
    exit 1
}

IFS= read -r file
case $file in
\"*\" | \'*\') file=${file#?} file=${file%?} ;;
esac
case $file in
\~/*) path=$HOME/${file#??} ;;
/*) path=$file ;;
*) path=$PWD/$file ;;
esac

if [ "$1" = save ]; then
    problem=$(cat "$here/data" 2>&1 >"$path") || refuse "Cannot write $file: ${problem##*: }."
    exit
fi
[ -e "$path" ] || refuse "There is no file $path."
{ [ -f "$path" ] && [ -r "$path" ]; } || refuse "$file is not a file that can be read."
[ -s "$path" ] || refuse "$file is empty."
case $(od -An -N6 -tx1 <"$path" | tr -d ' '):$file in
934e554d5059:* | 504b0304*:*.npz | 504b0304*:*.pt | 504b0304*:*.pth | *:*.txt | *:*.csv)
    refuse "$file holds more than raw elements. Write it with NumPy's tofile(), or with twin-save."
    ;;
esac
ln -sf "$path" "$here/golden"
echo "set \$_twin_file_bytes = $(wc -c <"$path")" >"$here/reply"
## find.awk
# Reads a core's index or name, and then both names of each core. Sets $_twin_found to the index, or to -1.
BEGIN { FS = "\t" }
NR == 1 { wanted = toupper($0); found = -1; next }
NR == 2 { text("first_name", $1) }
wanted == $1 || ($2 ~ /^\[/ && wanted == toupper($2)) || wanted == (NR - 2) "" || wanted == "CORE_" (NR - 2) { found = NR - 2 }
END { number("found", found); print sets }
## findings.awk
# Reads what logs.awk prints, with gdb's `info line` in place of the addresses, and lists each finding once, at
# the user's source line.
BEGIN {
    FS = "\t"
    rule["Read1"] = "a read of memory that is not allocated, or is already freed"
    rule["Read2"] = "a read of memory that was never written (may be harmless)"
    rule["Read3"] = "a read outside its buffer"
    rule["Read4"] = "a read from an address that is not a multiple of 32"
    rule["Write1"] = "a write to memory that is not allocated, or is already freed"
    rule["Write2"] = "a write outside its buffer"
    rule["Write3"] = "a write over data that nothing has read (may be harmless)"
    rule["Write4"] = "a write to an address that is not a multiple of 32"
    rule["Sync1"] = "a write that lacks a barrier, or a set and wait"
    rule["Sync2"] = "a read that lacks a barrier, or a set and wait"
    rule["Sync3"] = "a set without its wait, or a wait without its set"
    rule["Sync4"] = "an event ID that is used twice at once"
    rule["Leak"] = "a buffer that is never freed"
    rule["Free"] = "a buffer that is freed twice"
    rule["Buffer0"] = "a tensor whose memory is not from InitBuffer"
    rule["Buffer1"] = "a tensor in another kind of queue than it was made for"
    rule["Buffer2"] = "a VECIN, VECOUT or VECCALC tensor that is used in the wrong state"
    rule["Buffer3"] = "a tensor whose memory is not allocated, or is too small"
    rule["Buffer4"] = "a TBufPool that is not from InitBufPool"
}
function end_finding(    key) {
    key = code place
    # The vendor's own report leaves out what Matmul's messages cause, too.
    if (code != "" && !in_message) {
        if (!(key in count)) { order[++findings] = key; codes[key] = code; sample[key] = first }
        count[key] += times
    }
    code = place = ""
    in_message = 0
}
$1 == "@finding" { end_finding(); code = $2; times = $3; first = $4 ": " $5; next }
$1 == "@end" { end_finding(); logs = $2; left_out = $3; next }
/^Line [0-9]+ of "/ {
    split($0, word, " ")
    path = name = $0
    sub(/^[^"]*"/, "", path); sub(/" (starts|is) at address .*/, "", path)
    sub(/.* at address 0x[0-9a-f]+ </, "", name); sub(/> (and ends|but contains) .*/, "", name)
    if (name ~ /PostMessage/) in_message = 1
    if (place == "" && !is_library(name, path)) { sub(/.*\//, "", path); place = " at " path ":" word[2] }
}
END {
    if (findings) print "The checker's findings:"
    else if (mode == "all" && !left_out) print "The checker found nothing in its " logs (logs == 1 ? " log." : " logs.")
    for (f = 1; f <= findings; f++) {
        finding = order[f]
        code = substr(codes[finding], 6)
        print "  " finding (count[finding] > 1 ? ", " count[finding] " times" : "") (code in rule ? ": " rule[code] : "")
        print "    " sample[finding]
    }
    if (left_out) print "The logs in npuchk/ hold " left_out " more kinds of finding."
}
## findings.sh
#!/bin/sh
# Usage: sh findings.sh MODE HOST_PID, in gdb's working folder. The checker writes its logs to npuchk/ in the host's.
#   start   a run begins, so the logs that are there now are not its own
#   adopt   a run is under way, so they may be
#   new     prints the findings in the logs that have changed since the last such call, if there are any
#   all     prints those of the whole run, or says that there are none
export LC_ALL=C
here=${0%/*} tab=$(printf '\t')
folder=$(readlink "/proc/$2/cwd") && ln -sfn "$folder" "$here/folder"
case $1 in
start) exec touch "$here/since.all" "$here/since.new" ;;
adopt) exec rm -f "$here/since.all" "$here/since.new" ;;
esac
[ ! -d "$here/folder" ] || cd -P "$here/folder" || exit
mode=$1
set -- -type f -name '*_npuchk.log'
[ ! -e "$here/since.$mode" ] || set -- "$@" -newer "$here/since.$mode"
logs=$(find npuchk/ "$@" 2>/dev/null | sort)
if [ -z "$logs" ]; then
    [ "$mode" = new ] || printf 'The checker has written no log of this run to %s/npuchk.\n' "$PWD"
    exit 0
fi
[ "$mode" = all ] || touch "$here/since.new"

# locate PROGRAM OFFSET...: another run of this gdb gives the source lines. A return address is just past its call.
locate() {
    program=$1
    shift
    [ -f "$program" ] || return
    for offset; do
        printf 'info line *%#x\n' $((offset - 1))
    done >"$here/lines.gdb"
    DEBUGINFOD_URLS='' "$(readlink "/proc/$PPID/exe")" -nx -batch -iex 'set auto-load off' --symbols="$program" \
        -ex 'set filename-display absolute' -ex 'set print asm-demangle on' -x "$here/lines.gdb" </dev/null 2>/dev/null
}

printf '%s\n' "$logs" | awk -f "$here/logs.awk" | while IFS=$tab read -r kind first rest; do
    if [ "$kind" = @code ]; then
        # shellcheck disable=SC2086 # the offsets are wanted as words
        locate "$first" $rest
    else
        printf '%s\t%s\t%s\n' "$kind" "$first" "$rest"
    fi
done | awk -v mode="$mode" -f "$here/names.awk" -f "$here/findings.awk"
## formats.awk
# The formats of tensor elements. od and gdb decode whole-byte integers and doubles; all others come here as bits.
BEGIN {
    layout("half", 5, 10, 15); layout("bfloat16", 8, 7, 127); layout("float", 8, 23, 127)
    layout("fp8_e5m2", 5, 2, 15); layout("fp8_e4m3", 4, 3, 7); layout("fp4_e2m1", 2, 1, 1); layout("fp4_e1m2", 1, 2, 1)
}
function layout(format, exponent_bits, fraction_bits, its_bias) {
    exponents[format] = 2 ^ exponent_bits; fractions[format] = 2 ^ fraction_bits; bias[format] = its_bias
}

# Splits a line from od into elements, and returns their number. Of two in one byte, the low half comes first.
function elements(format, row, list,    bytes, count, i) {
    if (format !~ /^(int4|fp4)/) return split(row, list, " ")
    count = split(row, bytes, " ")
    for (i = 1; i <= count; i++) { list[2 * i - 1] = bytes[i] % 16; list[2 * i] = int(bytes[i] / 16) }
    return 2 * count
}

# Returns the element's value, and sets `special` to "nan", "inf", "-inf" or "". Not every awk has those as numbers.
function decode(format, bits) {
    special = ""
    if (format in bias) return decode_float(format, bits + 0)
    if (format == "hifloat8") return decode_hifloat8(bits + 0)
    if (format == "int4") return bits % 16 - (bits % 16 >= 8 ? 16 : 0)
    if (format == "fp8_e8m0") { if (bits == 255) special = "nan"; return 2 ^ (bits - 127) }
    if (format == "double" && bits ~ /n/) { special = bits ~ /nan/ ? "nan" : bits; return 0 }
    return bits
}
function decode_float(format, bits,    span, top, sign, exponent, fraction) {
    span = fractions[format]
    top = exponents[format] - 1
    sign = int(bits / span / (top + 1)) % 2 ? -1 : 1
    exponent = int(bits / span) % (top + 1)
    fraction = bits % span
    # The 4-bit formats have no special values, and e4m3 has no infinity.
    if (exponent == top && format !~ /^fp4/ && (format != "fp8_e4m3" || fraction == span - 1))
        special = fraction ? "nan" : sign < 0 ? "-inf" : "inf"
    return sign * (exponent ? 1 + fraction / span : 2 * fraction / span) * 2 ^ (exponent - bias[format])
}
# After the sign, a prefix says how many bits the exponent has. The first of those is its sign, and hides a leading 1.
function decode_hifloat8(bits,    sign, rest, width, span, exponent, top) {
    sign = bits >= 128 ? -1 : 1
    rest = bits % 128
    if (bits == 128) special = "nan"
    if (rest == 111) special = sign < 0 ? "-inf" : "inf"
    if (rest < 8) return rest ? sign * 2 ^ (rest - 23) : 0
    width = rest >= 96 ? 4 : rest >= 64 ? 3 : rest >= 32 ? 2 : rest >= 16 ? 1 : 0
    span = width == 4 ? 2 : width == 3 ? 4 : 8
    exponent = int(rest / span) % 2 ^ width
    top = 2 ^ (width - 1)
    if (width) exponent = exponent >= top ? -exponent : exponent + top
    return sign * (1 + rest % span / span) * 2 ^ exponent
}

# The element as text.
function shown(format, bits,    value) {
    value = decode(format, bits)
    if (special != "") return special
    return format ~ /int|double/ ? value "" : sprintf(format == "float" ? "%.9g" : "%g", value)
}
## group.awk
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
## inferiors.awk
# From `info inferiors`: the variables that _twin-list-inferiors describes.
/^@known/ { newest = $2; host = $3; size = $4; number("pid_of", "$_twin_zeros"); number("host_now", 0) }
{ sub(/^\*/, "") }
$1 ~ /^[0-9]+$/ {
    if ($1 > newest + 0) newest = $1
    if ($2 == "process") running++
    if ($2 == "process") number($1 == host ? "host_now" : "pid_of[" $1 % size "]", $3 + 0)
}
END { number("newest", newest); number("running", running + 0); print sets }
## interrupted.sh
#!/bin/sh
# Usage: sh interrupted.sh PID. Succeeds if SIGINT or SIGTSTP is pending.
while read -r name mask; do
    [ "$name" = ShdPnd: ] && exit $((!(0x${mask#????????} & 0x80002)))
done <"/proc/$1/status"
exit 1
## level.awk
# From `frame`: the level of the selected frame.
/^#[0-9]/ { print "set $_twin_frame_level = " (substr($1, 2) + 0) }
## logs.awk
# Reads the names of the checker's logs, and joins the errors that have the same code and backtrace. Prints, with tabs:
#   @finding CODE COUNT LOG:LINE TEXT   for each of the first MOST kinds
#   @code PROGRAM ADDRESSES             for its backtrace, from the inside out
#   @end LOGS KINDS_LEFT_OUT
# In a log, lines with [ErrorCODE] come first, then "# BackTrace #", then indented frames such as ./add(+0x1234).
function end_backtrace(    i, key) {
    for (i = 1; i <= errors; i++) {
        key = code[i] frames
        if (!count[key]++) { order[++kinds] = key; kind_code[key] = code[i]; sample[key] = seen[i]; trace[key] = frames }
    }
    errors = tracing = 0
    frames = last_program = ""
}
function add_frame(frame,    program) {
    if (!match(frame, /\(\+0x[0-9a-f]+\)/)) return
    program = substr(frame, 1, RSTART - 1)
    sub(/^ +/, "", program)
    if (program ~ /(^|\/)lib(c|stdc\+\+|cpudebug[a-z_]*|tikicpu[a-z_]*)\.so/) return
    frames = frames (program == last_program ? " " : "\n@code\t" program "\t") substr(frame, RSTART + 2, RLENGTH - 3)
    last_program = program
}
BEGIN { MOST = 20 }
{
    for (number = 1; (getline row < $0) > 0; number++) {
        if (tracing && row !~ /^  /) end_backtrace()
        if (match(row, /\[Error[A-Za-z0-9]*\]/)) {
            code[++errors] = substr(row, RSTART + 1, RLENGTH - 2)
            gsub(/[\t\r]/, " ", row)
            seen[errors] = $0 ":" number "\t" row
        } else if (tracing) add_frame(row)
        else tracing = row ~ /# BackTrace #/
    }
    close($0)
    end_backtrace()
}
END {
    for (k = 1; k <= kinds && k <= MOST; k++)
        print "@finding\t" kind_code[order[k]] "\t" count[order[k]] "\t" sample[order[k]] trace[order[k]]
    print "@end\t" NR "\t" (kinds > MOST ? kinds - MOST : 0)
}
## longjmp.awk
# From `maintenance info breakpoints`: commands that delete the cores' breakpoints on longjmp.
# `delete` takes a negative number only from a variable.
/^@host/ { host = $2 }
/^-[0-9]+ +longjmp master / && $(NF - 1) == "inf" && $NF != host { print "set $_twin_n = " $1 "\ndelete $_twin_n" }
## mapping.sh
#!/bin/sh
# Usage: sh mapping.sh ADDRESS, with `info proc` as input. Gives the ends of the shared mapping that holds the address, or
# zeros, and whether the mapping is one allocation of global memory.
answer() {
    printf 'set $_twin_map_start = %d, $_twin_map_end = %d, $_twin_allocated = %d\n' "$@"
    exit
}
pid=$(sed -n 's/^process \([0-9]*\)$/\1/p')
[ -r "/proc/$pid/maps" ] && while read -r range mode _ _ _ file; do
    case $mode in
    *s) [ $((0x${range%-*} <= $1 && $1 < 0x${range#*-})) = 1 ] || continue ;;
    *) continue ;;
    esac
    case $file in
    */tmpfile_*) answer "0x${range%-*}" "0x${range#*-}" 1 ;;
    *) answer "0x${range%-*}" "0x${range#*-}" 0 ;;
    esac
done <"/proc/$pid/maps"
answer 0 0 0
## move.awk
# Reads what gdb said of a move, between @move and @moved: the exit `status`, the `name` of a signal, the `breakpoint`,
# and a watched element's `old` and `new` values. Passes on what the user's dprintf said.
BEGIN { status = -1; getline watched < "watched" }
/^@move/ { moving = $1 == "@move"; printing = moving; next }
# What a dprintf says comes before anything that gdb says of the stop.
printing && /^($|\[|Thread |Run till |Continuing|Single stepping|Reading |Using |warning: |0x|[0-9]+\t)|\) at .+:[0-9]+$/ {
    printing = $0 ~ /^(\[|Run till |Continuing)/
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
moving && /^Old value = / { old = shown(watched, $4) }
moving && /^New value = / { new = shown(watched, $4) }
## names.awk
# What the name of a function, and of its source file, say about it.

# The name without template arguments and parameters.
function bare(name) {
    while (gsub(/<[^<>]*>/, "", name)) continue
    sub(/[(@].*/, "", name)
    return name
}

# Is this Ascend C's or the C++ library's code? Operators are often written inside the namespace AscendC too; those
# have their kernels in a source file, or in a folder op_kernel.
function is_library(name, path) {
    if (path ~ /^\/usr\/include\/|\/include\/c\+\+\/|\/(tikcfw|tikicpulib|(impl|include)\/(basic|adv|c|simt|tensor)_api)\//) return 1
    return bare(name) ~ /(^| )AscendC::/ && path !~ /\.(asc|cc|cpp)$|\/op_kernel\//
}
## numbers.awk
# From od: prints the first `count` elements of the format `format`, eight in a row.
{
    in_row = elements(format, $0, row)
    for (i = 1; i <= in_row; i++) {
        cell[cells++] = shown(format, row[i])
        if (length(cell[cells - 1]) > width) width = length(cell[cells - 1])
    }
}
END {
    for (i = 0; i < count; i++) {
        if (i % 8 == 0) printf "%" (length(count "") + 2) "s", "[" i "]"
        printf " %" (width + 1) "s%s", cell[i], (i % 8 == 7 || i == count - 1) ? "\n" : ""
    }
}
## shape.awk
# From `ptype`: exits with 2 for an array, 1 for a pointer, and else 0.
{ shape = /\]$/ ? 2 : /\*( const)?( restrict)?( &)?$/ ? 1 : 0 }
END { exit shape }
## stack.awk
# Reads a backtrace, after move.awk has had its part. These variables go to a file too, for _twin-recall:
#   depth          frames; 0 if the process has ended
#   wait, reason   level of the call that waits for other cores, or -1; and the words for it
#   serving        that call is the user's function with the loop of a Matmul server
#   site           a positive number that stands for the place of that call, or 0
#   source, user   innermost level outside the system's libraries; and outside Ascend C's headers too
#   where, line    place of frame 0; user_where and user_line are those of the user's frame
# The variables of the move follow.
function place(level,    base) {
    base = file[level]
    sub(/.*\//, "", base)
    return line[level] ? base ":" line[level] : call[level]
}
function in_system(level,    i) {
    for (i = 1; i <= libraries; i++) if (pc[level] >= low[i] && pc[level] < high[i]) return 1
    return !line[level]
}
BEGIN {
    HEX = "^0x[0-9a-f]+$"
    launcher = -1
    while ((getline < "libraries") > 0)
        if ($1 ~ /^0x/ && $NF ~ /\/(ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|cpudebug)[.-])[^\/]*$/) {
            low[++libraries] = $1 ""
            high[libraries] = $2 ""
        }
}
/^@stack/ { inferior = $2; kernel_depth = $3 + 0; is_cube = $4 == 1; next }
/^@fingerprint [0-9]+$/ { fingerprint = $2; next }
/^@signal/ { signal = $2; next }
/^@pc/ { here = $2; next }
/^@frames/ { listing = 1; next }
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
    if (call[n] ~ /^AscendC::RunKernelFunctionOnCpu/) launcher = n
    if (call[n] ~ /wait(pid|4)$/ && n < 4) reaping = 1
    if (call[n] ~ /(system|pclose|proc_close)$/) reaping = 0
}
END {
    for (source = 0; source < depth - 1 && in_system(source); source++) continue
    if (in_system(source)) source = 0
    find_wait()
    kernel = kernel_depth ? depth - kernel_depth : launcher >= 0 ? launcher - 1 : depth - 1
    for (user = source; user < kernel; user++)
        if (!in_system(user) && !is_library(call[user], file[user]) && user + serving > wait) break
    flag = reason ~ /flag/ ? flag_argument(wait + 1) : ""

    number("depth", depth + 0); number("wait", wait); number("source", source); number("user", user)
    number("line", line[0] + 0); number("user_line", line[user] + 0); number("line_start", line_start + 0)
    number("launcher", launcher); number("in_kernel", (depth && kernel >= 0 && !in_system(kernel)))
    number("site", wait >= 0 && pc[wait + 1] ~ HEX ? "0x1" substr(pc[wait + 1], length(pc[wait + 1]) - 6) : 0)
    text("where", place(0)); text("user_where", place(user)); text("kernel_frame", call[kernel])
    number("serving", serving + 0); number("has_flag", flag != ""); text("reason", flag != "" ? flag : reason)
    crashed = depth && (name == "SIGTRAP" || signal !~ /^(2|5|17|19|20|23)$/)
    # After a slice, the fingerprint lacks the innermost place, which is of no account only inside a wait. In the
    # server's own frame, a cube and a vector can have the same fingerprint.
    inside_wait = wait > 0 || (wait == 0 && source > 0)
    shared = fingerprint != "" && !crashed && (status >= 0 || (signal == 5 && !(serving && !wait)) || (signal == 23 && inside_wait))
    stack = shared ? fingerprint : inferior + 0
    number("stack", stack)
    print sets > ("stack." stack)

    number("signal", signal + 0); number("pc", here ~ HEX ? here : 0); number("status", status)
    number("crashed", crashed); number("breakpoint", breakpoint + 0); number("reaping", reaping + 0)
    split("SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE", names)
    text("signal_name", name != "" ? name : signal in names ? names[signal] : "a signal")
    number("changed", new != ""); text("old", old); text("new", new)
    text("api_call", user > source ? bare(call[user - 1]) : "")
    print sets
}
## start-timer.sh
#!/bin/sh
# Usage: sh start-timer.sh GDB_PID. Starts the timer unless it runs.
read -r pid 2>/dev/null <timer.pid && kill -0 "$pid" 2>/dev/null && exit
command -v bash >/dev/null || exit 1
trap '' INT TSTP HUP QUIT TERM
bash timer.sh "$1" </dev/null >/dev/null 2>&1 3>&- &
echo $! >timer.pid
## sweep.sh
#!/bin/sh
# Usage: sh sweep.sh. "host.pid" holds the host's pid, and 1 if gdb started it. If the host has ended, this ends the cores
# that ran free, which are in its process group, and removes the files of its global memory.
exec 2>/dev/null
read -r host started <host.pid || exit 0
read -r stat <"/proc/$host/stat" && case ${stat##*) } in [!Z]*) exit 1 ;; esac
[ "$started" = 0 ] || kill -KILL "-$host"
find /tmp/ ${TMPDIR:+"$TMPDIR/"} -maxdepth 1 -type f -user "$(id -u)" -name "tmpfile_[0-9]*_$host" -exec rm -f {} +
# The next session may have begun meanwhile.
read -r now _ <host.pid && [ "$now" = "$host" ] && : >host.pid
exit 0
## table.awk
# Lines up ten columns, which tabs divide. A cell of -1 becomes a dash.
BEGIN { FS = "\t" }
{
    for (i = 1; i <= 10; i++) {
        cell[NR, i] = $i == "-1" ? "-" : $i
        if (length(cell[NR, i]) > width[i]) width[i] = length(cell[NR, i])
    }
}
END {
    for (r = 1; r <= NR; r++) {
        row = sprintf("%1s", cell[r, 1])
        for (i = 2; i <= 10; i++) row = row sprintf(" %-" (width[i] + 1) "s", cell[r, i])
        sub(/ +$/, "", row)
        print row
    }
}
## tensor.awk
# From `ptype` of a tensor: its type, and its template argument without a TensorTrait around it.
NR == 1 {
    sub(/^type = (const |volatile )*(class|struct) /, "")
    sub(/ (\[with|: |\{).*/, "")
    text("tensor_type", $0)
    sub(/.*</, "")
    sub(/ *[,>].*/, "")
    text("argument_type", $0)
    print sets
}
## timer.sh
#!/bin/bash
# Usage: bash timer.sh GDB_PID.
# Ends slices. A slice counts only time that the process has had: on a processor, or asleep by its own choice.
# So on a busy machine a slice takes longer, and is worth the same. Each time it is scheduled counts as 50 us,
# for waits that yield. When the host is gone, and when gdb is, this also clears up after them.
exec 9<>nap
measure() {
    state=''
    read -r stat <"/proc/$pid/stat" || return
    # shellcheck disable=SC2086 # the fields are wanted as words
    set -- ${stat##*) }
    state=$1 ns=0 runs=0
    read -r ns _ runs <"/proc/$pid/schedstat"
    ((ns)) || ns=$(((${12} + ${13}) * 10000000))
}
sweep() {
    read -r host _ <host.pid || return 0
    read -r stat <"/proc/$host/stat" && [[ ${stat##*) } != Z* ]] && return 1
    sh sweep.sh
}
while kill -0 "$1"; do
    read -r -d '' serial pid ms <request || serial=$last
    nap=50
    if ((pid)) && measure; then
        [[ $serial == "$last" ]] || last=$serial ns0=$ns runs0=$runs slept=0 state='' grace=0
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
# A host that dies with gdb may take a moment.
for _ in {1..20}; do
    sweep && break
    sleep 0.1
done
rm -rf "$PWD"
## waits.awk
# The calls in which a core waits for others, and how to say so. Most of them poll global memory.
BEGIN {
    waits("wait_flag_dev wait_intra_block", "on an unknown flag")
    waits("SoftSyncAllImpl", "in a software barrier")
    waits("IBWait", "in IBWait")
    waits("IBSet", "in IBSet")
    waits("GroupBarrier::Arrive GroupBarrier::Wait", "in a GroupBarrier")
    waits("CubeResGroupHandle::AllocMessage CubeResGroupHandle::FreeMessage CubeResGroupHandle::Wait", "in a cube group")
    waits("__RcvMessage __ReleaseMessage", "in a cube group")
    waits("AllocMessageImpl KfcCommClient::AllocMessage KfcCommClient::AllocUB", "for room in the Matmul queue")
    waits("WaitPreBlockCalc", "for the block before it")
    # An optimised runtime leaves no frame of its own around the C library's call.
    waits("ProcessLock::Write ProcessLock::Read KernelPrintLock::Lock pthread_rwlock_wrlock pthread_rwlock_rdlock", \
          "for the lock of atomic copies or of printing")
}
function waits(functions, words,    name, i) {
    for (i = split(functions, name, " "); i; i--) wait_words[name[i]] = words
}
function words_for(level,    name) {
    name = bare(call[level])
    sub(/^AscendC::/, "", name)
    sub(/^(_+GI)?_+pthread/, "pthread", name)
    sub(/.*::wait_/, "wait_", name)
    return name in wait_words ? wait_words[name] : ""
}

# Sets `wait` to the level of the outermost waiting call, or -1, and `reason` to its words.
function find_wait(    level) {
    for (wait = depth - 1; wait >= 0; wait--) if ((reason = words_for(wait)) != "") return
    # In a runtime with other names, a wait is whatever one of the headers' wrappers calls in it.
    if (source > 0 && call[source] ~ /::(SyncAllImpl|WaitEventImpl)(<|$)/) {
        wait = source - 1
        reason = wait_words["wait_flag_dev"]
    } else if ((wait = server_level()) >= 0) {
        serving = 1
        reason = "for Matmul requests"
    }
}

# In REGIST_MATMUL_OBJ, a cube polls for its vectors' requests until they quit, and then returns. The loop is in the macro,
# so the waiting call is the user's own function. Returns its level, or -1 if the core is elsewhere or works on a request.
# Between two calls the loop shows no frame of its own, so the file "server" remembers its line.
function server_level(    level, known) {
    for (level = 0; level < depth; level++) {
        if (call[level] ~ /^AscendC::(KfcServer.*::RunAux|ScmDataCopy)/) return -1
        if (bare(call[level]) ~ /^AscendC::KfcServer::(isRun|Run)$/) {
            print file[level + 1] ":" line[level + 1] > "server"
            return level + 1
        }
    }
    if (!is_cube || (line_start && signal != 23) || (getline known < "server") <= 0) return -1
    return known == file[0] ":" line[0] ? 0 : -1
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
## wrapper.awk
# Reads a kernel's name K, and then its code. Exits with 1 if the code names K_origin.
NR == 1 { inner = $0 "_origin"; next }
/</ && index($0, inner) { found = 1 }
END { exit found }
end

if $_twin_confirms
  set confirm on
end
