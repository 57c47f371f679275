# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Commands

_cyccnt_define megahertz {} {
	format "%g MHz" [expr {$::_cyccnt(clock) / 1e6}]
}

_cyccnt_define seconds {text} {
	if {![regexp {^([0-9]+\.?[0-9]*|\.[0-9]+)s?$} $text -> number] || [scan $number %f] <= 0 ||
	    [scan $number %f] > 1e6} {
		error "'$text' is not a number of seconds above 0 and up to 1000000"
	}
	format %g [scan $number %f]
}

# The counter against this computer's clock, to three digits. Only a core that never sleeps proves the result.
_cyccnt_define measure_clock {} {
	_cyccnt_need_counter
	_cyccnt_need_running
	lassign {0 0} cycles flags
	_cyccnt_without_polling {
		while {[llength [lappend looks {}]] <= 16 || [clock micros] - $start_us < 500000} {
			set asked_us [clock micros]
			set count [_cyccnt_get %DWT_CYCCNT%]
			set answered_us [clock micros]
			set dhcsr [_cyccnt_get %DHCSR%]
			if {[llength $looks] == 1} {
				set start_us $asked_us
			} else {
				set step [expr {$count - $last & %WORD%}]
				if {$count < $last && $step > %FASTEST_HZ% * ($answered_us - $last_us) / 1e6} {
					error "the firmware writes the counter; give the clock, as in 'cyccnt clock 168MHz'"
				}
				incr cycles $step
			}
			lassign [list $count $asked_us] last last_us
			set flags [expr {$flags | ($dhcsr ? $dhcsr : %S_SLEEP%)}]
			lappend points [list [expr {$answered_us - $asked_us}] [expr {($asked_us + $answered_us) / 2}] $cycles]
		}
	}
	# The quickest read of the first quarter, and of the last, are dated best.
	set quarter [expr {[llength $points] / 4}]
	lassign [lindex [lsort -integer -index 0 [lrange $points 0 $quarter]] 0] - from_us from
	lassign [lindex [lsort -integer -index 0 [lrange $points end-$quarter end]] 0] - to_us to
	set hz [expr {round([format %.3g [expr {1e6 * ($to - $from) / ($to_us - $from_us)}]])}]
	set variable [expr {$::_cyccnt_elf eq "" ? 0 : $::_cyccnt_elf(clock_variable)}]
	set claimed [expr {$variable ? [_cyccnt_get $variable] : 0}]
	if {$claimed && abs($hz - $claimed) < $claimed / 100} {
		return $claimed
	}
	if {$flags & (%S_SLEEP% | %S_HALT% | %S_RESET_ST%) || !$hz} {
		error "the core slept or stopped, and the counter may have too; give the clock, as in 'cyccnt clock\
			[expr {$claimed ? "$claimed', which is what SystemCoreClock holds" : "168MHz'"}]"
	}
	return $hz
}

_cyccnt_define do_clock {{frequency ""}} {
	if {$frequency eq ""} {
		_cyccnt_need_target
		set ::_cyccnt(clock) [_cyccnt_measure_clock]
		echo "The core clock is [_cyccnt_megahertz], measured."
		return $::_cyccnt(clock)
	}
	if {![regexp -nocase {^([0-9]+\.?[0-9]*(?:e[0-9])?) ?([kmg]?)(?:hz)?$} $frequency -> number prefix]} {
		error "'$frequency' is not a frequency such as 168MHz or 168000000"
	}
	set hz [expr {[scan $number %f] * [dict get {"" 1 k 1e3 m 1e6 g 1e9} [string tolower $prefix]]}]
	if {$hz < 1000 || $hz > 1e11} {
		error "'$frequency' is no core clock; give its unit, as in 168MHz"
	}
	set ::_cyccnt(clock) [expr {round($hz)}]
}

_cyccnt_define do_elf {path} {
	# After a failure, the names of an older image must not stay in use.
	set ::_cyccnt_elf {}
	if {[file isdirectory $path]} {
		error "cannot use $path: it is a folder"
	}
	set file [open $path rb]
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
	_cyccnt_need_counter
}

_cyccnt_define do_read {} {
	_cyccnt_do_enable
	_cyccnt_get %DWT_CYCCNT%
}

_cyccnt_define do_mask-irq {state} {
	if {$state ni {on off}} {
		error "mask-irq takes on or off"
	}
	set ::_cyccnt(mask) [expr {$state eq "on"}]
	return
}

_cyccnt_define do_timeout {seconds} {
	set ::_cyccnt(timeout) [_cyccnt_seconds $seconds]
	return
}

_cyccnt_define do_info {} {
	_cyccnt_need_target
	set problem [_cyccnt_turn_on]
	set fp_ctrl [_cyccnt_get %FP_CTRL%]
	foreach {label text} [list \
		core "[dict get [_cyccnt_core] name] ([target current], [[target current] curstate])" \
		counter [expr {$problem eq "" ? "on, at [_cyccnt_get %DWT_CYCCNT%]" : $problem}] \
		sampling [expr {[_cyccnt_get %DWT_PCSR%] ? "yes" : "no: DWT_PCSR reads 0"}] \
		breakpoints "[_cyccnt_count_breakpoints $fp_ctrl][expr {$fp_ctrl >> 28 ? "" : ", not in RAM"}]" \
		clock [expr {$::_cyccnt(clock) ? [_cyccnt_megahertz] : "not known; 'cyccnt clock' measures it"}] \
		image [expr {$::_cyccnt_elf ne "" ? $::_cyccnt_elf(path) : "none; 'cyccnt elf FILE' gives names"}] \
		mask-irq [expr {$::_cyccnt(mask) ? "on" : "off"}] \
		timeout "$::_cyccnt(timeout) s"] {
		echo [format "%-12s %s" $label $text]
	}
}

