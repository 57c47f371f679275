# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Commands

define _cyc_measure
  set $_cyc_kind = $_cyc_FUNCTION
  set $_cyc_pairing = $_cyc_BY_SP
  _cyc_find_function $arg0
  if $_cyc_ok
    _cyc_check_function
  end
  if $_cyc_ok && $_cyc_is_inlined
    echo cyccnt: $arg0 is also inlined, and those calls are missed\n
  end
  if $_cyc_ok
    _cyc_time
  end
end

# _cyc_prepare COUNT
define _cyc_prepare
  set $_cyc_is_inlined = 0
  _cyc_begin
  if $_cyc_ok
    _cyc_take_count $arg0
  end
end

define cyc-measure
  dont-repeat
  _cyc_forget
  set $_cyc_ok = 0
  if $argc == 1
    _cyc_enter _cyc_prepare 1
  end
  if $argc == 2
    _cyc_enter _cyc_prepare $arg1
  end
  if $argc < 1 || $argc > 2
    echo Usage: cyc-measure FUNC [N]\n
  end
  if $_cyc_ok
    _cyc_enter _cyc_measure $arg0
  end
end
document cyc-measure
Time calls of a function on a Cortex-M, in core cycles.
Usage: cyc-measure FUNC [N]

Runs the core until N calls (1) have returned, and prints their count, min, mean
and max. FUNC is a name, FILE:NAME, Class::method, 'NAME(TYPES)' or an address;
an interrupt handler works too. If the core is stopped at FUNC's first
instruction, that call is the first. Ctrl-C ends it early, with what it has.

A call runs from its first instruction to the first one back in its caller,
callees and interrupts included. The core halts at both ends; what a halt costs
is measured and subtracted. Your breakpoints are disabled meanwhile.

Leaves $cyc_count (0 after a failure), $cyc_last, $cyc_min, $cyc_mean, $cyc_max.
Example: cyc-measure crc32 100
See also cyc-clock, cyc-mask-irq, cyc-region, cyc-irq-trigger and cyc-lap.
end

define _cyc_region_from
  _cyc_find_line $arg0
  set $_cyc_from = $_cyc_n
end

define _cyc_region_to
  _cyc_find_line $arg0
  set $_cyc_to = $_cyc_n
  _cyc_check_reach $_cyc_from
  _cyc_check_reach $_cyc_to
  if $_cyc_ok
    _cyc_check_code $_cyc_from 4
    _cyc_check_code $_cyc_to 4
  end
  if $_cyc_ok
    set $_cyc_kind = $_cyc_REGION
    set $_cyc_loops = 0
    # A region that spans two functions may span two contexts, as from a handler to the code that it wakes.
    _cyc_ask_same_function
    set $_cyc_pairing = $_shell_exitcode && $_cyc_from != $_cyc_to ? $_cyc_BY_FRAME : $_cyc_ANY
    _cyc_time
  end
end

define cyc-region
  dont-repeat
  _cyc_forget
  set $_cyc_ok = 0
  if $argc == 2
    _cyc_enter _cyc_prepare 1
  end
  if $argc == 3
    _cyc_enter _cyc_prepare $arg2
  end
  if $argc < 2 || $argc > 3
    echo Usage: cyc-region FROM TO [N]\n
  end
  if $_cyc_ok
    _cyc_enter _cyc_region_from $arg0
  end
  if $_cyc_ok
    _cyc_enter _cyc_region_to $arg1
  end
end
document cyc-region
Time the code between two places on a Cortex-M, in core cycles.
Usage: cyc-region FROM TO [N]

FROM and TO are each FILE:LINE or an address. A pass runs from FROM up to, and
without, TO. Within one function, both must be in the same call. The addresses
chosen are printed, since an optimiser moves lines. Otherwise as cyc-measure.
Example: cyc-region control.c:20 control.c:31 50
end

define _cyc_find_vector
  set $_cyc_vectors = (unsigned *) *$_cyc_VTOR
  set $_cyc_matches = 0
  set $_cyc_i = 15
  while $_cyc_i < 256
    if $_cyc_vectors[$_cyc_i] == $_cyc_from + 1
      set $_cyc_irq = $_cyc_i - 16
      set $_cyc_matches = $_cyc_matches + 1
    end
    set $_cyc_i = $_cyc_i + 1
  end
  if $_cyc_matches != 1
    printf "cyccnt: that function handles %d interrupts; give an IRQ number\n", $_cyc_matches
    set $_cyc_ok = 0
  end
end

define _cyc_find_irq
  set $_cyc_irq = -1
  _cyc_ask_form $arg0
  set $_cyc_irq_form = $_shell_exitcode
  if $_cyc_irq_form == 1
    set $_cyc_irq = $arg0
  end
  if $_cyc_irq_form == 0 || $_cyc_irq_form == 2
    _cyc_find_function $arg0
    if $_cyc_ok
      _cyc_find_vector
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
  set $_cyc_kind = $_cyc_TRIGGER
  set $_cyc_pairing = $_cyc_BY_SP
  _cyc_find_irq $arg0
  if $_cyc_ok
    set $_cyc_exception = $_cyc_irq + 16
    set $_cyc_from = ((unsigned *) *$_cyc_VTOR)[$_cyc_exception] & ~1
    _cyc_check_function
  end
  if $_cyc_ok
    _cyc_time
  end
