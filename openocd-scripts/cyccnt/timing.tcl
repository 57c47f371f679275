# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Timing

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
	# A stop at a loop head may be inside a call. Once one has been followed out, the next with its SP is not.
	set wanted [expr {!$run(loops) || $run(at_boot) || $sp in $run(trusted)}]
	set on_psp [expr {$run(loops) && [_cyccnt_register %REG_SPECIAL%] & 0x2000000}]
	lassign [list $run(cycles) $run(resumes) $run(exceptions) $run(sleeps)] cycles resumes exceptions sleeps
	array set run {slept 0 at_boot 0}
	_cyccnt_guard 1
	# Unmasked, a handler that is chained to this one would be counted with it.
	set run(call_masked) [expr {$is_handler || $::_cyccnt(mask)}]
	if {![_cyccnt_run_to $end $end_sp $run(call_masked)]} {
		return
	}
	set resumes [expr {$run(resumes) - $resumes}]
	set cycles [expr {$run(cycles) - $cycles - $resumes * [_cyccnt_overhead]}]
	set interrupted [expr {!$is_handler && $run(exceptions) != $exceptions}]
	if {$cycles <= 0} {
		return [_cyccnt_lose frozen]
	}
	# While a task was interrupted, another may have entered unseen.
	if {$interrupted && $on_psp} {
		set run(trusted) {}
	}
	if {$run(loops) && $sp ni $run(trusted)} {
		lappend run(trusted) $sp
	}
	if {$wanted} {
		lappend run(calls) $cycles
		incr run(interrupted) $interrupted
		incr run(asleep) [expr {$run(slept) || $run(sleeps) != $sleeps}]
		set doubt [expr {$resumes * ([lindex $run(overheads) end] - [lindex $run(overheads) 0])}]
		set run(doubt) [expr {$doubt > $run(doubt) ? $doubt : $run(doubt)}]
		array set run {drops_in_a_row 0 resets_in_a_row 0}
		_cyccnt_wind_up
	}
}

_cyccnt_define wind_up {} {
	set ::_cyccnt_run(deadline_us) [expr {[clock micros] + round($::_cyccnt(timeout) * 1e6)}]
}

_cyccnt_define explain_timeout {} {
	upvar #0 _cyccnt_run run
	set within "$::_cyccnt(timeout) s"
	if {$run(in_call) && $run(call_masked)} {
		return "entered, not returned within $within with interrupts masked; it may be waiting for one"
	} elseif {$run(in_call)} {
		return "entered, not returned within $within; 'cyccnt timeout SECONDS' waits longer"
	} elseif {$run(entries)} {
		return "no further call within $within; 'cyccnt timeout SECONDS' waits longer"
	}
	return "never entered in $within; if it runs only at boot, type 'reset halt' first"
}

# Counts what was lost, and gets ready for the next call, or ends the measurement with an error.
_cyccnt_define recover {} {
	upvar #0 _cyccnt_run run
	set cause $run(lost)
	if {$cause eq "timeout"} {
		error [_cyccnt_explain_timeout]
	}
	if {$run(in_call)} {
		dict incr run(drops) $cause
		incr run(drops_in_a_row)
	}
	if {$cause eq "reset"} {
		incr run(resets)
		if {[incr run(resets_in_a_row)] >= %MAX_RESETS%} {
			error "the target reset %MAX_RESETS% times without one whole call in between; the likely cause is a\
				watchdog that runs on while the core is halted; 'cyccnt sample' does not halt"
		}
	}
	if {$run(drops_in_a_row) >= %MAX_DROPS%} {
		error "%MAX_DROPS% calls in a row were dropped: [dict get $::_cyccnt_causes $cause]"
	}
	if {[clock micros] > $run(deadline_us)} {
		error "no whole call within $::_cyccnt(timeout) s; last, [dict get $::_cyccnt_causes $cause]"
	}
	array set run {trusted {} at_boot 0 in_call 0}
	_cyccnt_arm
	_cyccnt_look
	if {!$run(halted) && $run(masked)} {
		_cyccnt_put %DHCSR% [expr {%DO_HALT% | %C_MASKINTS%}]
	}
	if {$run(halted) || $run(masked)} {
		_cyccnt_await
	}
	if {$run(halted) && $run(pc) == $run(entry) && $cause in {unpaired unreachable}} {
		_cyccnt_step
	}
}

