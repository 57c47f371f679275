# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Timing a number of calls

_cyccnt_define restart_timeout {} {
	set ::_cyccnt_run(deadline_us) [expr {[clock micros] + round($::_cyccnt(timeout) * 1e6)}]
}

_cyccnt_define explain_timeout {} {
	upvar #0 _cyccnt_run run
	set within "$::_cyccnt(timeout) s"
	if {![catch {_cyccnt_row_of [_cyccnt_get %DWT_PCSR%]} row] && [lindex $row 0] >= 0} {
		append within " (the core is in [lindex $row 2])"
	}
	if {$run(in_call)} {
		return "entered, not returned within $within; 'cyccnt timeout SECONDS' waits longer"
	} elseif {$run(entries)} {
		return "no further call within $within; 'cyccnt timeout SECONDS' waits longer"
	}
	return "never entered in $within; if it runs only at boot, type 'reset halt' first"
}

# Counts what was lost, and ends the measurement with an error if there is no use in going on.
_cyccnt_define count_loss {cause} {
	upvar #0 _cyccnt_run run
	if {$cause eq "timeout"} {
		error [_cyccnt_explain_timeout]
	}
	if {$run(in_call)} {
		dict incr run(drops) $cause
		incr run(drops_in_a_row)
	}
	if {$cause eq "held" && $::_cyccnt(mask) eq "auto"} {
		set run(waits) 1
	} elseif {$cause eq "stepped"} {
		set run(may_step) 0
	} elseif {$cause eq "reset"} {
		incr run(resets)
		if {[incr run(resets_in_a_row)] >= %MAX_RESETS%} {
			error "the target reset %MAX_RESETS% times without one whole call in between; the likely cause is a\
				watchdog that runs on while the core is halted; 'cyccnt sample' does not halt"
		}
	}
	if {$run(drops_in_a_row) >= ($cause eq "held" ? 3 : %MAX_DROPS%)} {
		error "$run(drops_in_a_row) calls in a row were dropped: [dict get $::_cyccnt_causes $cause]"
	}
	if {[clock micros] > $run(deadline_us)} {
		error "no whole call within $::_cyccnt(timeout) s; last, [dict get $::_cyccnt_causes $cause]"
	}
}

