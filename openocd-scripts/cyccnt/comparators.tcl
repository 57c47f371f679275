# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Comparators. They are driven directly: OpenOCD's own step costs two stops, and its halt reads every register.

_cyccnt_define count_breakpoints {fp_ctrl} {
	expr {$fp_ctrl >> 8 & 0x70 | $fp_ctrl >> 4 & 0xf}
}

_cyccnt_define reaches {address} {
	expr {$address < ($::_cyccnt_run(fp_ctrl) >> 28 ? 0xe0000000 : 0x20000000)}
}

_cyccnt_define breakpoint_value {address} {
	if {$::_cyccnt_run(fp_ctrl) >> 28} {
		return [expr {$address | 1}]
	}
	expr {$address & 0x1ffffffc | ($address & 2 ? 0x80000001 : 0x40000001)}
}

# Moves our breakpoint 0 or 1; "" removes it.
_cyccnt_define set_breakpoint {index address} {
	upvar #0 _cyccnt_run run
	if {$address ne [lindex $run(breakpoints) $index]} {
		_cyccnt_put [lindex $run(free_breakpoints) $index] \
			[expr {$address eq "" ? 0 : [_cyccnt_breakpoint_value $address]}]
		lset run(breakpoints) $index $address
	}
}

# Also someone else's, which would stop the core in a call. Those are put back at the end.
_cyccnt_define clear_breakpoints {} {
	upvar #0 _cyccnt_run run
	foreach {register value} $run(found_breakpoints) {
		if {$value & 1 || $register in [lrange $run(free_breakpoints) 0 1]} {
			_cyccnt_put $register 0
		}
	}
	set run(breakpoints) {"" ""}
}

# Unused comparators come first in run(free_breakpoints).
_cyccnt_define find_breakpoints {} {
	upvar #0 _cyccnt_run run
	array set run [list fp_ctrl [_cyccnt_get %FP_CTRL%] free_breakpoints {} found_breakpoints {}]
	foreach index [range [_cyccnt_count_breakpoints $run(fp_ctrl)]] {
		set register [expr {%FP_COMP0% + 4 * $index}]
		set value [_cyccnt_get $register]
		set is_flash_patch [expr {!($run(fp_ctrl) >> 28) && $value & 1 && !($value >> 30)}]
		if {!$is_flash_patch} {
			set run(free_breakpoints) [linsert $run(free_breakpoints) [expr {$value & 1 ? "end" : 0}] $register]
			lappend run(found_breakpoints) $register $value
		}
	}
	if {[llength $run(free_breakpoints)] < 2} {
		error "timing needs two hardware breakpoints"
	}
}

# The longest row of free DWT comparators, which one write can arm. OpenOCD sets a new watchpoint only when it
# resumes the core, in the first comparator that it has free.
_cyccnt_define find_watchpoints {} {
	upvar #0 _cyccnt_run run
	lassign {} row run(watchpoints) run(watched)
	foreach index [lrange [range [expr {$run(dwt_ctrl) >> 28}]] [regexp -all {address:} [wp]] end] {
		set register [expr {%DWT_COMP0% + 16 * $index}]
		set row [expr {[_cyccnt_get [+ $register 8]] & 0xf ? "" : [concat $row $register]}]
		if {[llength $row] >= [llength $run(watchpoints)]} {
			set run(watchpoints) [lrange $row end-3 end]
		}
	}
	if {$run(watchpoints) eq ""} {
		error "timing needs a free watchpoint; remove one of your own"
	}
}

# Stops the core at writes to these ranges, each {address ignored_bits}, in place of those watched before.
# On ARMv8-M, each is one word; or {address first} and {address last} are the two ends of one range.
_cyccnt_define watch {ranges} {
	upvar #0 _cyccnt_run run
	set words {}
	foreach range $ranges before $run(watched) {
		lassign $range address bits
		if {$range eq ""} {
			lappend words 0 0 0 0
		} elseif {$run(architecture) == 8} {
			lappend words $address 0 [expr {$bits eq "first" ? %V8_FIRST% : $bits eq "last" ? %V8_LAST% : %V8_WORD%}] 0
		} else {
			lappend words $address $bits 6 0
		}
	}
	if {$words ne ""} {
		write_memory [lindex $run(watchpoints) 0] 32 [lrange $words 0 end-1]
	}
	set run(watched) $ranges
}

