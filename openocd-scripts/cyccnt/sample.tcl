# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Sampling

_cyccnt_define need_running {} {
	[target current] arp_poll
	if {[[target current] curstate] eq "halted"} {
		error "the core is halted; type 'resume' first"
	}
}

_cyccnt_define read_samples {seconds} {
	set counts {}
	set end_us [expr {[clock micros] + round($seconds * 1e6)}]
	while {$counts eq "" || [clock micros] < $end_us} {
		incr counts([read_memory %DWT_PCSR% 32 1])
	}
	return $counts
}

# Of a number from 0 to 1. OpenOCD's Tcl is built without mathematics.
_cyccnt_define root {square} {
	set root 1.0
	foreach turn [range 30] {
		set root [expr {($root + $square / $root) / 2}]
	}
	return $root
}

# The row that a sample belongs to. A row is a function, or {address 0 label}.
_cyccnt_define row_of {pc} {
	lassign {0xbf20 0xbf30} WFE WFI
	if {$pc == %WORD% || $pc == 0} {
		return {-1 0 "(asleep or unreadable)"}
	}
	if {$::_cyccnt_elf eq ""} {
		return [list -1 0 [_cyccnt_hex $pc]]
	}
	# Some chips give the instruction that put them to sleep.
	set instruction [_cyccnt_image_halfwords $pc 1]
	if {$instruction ne "" && ($instruction == $WFE || $instruction == $WFI)} {
		return {-1 0 "(asleep or unreadable)"}
	}
	set function [_cyccnt_function_at $pc]
	expr {$function ne "" ? $function : {-1 0 "(outside the image)"}}
}

