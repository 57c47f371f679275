# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Commands

_cyccnt_define seconds {text} {
	if {![regexp {^([0-9]+\.?[0-9]*|\.[0-9]+)s?$} $text -> number] || [scan $number %f] <= 0 ||
	    [scan $number %f] > 1e6} {
		error "'$text' is not a number of seconds above 0 and up to 1000000"
	}
	format %g [scan $number %f]
}

_cyccnt_define do_elf {path} {
	# After a failure, the names of an older image must not stay in use.
	set ::_cyccnt_elf {}
	set ::_cyccnt(waits) {}
	if {[file isdirectory $path]} {
		error "cannot use $path: it is a folder"
	}
	# The open command would run what follows a leading "|".
	set file [open [regsub {^\|} $path {./|}] rb]
	set failed [catch {_cyccnt_read_image $file} image]
	close $file
	if {$failed} {
		error "cannot use $path: $image"
	}
	set ::_cyccnt_elf [dict merge $image [dict create path $path]]
	return
}

_cyccnt_define do_enable {} {
	_cyccnt_need_target
	_cyccnt_need_cyccnt
}

_cyccnt_define do_read {} {
	_cyccnt_do_enable
	_cyccnt_get %DWT_CYCCNT%
}

_cyccnt_define do_mask-irq {state} {
	if {$state ni {auto on off}} {
		error "mask-irq takes auto, on or off"
	}
	set ::_cyccnt(mask) $state
	return
}

_cyccnt_define do_method {method} {
	if {$method ni {auto halt}} {
		error "method takes auto or halt"
	}
	set ::_cyccnt(method) $method
	return
}

_cyccnt_define do_timeout {seconds} {
	set ::_cyccnt(timeout) [_cyccnt_seconds $seconds]
	return
}

_cyccnt_define do_info {} {
	_cyccnt_need_target
	set is_off [catch _cyccnt_need_cyccnt problem]
	set fp_ctrl [_cyccnt_get %FP_CTRL%]
	foreach {label text} [list \
		core "[dict get [_cyccnt_core] name] ([target current], [[target current] curstate])" \
		counter [expr {$is_off ? $problem : "on, at [_cyccnt_get %DWT_CYCCNT%]"}] \
		sampling [expr {[_cyccnt_get %DWT_PCSR%] ? "yes" : "no: DWT_PCSR reads 0"}] \
		breakpoints "[_cyccnt_count_breakpoints $fp_ctrl][expr {$fp_ctrl >> 28 ? "" : ", not in RAM"}]" \
		clock [expr {$::_cyccnt(clock) ? [_cyccnt_megahertz] : "not known; 'cyccnt clock' measures it"}] \
		image [expr {$::_cyccnt_elf ne "" ? $::_cyccnt_elf(path) : "none; 'cyccnt elf FILE' gives names"}] \
		mask-irq $::_cyccnt(mask) \
		method $::_cyccnt(method) \
		timeout "$::_cyccnt(timeout) s"] {
		echo [format "%-12s %s" $label $text]
	}
}

_cyccnt_define do_measure {args} {
	if {[llength $args] == 3 && [set at [lsearch -exact $args -n]] in {0 1}} {
		set args [concat [lreplace $args $at $at+1] [lrange $args $at+1 $at+1]]
	}
	if {[llength $args] > 2 || "-n" in $args} {
		error "usage: cyccnt measure FUNCTION \[-n COUNT\]"
	}
	lassign [lappend args 1] what count
	if {![regexp {^[1-9][0-9]{0,6}$} $count]} {
		error "'$count' is not a number of calls from 1 to 9999999"
	}
	_cyccnt_measure [_cyccnt_resolve $what] $count
}

_cyccnt_define do_sample {seconds} {
	_cyccnt_sample [_cyccnt_seconds $seconds]
}

# Each: the operands, the least and the most of them, and what it does.
set _cyccnt_commands {
	info {"" 0 0 "the core, and what it can measure"}
	elf {FILE 1 1 "take function names from a firmware image"}
	measure {"FUNCTION [-n COUNT]" 1 3 "time COUNT calls (1) of a name, file.c:name or an address"}
	sample {SECONDS 1 1 "profile the running core, without halting it"}
	clock {[HZ] 0 1 "measure the core clock, or give it; results then show times too"}
	mask-irq {auto|on|off 1 1 "own time unless a call waits (auto), own time only, or elapsed time"}
	method {auto|halt 1 1 "whether measure refuses to halt while PWM outputs are live (auto)"}
	timeout {SECONDS 1 1 "how long measure waits for a call (10)"}
	enable {"" 0 0 "turn the counter on"}
	read {"" 0 0 "the counter's value"}
	help {"" 0 0 "this list"}
}

_cyccnt_define do_help {} {
	foreach {name entry} $::_cyccnt_commands {
		echo [format "cyccnt %-28s %s" "$name [lindex $entry 0]" [lindex $entry 3]]
	}
}

# Whether a person typed the command at the telnet console. Only the Tcl port has notifications, and gdb's monitor
# cannot be told from telnet.
_cyccnt_define is_typed {command} {
	foreach target [target names] {
		if {![string match *_cyccnt(debuggers)* [$target cget -event gdb-attach]]} {
			return 0
		}
	}
	expr {$::_cyccnt(serves) && !$::_cyccnt(debuggers) && [info level] == 2 && [lindex [info source $command] 0] eq "" &&
		[catch {_cyccnt_with_log_level -2 tcl_notifications}]}
}

# Timers first run when OpenOCD has been through its command line. Loaded after init, this file may have missed a gdb.
if {[command mode] eq "config"} {
	after 0 {set ::_cyccnt(serves) 1}
}

proc cyccnt {{command help} args} {
	set is_typed [expr {$command in {measure sample} && [_cyccnt_is_typed $command]}]
	if {![dict exists $::_cyccnt_commands $command]} {
		return -code error "cyccnt: unknown command '$command'; there are [join [dict keys $::_cyccnt_commands] {, }]"
	}
	lassign [dict get $::_cyccnt_commands $command] operands least most
	if {[llength $args] < $least || [llength $args] > $most} {
		return -code error [string trim "usage: cyccnt $command $operands"]
	}
	if {[catch {_cyccnt_do_$command {*}$args} result]} {
		if {[_cyccnt_is_link_error $result]} {
			set result "the probe or the target does not answer; some chips do not while they sleep, so try 'halt'"
		}
		return -code error "cyccnt: [string trim $result]"
	}
	# Telnet shows a result only up to its first NUL. So the table stands alone, and dict get still works.
	if {$is_typed} {
		return "\0 {} $result"
	}
	return $result
}
add_help_text cyccnt "count the cycles of a Cortex-M; 'cyccnt help' lists the commands"
add_usage_text cyccnt "command \[arguments\]"