_cyccnt_define do_measure {what {count 1}} {
	upvar #0 _cyccnt_run run
	if {![regexp {^[1-9][0-9]{0,6}$} $count]} {
		error "'$count' is not a number of calls from 1 to 9999999"
	}
	set function [_cyccnt_resolve $what]
	_cyccnt_do_enable
	set run [dict merge [_cyccnt_shape $function] {
		calls {} drops {} overheads {} trusted {} foreign {} cycles 0 resumes 0 entries 0 resets 0 interrupted 0
		asleep 0 doubt 0 drops_in_a_row 0 resets_in_a_row 0 failed_reads 0 in_call 0 at_boot 0 found_masked 0
	}]
	lassign $function run(entry) - run(name)
	_cyccnt_find_comparators
	if {![_cyccnt_reaches $run(entry)]} {
		error "$run(name) is at [_cyccnt_hex $run(entry)], where this core's breakpoints do not reach; time its\
			caller, or use the cyccnt program"
	}
	if {[llength $function] > 3} {
		_cyccnt_verify $function 4096
	}
	_cyccnt_without_polling {
		set run(found_halted) [expr {[[target current] curstate] eq "halted"}]
		set failed [catch {_cyccnt_time_calls $count} problem]
		if {[catch _cyccnt_release]} {
			echo "The target does not answer, so a breakpoint may be left in it; reset it or cut its power."
		}
	}
	if {$failed && [_cyccnt_is_link_error $problem]} {
		set problem "the probe or the target stopped answering"
	}
	if {$run(calls) eq ""} {
		_cyccnt_report_losses
		error "$run(name): $problem"
	}
	set result [_cyccnt_report_calls]
	_cyccnt_report_losses
	if {$failed} {
		echo "Only $result(count) of $count calls: $problem."
	}
	if {$run(found_halted)} {
		echo "The core was found halted, and is now halted elsewhere; in gdb, type 'maintenance flush register-cache'."
	}
	return $result
}

_cyccnt_define do_sample {seconds} {
	set seconds [_cyccnt_seconds $seconds]
	_cyccnt_need_target
	_cyccnt_turn_on
	_cyccnt_need_running
	set samples [_cyccnt_without_polling {_cyccnt_read_samples $seconds}]
	if {[dict size $samples] == 1 && [lindex $samples 0] == 0} {
		error "this [dict get [_cyccnt_core] name] cannot be sampled: its DWT_PCSR reads 0"
	}
	set rows {}
	foreach {pc count} $samples {
		dict incr rows [_cyccnt_row_of [expr {$pc == %WORD% ? $pc : $pc & ~1}]] $count
	}
	foreach row [dict keys $rows] {
		if {[lindex $row 0] >= 0} {
			_cyccnt_verify $row 64
		}
	}
	set total [+ {*}[dict values $rows]]
	set counts {}
	echo [format "%7s %7s %9s  %s" share error samples function]
	foreach pair [lsort -integer -decreasing -index 1 [lmap {row count} $rows {list [lindex $row 2] $count}]] {
		lassign $pair name count
		set share [expr {double($count) / $total}]
		dict incr counts $name $count
		if {[incr shown] <= 30} {
			echo [format "%6.1f%% %6.1f%% %9d  %s" [expr {100 * $share}] \
				[expr {100 * [_cyccnt_root [expr {$share * (1 - $share) / $total}]]}] $count $name]
		}
	}
	echo "$total samples in $seconds s, without a halt[expr {$shown > 30 ? "; the first 30 of $shown rows" : ""}]."
	dict create samples $total counts $counts
}

set _cyccnt_commands {
	info {"" "the core, and what it can measure"}
	elf {FILE "take function names from a firmware image"}
	measure {"FUNCTION [N]" "time N calls (1) of a name, file.c:name or an address"}
	sample {SECONDS "profile the running core, without halting it"}
	clock {[HZ] "measure the core clock, or give it; results then show times too"}
	mask-irq {on|off "keep interrupts out of timed calls (off)"}
	timeout {SECONDS "how long measure waits for a call (10)"}
	enable {"" "turn the counter on"}
	read {"" "the counter's value"}
	help {"" "this list"}
}

_cyccnt_define do_help {} {
	foreach {name entry} $::_cyccnt_commands {
		echo [format "cyccnt %-22s %s" "$name [lindex $entry 0]" [lindex $entry 1]]
	}
}

proc cyccnt {{command help} args} {
	if {![dict exists $::_cyccnt_commands $command]} {
		return -code error "cyccnt: unknown command '$command'; there are [join [dict keys $::_cyccnt_commands] {, }]"
	}
	set operands [lindex [dict get $::_cyccnt_commands $command] 0]
	set words [regexp -all {[^ ]+} $operands]
	if {[llength $args] > $words || [llength $args] < $words - [regexp -all {\[} $operands]} {
		return -code error [string trim "usage: cyccnt $command $operands"]
	}
	if {[catch {_cyccnt_do_$command {*}$args} result]} {
		if {[_cyccnt_is_link_error $result]} {
			set result "the probe or the target does not answer; some chips do not while they sleep, so try 'halt'"
		}
		return -code error "cyccnt: [string trim $result]"
	}
	return $result
}
add_help_text cyccnt "count the cycles of a Cortex-M; 'cyccnt help' lists the commands"
add_usage_text cyccnt "command \[arguments\]"

