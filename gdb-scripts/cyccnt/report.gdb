# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Results

# A figure of an earlier command must not pass for one of this.
define _cyc_forget
  set $cyc_count = 0
  set $cyc_last = $cyc_min = $cyc_mean = $cyc_max = $cyc_elapsed = $cyc_lower_bound = $_cyc_void
  set $cyc_latency_min = $cyc_latency_mean = $cyc_latency_max = $_cyc_void
end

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
  printf " %6d %11lld %11.1f %11lld  cycles", $cyc_count, $$arg1_min, $$arg1_mean, $$arg1_max
  if $cyc_lower_bound
    echo \ or more
  end
  echo \n
  if $_cyc_hz
    printf "               "
    _cyc_print_time $$arg1_min
    _cyc_print_time $$arg1_mean
    _cyc_print_time $$arg1_max
    printf "  at %g MHz\n", $_cyc_hz / 1e6
  end
end

# _cyc_say CAUSE TEXT: prints the text if that cause is being explained.
define _cyc_say
  if $_cyc_explained == $_cyc_$arg0
    printf $arg1
  end
end

define _cyc_explain
  set $_cyc_explained = $arg0
  _cyc_say RESET "the target was reset"
  _cyc_say WRITTEN "the firmware wrote the cycle counter"
  _cyc_say STOPPED "the cycle counter was off or stood still, as in Secure code or a deep sleep"
  _cyc_say UNPAIRED "LR held no return address"
  _cyc_say UNREACHABLE "it returns into RAM, where this core's breakpoints do not reach"
  _cyc_say WATCHED "another watchpoint stopped the core"
  _cyc_say TAKEN "the firmware took a DWT comparator that was in use"
  _cyc_say HELD "it needed an interrupt that was held off, or ran too long to hold one off"
  _cyc_say WRAPPED "SysTick wrapped while its interrupt was held off"
  _cyc_say STEPPED "a step entered an interrupt, as on an early Cortex-M7"
  _cyc_say BKPT "the core stops at a BKPT instruction (an assertion or a software breakpoint)"
  _cyc_say SWITCHES "this handler switches stacks, so it does not return to where it came from; the cyccnt program can time it"
  _cyc_say LOCKUP "the core is in lockup, after a fault inside a fault handler; reset it"
  _cyc_say RUNS_IN_HALT "the cycle counter runs on while the core is halted, so halts cannot time anything on this chip"
  _cyc_say NO_COUNTER "this core has no cycle counter, and the firmware's SysTick is on another clock or wraps without an interrupt; use the cyccnt program"
  _cyc_say NO_COMPARATOR "timing needs two hardware breakpoints and a free watchpoint"
  _cyc_say INSIDE "that address is not the start of a function; cyc-region times any two places"
  _cyc_say EXITED "the firmware has ended, with a semihosting call"
  _cyc_say UNWRITTEN "the gdb server has not given the core its new registers; step once first"
  if $arg0 == $_cyc_MOTOR
    printf "the PWM outputs of %s are live, and each halt leaves them without their control loop; ", $_cyc_live_timer
    printf "'cyc-method halt' halts anyway"
  end
end

define _cyc_explain_wait
  if $_cyc_was_in_call
    printf "entered, not returned"
  else
    if $_cyc_entries
      printf "no further call"
    else
      printf "never entered"
    end
  end
  printf "; the core is at "
  with print asm-demangle on -- output/a $_cyc_pc
end

define _cyc_explain_shortfall
  printf "cyccnt: %d of %d calls: ", $cyc_count, $_cyc_wanted
  if $_cyc_failed
    printf "stopped by the error above"
  end
  if !$_cyc_finished && !$_cyc_failed
    printf "interrupted; "
    _cyc_explain_wait
  end
  if $_cyc_finished && $_cyc_cause == $_cyc_TIMEOUT
    printf "gave up after about %g s (see cyc-timeout); ", (double) $_cyc_timeout
    _cyc_explain_wait
  end
  if $_cyc_finished && $_cyc_resets_in_a_row >= 2
    printf "the target resets at each stop; the likely cause is a watchdog that runs on while the core is halted"
  else
    if $_cyc_finished && $_cyc_is_gdb_call && !$_cyc_cause
      printf "gdb's call command makes only one"
    end
    if $_cyc_finished
      _cyc_explain $_cyc_cause
    end
  end
  echo \n
  # A function that runs only once needs a second try.
  if !$cyc_count && $_cyc_waits && $_cyc_drops[$_cyc_HELD]
    set $_cyc_known_to_wait = $_cyc_from
    echo The next measurement of this code lets interrupts in from the start.\n
  end
end

define _cyc_print_meaning
  if !$cyc_elapsed
    echo This is own time: callees are counted, and interrupts and other tasks are not.\n
  end
  if $cyc_elapsed && !$_cyc_mask_irq
    echo This is elapsed time, with interrupts, of which the halts pile up more than usual.\n
  end
  if $cyc_elapsed && $_cyc_mask_irq
    printf "%d of %d calls are elapsed time, with interrupts and other tasks, ", $cyc_elapsed, $cyc_count
    echo since the code waits or interrupts could not be kept out. Calls that began meanwhile were not seen.\n
  end
  if $_cyc_queued
    printf "%d of %d latencies include another handler.\n", $_cyc_queued, $cyc_count
  end
  if $_cyc_slept_calls
    printf "%d of %d calls slept", $_cyc_slept_calls, $cyc_count
    if $_cyc_misses_sleep
      echo ; this chip may stop the counter in sleep, and the figures then leave that time out.\n
    else
      echo , which is counted.\n
    end
  end
  if $_cyc_hides_secure_code
    echo The counter stands still in Secure code on this chip, so the figures leave out any time spent there.\n
  end
end

define _cyc_print_figures
  with print asm-demangle on -- output/a $_cyc_from
  if $_cyc_kind == $_cyc_REGION
    printf " to "
    with print asm-demangle on -- output/a $_cyc_to
  end
  printf "\n          calls         min        mean         max\n"
  if $_cyc_kind == $_cyc_TRIGGER
    _cyc_print_row latency\040 cyc_latency
  end
  _cyc_print_row duration cyc
  _cyc_print_meaning
  printf "The core was halted %d times; each stop costs %d cycles, which are subtracted.\n", $_cyc_resumes, $_cyc_cost
  if $_cyc_doubt
    printf "That cost is not certain, so each figure may be off by %d cycles or a few more.\n", $_cyc_doubt
  end
end

define _cyc_report
  if $cyc_count
    _cyc_print_figures
  end
  set $_cyc_i = 0
  while ++$_cyc_i < $_cyc_FATAL
    if $_cyc_drops[$_cyc_i]
      printf "Dropped %d: ", $_cyc_drops[$_cyc_i]
      _cyc_explain $_cyc_i
      echo .\n
    end
  end
  if $_cyc_resets
    printf "Resets of the target: %d.\n", $_cyc_resets
  end
  if $_cyc_skipped_semihosting
    printf "Semihosting calls that were skipped: %d. Only OpenOCD serves them meanwhile, ", $_cyc_skipped_semihosting
    echo after 'monitor arm semihosting enable'.\n
  end
  if $cyc_count < $_cyc_wanted
    _cyc_explain_shortfall
  end
end
