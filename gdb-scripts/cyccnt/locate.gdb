# SPDX-License-Identifier: GPL-2.0-or-later

# ---- From a name to an address. The script cannot read what gdb prints, so it counts the breakpoints that gdb would
# set. Each check clears $_cyc_ok and says why.

# Sets $_cyc_is_address, and then $_cyc_n, if $_cyc_text is a number, $VARIABLE or *EXPRESSION.
define _cyc_take_address
  set $_cyc_n = $_cyc_text[0]
  set $_cyc_is_address = $_cyc_n >= '0' && $_cyc_n <= '9' || $_cyc_n == '$' || $_cyc_n == '*' || $_cyc_n == '-'
  # A file's name may start with a digit too.
  _cyc_find_colon
  set $_cyc_is_address = $_cyc_is_address && $_cyc_colon < 0
  if $_cyc_is_address
    _cyc_cut ($_cyc_text[0]==42) $_cyc_length
    eval "set $_cyc_n = (unsigned) (%s)", $_cyc_part
  end
end

# Sets $_cyc_colon to the end of FILE in FILE:NAME, or -1; and $_cyc_is_plain unless NAME has brackets.
define _cyc_find_colon
  set $_cyc_colon = -1
  set $_cyc_is_plain = 1
  set $_cyc_i = 1
  while $_cyc_i < $_cyc_length - 1 && $_cyc_is_plain
    set $_cyc_n = $_cyc_text[$_cyc_i]
    if $_cyc_n == ':' && $_cyc_text[$_cyc_i - 1] != ':' && $_cyc_text[$_cyc_i + 1] != ':'
      set $_cyc_colon = $_cyc_i
    end
    set $_cyc_is_plain = $_cyc_n != '(' && $_cyc_n != '[' && $_cyc_n != '<'
    set $_cyc_i++
  end
end

# Sets $_cyc_name; and its file as an option of break, as the start of rbreak's pattern, and as a scope in C.
define _cyc_split_name
  _cyc_cut 0 $_cyc_colon
  set $_cyc_file_option = $_cyc_file_prefix = ""
  set $_cyc_file_scope = "::"
  if $_cyc_colon >= 0
    eval "set $_cyc_file_option = \"-source '%s'\"", $_cyc_part
    eval "set $_cyc_file_prefix = \"%s:\"", $_cyc_part
    eval "set $_cyc_file_scope = \"'%s'::\"", $_cyc_part
  end
  _cyc_cut $_cyc_colon+1 $_cyc_length
  set $_cyc_name = $_cyc_part
end

# Sets $_cyc_places: 1, or 2 for several.
define _cyc_count_places
  eval "with breakpoint pending off -- break %s -function '%s'", $_cyc_file_option, $_cyc_name
  if !$_isvoid($bpnum)
    set $_cyc_first_breakpoint = $bpnum
    set $_cyc_places = 1
    eval "enable %d.2", $bpnum
    set $_cyc_places = 2
  end
end

# rbreak leaves out the places where a function is inlined.
define _cyc_break_on_functions
  eval "rbreak %s\\(^\\|::\\)%s\\($\\|[(<]\\)", $_cyc_file_prefix, $_cyc_name
end

# One letter in quotes would be a character.
define _cyc_evaluate_name
  set $_cyc_quote = sizeof($_cyc_name) > 2 ? 39 : ' '
  eval "set $_cyc_from = (unsigned) &%s%c%s%c & ~1", $_cyc_file_scope, $_cyc_quote, $_cyc_name, $_cyc_quote
end

# gcc's copies of a function have its name in the debug information, and a suffix in the symbol table.
define _cyc_evaluate_copy
  eval "set $_cyc_n = (unsigned) &'%s.%s.0'", $_cyc_name, $_cyc_suffix
  set $_cyc_functions++
end

define _cyc_count_copies
  set $_cyc_suffix = "$arg0"
  _cyc_try _cyc_evaluate_copy
end

