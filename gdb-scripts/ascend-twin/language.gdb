# SPDX-License-Identifier: GPL-2.0-or-later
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
