# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Keeping interrupts out of a call, without holding off one that the code counts on.
#
# While $_cyc_holds is set, the core runs with C_MASKINTS. Watchpoints stop it as soon as it raises an exception
# itself, as an RTOS does to block. A call that sleeps or spins instead is found by polling. That call is dropped,
# since the hold has stretched it, and $_cyc_waits then lets the later ones run with interrupts.
#
# A call that soon gives up waiting returns with its IRQ pending. So does one that only starts a transfer. The next call
# tells them apart: it runs with interrupts, and is quicker only if the first was kept waiting.

define _cyc_find_tick_handler
  with trust-readonly-sections off -- set $_cyc_tick_handler = ((unsigned *) *$_cyc_VTOR)[15] & ~1
end

# Sets $_cyc_irqs_on, $_cyc_irq_pending, and $_cyc_irq_is_new if a pending IRQ is not in $_cyc_piled_up.
# _cyc_read_irqs 1 first adds those that are pending to it.
define _cyc_read_irqs
  set $_cyc_enabled = {*$_cyc_ISER@($_cyc_architecture == 6 ? 1 : 8)}[0]
  set $_cyc_pending = {*$_cyc_ISPR@($_cyc_architecture == 6 ? 1 : 8)}[0]
  set $_cyc_irqs_on = $_cyc_irq_pending = $_cyc_irq_is_new = $_cyc_i = 0
  while $_cyc_i < sizeof($_cyc_enabled) / 4
    if $_cyc_enabled[$_cyc_i]
      set $_cyc_irqs_on = 1
      set $_cyc_n = $_cyc_pending[$_cyc_i] & $_cyc_enabled[$_cyc_i]
      set $_cyc_piled_up[$_cyc_i] |= $arg0 * $_cyc_n
      set $_cyc_irq_pending |= $_cyc_n != 0
      if $_cyc_n & ~$_cyc_piled_up[$_cyc_i]
        set $_cyc_irq_is_new = 1
        set $_cyc_new_word = $_cyc_i
        set $_cyc_new_irqs = $_cyc_n & ~$_cyc_piled_up[$_cyc_i]
      end
    end
    set $_cyc_i++
  end
end

# At the end of one of the first held calls: drops it if it may have given up waiting for an IRQ.
define _cyc_suspect_wait
  if $_cyc_holds && !$_cyc_in_handler && $_cyc_entries <= 2 && $_cyc_mask_irq == $_cyc_AUTO && $_cyc_figure >= $_cyc_SHORTEST_WAIT
    _cyc_read_irqs 0
    if $_cyc_irq_is_new
      set $_cyc_suspect_cycles = $_cyc_figure
      set $_cyc_suspect_word = $_cyc_new_word
      set $_cyc_suspects = $_cyc_new_irqs
      _cyc_lose $_cyc_HELD
    end
  end
end

define _cyc_end_suspicion
  set $_cyc_suspect_cycles = $_cyc_waits = 0
  set $_cyc_drops[$_cyc_HELD] -= 1
end

# At the start of the next call. An IRQ that comes while the core stands still is no answer to the call.
define _cyc_check_suspects
  _cyc_sleep 20
  _cyc_read_irqs 1
  if !($_cyc_suspects & ~$_cyc_piled_up[$_cyc_suspect_word])
    _cyc_end_suspicion
  end
end

# At a call's first stop: decides whether it is timed with interrupts or without.
define _cyc_choose_hold
  if $_cyc_suspect_cycles
    _cyc_check_suspects
  end
  set $_cyc_n = *$_cyc_ICSR
  set $_cyc_in_handler = ($_cyc_n & $_cyc_VECTACTIVE) != 0
  set $_cyc_held_ms = $_cyc_new_irq_ms = $_cyc_slept = 0
  # Unmasked, a handler that is chained to this one would be counted with it. A task switch that is pending already
  # was asked for in a critical section, which this call may end.
  set $_cyc_is_own = $_cyc_holds = $_cyc_is_handler || $_cyc_mask_irq && !$_cyc_waits && $_cyc_ranges > 1 && \
    ($_cyc_in_handler || !($_cyc_n & $_cyc_PENDSVSET))
  _cyc_watch ($_cyc_holds?$_cyc_ranges:1)
  # An IRQ that is pending at a first stop has piled up, and was not asked for by the call.
  if $_cyc_holds && ($_cyc_entries <= 4 || $_cyc_spans_ticks)
    _cyc_read_irqs 1
  end
  if $_cyc_counter == $_cyc_TICKING && !$_cyc_is_handler && (!$_cyc_holds || $_cyc_spans_ticks)
    set $_cyc_is_own = $_cyc_holds && $_cyc_tick_entry && !$_cyc_irqs_on
    set $_cyc_holds = 0
    _cyc_find_tick_handler
  end