# Gets ready for the next call.
_cyccnt_define recover {} {
	upvar #0 _cyccnt_run run
	set cause $run(lost)
	_cyccnt_count_loss $cause
	# A reset can last, and must be counted once.
	while {$cause eq "reset" && [incr reads] < 100 && [_cyccnt_get %DHCSR%] & %S_RESET_ST%} {}
	_cyccnt_free_watchpoints
	_cyccnt_leave_call
	if {$cause eq "taken"} {
		_cyccnt_find_watchpoints
	}
	array set run {trusted {} at_boot 0 systick_control 0}
	_cyccnt_arm
	# The mask comes off only in a halt.
	if {$run(masked)} {
		_cyccnt_put %DHCSR% [expr {%DO_HALT% | %C_MASKINTS%}]
		_cyccnt_await_halt
	} else {
		_cyccnt_poll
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
	_cyccnt_set_breakpoint 0 $run(entry)
	resume
	set run(masked) [expr {[_cyccnt_get %DHCSR%] & %C_MASKINTS%}]
	# A pending interrupt may call the function too, before the call that the core was stopped at.
	if {$found(pc) == $run(entry)} {
		_cyccnt_run_to $run(entry) [expr {$found(sp) + 0}]
	}
}

# A motor may have started since the last check, or the chip was asleep then and did not tell the truth.
_cyccnt_define check_halted_chip {} {
	upvar #0 _cyccnt_run run
	set chip [_cyccnt_find_chip $run(architecture)]
	_cyccnt_refuse_live_motors $chip
	_cyccnt_count_sleep $chip
	set run(swier) [_cyccnt_live_swier [lindex $chip 0 6]]
	if {!$run(is_verified)} {
		set run(is_verified) [_cyccnt_verify $run(function) 4096]
	}
}

_cyccnt_define time_calls {count} {
	upvar #0 _cyccnt_run run
	_cyccnt_restart_timeout
	_cyccnt_arm
	set run(found_masked) $run(masked)
	if {$run(found_halted)} {
		_cyccnt_take_over
	}
	while {[llength $run(calls)] < $count} {
		if {[_cyccnt_run_to $run(entry) ""]} {
			if {[incr run(entries)] % 64 == 1} {
				_cyccnt_check_halted_chip
			}
			_cyccnt_start_counting
			if {[_cyccnt_calibrate]} {
				set run(in_call) 1
				_cyccnt_time_call
			}
		}
		if {$run(lost) ne ""} {
			_cyccnt_recover
		} else {
			_cyccnt_leave_call
		}
	}
}

_cyccnt_define prepare_run {function} {
	upvar #0 _cyccnt_run run
	_cyccnt_need_target
	set run [dict merge [_cyccnt_turn_on] [_cyccnt_shape $function] {
		calls {} drops {} entries 0 resumes 0 resets 0 drops_in_a_row 0 resets_in_a_row 0
		elapsed_calls 0 slept_calls 0 interrupted 0 skipped_semihosting 0 doubt 0 longest 0 is_lower_bound 0
		dbgmcu_cr "" swier "" overheads {} refills {} most_refill "" may_step 1 steps_left 0
		counter "" cycles 0 stops 0 systick_control 0 tick_handler "" tick_entry "" tick_pending 0 spans_ticks 0
		in_call 0 holds 0 is_own 0 left_out 0 slept 0 trusted {} at_boot 0 failed_reads 0 found_masked 0 suspect_cycles 0
	}]
	set run(core) $run(name)
	lassign $function run(entry) - run(name)
	set run(waits) [expr {$::_cyccnt(mask) eq "auto" && ($run(sleeps) || $run(entry) in $::_cyccnt(waits))}]
	set run(piled_up) [lmap word [_cyccnt_irq_bits %ISPR%] {list 0}]
	set run(dwt_ctrl) [_cyccnt_get %DWT_CTRL%]
	set run(hides_secure_code) [_cyccnt_hides_secure_code]
	_cyccnt_find_breakpoints
	_cyccnt_find_watchpoints
	if {![_cyccnt_reaches $run(entry)]} {
		error "$run(name) is at [_cyccnt_hex $run(entry)], where this core's breakpoints do not reach; time its\
			caller, or use the cyccnt program"
	}
	array set run [list function $function is_verified [expr {[llength $function] <= 3 || [_cyccnt_verify $function 4096]}]]
	_cyccnt_refuse_live_motors [_cyccnt_find_chip $run(architecture)]
}

_cyccnt_define measure {function count} {
	upvar #0 _cyccnt_run run
	_cyccnt_prepare_run $function
	_cyccnt_without_polling {
		set run(found_halted) [expr {[[target current] curstate] eq "halted"}]
		set failed [catch {_cyccnt_time_calls $count} problem]
		if {[catch _cyccnt_release]} {
			echo "The target does not answer, so a breakpoint may be left in it; reset it or cut its power."
		}
	}
	if {$failed && [_cyccnt_is_link_error $problem]} {
		set problem "the probe or the target stopped answering"
	}
	if {$run(calls) eq ""} {
		_cyccnt_report_losses
		# A function that runs only once needs a second try.
		if {$run(waits) && [dict exists $run(drops) held]} {
			lappend ::_cyccnt(waits) $run(entry)
			echo "The next 'cyccnt measure' of this function lets interrupts in from the start."
		}
		error "$run(name): $problem"
	}
	set result [_cyccnt_report_calls]
	_cyccnt_report_losses
	if {$failed} {
		echo "Only $result(count) of $count calls: $problem."
	}
	if {$run(found_halted)} {
		echo "The core was found halted, and is now halted elsewhere; in gdb, type 'maintenance flush register-cache'."
	}
	return $result
}
