# SPDX-License-Identifier: GPL-2.0-or-later

# ---- What a stop adds to the counter

# Resuming onto a breakpoint that is still armed runs no instruction, so the counter shows the overhead alone.
_cyccnt_define calibrate {} {
	upvar #0 _cyccnt_run run
	if {[llength $run(overheads)] == 5} {
		return 1
	}
	set entry $run(pc)
	if {$run(has_cyccnt) && [_cyccnt_get %DWT_CYCCNT%] != $run(count) && [_cyccnt_poll; set run(lost)] eq ""} {
		error "the cycle counter runs on while the core is halted, so halts cannot time anything on this chip;\
			'cyccnt sample' does not halt"
	}
	_cyccnt_set_breakpoint 0 $entry
	while {[llength $run(overheads)] < 5 && $run(lost) eq "" && $run(pc) == $entry} {
		lassign [list $run(cycles) $run(exceptions)] cycles exceptions
		_cyccnt_move %DO_RUN% 1
		# An NMI may have run meanwhile.
		if {$run(lost) eq "" && $run(pc) == $entry && $run(exceptions) == $exceptions} {
			set run(overheads) [lsort -integer [concat $run(overheads) [expr {$run(cycles) - $cycles}]]]
		} elseif {[clock micros] > $run(deadline_us)} {
			_cyccnt_lose timeout
		}
	}
	expr {$run(lost) eq "" && $run(pc) == $entry}
}

_cyccnt_define overhead {} {
	lindex $::_cyccnt_run(overheads) 2
}

# A stop after which instructions run may cost more, to refill the pipeline. So the first call is stepped up to an
# instruction that takes one cycle. False if no step was taken.
_cyccnt_define calibrate_refill {} {
	upvar #0 _cyccnt_run run
	lassign [expr {$run(halted) ? [read_memory $run(pc) 16 2] : ""}] first second
	if {$first eq "" || [_cyccnt_is_system_instruction $first $second]} {
		set run(steps_left) 0
		return 0
	}
	set before $run(cycles)
	incr run(steps_left) -1
	_cyccnt_step
	set excess [expr {$run(cycles) - $before - 1 - [_cyccnt_overhead]}]
	if {$run(lost) eq "" && [_cyccnt_takes_one_cycle $first $second]} {
		set run(refills) [lsort -integer [concat $run(refills) $excess]]
		# Any other answer is checked once more, since the overhead itself may vary.
		if {!$excess || [llength $run(refills)] == 2} {
			set run(steps_left) 0
		}
	} elseif {$run(lost) eq "" && ($run(most_refill) eq "" || $excess < $run(most_refill))} {
		set run(most_refill) $excess
	}
	return 1
}

# {cost doubt}: what is subtracted for each stop in a call, and by how much that may be wrong.
_cyccnt_define stop_cost {} {
	upvar #0 _cyccnt_run run
	set spread [expr {[lindex $run(overheads) end] - [lindex $run(overheads) 0]}]
	set refill [lindex $run(refills) 0]
	set doubt [expr {$spread + abs([lindex [concat $refill $run(most_refill) 0] 0])}]
	list [expr {[_cyccnt_overhead] + ($refill ne "" && $refill > $spread ? $refill : 0)}] $doubt
}

# What entering SysTick's handler takes, measured at a stop where only the tick is pending.
_cyccnt_define calibrate_tick_entry {} {
	upvar #0 _cyccnt_run run
	lassign [list $run(cycles) $run(pc)] cycles pc
	set run(tick_handler) [_cyccnt_find_tick_handler]
	_cyccnt_set_breakpoint 0 $pc
	_cyccnt_set_breakpoint 1 $run(tick_handler)
	_cyccnt_move %DO_RUN% 0
	if {$run(lost) eq "" && $run(pc) == $run(tick_handler)} {
		set run(tick_entry) [expr {$run(cycles) - $cycles - [_cyccnt_overhead]}]
	}
}
