# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Keeping interrupts out of a call, without holding off one that the code counts on.
#
# While run(holds) is set, the core runs with C_MASKINTS. Watchpoints stop it as soon as it raises an exception
# itself, as an RTOS does to block. A call that sleeps or spins instead is found by polling. That call is dropped,
# since the hold has stretched it, and run(waits) then lets the later ones run with interrupts.
#
# A call that soon gives up waiting returns with its IRQ pending. So does one that only starts a transfer. The next call
# tells them apart: it runs with interrupts, and is quicker only if the first was kept waiting.

# EXTI_SWIER, or "" if no line may interrupt. Where it lies at 0x10, the lines' mask is the EXTI's first register.
_cyccnt_define live_swier {swier} {
	expr {$swier eq "" || ($swier & 0xff) == 0x10 && !([_cyccnt_get [+ $swier -16]] & 0xffff) ? "" : $swier}
}

# Where a write raises an exception. With few comparators, one covers all of the system control space.
_cyccnt_define raising_ranges {} {
	upvar #0 _cyccnt_run run
	set spare [expr {[llength $run(watchpoints)] - 1}]
	if {$spare < 3 && $run(architecture) != 8} {
		return [lrange {{%SCS% 12}} 0 $spare-1]
	}
	# ARMv8-M needs two comparators for more than a word, and ISPR has a word for each 32 IRQs.
	if {$run(architecture) == 8 && $spare == 3 && [+ {*}[lrange [_cyccnt_irq_bits %ISER%] 1 end]] &&
	    [_cyccnt_get [+ [lindex $run(watchpoints) end] 8]] >> 31} {
		return {{%ICSR% 0} {%ISPR% first} {%STIR% last}}
	}
	# One covers ICSR and STIR, to make room. On a Cortex-M7 that would take in the cache's registers.
	if {$run(architecture) == 7 && $run(core) ne "Cortex-M7" && $run(swier) ne ""} {
		return [concat {{%ICSR_TO_STIR% 10} {%ISPR% 6}} [list [list $run(swier) 0]]]
	}
	lrange {{%ICSR% 0} {%ISPR% 6} {%STIR% 0}} 0 $spare-1
}

# One bit for each of the first 256 IRQs, or of a Cortex-M0's 32.
_cyccnt_define irq_bits {register} {
	read_memory $register 32 [expr {$::_cyccnt_run(architecture) == 6 ? 1 : 8}]
}

_cyccnt_define find_tick_handler {} {
	expr {[_cyccnt_get [expr {[_cyccnt_get %VTOR%] + 4 * 15}]] & ~1}
}

_cyccnt_define note_piled_up {} {
	upvar #0 _cyccnt_run run
	set run(piled_up) [lmap now [_cyccnt_irq_bits %ISPR%] before $run(piled_up) {expr {$now | $before}}]
}

# At the end of one of the first held calls: whether it may have given up waiting for an IRQ.
_cyccnt_define suspect_wait {cycles} {
	upvar #0 _cyccnt_run run
	if {!$run(holds) || $run(in_handler) || $run(entries) > 2 || $::_cyccnt(mask) ne "auto" || $cycles < %SHORTEST_WAIT%} {
		return 0
	}
	set run(suspects) [lmap pending [_cyccnt_irq_bits %ISPR%] enabled [_cyccnt_irq_bits %ISER%] piled_up $run(piled_up) {
		expr {$pending & $enabled & ~$piled_up}
	}]
	set run(suspect_cycles) [expr {[+ {*}$run(suspects)] ? $cycles : 0}]
}

_cyccnt_define end_suspicion {} {
	upvar #0 _cyccnt_run run
	array set run {suspect_cycles 0 waits 0}
	if {[dict get [dict incr run(drops) held -1] held] == 0} {
		dict unset run(drops) held
	}
}

# At the start of the next call. An IRQ that comes while the core stands still is no answer to the call.
_cyccnt_define check_suspects {} {
	upvar #0 _cyccnt_run run
	sleep 20
	_cyccnt_note_piled_up
	if {![+ {*}[lmap suspect $run(suspects) piled_up $run(piled_up) {expr {$suspect & ~$piled_up}}]]} {
		_cyccnt_end_suspicion
	}
}

# At a call's first stop: decides whether it is timed with interrupts or without.
_cyccnt_define choose_hold {is_handler} {
	upvar #0 _cyccnt_run run
	if {$run(suspect_cycles)} {
		_cyccnt_check_suspects
	}
	set icsr [_cyccnt_get %ICSR%]
	set run(in_handler) [expr {($icsr & %VECTACTIVE%) != 0}]
	array set run {held_us "" held_polls 0 new_irq_us "" slept 0}
	# Unmasked, a handler that is chained to this one would be counted with it. A task switch that is pending
	# already was asked for in a critical section, which this call may end.
	set run(holds) [expr {$is_handler || $::_cyccnt(mask) ne "off" && !$run(waits) &&
		[llength $run(watchpoints)] > 1 && ($run(in_handler) || !($icsr & %PENDSVSET%))}]
	set run(is_own) $run(holds)
	set ranges [concat [list [_cyccnt_counter_range]] [expr {$run(holds) ? [_cyccnt_raising_ranges] : ""}]]
	if {$run(counter) eq "ticking" && !$is_handler && (!$run(holds) || $run(spans_ticks))} {
		array set run [list holds 0 tick_handler [_cyccnt_find_tick_handler] \
			is_own [expr {$run(holds) && $run(tick_entry) ne "" && ![+ {*}[_cyccnt_irq_bits %ISER%]]}]]
	}
	_cyccnt_watch $ranges
	# An IRQ that is pending at a first stop has piled up, and was not asked for by the call.
	if {$run(holds) && $run(entries) <= 4} {
		_cyccnt_note_piled_up
	}
}

