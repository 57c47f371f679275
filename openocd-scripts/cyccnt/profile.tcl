# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Samples in bulk. Tcl reads one for each round trip, but OpenOCD's own profile command reads them in blocks.
# It writes them as a histogram in gprof's format, which has a bin for each halfword of at most 256 KiB.

# {start end}: the code around the middle one of these samples, or "" if none is an address.
_cyccnt_define choose_window {counts} {
	set addresses {}
	foreach {pc count} $counts {
		if {$pc != %WORD%} {
			lappend addresses {*}[lrepeat $count [+ $pc]]
		}
	}
	if {$addresses eq ""} {
		return
	}
	set middle [lindex [lsort -integer $addresses] [expr {[llength $addresses] / 2}]]
	foreach section [expr {$::_cyccnt_elf eq "" ? "" : $::_cyccnt_elf(code)}] {
		lassign $section start bytes
		set end [expr {$start + [string bytelength $bytes]}]
		if {$end > $middle - 0x40000 && $start < $middle + 0x40000} {
			lappend edges $start $end
		}
	}
	set edges [lsort -integer [expr {[info exists edges] ? "$edges $middle [+ $middle 2]" : "0 0xfffffffe"}]]
	lassign [list [lindex $edges 0] [lindex $edges end]] start end
	if {$end - $start > 0x40000} {
		set start [expr {$middle - 0x20000 < $start ? $start : $middle + 0x20000 > $end ? $end - 0x40000 : $middle - 0x20000}]
		set end [expr {$start + 0x40000}]
	}
	list [expr {$start & ~1}] [expr {$end & ~1}]
}

# Adds the file's bins to the dict of that name, by address.
_cyccnt_define add_histogram {path start name} {
	upvar 1 $name counts
	set file [open $path rb]
	seek $file 53
	set bins [read $file]
	close $file
	set empty [string repeat \0 64]
	loop at 0 [string bytelength $bins] 64 {
		set row [string byterange $bins $at $at+63]
		if {$row eq $empty} {
			continue
		}
		loop offset 0 [string bytelength $row] 2 {
			if {[set count [unpack $row -uintle [* 8 $offset] 16]]} {
				incr counts([+ $start $at $offset]) $count
			}
		}
	}
}

# The profile command resumes a core that it finds halted, past a BKPT instruction unless a breakpoint is there.
_cyccnt_define note_halt {} {
	set pc [dict get [get_reg pc] pc]
	if {$::_cyccnt_halted_at eq "" && [read_memory $pc 16 1] >> 8 == 0xbe} {
		bp $pc 2 hw
	}
	lappend ::_cyccnt_halted_at $pc
}

# Runs profile once, and returns the number of samples, which only its log tells. OpenOCD 0.12 stops at 10,000;
# once that is known to take about a second at most, the log is not needed, unless time runs out after all.
_cyccnt_define run_profile {path window known_count} {
	if {$known_count == 10000} {
		set start_us [clock micros]
		_cyccnt_with_log_level 1 {profile 3 $path {*}$window}
		return [expr {[clock micros] - $start_us < 3000000 ? $known_count : 0}]
	}
	set log [_cyccnt_with_log_level 2 {capture [list profile 1 $path {*}$window]}]
	if {![regexp {([0-9]+) samples} $log -> count]} {
		error "OpenOCD's profile command did not say how many samples it took"
	}
	return $count
}

# The number of samples in the file, or 0 if that is not known.
_cyccnt_define profile {path window known_count} {
	set target [target current]
	set handler [$target cget -event halted]
	set ::_cyccnt_halted_at {}
	$target configure -event halted "_cyccnt_note_halt\n$handler"
	set failed [catch {_cyccnt_run_profile $path $window $known_count} result]
	$target configure -event halted $handler
	if {$::_cyccnt_halted_at ne ""} {
		$target arp_poll
		rbp all
		error "the core halted at [lindex $::_cyccnt_halted_at 0] while it was sampled"
	}
	if {$failed} {
		error $result
	}
	return $result
}

# The profile command would pass the user's breakpoints, and halts a core whose PCSR reads 0, as some do in sleep.
_cyccnt_define can_profile {counts} {
	expr {![using_hla] && ![dict exists $counts 0] && ![regexp {0x} "[bp][wp]"]}
}
