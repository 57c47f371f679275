# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The counter, extended to 64 bits in run(cycles). run(counter) says which it is during a call:
#
#   cyccnt     DWT_CYCCNT
#   borrowed   a SysTick that the firmware has left off, with the largest reload
#   slow       the firmware's SysTick, with no interrupt and a period that polling can follow
#   ticking    the firmware's SysTick, whose wraps are counted by its interrupt

# A step back is a wrap only if there was time for one.
_cyccnt_define follow_counter {count period asked_us} {
	upvar #0 _cyccnt_run run
	if {$run(count) ne ""} {
		set step [expr {($count - $run(count) + $period) % $period}]
		set fastest [expr {$run(has_cyccnt) ? %FASTEST_HZ% : $::_cyccnt(clock) ? 0 : 250e6}]
		set fastest [expr {$::_cyccnt(clock) * 1.5 > $fastest ? $::_cyccnt(clock) * 1.5 : $fastest}]
		set most [expr {$fastest * ([clock micros] - $run(count_us)) / 1e6}]
		if {$count < $run(count) && $step > $most} {
			_cyccnt_lose counter
		} elseif {$run(in_call) && $most > $step + $period} {
			_cyccnt_lose stalled
		}
		incr run(cycles) $step
	}
	set run(count) $count
	set run(count_us) $asked_us
}

# SysTick counts down, and its interrupt becomes pending as it reaches 0.
_cyccnt_define follow_systick {asked_us} {
	upvar #0 _cyccnt_run run
	lassign [read_memory %SYST_RVR% 32 2] reload value
	set count [expr {($run(period) - $value) % $run(period)}]
	if {$reload + 1 != $run(period)} {
		_cyccnt_lose counter
	} elseif {$run(counter) ne "ticking"} {
		_cyccnt_follow_counter $count $run(period) $asked_us
	} elseif {$run(halted)} {
		set is_pending [expr {([_cyccnt_get %ICSR%] & %PENDSTSET%) != 0}]
		set has_entered [expr {$run(pc) eq $run(tick_handler)}]
		if {$run(count) ne ""} {
			incr run(cycles) [expr {$count - $run(count) + $run(period) * ($has_entered + $is_pending - $run(tick_pending))}]
		}
		array set run [list count $count tick_pending $is_pending]
	}
}

# At a call's first stop. Reading SYST_CSR clears a flag that the firmware may poll, so that is done only once for
# each period that the firmware sets.
_cyccnt_define start_counting {} {
	upvar #0 _cyccnt_run run
	if {$run(has_cyccnt)} {
		set run(counter) cyccnt
		return
	}
	set reload [_cyccnt_get %SYST_RVR%]
	if {!($run(systick_control) & 1) || $reload != $run(systick_reload)} {
		array set run [list systick_control [expr {[_cyccnt_get %SYST_CSR%] & 7}] systick_reload $reload]
	}
	array set run [list period [+ $reload 1] count ""]
	if {!($run(systick_control) & 1)} {
		array set run [list counter borrowed period [+ %LARGEST_RELOAD% 1]]
		write_memory %SYST_RVR% 32 {%LARGEST_RELOAD% 0}
		_cyccnt_put %SYST_CSR% 5
	} elseif {$run(systick_control) == 7} {
		set run(counter) ticking
	} elseif {$run(systick_control) == 5 && $reload == %LARGEST_RELOAD%} {
		set run(counter) slow
	} else {
		error "this core has no cycle counter, and the firmware's SysTick [expr {$run(systick_control) & 4 ?
			"wraps without an interrupt" : "does not count core cycles"}]; use the cyccnt program"
	}
	_cyccnt_follow_systick [clock micros]
}

# Gives a borrowed SysTick back, but for what the firmware has written to it meanwhile.
_cyccnt_define stop_counting {} {
	upvar #0 _cyccnt_run run
	if {$run(counter) eq "borrowed" && $run(lost) ne "reset"} {
		if {$run(lost) ne "counter"} {
			_cyccnt_put %SYST_CSR% $run(systick_control)
		}
		if {[_cyccnt_get %SYST_RVR%] == %LARGEST_RELOAD%} {
			_cyccnt_put %SYST_RVR% $run(systick_reload)
		}
	}
	set run(counter) ""
}

# The range in which a write by the firmware spoils the count.
_cyccnt_define counter_range {} {
	upvar #0 _cyccnt_run run
	expr {$run(has_cyccnt) ? {%DWT_CYCCNT% 0} : $run(architecture) == 8 ? {%SYST_CVR% 0} : {%SYST_CSR% 4}}
}

# Many chips stop the counter in sleep. DBG_SLEEP, after the IDCODE of an STM32, keeps it running; but the Cortex-M4 of
# an STM32H7 has another bit.
_cyccnt_define count_sleep {chip} {
	upvar #0 _cyccnt_run run
	set idcode [lindex $chip 0 5]
	if {$run(dbgmcu_cr) eq "" && $run(architecture) == 7 && $idcode ne "" &&
	    ($idcode == 0xe0042000 || $run(core) eq "Cortex-M7")} {
		set run(found_dbgmcu_cr) [_cyccnt_get [+ $idcode 4]]
		set run(dbgmcu_cr) [+ $idcode 4]
		_cyccnt_put $run(dbgmcu_cr) [expr {$run(found_dbgmcu_cr) | %DBG_SLEEP%}]
	}
}

# Whether this core has Secure code in which the counter stands still.
_cyccnt_define hides_secure_code {} {
	upvar #0 _cyccnt_run run
	expr {$run(architecture) == 8 && ($run(dwt_ctrl) & %CYCDISS% || ([_cyccnt_get %DAUTHSTATUS%] >> 6 & 3) == 2)}
}
