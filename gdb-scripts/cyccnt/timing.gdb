# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Timing

# Sets $_cyc_end, $_cyc_mark and $_cyc_is_handler, at a function's first instruction.
define _cyc_find_end
  set $_cyc_lr = (unsigned) $lr
  set $_cyc_mark = (unsigned) $sp
  if $_cyc_server_is_stale
    _cyc_read_register 14
    set $_cyc_lr = $_cyc_n
    _cyc_read_register 13
    set $_cyc_mark = $_cyc_n
  end
  set $_cyc_end = $_cyc_lr & ~1
  set $_cyc_is_handler = $_cyc_lr >> 24 == 0xff && $_cyc_lr != 0xffffffff
  if $_cyc_is_handler
    # LR is EXC_RETURN, which describes the frame that the core stacked. Secure registers may come first.
    set $_cyc_frame = ($_cyc_lr & 4 ? (unsigned) $psp : $_cyc_mark) + ($_cyc_lr & 0x40 && ~$_cyc_lr & 0x21 ? 0x28 : 0)
    set $_cyc_stacked = (unsigned *) ($_cyc_frame + 0x18)
    set $_cyc_end = $_cyc_stacked[0] & ~1
    set $_cyc_mark = $_cyc_frame + ($_cyc_lr & 0x10 ? 0x20 : 0x68) + ($_cyc_stacked[1] & 0x200 ? 4 : 0)
  end
  if $_cyc_end >= $_cyc_reach
    set $_cyc_lost = $_cyc_UNREACHABLE
  end
  if !$_cyc_is_handler && (!($_cyc_lr & 1) || $_cyc_lr >= 0xe0000000)
    set $_cyc_lost = $_cyc_UNPAIRED
  end
  if $_cyc_is_handler && $_cyc_switches
    set $_cyc_lost = $_cyc_SWITCHES
  end
end

# _cyc_add NAME VALUE: into $NAME_min, $NAME_mean and $NAME_max, as number $cyc_count.
define _cyc_add
  if $cyc_count == 1
    set $$arg0_min = $arg1
    set $$arg0_max = $arg1
    set $_$arg0_sum = 0LL
  end
  set $$arg0_min = $arg1 < $$arg0_min ? $arg1 : $$arg0_min
  set $$arg0_max = $arg1 > $$arg0_max ? $arg1 : $$arg0_max
  set $_$arg0_sum = $_$arg0_sum + $arg1
  set $$arg0_mean = (double) $_$arg0_sum / $cyc_count
end

define _cyc_record
  set $cyc_count = $cyc_count + 1
  set $cyc_last = $_cyc_cycles
  _cyc_add cyc $cyc_last
  if $_cyc_kind == $_cyc_TRIGGER
    set $_cyc_latency = $_cyc_latency_raw - $_cyc_latency_stops * (($_cyc_cost_min + $_cyc_cost_max) / 2)
    _cyc_add cyc_latency $_cyc_latency
    set $_cyc_queued = $_cyc_queued + $_cyc_was_queued
  end
  set $_cyc_interrupted = $_cyc_interrupted + (!$_cyc_is_handler && $_cyc_exccnt != $_cyc_start_exccnt)
  set $_cyc_slept = $_cyc_slept + ($_cyc_sleepcnt != $_cyc_start_sleepcnt)
  set $_cyc_most_stops = $_cyc_stops > $_cyc_most_stops ? $_cyc_stops : $_cyc_most_stops
  set $_cyc_losses = 0
  set $_cyc_resets_in_a_row = 0
end

