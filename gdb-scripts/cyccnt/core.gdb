# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The core

define _cyc_check_target
  set $_cyc_ok = 0
  if $_thread == 0
    echo cyccnt: gdb is not attached to a target; connect first, as in "target extended-remote :3333"\n
  else
    if $_isvoid($xpsr) && $_isvoid($xPSR) && $_isvoid($XPSR)
      echo cyccnt: gdb is attached to something that is not a Cortex-M, since it has no xPSR register\n
    else
      set $_cyc_ok = 1
    end
  end
end

# _cyc_put ADDRESS VALUE, inside _cyc_try. After an assignment gdb would read all registers and frames again, which is
# slow, and fails while the server believes that the core runs.
define _cyc_put
  set $_cyc_w = (unsigned) ($arg1)
  eval "maintenance packet M%x,4:%02x%02x%02x%02x", (unsigned) ($arg0), \
    $_cyc_w & 255, $_cyc_w >> 8 & 255, $_cyc_w >> 16 & 255, $_cyc_w >> 24
end

# Never writes CYCCNT, since firmware uses it for its own delays.
define _cyc_turn_on
  set $_cyc_n = *$_cyc_CPUID >> 4 & 0xfff
  set $_cyc_architecture = $_cyc_n == 0xc20 || $_cyc_n == 0xc60 || $_cyc_n == 0xc21 ? 6 : $_cyc_n >> 8 == 0xc ? 7 : 8
  if !(*$_cyc_DEMCR & $_cyc_TRCENA)
    _cyc_put $_cyc_DEMCR *$_cyc_DEMCR|$_cyc_TRCENA
  end
  # M0, M0+, M1 and M23 read NOCYCCNT as 0 without having the counter.
  set $_cyc_has_cyccnt = $_cyc_architecture != 6 && $_cyc_n != 0xd20 && !(*$_cyc_DWT_CTRL & $_cyc_NOCYCCNT)
  if $_cyc_has_cyccnt && (*$_cyc_DWT_LSR & 3) == 3
    _cyc_put $_cyc_DWT_LAR 0xc5acce55
  end
  if $_cyc_has_cyccnt && !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
    _cyc_put $_cyc_DWT_CTRL *$_cyc_DWT_CTRL|$_cyc_CYCCNTENA
  end
end

# Every command that needs the core starts here. Leaves $_cyc_ok.
define _cyc_begin
  _cyc_check_target
  if $_cyc_ok
    # Ctrl-C can end a command before it has tidied up: the second one, or in gdb 14 and later the first.
    _cyc_release
    _cyc_try _cyc_turn_on
    if !$_cyc_turn_on_worked
      echo cyccnt: the gdb server cannot read the core's debug registers\n
      set $_cyc_ok = 0
    end
    if $_cyc_ok && $_cyc_has_cyccnt && !(*$_cyc_DWT_CTRL & $_cyc_CYCCNTENA)
      echo cyccnt: the DWT is locked: it ignores writes even after its key, so the cycle counter stays off\n
      set $_cyc_ok = 0
    end
  end
end

# _cyc_read_register NUMBER: from the halted core itself, into $_cyc_n.
define _cyc_read_register
  _cyc_put $_cyc_DCRSR $arg0
  set $_cyc_state = {*$_cyc_DHCSR@3}[0]
  set $_cyc_reads = 1
  while !($_cyc_state[0] & ($_cyc_S_REGRDY | $_cyc_S_RESET_ST)) && $_cyc_reads++ < 50
    set $_cyc_state = {*$_cyc_DHCSR@3}[0]
  end
  if ($_cyc_state[0] & ($_cyc_S_REGRDY | $_cyc_S_HALT | $_cyc_S_RESET_ST)) != ($_cyc_S_REGRDY | $_cyc_S_HALT)
    _cyc_lose $_cyc_RESET
  end
  set $_cyc_n = $_cyc_state[2]
end

define _cyc_write_register
  _cyc_put $_cyc_DCRDR $arg1
  _cyc_put $_cyc_DCRSR 0x10000|$arg0
  _cyc_read_register $arg0
end