# OpenOCD holds a halted core's registers, perhaps changed, so it must do the first resume itself.
_cyccnt_define take_over {} {
	upvar #0 _cyccnt_run run
	set found [get_reg {pc sp lr}]
	set run(at_boot) [expr {$found(lr) == %WORD%}]
	_cyccnt_trap $run(entry)
	resume
	set run(masked) [expr {[_cyccnt_get %DHCSR%] & %C_MASKINTS%}]
	# A pending interrupt may call the function too, before the call that the core was stopped at.
	if {$found(pc) == $run(entry)} {
		_cyccnt_run_to $run(entry) [expr {$found(sp) + 0}] 0
	}
}

_cyccnt_define time_calls {count} {
	upvar #0 _cyccnt_run run
	_cyccnt_wind_up
	_cyccnt_arm
	set run(found_masked) $run(masked)
	if {$run(found_halted)} {
		_cyccnt_take_over
	}
	while {[llength $run(calls)] < $count} {
		set run(in_call) 0
		if {[_cyccnt_run_to $run(entry) "" 0]} {
			incr run(entries)
			if {[_cyccnt_calibrate]} {
				set run(in_call) 1
				_cyccnt_time_call
			}
		}
		if {$run(lost) ne ""} {
			_cyccnt_recover
		}
	}
}

_cyccnt_define duration {cycles} {
	set value [expr {1e9 * $cycles / $::_cyccnt(clock)}]
	foreach unit {ns us ms s} {
		if {$value < 1000 || $unit eq "s"} {
			return [format "%.4g %s" $value $unit]
		}
		set value [expr {$value / 1000}]
	}
}

_cyccnt_define statistics {calls} {
	set sorted [lsort -integer $calls]
	set count [llength $calls]
	dict create count $count min [lindex $sorted 0] median [lindex $sorted [expr {($count - 1) / 2}]] \
		mean [format %.1f [expr {double([+ {*}$calls]) / $count}]] max [lindex $sorted end]
}

_cyccnt_define report_calls {} {
	upvar #0 _cyccnt_run run
	set result [_cyccnt_statistics $run(calls)]
	set figures [lmap key {min median mean max} {dict get $result $key}]
	set row "%-[string length [format %8s $run(name)]]s %6s %11s %11s %11s %11s  %s"
	echo [string trimright [format $row function calls min median mean max ""]]
	echo [format $row $run(name) $result(count) {*}$figures cycles]
	if {$::_cyccnt(clock)} {
		echo [format $row "" "" {*}[lmap cycles $figures {_cyccnt_duration $cycles}] "at [_cyccnt_megahertz]"]
	}
	echo "The core was halted $run(resumes) times; each stop costs [_cyccnt_overhead] cycles, which are subtracted."
	if {$run(doubt)} {
		echo "That cost varies, so each figure may be off by $run(doubt) cycles or a few more."
	}
	if {$run(interrupted)} {
		echo "$run(interrupted) of $result(count) calls include an interrupt, since timers run on in a halt;\
			'cyccnt mask-irq on' keeps them out."
	}
	if {$run(asleep)} {
		echo "$run(asleep) of $result(count) calls slept; on a chip that stops the counter in sleep, the figures\
			leave that time out."
	}
	dict merge $result [dict create dropped [+ 0 {*}[dict values $run(drops)]] interrupted $run(interrupted) \
		resets $run(resets) calls $run(calls)]
}

_cyccnt_define report_losses {} {
	upvar #0 _cyccnt_run run
	foreach {cause count} $run(drops) {
		echo "Dropped $count: [dict get $::_cyccnt_causes $cause]."
	}
	if {$run(resets)} {
		echo "Resets of the target: $run(resets)."
	}
}

