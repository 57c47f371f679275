# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Thumb instructions (ARMv7-M Architecture Reference Manual, A5), each as the halfwords $_cyc_first and $_cyc_second

# _cyc_fetch ADDRESS
define _cyc_fetch
  set $_cyc_first = (int) *(unsigned short *) ($arg0)
  set $_cyc_second = $_cyc_first >= 0xe800 ? (int) *(unsigned short *) ($arg0 + 2) : 0
  set $_cyc_is_sleep = $_cyc_first == 0xbf20 || $_cyc_first == 0xbf30
end

# Sets $_cyc_is_system for BKPT, SVC, CPSIE, MSR, a barrier or a sleep: those at which an exception is expected.
# Sets $_cyc_takes_one_cycle for arithmetic or a move, between registers and constants.
define _cyc_classify
  set $_cyc_n = $_cyc_first >> 8
  set $_cyc_is_system = $_cyc_n == 0xbe || $_cyc_n == 0xdf || $_cyc_first >> 4 == 0xb66 || $_cyc_is_sleep || \
    $_cyc_first >> 7 == 0x1e7 && ($_cyc_second & 0xd000) == 0x8000
  set $_cyc_takes_one_cycle = $_cyc_n < 0x44 && $_cyc_first >> 6 != 0x10d || $_cyc_n == 0x46 && ($_cyc_first & 0x87) != 0x87 || \
    $_cyc_n >> 4 == 0xa || $_cyc_n == 0xb0 || $_cyc_n >> 3 == 0x1e && !($_cyc_second & 0x8000)
end

# Sets $_cyc_distance to where a branch goes, or 1; and $_cyc_leaves if the next instruction cannot follow.
# Of a wide branch only the low bits matter here, and those are enough for one within 4 KiB.
define _cyc_decode_branch
  set $_cyc_distance = 1
  set $_cyc_leaves = $_cyc_first >> 11 == 0x1c || $_cyc_first >> 7 == 0x8e || $_cyc_first >> 8 == 0xbd || \
    $_cyc_first == 0xe8bd && $_cyc_second >> 15 || $_cyc_first == 0xf85d && $_cyc_second >> 12 == 15
  if $_cyc_first >> 12 == 0xd && $_cyc_first < 0xde00
    set $_cyc_distance = 4 + 2 * (($_cyc_first & 0xff ^ 0x80) - 0x80)
  end
  if $_cyc_first >> 11 == 0x1c
    set $_cyc_distance = 4 + 2 * (($_cyc_first & 0x7ff ^ 0x400) - 0x400)
  end
  if ($_cyc_first & 0xf500) == 0xb100
    set $_cyc_distance = 4 + ($_cyc_first >> 3 & 0x40 | $_cyc_first >> 2 & 0x3e)
  end
  if $_cyc_first >> 11 == 0x1e && $_cyc_second >> 14 == 2
    set $_cyc_leaves = $_cyc_second >> 12 & 1
    set $_cyc_n = $_cyc_leaves ? 0x3ff : 0x3f
    if ($_cyc_first & $_cyc_n) == ($_cyc_first & 0x400 ? $_cyc_n : 0) && ($_cyc_leaves || ($_cyc_first & 0x380) != 0x380)
      set $_cyc_distance = 4 + 2 * ($_cyc_second & 0x7ff) - ($_cyc_first & 0x400 ? 4096 : 0)
    end
  end
end

# Sets $_cyc_loops (the entry may be a branch target), $_cyc_switches (it writes a stack pointer with MSR),
# $_cyc_sleeps and $_cyc_halfwords. gdb does not tell a function's size, so this reads on until no branch leads further.
define _cyc_scan_function
  set $_cyc_loops = $_cyc_switches = $_cyc_sleeps = $_cyc_offset = $_cyc_furthest = $_cyc_in_it = 0
  _cyc_fetch $_cyc_from
  set $_cyc_pushes = $_cyc_first >> 9 == 0x5a || $_cyc_first == 0xe92d
  while $_cyc_offset <= $_cyc_furthest && $_cyc_offset < 512
    _cyc_fetch $_cyc_from+$_cyc_offset
    _cyc_decode_branch
    set $_cyc_loops |= $_cyc_distance == -$_cyc_offset
    set $_cyc_sleeps |= $_cyc_is_sleep
    set $_cyc_switches |= ($_cyc_first & 0xfff0) == 0xf380 && ($_cyc_second & 0xd07e) == 0x8008
    # After a table branch, the rest cannot be followed.
    set $_cyc_loops |= ($_cyc_first & 0xfff0) == 0xe8d0 && $_cyc_second >> 5 == 0x780 && !$_cyc_pushes
    if $_cyc_distance > 1 && $_cyc_offset + $_cyc_distance > $_cyc_furthest && !($_cyc_leaves && $_cyc_first >= 0xe800)
      set $_cyc_furthest = $_cyc_offset + $_cyc_distance
    end
    set $_cyc_offset += $_cyc_first >= 0xe800 ? 4 : 2
    if (!$_cyc_leaves || $_cyc_in_it) && $_cyc_furthest < $_cyc_offset
      set $_cyc_furthest = $_cyc_offset
    end
    set $_cyc_in_it = $_cyc_first >> 8 == 0xbf && $_cyc_first & 15 ? $_cyc_first & 15 : $_cyc_in_it << 1 & 15
  end
  set $_cyc_loops = !$_cyc_pushes && ($_cyc_loops || $_cyc_offset >= 512)
  set $_cyc_halfwords = $_cyc_offset / 2
end
