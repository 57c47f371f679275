# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Registers (ARMv7-M Architecture Reference Manual, B3 and C1)

set _cyccnt_address {
	DWT_CTRL 0xe0001000  DWT_CYCCNT 0xe0001004  DWT_PCSR 0xe000101c  DWT_COMP0 0xe0001020
	DWT_LAR 0xe0001fb0  DWT_LSR 0xe0001fb4  FP_CTRL 0xe0002000  FP_COMP0 0xe0002008
	SCS 0xe000e000  ICSR_TO_STIR 0xe000ec00  SYST_CSR 0xe000e010  SYST_RVR 0xe000e014  SYST_CVR 0xe000e018
	ISER 0xe000e100  ISPR 0xe000e200  CPUID 0xe000ed00  ICSR 0xe000ed04  VTOR 0xe000ed08  SCR 0xe000ed10
	DFSR 0xe000ed30  DHCSR 0xe000edf0  DCRSR 0xe000edf4  DCRDR 0xe000edf8  DEMCR 0xe000edfc
	STIR 0xe000ef00  DAUTHSTATUS 0xe000efb8
}
set _cyccnt_constant {
	CYCCNTENA 0x1  EVENT_COUNTERS 0xc0000  CYCDISS 0x800000  NOCYCCNT 0x2000000  MATCHED 0x1000000
	TRCENA 0x1000000  DWTTRAP 0x4  LAR_KEY 0xc5acce55  FP_ENABLE 0x3  FP_DISABLE 0x2
	DO_RUN 0xa05f0001  DO_HALT 0xa05f0003  DO_STEP 0xa05f0005  C_MASKINTS 0x8
	S_REGRDY 0x10000  S_HALT 0x20000  S_SLEEP 0x40000  S_LOCKUP 0x80000  S_RESET_ST 0x2000000
	PENDSTSET 0x4000000  PENDSVSET 0x10000000  VECTACTIVE 0x1ff  SLEEPONEXIT 0x2  SLEEPDEEP 0x4  LARGEST_RELOAD 0xffffff
	REG_WRITE 0x10000  REG_SP 13  REG_LR 14  REG_PC 15  REG_PSP 18  REG_SPECIAL 20  WORD 0xffffffff
	DBG_SLEEP 0x1  SEMIHOSTING_CALL 0xbeab  FASTEST_HZ 1.5e9  MAX_DROPS 10  MAX_RESETS 2  MAX_FAILED_READS 50
	V8_WORD 0x815  V8_FIRST 0x15  V8_LAST 0x17  SHORTEST_WAIT 100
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

# OpenOCD's error for a failed access is empty, or starts with the command's name only in version 0.12.
_cyccnt_define is_link_error {message} {
	regexp {^\s*($|(read|write)_memory:)|failed to (read|write) memory} $message
}

_cyccnt_define hex {value} {
	format 0x%08x $value
}

# Runs a script with OpenOCD's log at another level, where -1 hides errors and -2 everything.
_cyccnt_define with_log_level {level script} {
	regexp -- {-?[0-9]+} [debug_level] found
	debug_level $level
	set failed [catch {uplevel 1 $script} result]
	debug_level $found
	if {$failed} {
		error $result
	}
	return $result
}