# Takes the words of our comparators. The first guards the counter, and the others see interrupts being raised.
_cyccnt_define check_watchpoints {words} {
	upvar #0 _cyccnt_run run
	set index 0
	foreach {address - function -} $words {
		set ours [lindex $run(watched) $index 0]
		if {$function & 0xf && $address != $ours} {
			_cyccnt_lose taken
		} elseif {$ours ne "" && !($function & 0xf)} {
			_cyccnt_lose wiped
		} elseif {$ours ne "" && $function & %MATCHED% && $index} {
			set run(raised) 1
		} elseif {$ours ne "" && $function & %MATCHED%} {
			_cyccnt_lose counter
		}
		incr index
	}
}

# Leaves alone a comparator that the firmware has taken.
_cyccnt_define free_watchpoints {} {
	upvar #0 _cyccnt_run run
	foreach range $run(watched) register $run(watchpoints) {
		if {$range ne "" && [_cyccnt_get $register] == [lindex $range 0]} {
			write_memory $register 32 {0 0 0}
		}
	}
	set run(watched) {}
}

# Also after a reset, or a sleep that has wiped the debug units.
_cyccnt_define arm {} {
	upvar #0 _cyccnt_run run
	set dhcsr [_cyccnt_get %DHCSR%]
	if {!($dhcsr & 1)} {
		_cyccnt_put %DHCSR% %DO_RUN%
	}
	array set run [list halted 0 lost "" count "" raised 0 masked [expr {$dhcsr & %C_MASKINTS%}]]
	# The next sleep may wipe it all again meanwhile, which the next poll shows.
	catch _cyccnt_turn_on
	if {$run(has_cyccnt)} {
		_cyccnt_put %DWT_CTRL% [expr {[_cyccnt_get %DWT_CTRL%] | %CYCCNTENA% | %EVENT_COUNTERS%}]
	}
	_cyccnt_clear_breakpoints
	_cyccnt_put %DFSR% %DWTTRAP%
	_cyccnt_put %FP_CTRL% %FP_ENABLE%
}

_cyccnt_define release {} {
	upvar #0 _cyccnt_run run
	foreach register [lrange $run(free_breakpoints) 0 1] {
		_cyccnt_put $register 0
	}
	_cyccnt_free_watchpoints
	_cyccnt_stop_counting
	if {$run(dbgmcu_cr) ne "" && !($run(found_dbgmcu_cr) & %DBG_SLEEP%)} {
		_cyccnt_put $run(dbgmcu_cr) [expr {[_cyccnt_get $run(dbgmcu_cr)] & ~%DBG_SLEEP%}]
	}
	set dhcsr [_cyccnt_get %DHCSR%]
	# C_MASKINTS changes only in a halt.
	if {$dhcsr & %S_HALT% || ($dhcsr & %C_MASKINTS%) != $run(found_masked)} {
		_cyccnt_put %DHCSR% [expr {%DO_HALT% | $dhcsr & %C_MASKINTS%}]
		_cyccnt_put %DHCSR% [expr {%DO_HALT% | $run(found_masked)}]
		_cyccnt_put %DFSR% 0x1f
		set dhcsr %S_HALT%
	}
	foreach {register value} $run(found_breakpoints) {
		if {$value & 1} {
			_cyccnt_put $register $value
		}
	}
	_cyccnt_put %FP_CTRL% [expr {$run(fp_ctrl) & 1 ? %FP_ENABLE% : %FP_DISABLE%}]
	if {$run(has_cyccnt)} {
		_cyccnt_put %DWT_CTRL% [expr {[_cyccnt_get %DWT_CTRL%] & ~%EVENT_COUNTERS% |
			$run(dwt_ctrl) & %EVENT_COUNTERS% | %CYCCNTENA%}]
	}
	if {$run(found_halted)} {
		halt
	} elseif {$dhcsr & %S_HALT%} {
		_cyccnt_put %DHCSR% [expr {%DO_RUN% | $run(found_masked)}]
	}
}
