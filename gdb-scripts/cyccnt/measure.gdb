# SPDX-License-Identifier: GPL-2.0-or-later

# ---- cyc-measure

# _cyc_prepare KIND COUNT: the start of each command that times something. Leaves $_cyc_ok.
define _cyc_prepare
  _cyc_forget
  set $_cyc_kind = $arg0
  set $_cyc_is_inlined = $_cyc_wanted = $_cyc_is_address = $_cyc_n = 0
  _cyc_begin
  if $_cyc_ok
    _cyc_take_number $arg1
    set $_cyc_wanted = $_cyc_n
  end
  if $_cyc_ok && ($_cyc_wanted < 1 || $_cyc_wanted != (int) $_cyc_wanted)
    echo cyccnt: the number of calls is a whole number from 1\n
    set $_cyc_ok = 0
  end
end

# _cyc_refuse USAGE
define _cyc_refuse
  _cyc_forget
  printf "Usage: "
  printf $arg0
  echo \n
end

define _cyc_measure
  _cyc_prepare $_cyc_FUNCTION $arg1
  if $_cyc_ok
    _cyc_take_text $arg0
  end
  if $_cyc_ok
    _cyc_find_function
  end
  if $_cyc_ok
    _cyc_check_function
  end
  if $_cyc_ok && $_cyc_is_inlined
    printf "cyccnt: %s is also inlined, and those calls are missed\n", $_cyc_text
  end
  if $_cyc_ok
    _cyc_time
  end
end

define cyc-measure
  dont-repeat
  if ($argc - 1) * ($argc - 2) > 0
    _cyc_enter _cyc_refuse "cyc-measure FUNC [N]" - - -
  else
    if $argc > 1
      _cyc_enter _cyc_measure $arg0 $arg1 - -
    else
      _cyc_enter _cyc_measure $arg0 1 - -
    end
  end
end
document cyc-measure
Time calls of a function on a Cortex-M, in core cycles.
Usage: cyc-measure FUNC [N]

Runs the core until N calls (1) have returned, and prints their count, min, mean
and max. FUNC is a name, FILE:NAME, Class::method, 'NAME(TYPES)' or an address;
an interrupt handler works too. Ctrl-C ends it early, with what it has.

If the core is stopped at FUNC's first instruction, that call is the first.
So `break *f`, `call f(1)`, `cyc-measure f` times f with your own arguments.

A figure is the call's own time: with callees, without interrupts. A call that
waits for an interrupt or another task is timed with its wait. The core halts at
both ends, and what a halt costs is measured and subtracted.

Leaves $cyc_count (0 after a failure), $cyc_last, $cyc_min, $cyc_mean, $cyc_max,
$cyc_elapsed, the number of calls that were timed with interrupts, and
$cyc_lower_bound, which is 1 if the counter may have missed sleep or Secure code.
Example: cyc-measure crc32 100
See also cyc-clock, cyc-mask-irq, cyc-timeout, cyc-region and cyc-irq-trigger.
end
