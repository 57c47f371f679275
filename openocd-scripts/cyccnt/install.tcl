# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Joining the user's configuration

_cyccnt_define on_event {target} {
	set current [target current]
	targets $target
	catch _cyccnt_turn_on
	targets $current
}

_cyccnt_define greet {} {
	if {[catch {_cyccnt_need_target; _cyccnt_need_cyccnt} problem]} {
		echo "cyccnt: $problem"
		return
	}
	echo "cyccnt: the cycle counter of this [dict get [_cyccnt_core] name] is on."
	if {$::_cyccnt(alone) && [string is digit $::_cyccnt(gdb_port)]} {
		echo "  In gdb:     target extended-remote :$::_cyccnt(gdb_port), then: cyc-measure FUNCTION 100"
	}
	if {$::_cyccnt(alone) && [string is digit $::_cyccnt(telnet_port)]} {
		echo "  In telnet:  port $::_cyccnt(telnet_port), then: cyccnt elf FILE; cyccnt measure FUNCTION -n 100"
		echo "  'cyccnt help' lists the rest."
	}
}

# Runs after every configuration file, so that their handlers are kept and none replaces ours.
_cyccnt_define install {} {
	foreach target [target names] {
		if {![_cyccnt_is_cortex_m $target] || $target in $::_cyccnt(hooked)} {
			continue
		}
		lappend ::_cyccnt(hooked) $target
		foreach event {examine-end reset-end} {
			$target configure -event $event "[$target cget -event $event]\n[list _cyccnt_on_event $target]"
		}
		foreach {event change} {gdb-attach 1 gdb-detach -1} {
			$target configure -event $event "incr ::_cyccnt(debuggers) $change; list\n[$target cget -event $event]"
		}
		if {[$target was_examined]} {
			_cyccnt_on_event $target
		}
	}
	if {$::_cyccnt(hooked) ne ""} {
		_cyccnt_greet
	}
}

if {[command mode] ne "config"} {
	_cyccnt_install
} elseif {[info procs _cyccnt_init_target_events] eq ""} {
	lappend post_init_commands _cyccnt_install
	# This is the last hook before the targets are set up, and unlike init_targets no stock file replaces it.
	rename init_target_events _cyccnt_init_target_events
	proc init_target_events {} {
		# Telnet may connect while OpenOCD starts up, and is then served before any timer.
		set ::_cyccnt(serves) [expr {[info level] == 1 && [string trim [telnet_port]] ne "disabled"}]
		if {[target names] eq "" && [catch _cyccnt_declare_target problem]} {
			return -code error "cyccnt: $problem"
		}
		_cyccnt_init_target_events
	}
}
# OpenOCD prints the value of a file's last command.
list
