# SPDX-License-Identifier: GPL-2.0-or-later
# ---- The image

_cyccnt_define field {data offset bytes} {
	unpack $data -uintle [expr {8 * $offset}] [expr {8 * $bytes}]
}

_cyccnt_define slice {file offset size} {
	seek $file $offset
	set data [read $file $size]
	if {[string bytelength $data] != $size} {
		error "it is cut off"
	}
	return $data
}

# Text from an image stays text on a terminal.
_cyccnt_define symbol_name {strings offset} {
	for {set end $offset} {$end - $offset < 4096 && [unpack $strings -uintle [expr {8 * $end}] 8]} {incr end} {}
	regsub -all {[^ -~]} [string byterange $strings $offset [expr {$end - 1}]] ?
}

# The name as the source has it: without a compiler's suffix and, for plain C++ and Rust names, demangled.
_cyccnt_define readable {symbol} {
	if {![regexp {^_Z(N?)[KVL]*([0-9].*)} $symbol -> nested rest]} {
		return [regsub {\.(constprop|isra|lto_priv|llvm)\..*} $symbol ""]
	}
	while {[regexp {^L?([0-9]+)(.*)} $rest -> length rest]} {
		set part [string range $rest 0 $length-1]
		set rest [string range $rest $length end]
		if {!($length == 17 && [regexp {^h[0-9a-f]+$} $part])} {
			lappend parts $part
		}
		if {$nested eq ""} {
			return $part
		}
	}
	expr {[string match E* $rest] && [info exists parts] ? [join $parts ::] : $symbol}
}

# A list of dicts: type, flags, address, offset, size, link.
_cyccnt_define read_sections {file} {
	set header [read $file 52]
	if {[string byterange $header 0 3] ne "\x7fELF"} {
		error "it is not an ELF file; a .bin or .hex has no names, so give the linker's output"
	}
	if {[string bytelength $header] < 52} {
		error "it is cut off"
	}
	if {[_cyccnt_field $header 4 2] != 0x0101 || [_cyccnt_field $header 18 2] != 40} {
		error "it is not built for 32-bit little-endian Arm"
	}
	if {[_cyccnt_field $header 16 2] == 1} {
		error "it is an object file; give the linked image"
	}
	set count [_cyccnt_field $header 48 2]
	set table [_cyccnt_slice $file [_cyccnt_field $header 32 4] [expr {40 * $count}]]
	lmap index [range $count] {
		foreach {key offset} {type 4 flags 8 address 12 offset 16 size 20 link 24} {
			set section($key) [_cyccnt_field $table [expr {40 * $index + $offset}] 4]
		}
		set section
	}
}

_cyccnt_define read_section {file section} {
	seek $file 0 end
	if {$section(offset) + $section(size) > [tell $file]} {
		error "it is cut off"
	}
	_cyccnt_slice $file $section(offset) $section(size)
}

# A dict: functions, each {address size name symbol source}, by address; code, each {address bytes}; and
# clock_variable, the address of SystemCoreClock or 0.
_cyccnt_define read_image {file} {
	lassign {1 2 4 1 2 4} SHT_PROGBITS SHT_SYMTAB SHF_EXECINSTR STT_OBJECT STT_FUNC STT_FILE
	set image {functions {} code {} clock_variable 0}
	set sections [_cyccnt_read_sections $file]
	lassign {} symbols strings source
	foreach section $sections {
		if {$section(type) == $SHT_PROGBITS && $section(flags) & $SHF_EXECINSTR} {
			lappend image(code) [list $section(address) [_cyccnt_read_section $file $section]]
		} elseif {$section(type) == $SHT_SYMTAB && $section(link) < [llength $sections]} {
			set symbols [_cyccnt_read_section $file $section]
			set strings [_cyccnt_read_section $file [lindex $sections $section(link)]]
		}
	}
	for {set at 0} {$at + 16 <= [string bytelength $symbols]} {incr at 16} {
		set info [_cyccnt_field $symbols [expr {$at + 12}] 1]
		set type [expr {$info & 15}]
		if {$type ni [list $STT_OBJECT $STT_FUNC $STT_FILE] || ![_cyccnt_field $symbols [expr {$at + 14}] 2]} {
			continue
		}
		set symbol [_cyccnt_symbol_name $strings [_cyccnt_field $symbols $at 4]]
		set value [_cyccnt_field $symbols [expr {$at + 4}] 4]
		if {$type == $STT_FILE} {
			set source [file tail $symbol]
		} elseif {$type == $STT_FUNC} {
			lappend functions [list [expr {$value & ~1}] [_cyccnt_field $symbols [expr {$at + 8}] 4] \
				[_cyccnt_readable $symbol] $symbol [expr {$info >> 4 ? "" : $source}] [expr {$info >> 4 == 2}]]
		} elseif {$symbol eq "SystemCoreClock"} {
			set image(clock_variable) $value
		}
	}
	if {![info exists functions]} {
		error "it has no function names; give the image from before it was stripped"
	}
	# Of several names for one address, a weak one comes first, so that the strong one is shown.
	set image(functions) [lsort -integer -index 0 [lmap function $functions {
		list [expr {2 * [lindex $function 0] + ![lindex $function 5]}] [lrange $function 0 4]
	}]]
	set image(functions) [lmap pair $image(functions) {lindex $pair 1}]
	return $image
}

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

