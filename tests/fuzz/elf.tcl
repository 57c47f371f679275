# SPDX-License-Identifier: GPL-2.0-or-later
# The ELF reader of cyccnt.cfg on damaged copies of $IMAGE, $ROUNDS times, inside OpenOCD. It is seeded.

proc below {bound} {
	set ::state [expr {($::state * 1103515245 + 12345) & 0x7fffffff}]
	expr {($::state >> 8) % $bound}
}

proc require {condition detail} {
	if {![uplevel 1 [list expr $condition]]} {
		error "round $::round: not true: $condition: $detail"
	}
}

proc fuzz {} {
	set file [open $::IMAGE rb]
	set good [read $file]
	seek $file 0
	# The header, the section table, the symbols and the strings.
	set parts [list {0 52} [list [_cyccnt_field $good 32 4] [expr {40 * [_cyccnt_field $good 48 2]}]]]
	foreach section [_cyccnt_read_sections $file] {
		if {$section(type) in {2 3}} {
			lappend parts [list $section(offset) $section(size)]
		}
	}
	close $file
	set ::state 1
	set taken 0
	for {set ::round 0} {$::round < $::ROUNDS} {incr ::round} {
		set bytes $good
		for {set hits [below 24]} {$hits >= 0} {incr hits -1} {
			lassign [lindex $parts [below [llength $parts]]] offset size
			pack bytes [below 256] -intle 8 [expr {8 * ($offset + [below $size])}]
		}
		set file [open damaged.elf wb]
		puts -nonewline $file $bytes
		close $file
		if {[catch {cyccnt elf damaged.elf} message]} {
			require {[string match {*cannot use damaged.elf: it *} $message] && $::_cyccnt_elf eq ""} $message
			continue
		}
		incr taken
		set previous 0
		foreach function $::_cyccnt_elf(functions) {
			lassign $function address size name
			require {$address >= $previous && $address % 2 == 0 && ![regexp {[^ -~]} $name]} $function
			set previous $address
		}
		if {[catch {_cyccnt_resolve $name} found]} {
			require {[regexp {ambiguous|regions need|inside|32-bit} $found]} $found
		}
		_cyccnt_image_halfwords $address 8
		_cyccnt_function_at [expr {$address + 2}]
	}
	echo "$::ROUNDS inputs, $taken taken"
	require {$taken > 0 && $taken < $::ROUNDS} $taken
}

fuzz
