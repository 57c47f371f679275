# SPDX-License-Identifier: GPL-2.0-or-later

# ---- The core clock

_cyccnt_define megahertz {} {
	format "%g MHz" [expr {$::_cyccnt(clock) / 1e6}]
}

# {hz flags}: a counter against this computer's clock, to three digits, and the DHCSR flags that were seen meanwhile.
# The counter moves by sign with each cycle, and wraps within mask.
_cyccnt_define race_counter {register sign mask} {
	lassign {0 0 {}} cycles flags points
	while {[llength $points] < 16 || [clock micros] - $start_us < 500000} {
		set asked_us [clock micros]
		set count [expr {$sign * [_cyccnt_get $register] & $mask}]
		set answered_us [clock micros]
		set dhcsr [_cyccnt_get %DHCSR%]
		if {$points eq ""} {
			set start_us $asked_us
		} else {
			set step [expr {$count - $last & $mask}]
			if {$count < $last && $step > %FASTEST_HZ% * ($answered_us - $last_us) / 1e6} {
				error "the firmware writes the counter; give the clock, as in 'cyccnt clock 168MHz'"
			}
			incr cycles $step
		}
		lassign [list $count $asked_us] last last_us
		set flags [expr {$flags | ($dhcsr ? $dhcsr : %S_SLEEP%)}]
		lappend points [list [expr {$answered_us - $asked_us}] [expr {($asked_us + $answered_us) / 2}] $cycles]
	}
	# The quickest read of the first quarter, and of the last, are dated best.
	set quarter [expr {[llength $points] / 4}]
	lassign [lindex [lsort -integer -index 0 [lrange $points 0 $quarter]] 0] - from_us from
	lassign [lindex [lsort -integer -index 0 [lrange $points end-$quarter end]] 0] - to_us to
	list [expr {round([format %.3g [expr {1e6 * ($to - $from) / ($to_us - $from_us)}]])}] $flags
}

# A SysTick that the firmware uses wraps too often to be followed from here.
_cyccnt_define race_systick {advice} {
	lassign [read_memory %SYST_CSR% 32 2] control reload
	if {$control & 1} {
		error "this core has no cycle counter, and the firmware uses SysTick; $advice"
	}
	write_memory %SYST_RVR% 32 {%LARGEST_RELOAD% 0}
	_cyccnt_put %SYST_CSR% 5
	set failed [catch {_cyccnt_race_counter %SYST_CVR% -1 %LARGEST_RELOAD%} result]
	if {[_cyccnt_get %SYST_RVR%] != %LARGEST_RELOAD% || ([_cyccnt_get %SYST_CSR%] & 7) != 5} {
		error "the firmware has started to use SysTick; $advice"
	}
	write_memory %SYST_CSR% 32 [list [expr {$control & 7}] $reload]
	if {$failed} {
		error $result
	}
	return $result
}

# Only a core that never sleeps proves the result, or a SystemCoreClock that agrees with it.
_cyccnt_define measure_clock {} {
	set core [_cyccnt_turn_on]
	_cyccnt_need_running
	set variable [expr {$::_cyccnt_elf eq "" ? 0 : $::_cyccnt_elf(clock_variable)}]
	set claimed [expr {$variable ? [_cyccnt_get $variable] : 0}]
	set advice "give the clock, as in 'cyccnt clock\
		[expr {$claimed ? "$claimed', which is what SystemCoreClock holds" : "168MHz'"}]"
	lassign [_cyccnt_without_polling {
		expr {$core(has_cyccnt) ? [_cyccnt_race_counter %DWT_CYCCNT% 1 %WORD%] : [_cyccnt_race_systick $advice]}
	}] hz flags
	if {$claimed && abs($hz - $claimed) < $claimed / 100} {
		return $claimed
	}
	if {$flags & (%S_SLEEP% | %S_HALT% | %S_RESET_ST%) || !$hz} {
		error "the core slept or stopped, and the counter may have too; $advice"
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
