# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Running and stopping. Whatever spoils a figure is noted in run(lost), as a key of _cyccnt_causes.

set _cyccnt_causes {
	reset "the target was reset"
	counter "the firmware wrote the cycle counter"
	watched "another watchpoint stopped the core; remove it first"
	wiped "the cycle counter was turned off, by the firmware or a deep sleep"
	stalled "the counter was out of sight for so long that it may have wrapped"
	frozen "the cycle counter did not move, as in Secure code"
	unpaired "LR held no return address"
	unreachable "it returns into RAM, where this core's breakpoints do not reach"
}

_cyccnt_define lose {cause} {
	if {$::_cyccnt_run(lost) ne "reset"} {
		set ::_cyccnt_run(lost) $cause
	}
}

_cyccnt_define register {selector} {
	_cyccnt_put %DCRSR% $selector
	foreach attempt [range %MAX_FAILED_READS%] {
		lassign [read_memory %DHCSR% 32 3] dhcsr - value
		if {$dhcsr & %S_RESET_ST% || !($dhcsr & %S_HALT%)} {
			_cyccnt_lose reset
			return 0
		}
		if {$dhcsr & %S_REGRDY%} {
			return [expr {$value + 0}]
		}
	}
	error "the halted core does not hand out its registers"
}

# Extends the counter to 64 bits. A step back is a wrap only if there was time for one.
_cyccnt_define follow_counter {count asked_us} {
	upvar #0 _cyccnt_run run
	if {$run(count) ne ""} {
		set step [expr {$count - $run(count) & %WORD%}]
		set fastest [expr {$::_cyccnt(clock) * 1.5 > %FASTEST_HZ% ? $::_cyccnt(clock) * 1.5 : %FASTEST_HZ%}]
		set most [expr {$fastest * ([clock micros] - $run(count_us)) / 1e6}]
		if {$count < $run(count) && $step > $most} {
			_cyccnt_lose counter
		} elseif {$run(in_call) && $most > $step + %WORD%} {
			_cyccnt_lose stalled
		}
		incr run(cycles) $step
	}
	set run(count) $count
	set run(count_us) $asked_us
}

# Reads the state, and the DWT from its start up to our watchpoint. Some chips answer 0, or not at all, in sleep.
_cyccnt_define look {} {
	upvar #0 _cyccnt_run run
	set asked_us [clock micros]
	if {[catch {
		set dhcsr [_cyccnt_get %DHCSR%]
		if {$dhcsr & %S_RESET_ST%} {
			_cyccnt_lose reset
		}
		set dwt [read_memory %DWT_CTRL% 32 [expr {($run(watchpoint) - %DWT_CTRL%) / 4 + 3}]]
	}]} {
		if {[incr run(failed_reads)] >= %MAX_FAILED_READS%} {
			error "the target stopped answering: it is unplugged, without power, or in a deep sleep"
		}
		return
	}
	set run(failed_reads) 0
	lassign $dwt ctrl count - exceptions sleeps
	if {$dhcsr & %S_LOCKUP%} {
		error "the core is in lockup, after a fault inside a fault handler; reset it"
	}
	if {$dhcsr & %S_SLEEP% || !$dhcsr} {
		set run(slept) 1
	}
	# Reading clears this flag, and the write may have come just after DHCSR said that the core runs.
	if {[lindex $dwt end] & %MATCHED% && $run(guarded)} {
		_cyccnt_lose counter
	}
	if {!$dhcsr || !$ctrl || (!$count && !($dhcsr & %S_HALT%))} {
		return
	}
	set run(halted) [expr {($dhcsr & %S_HALT%) != 0}]
	set run(exceptions) $exceptions
	set run(sleeps) $sleeps
	if {!($ctrl & %CYCCNTENA%) || !($dhcsr & 1)} {
		_cyccnt_lose wiped
	} else {
		_cyccnt_follow_counter $count $asked_us
	}
}

# Waits for a halt, and reads PC and SP.
_cyccnt_define await {} {
	upvar #0 _cyccnt_run run
	set since_us [clock micros]
	while {1} {
		_cyccnt_look
		if {$run(halted)} {
			set run(pc) [_cyccnt_register %REG_PC%]
			set run(sp) [_cyccnt_register %REG_SP%]
		}
		if {$run(halted) || $run(lost) ne ""} {
			return
		}
		if {[clock micros] > $run(deadline_us)} {
			return [_cyccnt_lose timeout]
		}
		if {[clock micros] - $since_us > 20000} {
			sleep 1
		}
	}
}

_cyccnt_define move {how masked} {
	upvar #0 _cyccnt_run run
	set mask [expr {$masked ? %C_MASKINTS% : 0}]
	if {$mask != $run(masked)} {
		_cyccnt_put %DHCSR% [expr {%DO_HALT% | $mask}]
		set run(masked) $mask
	}
	_cyccnt_put %DHCSR% [expr {$how | $mask}]
	set run(halted) 0
	incr run(resumes)
	_cyccnt_await
}

_cyccnt_define step {} {
	_cyccnt_trap ""
	_cyccnt_lift_foreign
	_cyccnt_move %DO_STEP% 1
}

# A stop that is not ours is passed over, as one more stop to subtract.
_cyccnt_define take_stray_stop {} {
	set pc $::_cyccnt_run(pc)
	if {[_cyccnt_get %DFSR%] & %DWTTRAP%} {
		_cyccnt_lose watched
	} elseif {[read_memory $pc 16 1] >> 8 == 0xbe} {
		error "the core stops at a BKPT instruction at [_cyccnt_hex $pc] (an assertion, semihosting or a\
			software breakpoint); remove it first"
	}
}

# Runs to an address, with that stack pointer unless sp is "". False if something was lost on the way.
_cyccnt_define run_to {address sp masked} {
	upvar #0 _cyccnt_run run
	while {$run(lost) eq ""} {
		if {$run(halted) && $run(pc) == $address && ($sp eq "" || $run(sp) == $sp)} {
			return 1
		} elseif {[clock micros] > $run(deadline_us)} {
			_cyccnt_lose timeout
		} elseif {$run(halted) && $run(pc) == $address} {
			_cyccnt_step
		} else {
			_cyccnt_trap $address
			if {$run(halted)} {
				_cyccnt_lift_foreign
				_cyccnt_move %DO_RUN% $masked
			} else {
				_cyccnt_await
			}
			if {$run(lost) eq "" && $run(pc) != $address} {
				_cyccnt_take_stray_stop
			}
		}
	}
	return 0
}

# Resuming onto a breakpoint that is still armed runs no instruction, so the counter shows what a stop costs.
_cyccnt_define calibrate {} {
	upvar #0 _cyccnt_run run
	set entry $run(pc)
	_cyccnt_trap $entry
	while {[llength $run(overheads)] < %CALIBRATIONS% && $run(lost) eq "" && $run(pc) == $entry} {
		lassign [list $run(cycles) $run(exceptions)] cycles exceptions
		_cyccnt_move %DO_RUN% 1
		# An NMI may have run meanwhile.
		if {$run(lost) eq "" && $run(pc) == $entry && $run(exceptions) == $exceptions} {
			set run(overheads) [lsort -integer [concat $run(overheads) [expr {$run(cycles) - $cycles}]]]
		} elseif {[clock micros] > $run(deadline_us)} {
			_cyccnt_lose timeout
		}
	}
	expr {$run(lost) eq "" && $run(pc) == $entry}
}

_cyccnt_define overhead {} {
	lindex $::_cyccnt_run(overheads) [expr {%CALIBRATIONS% / 2}]
}

