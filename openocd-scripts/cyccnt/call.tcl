# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Timing one call

# {address sp} at the end of a handler, from the frame that EXC_RETURN describes.
_cyccnt_define end_of_handler {lr} {
	set frame [expr {$lr & 4 ? [_cyccnt_register %REG_PSP%] : $::_cyccnt_run(sp)}]
	if {$::_cyccnt_run(lost) ne ""} {
		return {0 0}
	}
	# Secure registers may have been stacked first.
	if {$lr & 0x40 && ~$lr & 0x21} {
		incr frame 0x28
	}
	lassign [read_memory [expr {$frame + 0x18}] 32 2] address xpsr
	list [expr {$address & ~1}] [expr {$frame + ($lr & 0x10 ? 0x20 : 0x68) + ($xpsr & 0x200 ? 4 : 0)}]
}

# With the firmware's SysTick as the counter, one wrap under the mask looks like any number of them. Such a call is
# dropped. If it began late in a tick, that does not yet show that calls are long.
_cyccnt_define is_late_in_tick {} {
	upvar #0 _cyccnt_run run
	if {$run(counter) ne "ticking" || !$run(holds)} {
		return 0
	}
	set room [expr {$run(calls) eq "" || 4 * $run(longest) > $run(period) ? $run(period) / 2 : 2 * $run(longest)}]
	expr {$run(tick_pending) || $run(period) - $run(count) < $room}
}

# From now on, the core stops at each tick. The handler's time can be taken off if its entry can be measured here.
_cyccnt_define start_counting_ticks {} {
	upvar #0 _cyccnt_run run
	set run(spans_ticks) 1
	if {$run(tick_pending) && !$run(in_handler) && ![+ {*}[_cyccnt_irq_bits %ISER%]]} {
		_cyccnt_calibrate_tick_entry
	}
}

_cyccnt_define record_call {cycles stops slept interrupted} {
	upvar #0 _cyccnt_run run
	set doubt [expr {$stops * [lindex [_cyccnt_stop_cost] 1]}]
	lappend run(calls) $cycles
	incr run(elapsed_calls) [expr {!$run(is_own)}]
	incr run(interrupted) [expr {!$run(is_own) && $interrupted}]
	incr run(slept_calls) $slept
	# SysTick, which is what wakes the core, runs on in an ordinary sleep.
	if {$slept && ($run(dbgmcu_cr) eq "" && $run(counter) ne "ticking" || [_cyccnt_get %SCR%] & %SLEEPDEEP%)} {
		set run(is_lower_bound) 1
	}
	set run(doubt) [expr {$doubt > $run(doubt) ? $doubt : $run(doubt)}]
	set run(longest) [expr {$cycles > $run(longest) ? $cycles : $run(longest)}]
	array set run {drops_in_a_row 0 resets_in_a_row 0 may_step 0 suspect_cycles 0}
	_cyccnt_restart_timeout
}

# A stop at a loop head may be inside a call. Once one has been followed out, the next with its SP is not; unless a
# task was interrupted, when another may have entered unseen.
_cyccnt_define began_at_entry {sp may_have_switched} {
	upvar #0 _cyccnt_run run
	set is_whole [expr {!$run(loops) || $run(at_boot) || $sp in $run(trusted)}]
	if {$may_have_switched} {
		set run(trusted) {}
	}
	if {$run(loops) && $sp ni $run(trusted)} {
		lappend run(trusted) $sp
	}
	set run(at_boot) 0
	return $is_whole
}

# Follows the call that begins at this stop to its end, and records it.
_cyccnt_define time_call {} {
	upvar #0 _cyccnt_run run
	set sp $run(sp)
	set lr [_cyccnt_register %REG_LR%]
	set is_handler [expr {$lr >> 24 == 0xff && $lr != %WORD%}]
	if {$is_handler && $run(switches)} {
		error "$run(name) switches stacks, so it does not return to where it came from; the cyccnt program\
			can time it"
	}
	lassign [expr {$is_handler ? [_cyccnt_end_of_handler $lr] : [list [expr {$lr & ~1}] $sp]}] end end_sp
	if {!$is_handler && (!($lr & 1) || $lr >= 0xe0000000)} {
		return [_cyccnt_lose unpaired]
	}
	if {![_cyccnt_reaches $end]} {
		return [_cyccnt_lose unreachable]
	}
	set on_psp [expr {$run(loops) && [_cyccnt_register %REG_SPECIAL%] & 0x2000000}]
	_cyccnt_choose_hold $is_handler
	lassign [list $run(cycles) $run(exceptions) $run(holds) [_cyccnt_is_late_in_tick]] start exceptions was_held is_late
	array set run [list stops 0 start_sleeps $run(sleeps_counted) steps_left [expr {$run(may_step) ? 12 : 0}]]
	if {![_cyccnt_run_to $end $end_sp]} {
		return
	}
	_cyccnt_watch {}
	set stops $run(stops)
	set cycles [expr {$run(cycles) - $start - $stops * [lindex [_cyccnt_stop_cost] 0]}]
	set slept [expr {$run(slept) || $run(sleeps_counted) != $run(start_sleeps)}]
	set interrupted [expr {$run(exceptions) != $exceptions || !$run(has_cyccnt)}]
	set has_wrapped [expr {$run(counter) eq "ticking" && $run(tick_pending)}]
	set is_whole [_cyccnt_began_at_entry $sp [expr {$on_psp && $interrupted && !$run(holds)}]]
	if {$slept && $run(is_own)} {
		_cyccnt_lose held
	} elseif {$has_wrapped} {
		if {$was_held && (!$is_late || $run(drops_in_a_row) >= 3)} {
			_cyccnt_start_counting_ticks
		}
		_cyccnt_lose wrapped
	} elseif {$cycles <= 0} {
		_cyccnt_lose frozen
	} elseif {!$run(is_own) && $::_cyccnt(mask) eq "on"} {
		_cyccnt_lose held
	} elseif {$run(suspect_cycles) && $cycles >= $run(suspect_cycles)} {
		_cyccnt_end_suspicion
	} elseif {[_cyccnt_suspect_wait $cycles]} {
		_cyccnt_lose held
	} elseif {$is_whole} {
		_cyccnt_record_call $cycles $stops $slept $interrupted
	}
}

_cyccnt_define leave_call {} {
	upvar #0 _cyccnt_run run
	_cyccnt_stop_counting
	_cyccnt_set_breakpoint 1 ""
	array set run {in_call 0 holds 0 is_own 0 tick_handler "" steps_left 0 left_out 0}
}
