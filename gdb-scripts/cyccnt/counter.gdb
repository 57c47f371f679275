# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The counter, extended to 64 bits in $_cyc_cycles. During a call, $_cyc_counter says which it is:
#
#   BY_CYCCNT  DWT_CYCCNT
#   BORROWED   a SysTick that the firmware has left off, with the largest reload
#   POLLED     the firmware's SysTick, where polling can follow its wraps
#   TICKING    the firmware's SysTick, whose wraps are counted by its interrupt

# _cyc_follow_counter COUNT PERIOD
define _cyc_follow_counter
  if $_cyc_count >= 0
    set $_cyc_cycles += ($arg0 - $_cyc_count + $arg1) % $arg1
  end
  set $_cyc_count = (long long) $arg0
end

# SysTick counts down, and its interrupt becomes pending as it reaches 0.
define _cyc_follow_systick
  set $_cyc_systick = {*$_cyc_SYST_RVR@2}[0]
  set $_cyc_now = ($_cyc_period - $_cyc_systick[1]) % $_cyc_period
  if $_cyc_systick[0] + 1 != $_cyc_period
    _cyc_lose $_cyc_WRITTEN
  end
  if $_cyc_counter != $_cyc_TICKING
    _cyc_follow_counter $_cyc_now $_cyc_period
  else
    set $_cyc_n = (*$_cyc_ICSR & $_cyc_PENDSTSET) != 0
    if $_cyc_count >= 0
      set $_cyc_cycles += $_cyc_now - $_cyc_count + $_cyc_period * (($_cyc_pc == $_cyc_tick_handler) + $_cyc_n - $_cyc_tick_pending)
    end
    set $_cyc_count = $_cyc_now
    set $_cyc_tick_pending = $_cyc_n
  end
end

# Reading SYST_CSR clears a flag that the firmware may poll, so that is done only once for each period that it sets.
define _cyc_start_systick
  set $_cyc_n = *$_cyc_SYST_RVR
  if !($_cyc_systick_control & 1) || $_cyc_n != $_cyc_systick_reload
    set $_cyc_systick_control = *$_cyc_SYST_CSR & 7
    set $_cyc_systick_reload = $_cyc_n
  end
  set $_cyc_period = $_cyc_n + 1LL
  set $_cyc_count = -1LL
  set $_cyc_counter = !($_cyc_systick_control & 1) ? $_cyc_BORROWED : $_cyc_systick_control == 7 ? $_cyc_TICKING : \
    $_cyc_systick_control == 5 && $_cyc_n == $_cyc_LARGEST_RELOAD ? $_cyc_POLLED : 0
  if $_cyc_counter == $_cyc_BORROWED
    set $_cyc_period = $_cyc_LARGEST_RELOAD + 1LL
    _cyc_put $_cyc_SYST_RVR $_cyc_LARGEST_RELOAD
    _cyc_put $_cyc_SYST_CVR 0
    _cyc_put $_cyc_SYST_CSR 5
  end
  if $_cyc_counter
    _cyc_follow_systick
  else
    _cyc_lose $_cyc_NO_COUNTER
  end
end

# Many chips stop the counter in sleep. DBG_SLEEP, after the IDCODE of an STM32, keeps it running; but the Cortex-M4 of
# an STM32H7 has another bit.
define _cyc_count_sleep
  if $_cyc_is_known_chip && $_cyc_architecture == 7 && ($_cyc_idcode == 0xe0042000 || (*$_cyc_CPUID >> 4 & 0xfff) == 0xc27)
    set $_cyc_found_dbgmcu_cr = *(unsigned *) ($_cyc_idcode + 4)
    set $_cyc_dbgmcu_cr = $_cyc_idcode + 4
    _cyc_undo_with $_cyc_dbgmcu_cr $_cyc_found_dbgmcu_cr
    _cyc_put $_cyc_dbgmcu_cr $_cyc_found_dbgmcu_cr|$_cyc_DBG_SLEEP
  end
end

# At a call's first stop.
define _cyc_start_counting
  if $_cyc_has_cyccnt
    set $_cyc_counter = $_cyc_BY_CYCCNT
  else
    _cyc_start_systick
  end
end

# Gives a borrowed SysTick back, but for what the firmware has written to it meanwhile.
define _cyc_stop_counting
  if $_cyc_counter == $_cyc_BORROWED && $_cyc_lost != $_cyc_RESET
    if $_cyc_lost != $_cyc_WRITTEN
      _cyc_put $_cyc_SYST_CSR $_cyc_systick_control
    end
    if *$_cyc_SYST_RVR == $_cyc_LARGEST_RELOAD
      _cyc_put $_cyc_SYST_RVR $_cyc_systick_reload
    end
  end
  set $_cyc_counter = 0
end
