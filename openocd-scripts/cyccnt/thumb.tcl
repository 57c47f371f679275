# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Thumb instructions (ARMv7-M Architecture Reference Manual, A5), each given as two halfwords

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

# WFE or WFI.
_cyccnt_define is_sleep {first} {
	expr {$first == 0xbf20 || $first == 0xbf30}
}

# Arithmetic or a move, between registers and constants.
_cyccnt_define takes_one_cycle {first second} {
	expr {$first < 0x4400 && $first >> 6 != 0x10d || $first >> 8 == 0x46 && ($first & 0x87) != 0x87 ||
		$first >> 12 == 0xa || $first >> 8 == 0xb0 || $first >> 11 == 0x1e && !($second & 0x8000)}
}

# BKPT, SVC, CPSIE, MSR, a barrier or a sleep: those at which an exception is expected.
_cyccnt_define is_system_instruction {first second} {
	expr {$first >> 8 == 0xbe || $first >> 8 == 0xdf || $first >> 4 == 0xb66 || [_cyccnt_is_sleep $first] ||
		$first >> 7 == 0x1e7 && ($second & 0xd000) == 0x8000}
}

# A dict: loops (the entry may be a branch target), switches (it writes a stack pointer with MSR) and sleeps.
# For the first two, every halfword is tried as an instruction, so data can only err on the careful side.
_cyccnt_define shape {function} {
	lassign $function address size
	set shape [dict create loops [expr {!$size}] switches 0 sleeps 0]
	set code [expr {$size ? [_cyccnt_image_halfwords $address [expr {$size / 2}]] : ""}]
	lassign {0 0} offset is_second
	foreach first $code second [concat [lrange $code 1 end] 0] {
		if {$first eq ""} {
			break
		} elseif {[_cyccnt_branch_distance $first $second] eq [expr {-$offset}]} {
			set shape(loops) 1
		} elseif {($first & 0xfff0) == 0xf380 && ($second & 0xd07e) == 0x8008} {
			set shape(switches) 1
		} elseif {!$is_second && [_cyccnt_is_sleep $first]} {
			set shape(sleeps) 1
		}
		set is_second [expr {!$is_second && $first >= 0xe800}]
		incr offset 2
	}
	return $shape
}
