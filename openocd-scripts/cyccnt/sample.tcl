# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Sampling. Code in one window of addresses is counted in bulk. Single reads tell how the rest of the time
# divides, among sleep and other code.

# Adds single reads to the dict of that name, by address: at least one, and then until that time.
_cyccnt_define read_samples {name end_us} {
	upvar 1 $name counts
	while {1} {
		incr counts([_cyccnt_get %DWT_PCSR%])
		if {[clock micros] >= $end_us} {
			return
		}
	}
}

# With SLEEPONEXIT the core sleeps at no WFI, and some keep the handler's last address in PCSR. These addresses.
_cyccnt_define find_sleep_addresses {} {
	set seen {}
	foreach try [range [expr {[_cyccnt_get %SCR%] & %SLEEPONEXIT% ? 64 : 0}]] {
		lassign [list [_cyccnt_get %DHCSR%] [_cyccnt_get %DWT_PCSR%] [_cyccnt_get %DHCSR%]] before pc after
		if {$before & $after & %S_SLEEP%} {
			incr seen($pc)
		}
	}
	lmap {pc count} $seen {
		if {$count < 4} continue
		set pc
	}
}

# A dict: single and bulk, each by address; bulk_total, with the samples outside the window; and window.
_cyccnt_define take_samples {seconds} {
	set end_us [expr {[clock micros] + round($seconds * 1e6)}]
	lassign {{} {} 0 0 0} single bulk bulk_total count took_us
	while {$single eq "" || [+ {*}[dict values $single]] < 50 && [clock micros] < $end_us} {
		_cyccnt_read_samples single 0
	}
	set window [_cyccnt_choose_window $single]
	set path [file tempfile]
	set failed [catch {
		while {$window ne "" && [_cyccnt_can_profile $single] && [clock micros] + $took_us / 2 < $end_us} {
			set start_us [clock micros]
			incr bulk_total [set count [_cyccnt_profile $path $window $count]]
			set took_us [expr {[clock micros] - $start_us}]
			if {$count} {
				_cyccnt_add_histogram $path [lindex $window 0] bulk
			}
			if {[+ 0 {*}[dict values $bulk]] < $bulk_total} {
				_cyccnt_read_samples single [expr {[clock micros] + $took_us / 16}]
			}
		}
	} problem]
	file delete $path
	if {$failed} {
		error $problem
	}
	_cyccnt_read_samples single $end_us
	dict create single $single bulk $bulk bulk_total $bulk_total window $window
}

# Of a number from 0 to 1. OpenOCD's Tcl is built without mathematics.
_cyccnt_define root {square} {
	set root 1.0
	foreach turn [range 30] {
		set root [expr {($root + $square / $root) / 2}]
	}
	return $root
}

# The row that a sample belongs to. A row is a function, or {-1 0 label}.
_cyccnt_define row_of {pc {sleep_addresses {}}} {
	if {$pc == %WORD% || $pc == 0 || $pc in $sleep_addresses} {
		return {-1 0 "(asleep or unreadable)"}
	}
	set pc [expr {$pc & ~1}]
	if {$::_cyccnt_elf eq ""} {
		return [list -1 0 [_cyccnt_hex $pc]]
	}
	# Some chips give the instruction that put them to sleep.
	if {[_cyccnt_is_sleep [_cyccnt_image_halfwords $pc 1]]} {
		return {-1 0 "(asleep or unreadable)"}
	}
	set function [_cyccnt_function_at $pc]
	expr {$function ne "" ? $function : {-1 0 "(outside the image)"}}
}

# A dict by row of {samples variance}, where the variance is what sharing out the bulk's remainder adds to the share.
_cyccnt_define count_rows {samples sleep_addresses} {
	lassign {} inside outside
	lassign [concat $samples(window) 0 0] start end
	foreach {pc count} $samples(bulk) {
		dict incr inside [_cyccnt_row_of $pc $sleep_addresses] $count
	}
	set remainder [expr {$samples(bulk_total) - [+ 0 {*}[dict values $inside]]}]
	foreach {pc count} $samples(single) {
		dict incr [expr {$pc >= $start && $pc < $end ? "inside" : "outside"}] [_cyccnt_row_of $pc $sleep_addresses] $count
	}
	set rows [dict merge {} [concat {*}[lmap {row count} $inside {list $row [list $count 0]}]]]
	set singles [+ 0 {*}[dict values $outside]]
	if {$remainder && !$singles} {
		dict set rows {-1 0 "(asleep, or in other memory)"} [list $remainder 0]
	}
	set weight [expr {double($remainder) / ($samples(bulk_total) + [+ {*}[dict values $samples(single)]])}]
	lassign {0 0} seen shared
	foreach {row count} $outside {
		set part [expr {double($count) / $singles}]
		set more [expr {($remainder + $singles) * [incr seen $count] / $singles - $shared}]
		incr shared $more
		dict set rows $row [list [expr {$more + ([dict exists $inside $row] ? [dict get $inside $row] : 0)}] \
			[expr {$weight * $weight * $part * (1 - $part) / $singles}]]
	}
	return $rows
}

_cyccnt_define sample {seconds} {
	_cyccnt_need_target
	catch _cyccnt_turn_on
	_cyccnt_need_running
	_cyccnt_without_polling {
		set sleep_addresses [_cyccnt_find_sleep_addresses]
		set start_us [clock micros]
		set samples [_cyccnt_take_samples $seconds]
		set seconds [format %.1f [expr {([clock micros] - $start_us) / 1e6}]]
	}
	if {[dict keys $samples(single)] eq "0"} {
		error "this [dict get [_cyccnt_core] name] cannot be sampled: its DWT_PCSR reads 0"
	}
	set rows [_cyccnt_count_rows $samples $sleep_addresses]
	foreach row [dict keys $rows] {
		if {[lindex $row 0] >= 0} {
			_cyccnt_verify $row 64
		}
	}
	set total [+ {*}[lmap entry [dict values $rows] {lindex $entry 0}]]
	set counts {}
	echo [format "%7s %7s %9s  %s" share error samples function]
	foreach line [lsort -integer -decreasing -index 1 [lmap {row entry} $rows {list [lindex $row 2] {*}$entry}]] {
		lassign $line name count variance
		set share [expr {double($count) / $total}]
		dict incr counts $name $count
		if {[incr shown] <= 30} {
			echo [format "%6.1f%% %6.1f%% %9d  %s" [expr {100 * $share}] \
				[expr {100 * [_cyccnt_root [expr {$share * (1 - $share) / $total + $variance}]]}] $count $name]
		}
	}
	echo "$total samples in $seconds s, without a halt[expr {$shown > 30 ? "; the first 30 of $shown rows" : ""}]."
	dict create samples $total counts $counts
}
