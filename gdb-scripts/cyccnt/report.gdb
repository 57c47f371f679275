# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Results

define _cyc_print_time
  set $_cyc_ns = 1e9 * $arg0 / $_cyc_hz
  if $_cyc_ns < 1e3
    printf " %8.4g ns", $_cyc_ns
  else
    if $_cyc_ns < 1e6
      printf " %8.4g us", $_cyc_ns / 1e3
    else
      printf " %8.6g ms", $_cyc_ns / 1e6
    end
  end
end

# _cyc_print_row LABEL NAME
define _cyc_print_row
  echo $arg0
  printf " %6d %11lld %11.1f %11lld  cycles\n", $cyc_count, $$arg1_min, $$arg1_mean, $$arg1_max
  if $_cyc_hz
    printf "               "
    _cyc_print_time $$arg1_min
    _cyc_print_time $$arg1_mean
    _cyc_print_time $$arg1_max
    printf "  at %g MHz\n", $_cyc_hz / 1e6
  end
end

define _cyc_explain
  if $arg0 == $_cyc_RESET
    echo the target was reset, or a deep sleep wiped its debug units
  end
  if $arg0 == $_cyc_WRITTEN
    echo the firmware wrote the cycle counter
  end
  if $arg0 == $_cyc_STOPPED
    echo the cycle counter was off or stood still, as in Secure code
  end
  if $arg0 == $_cyc_TOO_LONG
    echo it took so long that the counter may have wrapped; cyc-clock can rule that out, and "cyccnt measure" follows wraps
  end
  if $arg0 == $_cyc_UNPAIRED
    echo LR held no return address
  end
  if $arg0 == $_cyc_UNREACHABLE
    echo it returns into RAM, where this core's breakpoints do not reach
  end
  if $arg0 == $_cyc_UNMASKED
    echo the handler clears PRIMASK, so another may have been counted with it; use cyc-region or "cyccnt measure"
  end
  if $arg0 == $_cyc_STRAY
    echo something else halted the core
  end
end

define _cyc_explain_shortfall
  printf "cyccnt: %d of %d calls: ", $cyc_count, $_cyc_wanted
  if !$_cyc_finished || $_cyc_cause == $_cyc_QUIT
    if !$_cyc_finished && $_cyc_failed
      echo stopped by the error above
    else
      echo interrupted
    end
    if $_cyc_in_call && $_cyc_entered
      echo ; entered, not returned
    end
    if $_cyc_in_call && $_cyc_masks
      echo \ with interrupts masked, so it may be waiting for one
    end
    if !$_cyc_entered
      echo ; never entered
    end
  else
    if !$_cyc_guard
      echo no watchpoint is free, and one must guard the counter
    end
    if $_cyc_cause == $_cyc_BKPT
      printf "the core stops at a BKPT instruction at 0x%08x (an assertion, or semihosting)", $_cyc_pc
    end
    if $_cyc_cause == $_cyc_SWITCHES
      echo this handler switches stacks, so it does not return to where it came from; "cyccnt measure" can time it
    end
    if $_cyc_cause == $_cyc_RESET
      echo the target resets at each stop; the likely cause is a watchdog that runs on while the core is halted
    else
      _cyc_explain $_cyc_cause
    end
  end
  echo \n
end

define _cyc_print_figures
  printf "          calls         min        mean         max\n"
  if $_cyc_kind == $_cyc_TRIGGER
    _cyc_print_row latency\040 cyc_latency
  end
  _cyc_print_row duration cyc
  printf "The core was halted %d times; each stop costs %d cycles, which are subtracted.\n", $_cyc_resumes, ($_cyc_cost_min + $_cyc_cost_max) / 2
  if $_cyc_cost_min != $_cyc_cost_max
    printf "That cost varies, so each figure may be off by %d cycles or a few more.\n", $_cyc_most_stops * ($_cyc_cost_max - $_cyc_cost_min)
  end
  if $_cyc_interrupted
    printf "%d of %d calls include an interrupt, since timers run on in a halt; 'cyc-mask-irq on' keeps them out.\n", $_cyc_interrupted, $cyc_count
  end
  if $_cyc_queued
    printf "%d of %d latencies include another handler, since timers run on in a halt; 'cyc-mask-irq on' keeps them out.\n", $_cyc_queued, $cyc_count
  end
  if $_cyc_slept
    printf "%d of %d calls slept; on a chip that stops the counter in sleep, the figures leave that time out.\n", $_cyc_slept, $cyc_count
  end
end

define _cyc_report
  if $cyc_count
    if $_cyc_kind == $_cyc_REGION
      output/a $_cyc_from
      printf " to "
      output/a $_cyc_to
    else
      with print asm-demangle on -- output/a $_cyc_from
    end
    echo \n
    _cyc_print_figures
  end
  set $_cyc_i = 1
  while $_cyc_i < $_cyc_FATAL
    if $_cyc_drops[$_cyc_i]
      printf "Dropped %d: ", $_cyc_drops[$_cyc_i]
      _cyc_explain $_cyc_i
      echo .\n
    end
    set $_cyc_i = $_cyc_i + 1
  end
  if $_cyc_resets
    printf "Resets of the target: %d.\n", $_cyc_resets
  end
  if $cyc_count < $_cyc_wanted
    _cyc_explain_shortfall
  end
end

define _cyc_time
  set $_cyc_drops = {0, 0, 0, 0, 0, 0, 0, 0, 0}
  set $_cyc_resumes = $_cyc_resets = $_cyc_interrupted = $_cyc_slept = $_cyc_queued = $_cyc_most_stops = 0
  set $_cyc_losses = $_cyc_resets_in_a_row = $_cyc_cause = $_cyc_gives_up = $_cyc_quit = $_cyc_finished = 0
  set $_cyc_thread = $_thread
  select-frame 0
  set $_cyc_calibrated = $_cyc_entered = $_cyc_in_call = $_cyc_masks = 0
  pipe _cyc_run_loop | trap '' INT; \
    awk '/^cyc-finished$/ {done = 1} NF {text = text $0 "\n"} END {if (!done) printf "%s", text; exit !done && text != ""}'
  set $_cyc_failed = $_shell_exitcode
  pipe _cyc_release | trap '' INT; cat >/dev/null
  _cyc_report
end

