# SPDX-License-Identifier: GPL-2.0-or-later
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
