# SPDX-License-Identifier: GPL-2.0-or-later

# ---- cyc-irq-trigger

# Keeps every IRQ but ours from being taken; they stay pending. SysTick needs no such care, since it stops in a halt.
define _cyc_hold_irqs
  set $_cyc_found_iser = {*$_cyc_ISER@($_cyc_architecture == 6 ? 1 : 16)}[0]
  set $_cyc_holds_irqs = 1
  set $_cyc_i = 0
  while $_cyc_i < sizeof($_cyc_found_iser) / 4
    set $_cyc_n = $_cyc_found_iser[$_cyc_i] & ~($_cyc_irq >= 0 && $_cyc_irq / 32 == $_cyc_i ? 1U << ($_cyc_irq & 31) : 0U)
    set $_cyc_found_iser[$_cyc_i] = $_cyc_n
    if $_cyc_n
      _cyc_put $_cyc_ICER+$_cyc_i $_cyc_n
    end
    set $_cyc_i++
  end
end

define _cyc_let_irqs_go
  set $_cyc_i = 0
  while $_cyc_holds_irqs && $_cyc_i < sizeof($_cyc_found_iser) / 4
    if $_cyc_found_iser[$_cyc_i]
      _cyc_put $_cyc_ISER+$_cyc_i $_cyc_found_iser[$_cyc_i]
    end
    set $_cyc_i++
  end
  set $_cyc_holds_irqs = 0
end

# Halts the core outside any handler, with nothing pending but what the halt piles up.
define _cyc_halt_in_thread
  _cyc_halt
  set $_cyc_tries = 0
  while !$_cyc_lost && *$_cyc_ICSR & ($_cyc_VECTACTIVE | $_cyc_PENDSTSET | $_cyc_PENDSVSET) && $_cyc_tries++ < 20
    _cyc_set_breakpoint 0 $_cyc_NOWHERE
    _cyc_set_mask 0
    _cyc_put $_cyc_DHCSR $_cyc_DO_RUN
    set $_cyc_resumes++
    _cyc_halt
  end
end

define _cyc_raise
  if $_cyc_poke_address
    _cyc_put $_cyc_poke_address $_cyc_poke_value
  else
    if $_cyc_irq < 0
      _cyc_put $_cyc_ICSR $_cyc_PENDSTSET
    else
      _cyc_put $_cyc_ISPR+$_cyc_irq/32 1U<<$_cyc_irq%32
    end
  end
end

# Raises the interrupt, and runs to its handler. Another interrupt may have the same one.
define _cyc_trigger
  _cyc_halt_in_thread
  if !$_cyc_lost
    _cyc_start_counting
    # A latency is far shorter than a tick.
    set $_cyc_counter = $_cyc_counter == $_cyc_TICKING ? $_cyc_POLLED : $_cyc_counter
  end
  if !$_cyc_lost
    if $_cyc_mask_irq
      _cyc_hold_irqs
    end
    _cyc_raise
    set $_cyc_n = *$_cyc_ICSR
    set $_cyc_was_queued = $_cyc_n & $_cyc_VECTACTIVE || ($_cyc_n >> 12 & 0x1ff) != $_cyc_exception
    set $_cyc_latency_raw = -$_cyc_cycles
    set $_cyc_stops = 0
    _cyc_run_to $_cyc_from $_cyc_ANY_SP
    while !$_cyc_lost && (*$_cyc_ICSR & $_cyc_VECTACTIVE) != $_cyc_exception
      _cyc_step
      _cyc_run_to $_cyc_from $_cyc_ANY_SP
    end
    set $_cyc_latency_raw += $_cyc_cycles
    set $_cyc_latency_stops = $_cyc_stops
    _cyc_let_irqs_go
    _cyc_stop_counting
  end
end

define _cyc_find_vector
  set $_cyc_vectors = {*(unsigned *) *$_cyc_VTOR@($_cyc_architecture == 6 ? 48 : 256)}[0]
  set $_cyc_matches = 0
  set $_cyc_i = 14
  while ++$_cyc_i < sizeof($_cyc_vectors) / 4
    if $_cyc_vectors[$_cyc_i] == $_cyc_from + 1
      set $_cyc_irq = $_cyc_i - 16
      set $_cyc_matches++
    end
  end
  if $_cyc_matches != 1
    printf "cyccnt: that function handles %d interrupts; give an IRQ number\n", $_cyc_matches
    set $_cyc_ok = 0
  end
end

# Sets $_cyc_irq from $_cyc_text; SysTick is -1.
define _cyc_find_irq
  set $_cyc_irq = -1
  _cyc_is SysTick
  if !$_cyc_n
    _cyc_take_address
    if $_cyc_is_address && $_cyc_text[0] != '*'
      set $_cyc_irq = (int) $_cyc_n
    else
      _cyc_find_function
      if $_cyc_ok
        _cyc_find_vector
      end
    end
  end
  if $_cyc_ok && ($_cyc_irq < -1 || $_cyc_irq > 495)
    echo cyccnt: IRQ is a number from 0 to 495, SysTick, or a handler's name\n
    set $_cyc_ok = 0
  end
  if $_cyc_ok && $_cyc_irq >= 0 && !($_cyc_ISER[$_cyc_irq / 32] >> ($_cyc_irq & 31) & 1)
    printf "cyccnt: IRQ %d is not enabled in the NVIC; let the firmware run until it has set it up\n", $_cyc_irq
    set $_cyc_ok = 0
  end
end

define _cyc_irq_trigger
  _cyc_prepare $_cyc_TRIGGER $arg1
  if $_cyc_ok
    _cyc_take_number $arg2
    set $_cyc_poke_address = (unsigned) $_cyc_n
    _cyc_take_number $arg3
    set $_cyc_poke_value = (unsigned) $_cyc_n
    _cyc_take_text $arg0
  end
  if $_cyc_ok
    _cyc_find_irq
  end
  if $_cyc_ok
    set $_cyc_exception = $_cyc_irq + 16
    with trust-readonly-sections off -- set $_cyc_from = ((unsigned *) *$_cyc_VTOR)[$_cyc_exception] & ~1
    _cyc_check_function
  end
  if $_cyc_ok
    _cyc_time
  end
end

define cyc-irq-trigger
  dont-repeat
  if ($argc - 1) * ($argc - 2) * ($argc - 4) * ($argc - 4) > 0
    _cyc_enter _cyc_refuse "cyc-irq-trigger IRQ [N [ADDR VALUE]]" - - -
  else
    if $argc > 2
      _cyc_enter _cyc_irq_trigger $arg0 $arg1 $arg2 $arg3
    else
      if $argc > 1
        _cyc_enter _cyc_irq_trigger $arg0 $arg1 0 0
      else
        _cyc_enter _cyc_irq_trigger $arg0 1 0 0
      end
    end
  end
end
document cyc-irq-trigger
Raise an interrupt on a Cortex-M, and give its latency and duration in cycles.
Usage: cyc-irq-trigger IRQ [N [ADDR VALUE]]

IRQ is an IRQ number, SysTick, or a handler's name. It is raised N times (1) in
the NVIC, or by writing the word VALUE to ADDR, for a handler that needs its
peripheral's flag. Latency runs from where the core is stopped to the handler's
first instruction; duration, from there to its exception return.

The duration is left as by cyc-measure, and the latency in $cyc_latency_min,
$cyc_latency_mean and $cyc_latency_max.
Example: cyc-irq-trigger EXTI0_IRQHandler 10 0x40013c10 1
end