define _cyc_list_places
  eval "with print asm-demangle on -- info line %s -function '%s'", $_cyc_file_option, $_cyc_name
  set $_cyc_from = (unsigned) $_ & ~1
end

# Sets $_cyc_places and $_cyc_functions, and leaves no breakpoint.
define _cyc_count_functions
  set $_cyc_last_breakpoint = $bpnum
  set $bpnum = $_cyc_void
  set $_cyc_places = 0
  _cyc_try _cyc_count_places
  _cyc_try _cyc_evaluate_name
  set $_cyc_functions = $_cyc_places > 0 && $_cyc_evaluate_name_worked
  if $_cyc_places && ($_cyc_places > 1 || !$_cyc_evaluate_name_worked) && $_cyc_is_plain
    _cyc_try _cyc_break_on_functions
    set $_cyc_functions = $bpnum > $_cyc_first_breakpoint ? $bpnum - $_cyc_first_breakpoint : $_cyc_functions
  end
  if $_cyc_places > 1 && $_cyc_functions
    _cyc_count_copies part
    _cyc_count_copies constprop
    _cyc_count_copies isra
  end
  if $_cyc_places
    eval "delete %d-%d", $_cyc_first_breakpoint, $bpnum
  end
  set $bpnum = $_cyc_last_breakpoint
end

define _cyc_find_name
  _cyc_split_name
  _cyc_count_functions
  set $_cyc_is_inlined = $_cyc_places > 1
  set $_cyc_ok = $_cyc_functions == 1 && ($_cyc_evaluate_name_worked || $_cyc_places == 1)
  if $_cyc_ok && !$_cyc_evaluate_name_worked
    _cyc_try _cyc_list_places
    set $_cyc_ok = $_cyc_list_places_worked
  end
  if !$_cyc_places
    printf "cyccnt: gdb knows no function %s; for two lines of a function, use cyc-region\n", $_cyc_text
  end
  if $_cyc_places && !$_cyc_functions
    printf "cyccnt: %s is no function of its own: it is inlined. Time what holds it, or use cyc-region:\n", $_cyc_text
  end
  if $_cyc_functions && !$_cyc_ok
    printf "cyccnt: %s is ambiguous; give FILE:NAME, 'NAME(TYPES)' or one of these addresses:\n", $_cyc_text
  end
  if $_cyc_places && !$_cyc_ok
    _cyc_list_places
  end
end

# Sets $_cyc_from to the function that $_cyc_text names.
define _cyc_find_function
  _cyc_take_address
  if $_cyc_is_address
    set $_cyc_from = $_cyc_n & ~1
  else
    _cyc_find_name
  end
end

# _cyc_check_code ADDRESS HALFWORDS: the ELF's code must be the target's.
define _cyc_check_code
  set $_cyc_at = (unsigned short *) $arg0
  set $_cyc_ours = {*$_cyc_at@$arg1}[0]
  with trust-readonly-sections off -- set $_cyc_theirs = {*$_cyc_at@$arg1}[0]
  set $_cyc_i = 0
  while $_cyc_ok && $_cyc_i < $arg1
    if $_cyc_ours[$_cyc_i] != $_cyc_theirs[$_cyc_i]
      printf "cyccnt: the ELF is not what the target runs: they differ at 0x%08x; load it, or name the right file\n", $_cyc_at + $_cyc_i
      set $_cyc_ok = 0
    end
    set $_cyc_i++
  end
end

# Revision 1 of the breakpoint unit reaches only the code region.
define _cyc_check_reach
  set $_cyc_reach = *$_cyc_FP_CTRL >> 28 ? 0xe0000000 : 0x20000000
  if $_cyc_ok && $arg0 >= $_cyc_reach
    printf "cyccnt: this core's breakpoints do not reach 0x%08x, in RAM; time its caller, or use the cyccnt program\n", $arg0
    set $_cyc_ok = 0
  end
end

define _cyc_check_function
  _cyc_check_reach $_cyc_from
  if $_cyc_ok
    _cyc_scan_function
    _cyc_check_code $_cyc_from $_cyc_halfwords
  end
end
