# SPDX-License-Identifier: GPL-2.0-or-later
# ---- What to time. Each check clears $_cyc_ok and says why.

define _cyc_take_count
  set $_cyc_wanted = $arg0
  if $_cyc_wanted < 1 || $_cyc_wanted != (int) $_cyc_wanted
    echo cyccnt: the number of calls is a whole number from 1\n
    set $_cyc_ok = 0
  end
end

# Sets $_cyc_n if the argument is an address. Leaves $_cyc_form.
define _cyc_take_address
  _cyc_ask_form $arg0
  set $_cyc_form = $_shell_exitcode
  if $_cyc_form == 1
    set $_cyc_n = (unsigned) $arg0 & ~1
  end
  if $_cyc_form == 2
    set $_cyc_n = (unsigned) &$arg0 & ~1
  end
end

define _cyc_find_function
  _cyc_take_address $arg0
  if $_cyc_form != 1 && $_cyc_form != 2
    _cyc_ask_entry 32 $arg0
    set $_cyc_entries = $_shell_exitcode & 127
    set $_cyc_is_inlined = $_shell_exitcode >> 7
    set $_cyc_ok = $_cyc_entries == 1
    if $_cyc_entries > 1
      echo cyccnt: $arg0 is ambiguous; give FILE:NAME, 'NAME(TYPES)' or one of these addresses:\n
    end
    if $_cyc_entries == 0
      echo cyccnt: $arg0 is no function of its own: it is inlined, an alias or a line. Time what holds it, or use cyc-region:\n
    end
    if $_cyc_ok
      _cyc_number _cyc_ask_entry 4 $arg0
    else
      with print asm-demangle on -- info line $arg0
    end
  end
  if $_cyc_ok
    set $_cyc_from = $_cyc_n & ~1
  end
end

define _cyc_find_line
  _cyc_take_address $arg0
  if $_cyc_form != 1 && $_cyc_form != 2
    _cyc_ask_line 32 $arg0
    if $_shell_exitcode == 1
      _cyc_number _cyc_ask_line 4 $arg0
    else
      echo cyccnt: $arg0 has no code, or code in several places; choose a line nearby, or one of these addresses:\n
      info line $arg0
      set $_cyc_ok = 0
    end
  end
end

# _cyc_check_code ADDRESS HALFWORDS: the ELF's code must be the target's.
define _cyc_check_code
  set $_cyc_at = (unsigned short *) $arg0
  while $_cyc_ok && $_cyc_at < (unsigned short *) $arg0 + $arg1
    with trust-readonly-sections on -- set $_cyc_ours = *$_cyc_at
    with trust-readonly-sections off -- set $_cyc_theirs = *$_cyc_at
    if $_cyc_ours != $_cyc_theirs
      printf "cyccnt: the ELF is not what the target runs: they differ at 0x%08x; load it, or name the right file\n", $_cyc_at
      set $_cyc_ok = 0
    end
    set $_cyc_at = $_cyc_at + 1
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
  set $_cyc_loops = 1
  set $_cyc_switches = 0
  _cyc_ask_symbol $_cyc_from
  set $_cyc_symbol = $_shell_exitcode
  if $_cyc_ok && $_cyc_symbol == 1
    printf "cyccnt: 0x%08x is not the start of a function; cyc-region times any two places\n", $_cyc_from
    set $_cyc_ok = 0
  end
  if $_cyc_ok && $_cyc_symbol == 0
    _cyc_ask_shape
    set $_cyc_shape = $_shell_exitcode
    set $_cyc_loops = $_cyc_shape & 1
    set $_cyc_switches = $_cyc_shape & 2
    _cyc_check_code $_cyc_from ($_cyc_shape/4)
  end
end

define _cyc_find_guard
  set $_cyc_guard = 0
  set $_cyc_i = *$_cyc_DWT_CTRL >> 28
  while $_cyc_i > 0
    set $_cyc_i = $_cyc_i - 1
    if !($_cyc_DWT_COMP[4 * $_cyc_i + 2] & 0xf)
      set $_cyc_guard = $_cyc_DWT_COMP + 4 * $_cyc_i
    end
  end
end