_cyccnt_define verify {function limit} {
	lassign $function address size name
	set size [expr {!$size ? 16 : $size < $limit ? $size : $limit}]
	set expected [_cyccnt_image_halfwords $address [expr {$size / 2}]]
	if {$expected eq ""} {
		error "$::_cyccnt_elf(path) holds no code for $name"
	}
	foreach ours $expected theirs [read_memory $address 16 [llength $expected]] {
		if {$ours != $theirs} {
			error "$::_cyccnt_elf(path) is not what the target runs: $name differs at [_cyccnt_hex $address];\
				flash it, or name the right image"
		}
		incr address 2
	}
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

_cyccnt_define resolve {what} {
	if {[regexp -nocase {^0x[0-9a-f]{1,15}$} $what]} {
		return [_cyccnt_resolve_address $what]
	}
	if {[string first .. $what] >= 0} {
		error "regions need line tables; use cyc-region in gdb, or the cyccnt program"
	}
	if {$::_cyccnt_elf eq ""} {
		error "'$what' needs an image: type 'cyccnt elf FILE' first, or give an address such as 0x08000400"
	}
	set found {}
	foreach function $::_cyccnt_elf(functions) {
		lassign $function address size name symbol source
		if {$what in [list $name $symbol $source:$name]} {
			dict set found $address $function
		}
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

# Where a Thumb branch (B, with or without a condition) goes, from its own address; else "".
_cyccnt_define branch_distance {first second} {
	if {$first >> 12 == 0xd} {
		return [expr {4 + 2 * (($first & 0xff ^ 0x80) - 0x80)}]
	}
	if {$first >> 11 == 0x1c} {
		return [expr {4 + 2 * (($first & 0x7ff ^ 0x400) - 0x400)}]
	}
	# Only the short way back matters here, on which the sign and both J bits are set.
	if {$first >> 10 == 0x3d && ($second & 0xe800) == 0xa800} {
		set bits [expr {$second & 0x1000 ? 10 : 6}]
		return [expr {4 + 2 * ((($first & (1 << $bits) - 1) - (1 << $bits)) * 2048 + ($second & 0x7ff))}]
	}
}

# A dict: loops (the entry may be a branch target) and switches (it writes a stack pointer with MSR). Every
# halfword is tried as an instruction, so data can only err on the careful side.
_cyccnt_define shape {function} {
	lassign $function address size
	set shape [dict create loops [expr {!$size}] switches 0]
	set code [expr {$size ? [_cyccnt_image_halfwords $address [expr {$size / 2}]] : ""}]
	set offset 0
	foreach first $code second [concat [lrange $code 1 end] 0] {
		if {$first ne "" && [_cyccnt_branch_distance $first $second] eq [expr {-$offset}]} {
			set shape(loops) 1
		} elseif {$first ne "" && ($first & 0xfff0) == 0xf380 && ($second & 0xd07e) == 0x8008} {
			set shape(switches) 1
		}
		incr offset 2
	}
	return $shape
}