end

# While a call runs masked. Another IRQ may be the answer that the call waits for, so it is held off for 2 ms.
# Ticks, and IRQs that halts pile up anyway, are held off for 50 ms, or for 1 s if the user insists.
define _cyc_limit_hold
  _cyc_read_irqs 0
  set $_cyc_irq_pending |= (*$_cyc_ICSR & ($_cyc_PENDSTSET | $_cyc_PENDSVSET)) != 0
  set $_cyc_ms++
  if $_cyc_asleep && $_cyc_irq_pending || $_cyc_new_irq_ms && $_cyc_ms - $_cyc_new_irq_ms >= 2 || \
    $_cyc_held_ms && $_cyc_ms - $_cyc_held_ms > ($_cyc_mask_irq == $_cyc_ON ? 1000 : 50)
    # The call may have ended while this computer was busy.
    _cyc_poll
    if !$_cyc_halted
      _cyc_lose $_cyc_HELD
    end
  end
  if !$_cyc_held_ms && ($_cyc_asleep || $_cyc_irq_pending)
    set $_cyc_held_ms = $_cyc_ms
  end
  if !$_cyc_new_irq_ms && $_cyc_irq_is_new && !$_cyc_in_handler
    set $_cyc_new_irq_ms = $_cyc_ms
  end
end

# _cyc_leave_out COMMAND: runs it with interrupts let in, and takes what it runs off the call's figure.
define _cyc_leave_out
  if $_cyc_holds && $_cyc_counter == $_cyc_TICKING && $_cyc_tick_pending
    _cyc_lose $_cyc_WRAPPED
  end
  set $_cyc_kept_cycles = $_cyc_cycles
  set $_cyc_kept = {(int) $_cyc_stops, (int) $_cyc_holds, (int) $_cyc_tick_handler, (int) $_cyc_steps_left, \
    (int) $_cyc_slept, (int) $_cyc_sleep_count}
  set $_cyc_holds = $_cyc_steps_left = 0
  set $_cyc_tick_handler = $_cyc_NOWHERE
  _cyc_set_breakpoint 1 $_cyc_NOWHERE
  set $_cyc_is_left_out = 1
  $arg0
  set $_cyc_is_left_out = 0
  set $_cyc_cycles = $_cyc_kept_cycles
  set $_cyc_stops = $_cyc_kept[0]
  set $_cyc_holds = $_cyc_kept[1]
  set $_cyc_tick_handler = (unsigned) $_cyc_kept[2]
  set $_cyc_steps_left = $_cyc_kept[3]
  set $_cyc_slept = $_cyc_kept[4]
  set $_cyc_start_sleep_count = $_cyc_start_sleep_count + $_cyc_sleep_count - $_cyc_kept[5] & 0xff
end

define _cyc_let_pending_run
  _cyc_set_breakpoint 0 $_cyc_pc
  eval "_cyc_run_back_to %u %u", $_cyc_pc, $_cyc_sp
end

define _cyc_run_back_to
  _cyc_move $_cyc_DO_RUN 0
  _cyc_run_to $arg0 $arg1
end

define _cyc_let_go
  set $_cyc_holds = $_cyc_is_own = $_cyc_steps_left = 0
  _cyc_watch 1
  if $_cyc_counter == $_cyc_TICKING
    _cyc_find_tick_handler
    if $_cyc_tick_pending
      _cyc_lose $_cyc_WRAPPED
    end
  end
end

# The call has written to a register that raises an exception. In a handler, whatever may preempt it does so now.
# Elsewhere the call waits from here on: the exception may be due only when a critical section ends.
define _cyc_take_raised_interrupt
  set $_cyc_raised = 0
  _cyc_put $_cyc_DFSR $_cyc_DWTTRAP
  if !$_cyc_is_left_out && $_cyc_is_own && !($_cyc_in_handler && $_cyc_arrived)
    if $_cyc_in_handler && $_cyc_pc < $_cyc_reach
      _cyc_leave_out _cyc_let_pending_run
    else
      if $_cyc_arrived || $_cyc_in_handler || !$_cyc_holds
        _cyc_lose $_cyc_HELD
      else
        _cyc_let_go
      end
    end
  end
end

define _cyc_run_out_of_tick
  _cyc_read_register $_cyc_LR
  _cyc_find_handler_end $_cyc_n
  eval "_cyc_run_to %u %u", $_cyc_return, $_cyc_return_sp
end

# The core has stopped at SysTick's handler, so that the wrap is counted.
define _cyc_take_tick
  if $_cyc_is_own
    set $_cyc_cycles -= $_cyc_tick_entry
    _cyc_leave_out _cyc_run_out_of_tick
  end
end
