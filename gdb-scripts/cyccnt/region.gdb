# SPDX-License-Identifier: GPL-2.0-or-later

# ---- cyc-region. It reads gdb's output with awk, whose exit status carries the answer, a byte at a time.
# The shell's command line never holds an argument or a name.

define _cyc_list_line
  eval "with width 0 -- info line %s", $_cyc_text
end

# _cyc_ask_line SHIFT: up to 24, a byte of the line's address; 32 gives the number of its addresses.
define _cyc_ask_line
  pipe _cyc_list_line | exit $((($(awk ' \
    #inline line.awk
    ')) >> $arg0 & 255))
  set $_cyc_n = $_cyc_n << 8 | $_shell_exitcode
end

define _cyc_name_both_ends
  info symbol $_cyc_from
  info symbol $_cyc_to
end

define _cyc_ask_same_function
  pipe _cyc_name_both_ends | awk ' \
    #inline same-function.awk
    '
end

define _cyc_check_shell
  pipe echo | awk 'BEGIN {exit 42}'
end

# _cyc_find_line ARGUMENT: its address, into $_cyc_n.
define _cyc_find_line
  _cyc_take_text $arg0
  if $_cyc_ok
    _cyc_take_address
  end
  if $_cyc_ok && !$_cyc_is_address
    set $_cyc_n = 0U
    _cyc_ask_line 32
    set $_cyc_ok = $_cyc_n == 1
    if $_cyc_ok
      _cyc_ask_line 24
      _cyc_ask_line 16
      _cyc_ask_line 8
      _cyc_ask_line 0
    else
      printf "cyccnt: %s has no code, or code in several places; choose a line nearby, or one of these addresses:\n", $_cyc_text
      _cyc_list_line
    end
  end
  if $_cyc_ok
    set $_cyc_n &= ~1
  end
end

# Within one function, both ends must be in the same call. The stack pointer tells, once both depths are known.
define _cyc_find_region_end
  if $_cyc_in_one_function && $_cyc_from_depth < 0
    _cyc_measure_frame
    set $_cyc_from_depth = $_cyc_depth
  end
  set $_cyc_is_handler = 0
  set $_cyc_end = $_cyc_to
  set $_cyc_end_sp = $_cyc_to_depth < 0 ? $_cyc_ANY_SP : (unsigned) ($_cyc_sp + $_cyc_from_depth - $_cyc_to_depth)
end

# The first pass may have ended in another call, and then it does not count.
define _cyc_judge_region_end
  if $_cyc_in_one_function && $_cyc_to_depth < 0
    set $_cyc_depth = $_cyc_from_depth
    if $_cyc_sp != $_cyc_start_sp
      _cyc_leave_out _cyc_measure_frame
    end
    set $_cyc_to_depth = $_cyc_depth
    set $_cyc_is_whole = $_cyc_sp + $_cyc_to_depth == $_cyc_start_sp + $_cyc_from_depth
  end
end

define _cyc_region
  _cyc_prepare $_cyc_REGION $arg2
  if $_cyc_ok
    _cyc_try _cyc_check_shell
    set $_cyc_ok = $_isvoid($_shell_exitcode) ? 0 : $_cyc_check_shell_worked && $_shell_exitcode == 42
    if !$_cyc_ok
      echo cyccnt: cyc-region needs sh and awk; cyc-measure does not\n
    end
  end
  if $_cyc_ok
    _cyc_find_line $arg0
    set $_cyc_from = $_cyc_n
  end
  if $_cyc_ok
    _cyc_find_line $arg1
    set $_cyc_to = $_cyc_n
    _cyc_check_reach $_cyc_from
    _cyc_check_reach $_cyc_to
  end
  if $_cyc_ok
    _cyc_check_code $_cyc_from 4
    _cyc_check_code $_cyc_to 4
  end
  if $_cyc_ok
    # A region that spans two functions may span two contexts, as from a handler to the code that it wakes.
    _cyc_ask_same_function
    set $_cyc_in_one_function = $_shell_exitcode && $_cyc_from != $_cyc_to
    set $_cyc_loops = $_cyc_sleeps = 0
    set $_cyc_from_depth = $_cyc_to_depth = -1LL
    _cyc_time
  end
end

define cyc-region
  dont-repeat
  if ($argc - 2) * ($argc - 3) > 0
    _cyc_enter _cyc_refuse "cyc-region FROM TO [N]" - - -
  else
    if $argc > 2
      _cyc_enter _cyc_region $arg0 $arg1 $arg2 -
    else
      _cyc_enter _cyc_region $arg0 $arg1 1 -
    end
  end
end
document cyc-region
Time the code between two places on a Cortex-M, in core cycles.
Usage: cyc-region FROM TO [N]

FROM and TO are each FILE:LINE or an address. A pass runs from FROM up to, and
without, TO. Within one function, both must be in the same call. The addresses
chosen are printed, since an optimiser moves lines. It needs sh and awk.
Otherwise as cyc-measure.
Example: cyc-region control.c:20 control.c:31 50
end
