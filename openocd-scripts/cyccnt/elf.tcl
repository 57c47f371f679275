# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Reading an ELF file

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

# The name as the source has it: without a compiler's suffix and, for Rust and plain C++, demangled.
_cyccnt_define readable {symbol} {
	set plain [regsub {\.(constprop|isra|lto_priv|llvm)\..*} $symbol ""]
	if {[string match _R* $plain]} {
		return [_cyccnt_rust_v0_name $plain]
	}
	if {![regexp {^_Z(N?)[KVL]*([0-9].*)} $plain -> nested rest]} {
		return $plain
	}
	set parts {}
	while {[regexp {^L?([1-9][0-9]{0,3})(.*)} $rest -> length rest]} {
		lappend parts [string range $rest 0 $length-1]
		set rest [string range $rest $length end]
		if {$nested eq ""} {
			return [lindex $parts 0]
		}
	}
	if {![string match E* $rest] || $parts eq ""} {
		return $symbol
	}
	if {[regexp {^h[0-9a-f]{16}$} [lindex $parts end]]} {
		set parts [lmap part [lrange $parts 0 end-1] {_cyccnt_rust_legacy_part $part}]
	}
	join $parts ::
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