# While a call runs masked. Another IRQ may be the answer that the call waits for, so it is held off for 2 ms.
# Ticks, and IRQs that halts pile up anyway, are held off for 50 ms, or for 1 s if the user insists.
_cyccnt_define limit_hold {} {
	upvar #0 _cyccnt_run run
	set now_us [clock micros]
	lassign [list $run(asleep) 0 0] is_held is_new is_pending
	catch {
		set is_pending [expr {[_cyccnt_get %ICSR%] & (%PENDSTSET% | %PENDSVSET%)}]
		foreach pending [_cyccnt_irq_bits %ISPR%] enabled [_cyccnt_irq_bits %ISER%] piled_up $run(piled_up) {
			set is_pending [expr {$is_pending || $pending & $enabled}]
			set is_new [expr {$is_new || $pending & $enabled & ~$piled_up}]
		}
	}
	set limit_us [expr {$::_cyccnt(mask) eq "on" ? 1000000 : 50000}]
	if {$run(asleep) && $is_pending ||
	    $run(held_us) ne "" && [incr run(held_polls)] > 8 && $now_us - $run(held_us) > $limit_us ||
	    $run(new_irq_us) ne "" && $now_us - $run(new_irq_us) > 2000} {
		# The call may have ended while this computer was busy.
		if {!([set dhcsr [_cyccnt_get %DHCSR%]] & %S_HALT%)} {
			_cyccnt_lose held
		}
		if {$dhcsr & %S_RESET_ST%} {
			_cyccnt_lose reset
		}
	}
	if {($is_held || $is_pending) && $run(held_us) eq ""} {
		set run(held_us) $now_us
	}
	if {$is_new && $run(new_irq_us) eq "" && !$run(in_handler)} {
		set run(new_irq_us) $now_us
	}
}

# Runs a script with interrupts let in, and takes what it runs off the call's figure.
_cyccnt_define leave_out {script} {
	upvar #0 _cyccnt_run run
	if {$run(holds) && $run(counter) eq "ticking" && $run(tick_pending)} {
		_cyccnt_lose wrapped
	}
	foreach key {cycles stops holds tick_handler steps_left sleeps_counted slept} {
		set kept($key) $run($key)
	}
	array set run {holds 0 tick_handler "" steps_left 0}
	_cyccnt_set_breakpoint 1 ""
	incr run(left_out)
	uplevel 1 $script
	incr run(left_out) -1
	set run(start_sleeps) [expr {$run(start_sleeps) + $run(sleeps_counted) - $kept(sleeps_counted) & 0xff}]
	array set run [dict merge $kept [list sleeps_counted $run(sleeps_counted)]]
}

# The call has written to a register that raises an exception. In a handler, whatever may preempt it does so now.
# Elsewhere the call waits from here on: the exception may be due only when a critical section ends.
_cyccnt_define take_raised_interrupt {has_arrived} {
	upvar #0 _cyccnt_run run
	set run(raised) 0
	_cyccnt_put %DFSR% %DWTTRAP%
	if {$run(left_out) || !$run(is_own) || $run(in_handler) && $has_arrived} {
		return
	}
	if {$run(in_handler) && [_cyccnt_reaches $run(pc)]} {
		_cyccnt_leave_out {
			lassign [list $run(pc) $run(sp)] pc sp
			_cyccnt_set_breakpoint 0 $pc
			_cyccnt_move %DO_RUN% 0
			_cyccnt_run_to $pc $sp
		}
	} elseif {$has_arrived || $run(in_handler) || !$run(holds)} {
		_cyccnt_lose held
	} elseif {$run(counter) eq "ticking" && $run(tick_pending)} {
		_cyccnt_lose wrapped
	} else {
		array set run {holds 0 is_own 0 steps_left 0}
		_cyccnt_watch [lrange $run(watched) 0 0]
		if {$run(counter) eq "ticking"} {
			set run(tick_handler) [_cyccnt_find_tick_handler]
		}
	}
}

# The core has stopped at SysTick's handler, so that the wrap is counted.
_cyccnt_define take_tick {} {
	upvar #0 _cyccnt_run run
	if {$run(is_own)} {
		incr run(cycles) -$run(tick_entry)
		_cyccnt_leave_out {_cyccnt_run_to {*}[_cyccnt_end_of_handler [_cyccnt_register %REG_LR%]]}
	}
}
