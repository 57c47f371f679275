# SPDX-License-Identifier: GPL-2.0-or-later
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
