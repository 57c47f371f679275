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

# Moves our breakpoint; "" removes it.
_cyccnt_define trap {address} {
	upvar #0 _cyccnt_run run
	if {$address ne $run(trap)} {
		_cyccnt_put $run(breakpoint) [expr {$address eq "" ? 0 : [_cyccnt_breakpoint_value $address]}]
		set run(trap) $address
	}
}

# Arms or frees a watchpoint on the firmware's writes to the counter.
_cyccnt_define guard {on} {
	upvar #0 _cyccnt_run run
	if {$on != $run(guarded)} {
		write_memory $run(watchpoint) 32 [expr {$on ? [list %DWT_CYCCNT% 0 $run(on_write)] : {0 0 0}}]
		set run(guarded) $on
	}
}

# Someone else's breakpoint at the PC would hold the core. It is put back at the end.
_cyccnt_define lift_foreign {} {
	upvar #0 _cyccnt_run run
	set ours [_cyccnt_breakpoint_value $run(pc)]
	foreach {register value} $run(foreign) {
		if {$value == $ours || (!($run(fp_ctrl) >> 28) && $value == ($ours | 0xc0000000))} {
			_cyccnt_put $register 0
		}
	}
}

_cyccnt_define find_comparators {} {
	upvar #0 _cyccnt_run run
	set run(fp_ctrl) [_cyccnt_get %FP_CTRL%]
	set run(dwt_ctrl) [_cyccnt_get %DWT_CTRL%]
	foreach index [range [_cyccnt_count_breakpoints $run(fp_ctrl)]] {
		set register [expr {%FP_COMP0% + 4 * $index}]
		set value [_cyccnt_get $register]
		if {$value & 1} {
			lappend run(foreign) $register $value
		} else {
			set run(breakpoint) $register
		}
	}
	# OpenOCD sets a new watchpoint only when it resumes the core, in the first comparator that it has free.
	foreach index [lrange [range [expr {$run(dwt_ctrl) >> 28}]] [regexp -all {address:} [wp]] end] {
		set register [expr {%DWT_COMP0% + 16 * $index}]
		if {!([_cyccnt_get [expr {$register + 8}]] & 0xf)} {
			set run(watchpoint) $register
			break
		}
	}
	if {![info exists run(breakpoint)] || ![info exists run(watchpoint)]} {
		error "timing needs one free breakpoint and one free watchpoint; remove one of your own"
	}
	set run(on_write) [expr {[dict get [_cyccnt_core] is_v8] ? 0x815 : 6}]
}

# Also after a reset, or a sleep that has wiped the debug units.
_cyccnt_define arm {} {
	upvar #0 _cyccnt_run run
	set dhcsr [_cyccnt_get %DHCSR%]
	if {!($dhcsr & 1)} {
		_cyccnt_put %DHCSR% %DO_RUN%
	}
	array set run [list trap unknown guarded unknown halted 0 lost "" count "" masked [expr {$dhcsr & %C_MASKINTS%}]]
	# The next sleep may wipe it all again meanwhile, which the next look shows.
	catch _cyccnt_turn_on
	_cyccnt_put %DWT_CTRL% [expr {[_cyccnt_get %DWT_CTRL%] | %CYCCNTENA% | %EXCEVTENA% | %SLEEPEVTENA%}]
	_cyccnt_put %DFSR% %DWTTRAP%
	_cyccnt_put %FP_CTRL% %FP_ENABLE%
	_cyccnt_guard 0
}

_cyccnt_define release {} {
	upvar #0 _cyccnt_run run
	set events [expr {%EXCEVTENA% | %SLEEPEVTENA%}]
	_cyccnt_put $run(breakpoint) 0
	write_memory $run(watchpoint) 32 {0 0 0}
	set dhcsr [_cyccnt_get %DHCSR%]
	# C_MASKINTS changes only in a halt.
	if {$dhcsr & %S_HALT% || ($dhcsr & %C_MASKINTS%) != $run(found_masked)} {
		_cyccnt_put %DHCSR% [expr {%DO_HALT% | $dhcsr & %C_MASKINTS%}]
		_cyccnt_put %DHCSR% [expr {%DO_HALT% | $run(found_masked)}]
		_cyccnt_put %DFSR% 0x1f
		set dhcsr %S_HALT%
	}
	foreach {register value} $run(foreign) {
		_cyccnt_put $register $value
	}
	_cyccnt_put %FP_CTRL% [expr {$run(fp_ctrl) & 1 ? %FP_ENABLE% : %FP_DISABLE%}]
	_cyccnt_put %DWT_CTRL% [expr {[_cyccnt_get %DWT_CTRL%] & ~$events | $run(dwt_ctrl) & $events | %CYCCNTENA%}]
	if {$run(found_halted)} {
		halt
	} elseif {$dhcsr & %S_HALT%} {
		_cyccnt_put %DHCSR% [expr {%DO_RUN% | $run(found_masked)}]
	}
}

