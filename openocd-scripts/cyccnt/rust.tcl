# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Rust's names, in the legacy mangling and in v0 (the rustc book, "Symbol Mangling")

_cyccnt_define rust_legacy_part {part} {
	regsub {^_\$} $part {$} part
	foreach {escape code} [regexp -all -inline {\$u([2-7][0-9a-f])\$} $part] {
		lappend escapes $escape [format %c 0x$code]
	}
	string map [lappend escapes .. :: {$LT$} < {$GT$} > {$RF$} & {$BP$} * {$LP$} ( {$RP$} ) {$C$} , {$SP$} @] $part
}

# The procedures below share the array _cyccnt_rust: the text after _R, the position in it, and the steps that
# are left, which end a symbol that refers to itself. What they cannot read is an error.
_cyccnt_define rust_take {pattern} {
	upvar #0 _cyccnt_rust rust
	if {[incr rust(steps) -1] < 0} {
		error "too long"
	}
	if {[regexp ^(?:$pattern) [string range $rust(text) $rust(at) end] taken]} {
		incr rust(at) [string length $taken]
		return $taken
	}
}

# Base 62, up to an underscore.
_cyccnt_define rust_number {} {
	set number -1
	foreach digit [split [string trimright [_cyccnt_rust_take {[0-9a-zA-Z]*_}] _] ""] {
		set number [expr {62 * ($number < 0 ? 0 : $number) +
			[string first $digit 0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ]}]
	}
	incr number
}

_cyccnt_define rust_disambiguator {} {
	expr {[_cyccnt_rust_take s] eq "" ? 0 : [_cyccnt_rust_number] + 1}
}

_cyccnt_define rust_identifier {} {
	upvar #0 _cyccnt_rust rust
	set length [_cyccnt_rust_take {0|[1-9][0-9]{0,3}}]
	_cyccnt_rust_take _
	set start $rust(at)
	string range $rust(text) $start [- [incr rust(at) $length] 1]
}

_cyccnt_define rust_back_reference {reader} {
	upvar #0 _cyccnt_rust rust
	lassign [list [_cyccnt_rust_number] $rust(at)] rust(at) after
	set text [{*}$reader]
	set rust(at) $after
	return $text
}

_cyccnt_define rust_list {} {
	set items {}
	while {[_cyccnt_rust_take E] eq ""} {
		lappend items [_cyccnt_rust_type]
	}
	return $items
}

# Of a value, the path has :: before its generic arguments.
_cyccnt_define rust_path {{separator ""}} {
	switch -- [set tag [_cyccnt_rust_take .]] {
		C {
			_cyccnt_rust_disambiguator
			return [_cyccnt_rust_identifier]
		}
		N {
			lassign [list [_cyccnt_rust_take .] [_cyccnt_rust_path $separator] [_cyccnt_rust_disambiguator] \
				[_cyccnt_rust_identifier]] space parent index name
			if {[string is upper $space]} {
				set name "{[string map {C closure S shim} $space][regsub {^.} $name {:&}]#$index}"
			}
			return "$parent[regsub {^.} $name {::&}]"
		}
		M - X - Y {
			if {$tag ne "Y"} {
				_cyccnt_rust_disambiguator
				_cyccnt_rust_path
			}
			set type [_cyccnt_rust_type]
			return "<$type[expr {$tag eq "M" ? "" : " as [_cyccnt_rust_path]"}]>"
		}
		I {return "[_cyccnt_rust_path $separator]$separator<[join [_cyccnt_rust_list] {, }]>"}
		B {return [_cyccnt_rust_back_reference [list _cyccnt_rust_path $separator]]}
	}
	error "not a path"
}

_cyccnt_define rust_constant {} {
	switch -glob -- [_cyccnt_rust_take {B|[htmyj]}] {
		B {return [_cyccnt_rust_back_reference _cyccnt_rust_constant]}
		? {return [+ 0x0[string trimright [_cyccnt_rust_take {[0-9a-f]*_}] _]]}
	}
	error "not an unsigned constant"
}

_cyccnt_define rust_type {} {
	set basic {
		a i8 b bool c char d f64 e str f f32 h u8 i isize j usize l i32 m u32 n i128 o u128 s i16 t u16 u ()
		x i64 y u64 z ! p _
	}
	switch -glob -- [set tag [_cyccnt_rust_take {[a-zABKOPST]|[RQ]?L_|[RQ]}]] {
		[a-z] {return [dict get $basic $tag]}
		L_ {return '_}
		R* {return "&[_cyccnt_rust_type]"}
		Q* {return "&mut [_cyccnt_rust_type]"}
		P {return "*const [_cyccnt_rust_type]"}
		O {return "*mut [_cyccnt_rust_type]"}
		A {return "\[[_cyccnt_rust_type]; [_cyccnt_rust_constant]\]"}
		S {return "\[[_cyccnt_rust_type]\]"}
		K {return [_cyccnt_rust_constant]}
		B {return [_cyccnt_rust_back_reference _cyccnt_rust_type]}
		T {
			set items [_cyccnt_rust_list]
			return "([join $items {, }][expr {[llength $items] == 1 ? "," : ""}])"
		}
	}
	_cyccnt_rust_path
}

# A symbol with rarer parts, such as a function's type, stays as it is.
_cyccnt_define rust_v0_name {symbol} {
	set ::_cyccnt_rust [dict create text [string range $symbol 2 end] at 0 steps 600]
	if {[catch {_cyccnt_rust_path ::} name]} {
		return $symbol
	}
	return $name
}
