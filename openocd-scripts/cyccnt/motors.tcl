# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Motor-control timers (ST RM0090 17.3.21, RM0364 21.3.23). In a halt they go on driving their pins.

set _cyccnt_motor_timers {
#quote motor-timers.txt 	
}

# The rows of that table for this chip, if it is a known STM32.
_cyccnt_define find_chip {architecture} {
	lassign {} rows devices
	foreach row [split [string trim $::_cyccnt_motor_timers] \n] {
		set ids [lassign $row - - - - its_architecture idcode -]
		if {$its_architecture != $architecture || $rows ne "" && $idcode != [lindex $rows 0 5]} {
			continue
		}
		# On another maker's chip, that address may fault.
		if {![dict exists $devices $idcode] &&
		    [catch {set devices($idcode) [_cyccnt_with_log_level -1 {_cyccnt_get $idcode}]}]} {
			set devices($idcode) 0
		}
		if {[format 0x%x [expr {$devices($idcode) & 0xfff}]] in $ids} {
			lappend rows $row
		}
	}
	return $rows
}

# The names of those whose outputs are live. None of these registers changes on reading.
_cyccnt_define live_motor_timers {chip} {
	lassign {0x20 0x5555 0x44 0xc000 0x394 0xfff} CCER OUTPUTS BDTR MOE_OR_AOE OENR HRTIM_OUTPUTS
	lmap row $chip {
		lassign $row name timer clocks bit
		if {!([_cyccnt_get $clocks] >> $bit & 1) || !($name eq "HRTIM" ? [_cyccnt_get [+ $timer $OENR]] & $HRTIM_OUTPUTS :
		    [_cyccnt_get [+ $timer $BDTR]] & $MOE_OR_AOE && [_cyccnt_get [+ $timer $CCER]] & $OUTPUTS)} {
			continue
		}
		set name
	}
}

_cyccnt_define refuse_live_motors {chip} {
	if {$::_cyccnt(method) eq "auto" && [set live [_cyccnt_live_motor_timers $chip]] ne ""} {
		error "the PWM outputs of [join $live { and }] are live, and a halt would leave them without their control\
			loop; 'cyccnt sample' does not halt, and 'cyccnt method halt' halts anyway"
	}
}
