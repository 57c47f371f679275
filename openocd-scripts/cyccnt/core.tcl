# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The core

# A dict: name, architecture (6, 7 or 8) and has_cyccnt, as far as the architecture says.
_cyccnt_define core {} {
	set names {
		c20 M0 c60 M0+ c21 M1 c23 M3 c24 M4 c27 M7 d20 M23 d21 M33 d31 M35P d22 M55 d23 M85 d24 M52
	}
	set cpuid [_cyccnt_get %CPUID%]
	set part [format %03x [expr {$cpuid >> 4 & 0xfff}]]
	if {!$cpuid} {
		error "the core reads as 0, as some do while they sleep; halt it first"
	}
	set name [expr {[dict exists $names $part] ? "Cortex-[dict get $names $part]" : "core"}]
	# These read NOCYCCNT as 0 without having the counter.
	dict create name $name has_cyccnt [expr {$part ni {c20 c60 c21 d20}}] \
		architecture [expr {$part in {c20 c60 c21} ? 6 : [string match c* $part] ? 7 : 8}]
}

# Returns the core, with has_cyccnt as it really is. Never writes CYCCNT, since firmware uses it for its own delays.
_cyccnt_define turn_on {} {
	set core [_cyccnt_core]
	set demcr [_cyccnt_get %DEMCR%]
	if {!($demcr & %TRCENA%)} {
		_cyccnt_put %DEMCR% [expr {$demcr | %TRCENA%}]
	}
	set ctrl [_cyccnt_get %DWT_CTRL%]
	if {!$core(has_cyccnt) || $ctrl & %NOCYCCNT%} {
		return [dict merge $core {has_cyccnt 0}]
	}
	if {([_cyccnt_get %DWT_LSR%] & 3) == 3} {
		_cyccnt_put %DWT_LAR% %LAR_KEY%
	}
	if {!($ctrl & %CYCCNTENA%)} {
		_cyccnt_put %DWT_CTRL% [expr {$ctrl | %CYCCNTENA%}]
	}
	if {!([_cyccnt_get %DWT_CTRL%] & %CYCCNTENA%)} {
		error "the DWT is locked: it ignores writes even after its key, so the cycle counter stays off"
	}
	return $core
}

_cyccnt_define need_cyccnt {} {
	set core [_cyccnt_turn_on]
	if {!$core(has_cyccnt)} {
		error "this $core(name) has no cycle counter; 'cyccnt measure' counts with SysTick instead"
	}
}

_cyccnt_define is_cortex_m {target} {
	expr {[$target cget -type] in {cortex_m hla_target}}
}

_cyccnt_define need_target {} {
	if {[command mode] eq "config"} {
		init
	}
	set target [target current]
	if {![_cyccnt_is_cortex_m $target]} {
		error "$target is not a Cortex-M; choose one with 'targets NAME'"
	}
	if {![$target was_examined]} {
		error "$target does not answer; check its power and wires, then type 'reset'"
	}
}

_cyccnt_define need_running {} {
	[target current] arp_poll
	if {[[target current] curstate] eq "halted"} {
		error "the core is halted; type 'resume' first"
	}
}

# OpenOCD's polling runs before every command. It would report each of our stops to gdb, and take DHCSR's
# reset flag, which clears when it is read.
_cyccnt_define without_polling {script} {
	catch poll state
	set was_on [expr {![string match "*polling: off*" $state]}]
	poll off
	set failed [catch {uplevel 1 $script} result]
	if {$was_on} {
		poll on
	}
	if {$failed} {
		error $result
	}
	return $result
}