end

define cyc-irq-trigger
  dont-repeat
  _cyc_forget
  set $_cyc_ok = 0
  set $_cyc_poke_address = 0
  if $argc == 1
    _cyc_enter _cyc_prepare 1
  end
  if $argc == 2 || $argc == 4
    _cyc_enter _cyc_prepare $arg1
  end
  if $argc == 4
    set $_cyc_poke_address = $arg2
    set $_cyc_poke_value = $arg3
  end
  if $argc < 1 || $argc == 3 || $argc > 4
    echo Usage: cyc-irq-trigger IRQ [N [ADDR VALUE]]\n
  end
  if $_cyc_ok
    _cyc_enter _cyc_irq_trigger $arg0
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

define _cyc_lap
  _cyc_begin
  if $_cyc_ok && $_cyc_has_lap
    set $cyc_count = 1
    set $cyc_last = (long long) (*$_cyc_CYCCNT - $_cyc_lap_start)
    _cyc_add cyc $cyc_last
    printf "%lld cycles", $cyc_last
    if $_cyc_hz
      printf " (%g us)", 1e6 * $cyc_last / $_cyc_hz
    end
    echo \ on the raw counter: it adds a few for each stop, and knows nothing of wraps or resets.\n
  end
  if $_cyc_ok && !$_cyc_has_lap
    echo Lap started; run the core, then type cyc-lap again.\n
  end
  if $_cyc_ok
    set $_cyc_lap_start = *$_cyc_CYCCNT
    set $_cyc_has_lap = 1
  end
end

define cyc-lap
  _cyc_forget
  _cyc_enter _cyc_lap -
end
document cyc-lap
Print the cycles that a Cortex-M has counted since the last cyc-lap.
Usage: cyc-lap

For use between your own next, finish and continue. It is the counter's plain
difference, modulo 2^32, with a few cycles for each stop; cyc-region is exact.
Leaves it in $cyc_last.
end

define cyc-enable
  _cyc_enter _cyc_begin -
  if $_cyc_ok
    echo The cycle counter is on.\n
  end
end
document cyc-enable
Turn a Cortex-M's cycle counter on, without changing its value.
Usage: cyc-enable

The other cyc- commands do this themselves.
end

define _cyc_ask_hertz
  pipe echo $arg1 | exit $(($(awk '{ \
    text = tolower($0); sub(/hz$/, "", text); \
    hz = text * (text ~ /k$/ ? 1e3 : text ~ /m$/ ? 1e6 : text ~ /g$/ ? 1e9 : 1); \
    printf "%.0f", text ~ /^[0-9]+[.]?[0-9]*(e[0-9])?[kmg]?$/ && hz < 4294967296 ? hz : 0}') >> $arg0 & 255))
end

define _cyc_clock
  pipe echo $arg0 | awk '{exit /^[0-9]/}'
  if $_shell_exitcode
    _cyc_number _cyc_ask_hertz 4 $arg0
  else
    set $_cyc_n = (long long) $arg0
  end
  if $_cyc_n >= 1000
    set $_cyc_hz = $_cyc_n
  else
    echo cyccnt: $arg0 is no core clock; give one such as 168MHz, 168000000 or SystemCoreClock\n
  end
end

define cyc-clock
  if $argc == 1
    _cyc_enter _cyc_clock $arg0
  else
    echo Usage: cyc-clock HZ\n
  end
end
document cyc-clock
Give the core clock, so that the cyc- commands show times beside cycles.
Usage: cyc-clock HZ

HZ is such as 168MHz or 168000000, or an expression such as SystemCoreClock.
end

define _cyc_mask_irq
  pipe echo $arg0 | awk '{exit $0 == "on" ? 1 : $0 == "off" ? 0 : 2}'
  if $_shell_exitcode == 2
    echo Usage: cyc-mask-irq on|off\n
  else
    set $_cyc_mask_irq = $_shell_exitcode
  end
end

define cyc-mask-irq
  if $argc == 1
    _cyc_enter _cyc_mask_irq $arg0
  else
    echo Usage: cyc-mask-irq on|off\n
  end
end
document cyc-mask-irq
Keep interrupts out of the calls that the cyc- commands time (off at first).
Usage: cyc-mask-irq on|off

Timers run on while the core is halted, so their interrupts pile up and land in
the call. With this on, PRIMASK is set for each timed call. Leave it off for code
that waits for an interrupt, changes PRIMASK, or executes SVC, which would fault.
cyc-irq-trigger then holds the other interrupts back until its own is taken.
end

with language c -- eval "set confirm %d", $_cyc_confirms