# A stop at a loop head may be inside a call. Once one has been followed out, the next with its SP is not; unless a
# task was interrupted, when another may have entered unseen.
define _cyc_close_call
  set $_cyc_is_whole = !$_cyc_loops || $_cyc_at_boot || $_cyc_kind == $_cyc_TRIGGER
  set $_cyc_i = 0
  while $_cyc_i < $_cyc_trusted && !$_cyc_is_whole
    eval "set $_cyc_is_whole = $_cyc_trusted_%d == $_cyc_mark", $_cyc_i
    set $_cyc_i = $_cyc_i + 1
  end
  if $_cyc_is_whole
    _cyc_record
  end
  if $_cyc_loops && $_cyc_exccnt != $_cyc_start_exccnt && !$_cyc_is_handler && ($_isvoid($psp) || (unsigned) $psp == $_cyc_mark)
    set $_cyc_trusted = 0
    set $_cyc_is_whole = 0
  end
  if $_cyc_loops && (!$_cyc_is_whole || $_cyc_at_boot)
    eval "set $_cyc_trusted_%d = $_cyc_mark", $_cyc_trusted
    set $_cyc_trusted = $_cyc_trusted + 1
  end
  set $_cyc_at_boot = 0
end

# Follows the call that begins at this stop to its end.
define _cyc_time_call
  set $_cyc_in_call = 1
  if $_cyc_kind == $_cyc_REGION
    _cyc_identify $_cyc_pairing
    set $_cyc_mark = $_cyc_n
    set $_cyc_end = $_cyc_to
    set $_cyc_is_handler = 0
  else
    _cyc_find_end
  end
  if !$_cyc_lost
    # Unmasked, a handler that is chained to this one would be counted with it. Servers overwrite C_MASKINTS.
    set $_cyc_masks = $_cyc_is_handler || $_cyc_mask_irq
    if $_cyc_masks && !($primask & 1)
      set $_cyc_set_primask = 1
      set $primask = 1
    end
    _cyc_start_span
    _cyc_run_to $_cyc_end $_cyc_pairing $_cyc_mark
    _cyc_end_span
    set $_cyc_cycles = $_cyc_raw - $_cyc_stops * (($_cyc_cost_min + $_cyc_cost_max) / 2)
    if !$_cyc_lost && $_cyc_is_handler && !($primask & 1)
      set $_cyc_lost = $_cyc_UNMASKED
    end
    if !$_cyc_lost && $_cyc_cycles <= 0
      set $_cyc_lost = $_cyc_STOPPED
    end
    _cyc_unmask
  end
  if !$_cyc_lost
    _cyc_close_call
    set $_cyc_in_call = 0
  end
end

# Keeps every IRQ but ours from being taken; they stay pending. SysTick needs no such care, since it stops in a halt.
define _cyc_hold_irqs
  set $_cyc_found_iser = {0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U, 0U}
  set $_cyc_holds_irqs = 1
  set $_cyc_i = 0
  while $_cyc_i < 16
    set $_cyc_found_iser[$_cyc_i] = $_cyc_ISER[$_cyc_i]
    if $_cyc_found_iser[$_cyc_i]
      set $_cyc_ICER[$_cyc_i] = ~($_cyc_irq >= 0 && $_cyc_irq / 32 == $_cyc_i ? 1U << ($_cyc_irq & 31) : 0U)
    end
    set $_cyc_i = $_cyc_i + 1
  end
end

define _cyc_let_irqs_go
  set $_cyc_i = 0
  while $_cyc_holds_irqs && $_cyc_i < 16
    if $_cyc_found_iser[$_cyc_i]
      set $_cyc_ISER[$_cyc_i] = $_cyc_found_iser[$_cyc_i]
    end
    set $_cyc_i = $_cyc_i + 1
  end
  set $_cyc_holds_irqs = 0
end

define _cyc_trigger
  if $_cyc_mask_irq
    _cyc_hold_irqs
  end
  if $_cyc_poke_address
    set *(unsigned *) $_cyc_poke_address = (unsigned) $_cyc_poke_value
  else
    if $_cyc_irq < 0
      set *$_cyc_ICSR = $_cyc_PENDSTSET
    else
      set $_cyc_ISPR[$_cyc_irq / 32] = 1U << $_cyc_irq % 32
    end
  end
  set $_cyc_n = *$_cyc_ICSR
  set $_cyc_was_queued = $_cyc_n & 0x1ff || ($_cyc_n >> 12 & 0x1ff) != $_cyc_exception
  _cyc_start_span
  _cyc_run_to $_cyc_from $_cyc_BY_EXCEPTION $_cyc_exception
  _cyc_end_span
  _cyc_let_irqs_go
  set $_cyc_latency_raw = $_cyc_raw
  set $_cyc_latency_stops = $_cyc_stops
