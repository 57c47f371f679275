# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The counter itself, and settings

define _cyc_need_cyccnt
  _cyc_begin
  if $_cyc_ok && !$_cyc_has_cyccnt
    echo cyccnt: this core has no cycle counter; cyc-measure and cyc-region count with SysTick instead\n
    set $_cyc_ok = 0
  end
end

define _cyc_lap
  _cyc_forget
  _cyc_need_cyccnt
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
  _cyc_enter _cyc_lap - - - -
end
document cyc-lap
Print the cycles that a Cortex-M has counted since the last cyc-lap.
Usage: cyc-lap

For use between your own next, finish and continue. It is the counter's plain
difference, modulo 2^32, with a few cycles for each stop, which cyc-region takes
off. Leaves it in $cyc_last.
end

define _cyc_enable
  _cyc_need_cyccnt
  if $_cyc_ok
    echo The cycle counter is on.\n
  end
end

define cyc-enable
  _cyc_enter _cyc_enable - - - -
end
document cyc-enable
Turn a Cortex-M's cycle counter on, without changing its value.
Usage: cyc-enable

The other cyc- commands do this themselves.
end

# Sets $_cyc_n from a $_cyc_text such as 168MHz or 1.5e8, or to 0.
define _cyc_read_hertz
  set $_cyc_i = $_cyc_length
  if $_cyc_i > 2 && ($_cyc_text[$_cyc_i - 2] | 32) == 'h' && ($_cyc_text[$_cyc_i - 1] | 32) == 'z'
    set $_cyc_i -= 2
  end
  set $_cyc_n = $_cyc_text[$_cyc_i - 1] | 32
  set $_cyc_scale = $_cyc_n == 'k' ? 1e3 : $_cyc_n == 'm' ? 1e6 : $_cyc_n == 'g' ? 1e9 : 1
  set $_cyc_i -= $_cyc_scale > 1
  _cyc_cut 0 $_cyc_i
  # Digits, and at most one point or exponent, which stands between digits.
  set $_cyc_marks = 0
  while $_cyc_i-- > 0
    set $_cyc_n = $_cyc_text[$_cyc_i]
    set $_cyc_marks += $_cyc_n >= '0' && $_cyc_n <= '9' ? 0 : $_cyc_n == '.' ? 1 : $_cyc_n == 'e' ? 4 : 2
  end
  set $_cyc_n = 0
  if $_cyc_marks == 0 || $_cyc_marks == 1 || $_cyc_marks == 4 || $_cyc_marks == 5
    eval "set $_cyc_n = %s * $_cyc_scale + 0.5", $_cyc_part
  end
end

define _cyc_clock
  set $_cyc_ok = 1
  _cyc_take_text $arg0
  if $_cyc_ok && $_cyc_text[0] >= '0' && $_cyc_text[0] <= '9'
    _cyc_read_hertz
  else
    if $_cyc_ok
      _cyc_take_number $arg0
    end
  end
  if $_cyc_ok
    if $_cyc_n >= 1000 && $_cyc_n <= 1e11
      set $_cyc_hz = (long long) $_cyc_n
    else
      printf "cyccnt: %s is no core clock; give one such as 168MHz, 168000000 or SystemCoreClock\n", $_cyc_text
    end
  end
end

define cyc-clock
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-clock HZ\n
  else
    _cyc_enter _cyc_clock $arg0 - - -
  end
end
document cyc-clock
Give the core clock, so that the cyc- commands show times beside cycles.
Usage: cyc-clock HZ

HZ is such as 168MHz or 168000000, or an expression such as SystemCoreClock.
end

# _cyc_choose WORD VARIABLE VALUE: sets the variable, and $_cyc_is_chosen, if $_cyc_text is that word.
define _cyc_choose
  _cyc_is $arg0
  if $_cyc_n
    set $arg1 = $arg2
    set $_cyc_is_chosen = 1
  end
end

define _cyc_take_choice
  set $_cyc_ok = $_cyc_is_chosen = 0
  _cyc_take_text $arg0
end

define _cyc_set_mask_irq
  _cyc_take_choice $arg0
  _cyc_choose auto $_cyc_mask_irq $_cyc_AUTO
  _cyc_choose on $_cyc_mask_irq $_cyc_ON
  _cyc_choose off $_cyc_mask_irq $_cyc_OFF
  if !$_cyc_is_chosen
    echo Usage: cyc-mask-irq auto|on|off\n
  end
end

define cyc-mask-irq
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-mask-irq auto|on|off\n
  else
    _cyc_enter _cyc_set_mask_irq $arg0 - - -
  end
end
document cyc-mask-irq
Choose whether the cyc- commands count interrupts.
Usage: cyc-mask-irq auto|on|off

auto  Own time, without interrupts; a call that waits is timed with its wait.
on    Own time only. A call that needs an interrupt gets it, and is dropped.
off   Elapsed time. Timers run on in a halt, so more interrupts come than usual.

It is auto at first. Unless it is off, cyc-irq-trigger disables the other IRQs
until its own is taken.
end

define _cyc_set_method
  _cyc_take_choice $arg0
  _cyc_choose auto $_cyc_halts_motors 0
  _cyc_choose halt $_cyc_halts_motors 1
  if !$_cyc_is_chosen
    echo Usage: cyc-method auto|halt\n
  end
end

define cyc-method
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-method auto|halt\n
  else
    _cyc_enter _cyc_set_method $arg0 - - -
  end
end
document cyc-method
Choose whether the cyc- commands may halt a chip that drives a motor.
Usage: cyc-method auto|halt

With auto, as at first, they refuse while an STM32's motor-control timer has live
outputs: each halt leaves those at their last duty cycle, with no control loop.
end

define _cyc_set_timeout
  set $_cyc_ok = 1
  _cyc_take_number $arg0
  if $_cyc_n > 0 && $_cyc_n <= 1e6
    set $_cyc_timeout = $_cyc_n
  else
    echo cyccnt: the time-out is a number of seconds above 0 and up to 1000000\n
  end
end

define cyc-timeout
  if ($argc - 1) * ($argc - 1) > 0
    echo Usage: cyc-timeout SECONDS\n
  else
    _cyc_enter _cyc_set_timeout $arg0 - - -
  end
end
document cyc-timeout
Set how long the cyc- commands wait for each call (10 s at first).
Usage: cyc-timeout SECONDS

gdb has no clock, so this is approximate: a slow probe makes the wait longer.
end
