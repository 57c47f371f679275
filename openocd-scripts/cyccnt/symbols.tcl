# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Functions, by name and by address

# The image's halfwords from an address, as many of them as its section holds.
_cyccnt_define image_halfwords {address count} {
	foreach section $::_cyccnt_elf(code) {
		lassign $section start bytes
		set left [expr {($start + [string bytelength $bytes] - $address) / 2}]
		if {$address >= $start && $left > 0} {
			return [lmap i [range [expr {$count < $left ? $count : $left}]] {
				_cyccnt_field $bytes [expr {$address - $start + 2 * $i}] 2
			}]
		}
	}
}

# The function that holds an address, or "". One without a size reaches to the next.
_cyccnt_define function_at {address} {
	set functions $::_cyccnt_elf(functions)
	set low 0
	for {set high [llength $functions]} {$low < $high} {} {
		set middle [expr {($low + $high) / 2}]
		if {[lindex $functions $middle 0] <= $address} {
			set low [expr {$middle + 1}]
		} else {
			set high $middle
		}
	}
	if {$low} {
		lassign [lindex $functions $low-1] start size
		if {$size ? $address < $start + $size : [_cyccnt_image_halfwords $address 1] ne ""} {
			return [lindex $functions $low-1]
		}
	}
}

# Whether halfwords that were read there came from a sleeping bus: they change, or they repeat and the core sleeps.
_cyccnt_define is_junk {address halfwords} {
	set repeats [expr {[llength [lsort -unique $halfwords]] <= 2}]
	foreach try [range 16] {
		if {$repeats && [_cyccnt_get %DHCSR%] & %S_SLEEP% ||
		    $try % 4 == 1 && $halfwords ne [read_memory $address 16 [llength $halfwords]]} {
			return 1
		}
	}
	return 0
}

# An error if the target holds other code. False if it cannot be read now: a sleeping chip may answer zeros or junk.
_cyccnt_define verify {function limit} {
	lassign $function address size name
	set size [expr {!$size ? 16 : $size < $limit ? $size : $limit}]
	set expected [_cyccnt_image_halfwords $address [expr {$size / 2}]]
	if {$expected eq ""} {
		error "$::_cyccnt_elf(path) holds no code for $name"
	}
	set found [read_memory $address 16 [llength $expected]]
	foreach ours $expected theirs $found {
		if {$ours == $theirs} {
			incr address 2
		} elseif {[_cyccnt_is_junk [lindex $function 0] $found]} {
			return 0
		} else {
			error "$::_cyccnt_elf(path) is not what the target runs: $name differs at [_cyccnt_hex $address];\
				flash it, or name the right image"
		}
	}
	return 1
}

# How many characters two names share at their two ends.
_cyccnt_define likeness {a b} {
	set most [lindex [lsort -integer [list [string length $a] [string length $b]]] 0]
	for {set head 0} {$head < $most && [string index $a $head] eq [string index $b $head]} {incr head} {}
	for {set tail 0} {$head + $tail < $most && [string index $a end-$tail] eq [string index $b end-$tail]} {} {
		incr tail
	}
	expr {$head + $tail}
}

_cyccnt_define refuse_name {what} {
	foreach function $::_cyccnt_elf(functions) {
		set name [lindex $function 2]
		set longer [lindex [lsort -integer [list [string length $name] [string length $what]]] 1]
		if {[_cyccnt_likeness $name $what] >= $longer - 2 && $longer > 3} {
			error "$::_cyccnt_elf(path) has no function '$what'; did you mean '$name'?"
		}
	}
	error "$::_cyccnt_elf(path) has no function '$what'; if the compiler inlined it everywhere, time its caller"
}

_cyccnt_define resolve_address {what} {
	set address [expr {$what & ~1}]
	if {$address > %WORD%} {
		error "$what is not a 32-bit address"
	}
	set function [expr {$::_cyccnt_elf eq "" ? "" : [_cyccnt_function_at $address]}]
	if {$function eq ""} {
		return [list $address 0 [_cyccnt_hex $address]]
	}
	if {[lindex $function 0] != $address} {
		error "$what is inside [lindex $function 2], not at its start"
	}
	return $function
}

# Spaces do not count. A name that matches nothing in full may leave out generic arguments and leading modules.
_cyccnt_define functions_named {what} {
	lassign {} full partial
	set typed [string map {" " ""} $what]
	foreach function $::_cyccnt_elf(functions) {
		lassign $function address size name symbol source
		set bare [string map {" " ""} $name]
		if {$what in [list $symbol $source:$name] || $typed eq $bare} {
			dict set full $address $function
		} elseif {[string first :: $bare] >= 0} {
			regsub -all {<([A-Za-z0-9_:]+)>::} [regsub {::<.*>$} $bare ""] {\1::} bare
			if {[string range ::$bare end-[+ [string length $typed] 1] end] eq "::$typed"} {
				dict set partial $address $function
			}
		}
	}
	if {$full ne ""} {
		return $full
	}
	return $partial
}

_cyccnt_define resolve {what} {
	if {[regexp -nocase {^0x[0-9a-f]{1,15}$} $what]} {
		return [_cyccnt_resolve_address $what]
	}
	set found [expr {$::_cyccnt_elf eq "" ? "" : [_cyccnt_functions_named $what]}]
	if {$found eq "" && [string first .. $what] >= 0} {
		error "regions need line tables; use cyc-region in gdb, or the cyccnt program"
	}
	if {$::_cyccnt_elf eq ""} {
		error "'$what' needs an image: type 'cyccnt elf FILE' first, or give an address such as 0x08000400"
	}
	if {![dict size $found]} {
		_cyccnt_refuse_name $what
	}
	if {[dict size $found] > 1} {
		error "'$what' is ambiguous; give one of these names or addresses:[join [lmap {address function} $found {
			lassign $function address size name symbol source
			format "\n  0x%08x  %s" $address [expr {$source ne "" && $name eq $symbol ? "$source:$name" : $symbol}]
		}] ""]"
	}
	lindex $found 1
}