end

define _cyc_recover
  set $_cyc_cause = $_cyc_lost
  set $_cyc_losses = $_cyc_losses + ($_cyc_lost == $_cyc_TOO_LONG ? 3 : $_cyc_in_call || $_cyc_lost == $_cyc_STRAY)
  if $_cyc_in_call && $_cyc_lost < $_cyc_FATAL
    set $_cyc_drops[$_cyc_lost] = $_cyc_drops[$_cyc_lost] + 1
  end
  if $_cyc_lost == $_cyc_RESET
    set $_cyc_resets = $_cyc_resets + 1
    set $_cyc_resets_in_a_row = $_cyc_resets_in_a_row + 1
    set $_cyc_pc = -1
  end
  set $_cyc_gives_up = $_cyc_lost >= $_cyc_FATAL || $_cyc_losses >= 6 || $_cyc_resets_in_a_row >= 4 || $_cyc_ran_away
  if !$_cyc_gives_up
    set $_cyc_in_call = 0
    set $_cyc_at_boot = 0
    # OpenOCD takes two polls over a reset, and never answers a continue that comes between them.
    if $_cyc_cause == $_cyc_RESET
      pipe echo | sleep 0.3
    end
    _cyc_arm
  end
end

define _cyc_loop
  _cyc_suspend_breakpoints
  _cyc_find_guard
  if $_cyc_guard
    _cyc_claim
    _cyc_look
    # After load or "set $pc", the server holds a PC that the core has not got yet.
    _cyc_read_pc
    set $_cyc_pc = $_cyc_n == $_cyc_pc ? $_cyc_pc : -1
    set $_cyc_at_boot = (unsigned) $lr == 0xffffffff
  end
  set $_cyc_is_fresh = 1
  set $_cyc_may_dash = $_cyc_kind == $_cyc_FUNCTION
  while $_cyc_guard && $cyc_count < $_cyc_wanted && !$_cyc_gives_up
    if $_cyc_kind == $_cyc_TRIGGER && !$_cyc_lost
      _cyc_trigger
    else
      if $_cyc_pc != $_cyc_from || !$_cyc_is_fresh
        _cyc_run_to_entry
      end
    end
    set $_cyc_entered = $_cyc_entered || !$_cyc_lost
    if !$_cyc_lost && !$_cyc_calibrated
      _cyc_calibrate
    end
    if !$_cyc_lost
      _cyc_time_call
    end
    set $_cyc_is_fresh = !$_cyc_lost
    if $_cyc_lost
      _cyc_recover
    end
  end
  set $_cyc_finished = 1
  echo \ncyc-finished\n
end

# After each write gdb finds the frame again, with some twenty reads of code that the ELF can answer.
define _cyc_loop_on_elf
  with trust-readonly-sections on -- _cyc_loop
end

# Catches an error, and prints it in place of all the loop's output.
define _cyc_try_loop
  eval "thread apply %d -q -c -- with print frame-info location -- with print frame-arguments none -- _cyc_loop_on_elf", $_thread
  # If Ctrl-C caused that error, it must take effect here, and not while the core is given back.
  while 0
  end
end

# Ctrl-C between two runs ends any script at once. interpreter-exec turns that into an error, which can be caught.
# It can also leave half a stack frame, on which the end of any command fails; so this runs twice, to flush that.
define _cyc_shield_loop
  maintenance flush register-cache
  if !$_cyc_started
    set $_cyc_started = 1
    interpreter-exec console _cyc_try_loop
  end
end

define _cyc_run_loop
  set $_cyc_started = 0
  eval "thread apply %d %d -q -s _cyc_shield_loop", $_thread, $_thread
end

