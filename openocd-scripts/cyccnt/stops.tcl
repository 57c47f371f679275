# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Running and stopping. Whatever spoils a figure is noted in run(lost), as a key of _cyccnt_causes.

set _cyccnt_causes {
	reset "the target was reset"
	counter "the firmware wrote the cycle counter"
	watched "another watchpoint stopped the core; remove it first"
	taken "the firmware took a DWT comparator that was in use"
	wiped "the cycle counter was turned off, by the firmware or a deep sleep"
	stalled "the counter was out of sight for so long that it may have wrapped"
	frozen "the cycle counter did not move, as in Secure code"
	unpaired "LR held no return address"
	unreachable "it returns into RAM, where this core's breakpoints do not reach"
	held "it needed an interrupt that was held off, or ran too long to hold one off"
	wrapped "SysTick wrapped while its interrupt was held off"
	stepped "a step entered an interrupt, as on an early Cortex-M7"
}

# The first cause stands, unless a reset explains it.
_cyccnt_define lose {cause} {
	if {$::_cyccnt_run(lost) eq "" || $cause eq "reset"} {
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

_cyccnt_define set_register {selector value} {
	_cyccnt_put %DCRDR% $value
	_cyccnt_put %DCRSR% [expr {%REG_WRITE% | $selector}]
	_cyccnt_register $selector
}

# Reads the state, and the DWT up to our last comparator. Some chips answer 0, or not at all, in sleep.
_cyccnt_define poll {} {
	upvar #0 _cyccnt_run run
	set asked_us [clock micros]
	if {[catch {
		set dhcsr [_cyccnt_get %DHCSR%]
		if {$dhcsr & %S_RESET_ST%} {
			_cyccnt_lose reset
		}
		set run(asleep) [expr {$dhcsr & %S_SLEEP% || !$dhcsr}]
		set run(slept) [expr {$run(slept) || $run(asleep)}]
		set dwt [read_memory %DWT_CTRL% 32 [expr {([lindex $run(watchpoints) end] - %DWT_CTRL%) / 4 + 3}]]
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
	set run(halted) [expr {($dhcsr & %S_HALT%) != 0}]
	if {!$dhcsr || (!$ctrl && $run(asleep))} {
		return
	}
	# Reading clears MATCHED, and the write may have come just after DHCSR said that the core runs.
	if {$run(halted) || $ctrl && [lindex $dwt end-2]} {
		_cyccnt_check_watchpoints [lrange $dwt [expr {([lindex $run(watchpoints) 0] - %DWT_CTRL%) / 4}] end]
	}
	if {$run(halted)} {
		array set run [list exceptions $exceptions sleeps_counted $sleeps \
			pc [_cyccnt_register %REG_PC%] sp [_cyccnt_register %REG_SP%]]
	}
	if {!($dhcsr & 1) || ($run(has_cyccnt) ? $ctrl && !($ctrl & %CYCCNTENA%) : !$ctrl)} {
		_cyccnt_lose wiped
	} elseif {$run(has_cyccnt) && ($run(halted) || $ctrl && $count)} {
		_cyccnt_follow_counter $count [+ %WORD% 1] $asked_us
	} elseif {!$run(has_cyccnt) && $run(counter) ne "" && ($run(halted) || $run(counter) ne "ticking")} {
		_cyccnt_follow_systick $asked_us
	}
}

_cyccnt_define await_halt {} {
	upvar #0 _cyccnt_run run
	set since_us [clock micros]
	while {1} {
		_cyccnt_poll
		if {$run(halted) || $run(lost) ne ""} {
			return
		}
		if {$run(masked) && $run(in_call) && [clock micros] - $since_us > 1000} {
			_cyccnt_limit_hold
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
	incr run(stops)
	_cyccnt_await_halt
}

_cyccnt_define step {} {
	upvar #0 _cyccnt_run run
	lassign [list $run(pc) $run(exceptions) $run(sp)] pc exceptions sp
	foreach index {0 1} {
		if {[lindex $run(breakpoints) $index] eq $pc} {
			_cyccnt_set_breakpoint $index ""
		}
	}
	_cyccnt_move %DO_STEP% 1
	# Arm's erratum 702596. An SVC enters an exception too.
	if {$run(in_call) && $run(exceptions) != $exceptions && $run(lost) eq "" && [read_memory $pc 16 1] >> 8 != 0xdf &&
	    [_cyccnt_get %ICSR%] & %VECTACTIVE% && [_cyccnt_register %REG_LR%] >> 24 == 0xff} {
		_cyccnt_lose stepped
	}
}

# OpenOCD serves the call if it has been told to. It believes that the core runs, and still does afterwards.
_cyccnt_define pass_semihosting {} {
	upvar #0 _cyccnt_run run
	lassign {0x18 0x20} SYS_EXIT SYS_EXIT_EXTENDED
	lassign [list [+ $run(pc) 2] $run(sp)] next sp
	if {[_cyccnt_register 0] in [list [+ $SYS_EXIT] [+ $SYS_EXIT_EXTENDED]]} {
		error "the firmware has ended, with a semihosting call"
	}
	if {![string match *enabled* [arm semihosting]]} {
		_cyccnt_set_register 0 %WORD%
		_cyccnt_set_register %REG_PC% $next
		set run(pc) $next
		incr run(skipped_semihosting)
		return
	}
	set serve {
		_cyccnt_set_breakpoint 0 [expr {$run(in_call) ? $next : [lindex $run(breakpoints) 0]}]
		[target current] arp_poll
		if {[[target current] curstate] eq "halted"} {
			resume
		}
		array set run [list halted 0 masked [expr {[_cyccnt_get %DHCSR%] & %C_MASKINTS%}]]
		incr run(resumes)
		incr run(stops)
	}
	if {!$run(in_call)} {
		eval $serve
	} elseif {![_cyccnt_reaches $next]} {
		_cyccnt_lose unreachable
	} elseif {$run(holds)} {
		_cyccnt_leave_out "$serve; _cyccnt_run_to $next $sp"
	} else {
		eval "$serve; _cyccnt_run_to $next $sp"
	}
}

_cyccnt_define take_stray_stop {} {
	set pc $::_cyccnt_run(pc)
	if {[_cyccnt_get %DFSR%] & %DWTTRAP%} {
		_cyccnt_lose watched
	} elseif {[set instruction [read_memory $pc 16 1]] == %SEMIHOSTING_CALL%} {
		_cyccnt_pass_semihosting
	} elseif {$instruction >> 8 == 0xbe} {
		error "the core stops at a BKPT instruction at [_cyccnt_hex $pc] (an assertion or a software breakpoint);\
			remove it first"
	} else {
		# OpenOCD sets its own breakpoints again when it resumes the core.
		_cyccnt_clear_breakpoints
	}
}

# Runs to an address, with that stack pointer unless sp is "". False if something was lost on the way.
_cyccnt_define run_to {address sp} {
	upvar #0 _cyccnt_run run
	while {$run(lost) eq ""} {
		set is_there [expr {$run(halted) && $run(pc) == $address && ($sp eq "" || $run(sp) == $sp)}]
		if {$run(halted) && $run(raised)} {
			_cyccnt_take_raised_interrupt $is_there
			continue
		} elseif {$is_there} {
			return 1
		} elseif {[clock micros] > $run(deadline_us)} {
			_cyccnt_lose timeout
			break
		}
		set from [expr {$run(halted) ? $run(pc) : ""}]
		set steps 1
		if {$from eq $address || $from ne "" && $from eq $run(tick_handler)} {
			_cyccnt_step
		} elseif {!$run(steps_left) || ![_cyccnt_calibrate_refill]} {
			set steps 0
			_cyccnt_set_breakpoint 0 $address
			if {$run(tick_handler) ne ""} {
				_cyccnt_set_breakpoint 1 $run(tick_handler)
			}
			if {$run(halted)} {
				_cyccnt_move %DO_RUN% $run(holds)
			} else {
				_cyccnt_await_halt
			}
		}
		if {$run(lost) ne "" || $run(raised)} {
			continue
		} elseif {$run(pc) eq $run(tick_handler)} {
			_cyccnt_take_tick
		} elseif {$steps ? $run(pc) == $from : $run(pc) != $address} {
			_cyccnt_take_stray_stop
		}
	}
	return 0
}
