# SPDX-License-Identifier: GPL-2.0-or-later
# ---- Registers (ARMv7-M Architecture Reference Manual, C1)

set _cyccnt_address {
	DWT_CTRL 0xe0001000  DWT_CYCCNT 0xe0001004  DWT_PCSR 0xe000101c  DWT_COMP0 0xe0001020
	DWT_LAR 0xe0001fb0  DWT_LSR 0xe0001fb4  FP_CTRL 0xe0002000  FP_COMP0 0xe0002008
	CPUID 0xe000ed00  DFSR 0xe000ed30  DHCSR 0xe000edf0  DCRSR 0xe000edf4  DEMCR 0xe000edfc
}
set _cyccnt_constant {
	CYCCNTENA 0x1  EXCEVTENA 0x40000  SLEEPEVTENA 0x80000  NOCYCCNT 0x2000000  MATCHED 0x1000000
	TRCENA 0x1000000  DWTTRAP 0x4  LAR_KEY 0xc5acce55  FP_ENABLE 0x3  FP_DISABLE 0x2
	DO_RUN 0xa05f0001  DO_HALT 0xa05f0003  DO_STEP 0xa05f0005  C_MASKINTS 0x8
	S_REGRDY 0x10000  S_HALT 0x20000  S_SLEEP 0x40000  S_LOCKUP 0x80000  S_RESET_ST 0x2000000
	REG_SP 13  REG_LR 14  REG_PC 15  REG_PSP 18  REG_SPECIAL 20  WORD 0xffffffff
	FASTEST_HZ 1.5e9  MAX_DROPS 10  MAX_RESETS 3  MAX_FAILED_READS 50  CALIBRATIONS 5
}

# Defines a private procedure, with the names above, written as %NAME%, filled in.
proc _cyccnt_define {name parameters body} {
	foreach {key value} [concat $::_cyccnt_address $::_cyccnt_constant] {
		lappend map %$key% $value
	}
	proc _cyccnt_$name $parameters [string map $map $body]
}

_cyccnt_define get {address} {
	expr {[lindex [read_memory $address 32 1] 0] + 0}
}

_cyccnt_define put {address value} {
	write_memory $address 32 [list $value]
}

# OpenOCD's errors for a failed access name the command, or are empty.
_cyccnt_define is_link_error {message} {
	regexp {^\s*($|(read|write)_memory:)} $message
}

_cyccnt_define hex {value} {
	format 0x%08x $value
}

