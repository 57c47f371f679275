# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The result of a measurement

_cyccnt_define duration {cycles} {
	set value [expr {1e9 * $cycles / $::_cyccnt(clock)}]
	foreach unit {ns us ms s} {
		if {$value < 1000 || $unit eq "s"} {
			return [format "%.4g %s" $value $unit]
		}
		set value [expr {$value / 1000}]
	}
}

_cyccnt_define statistics {calls} {
	set sorted [lsort -integer $calls]
	set count [llength $calls]
	dict create count $count min [lindex $sorted 0] median [lindex $sorted [expr {($count - 1) / 2}]] \
		mean [format %.1f [expr {double([+ {*}$calls]) / $count}]] max [lindex $sorted end]
}

_cyccnt_define report_meaning {count} {
	upvar #0 _cyccnt_run run
	if {!$run(elapsed_calls)} {
		echo "This is own time: callees are counted, and interrupts and other tasks are not."
	} elseif {$::_cyccnt(mask) eq "off"} {
		echo "This is elapsed time, with interrupts, of which the halts pile up more than usual;\
			'cyccnt mask-irq auto' gives own time."
	} else {
		echo "$run(elapsed_calls) of $count calls are elapsed time, with interrupts and other tasks, since the\
			function waits or interrupts could not be kept out. Calls that began meanwhile were not seen."
	}
	if {$run(slept_calls)} {
		echo "$run(slept_calls) of $count calls slept[expr {$run(is_lower_bound) ?
			"; this chip may stop the counter in sleep, and the figures then leave that time out" : ", which is counted"}]."
	}
	if {$run(hides_secure_code)} {
		echo "The counter stands still in Secure code on this chip, so the figures leave out any time spent there."
	}
}

_cyccnt_define report_calls {} {
	upvar #0 _cyccnt_run run
	set result [_cyccnt_statistics $run(calls)]
	set figures [lmap key {min median mean max} {dict get $result $key}]
	set is_lower_bound [expr {$run(is_lower_bound) || $run(hides_secure_code)}]
	set row "%-[string length [format %8s $run(name)]]s %6s %11s %11s %11s %11s  %s"
	echo [string trimright [format $row function calls min median mean max ""]]
	echo [format $row $run(name) $result(count) {*}$figures [expr {$is_lower_bound ? "cycles or more" : "cycles"}]]
	if {$::_cyccnt(clock)} {
		echo [format $row "" "" {*}[lmap cycles $figures {_cyccnt_duration $cycles}] "at [_cyccnt_megahertz]"]
	}
	_cyccnt_report_meaning $result(count)
	echo "The core was halted $run(resumes) times; each stop costs [lindex [_cyccnt_stop_cost] 0] cycles, which are\
		subtracted."
	if {$run(doubt)} {
		echo "That cost is not certain, so each figure may be off by $run(doubt) cycles or a few more."
	}
	dict merge $result [dict create counts [expr {$run(elapsed_calls) ? "elapsed" : "own"}] lower_bound $is_lower_bound \
		dropped [+ 0 {*}[dict values $run(drops)]] interrupted $run(interrupted) resets $run(resets) calls $run(calls)]
}

_cyccnt_define report_losses {} {
	upvar #0 _cyccnt_run run
	foreach {cause count} $run(drops) {
		echo "Dropped $count: [dict get $::_cyccnt_causes $cause]."
	}
	if {$run(resets)} {
		echo "Resets of the target: $run(resets)."
	}
	if {$run(skipped_semihosting)} {
		echo "Semihosting calls that were skipped: $run(skipped_semihosting); 'arm semihosting enable' serves them."
	}
}
