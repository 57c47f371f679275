# SPDX-License-Identifier: GPL-2.0-or-later

# ---- What gdb's language lacks

# _cyc_enter COMMAND A B C D: in C, with no prompts, no calls into the firmware, and access to the debug registers
# whatever the server's memory map says. gdb reads code to find its frames, and the ELF answers that sooner.
# Until here, a command may only test $argc with >, which Ada and Rust know too.
define _cyc_enter
  with pagination off -- with confirm off -- with may-call-functions off -- with trust-readonly-sections on -- \
    with mem inaccessible-by-default off -- with language c -- _cyc_enter_quietly $arg0 $arg1 $arg2 $arg3 $arg4
end

# The first command in a frame of another language draws a warning.
define _cyc_enter_quietly
  if $_thread
    eval "thread apply %d -q -s _cyc_then_fail _cyc_name_registers", $_thread
  end
  $arg0 $arg1 $arg2 $arg3 $arg4
end

define _cyc_reread_registers
  maintenance flush register-cache
  select-frame 0
end

# _cyc_try COMMAND: runs it with no output and no error, and sets $COMMAND_worked. `thread apply -s` throws the
# output away only if the command fails.
define _cyc_try
  set $$arg0_worked = 0
  eval "thread apply %d -q -s _cyc_then_fail $arg0", $_thread
end

define _cyc_then_fail
  $arg0
  set $$arg0_worked = 1
  _cyc_fail
end

define _cyc_fail
  set $_cyc_n = 1 / 0
end

# _cyc_take_text ARGUMENT: into $_cyc_text and $_cyc_length. A setting is the only place that takes any characters
# without reading a meaning into them. Clears $_cyc_ok for a double quote, which could end a string later.
define _cyc_take_text
  set $_cyc_found_cwd = $_gdb_setting_str("cwd")
  set cwd $arg0
  set $_cyc_text = $_gdb_setting_str("cwd")
  eval "set cwd %s", $_cyc_found_cwd
  set $_cyc_length = 0
  while $_cyc_length < sizeof($_cyc_text) && $_cyc_text[$_cyc_length]
    if $_cyc_text[$_cyc_length] == '"' && $_cyc_ok
      printf "cyccnt: %s has a double quote; put a name with spaces in single quotes\n", $_cyc_text
      set $_cyc_ok = 0
    end
    set $_cyc_length = $_cyc_length + 1
  end
end

# _cyc_is WORD: sets $_cyc_n if $_cyc_text is that word.
define _cyc_is
  set $_cyc_word = "$arg0"
  set $_cyc_n = $_cyc_length == sizeof($_cyc_word) - 1
  set $_cyc_letter = 0
  while $_cyc_n && $_cyc_letter < $_cyc_length
    set $_cyc_n = $_cyc_text[$_cyc_letter] == $_cyc_word[$_cyc_letter]
    set $_cyc_letter = $_cyc_letter + 1
  end
end

# _cyc_cut FROM TO: that part of $_cyc_text into $_cyc_part, without single quotes, and with / for a backslash.
define _cyc_cut
  set $_cyc_part = ""
  set $_cyc_letter = $arg0
  while $_cyc_letter < $arg1
    if $_cyc_text[$_cyc_letter] != 39
      eval "set $_cyc_part = \"%s%c\"", $_cyc_part, $_cyc_text[$_cyc_letter] == 92 ? '/' : $_cyc_text[$_cyc_letter]
    end
    set $_cyc_letter = $_cyc_letter + 1
  end
end

# _cyc_take_number ARGUMENT: the value of a number or an expression, into $_cyc_n.
define _cyc_take_number
  _cyc_take_text $arg0
  set $_cyc_n = 0
  if $_cyc_ok
    eval "set $_cyc_n = (%s)", $_cyc_text
  end
end
