# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: awk -f tests/lint-scripts.awk SCRIPT
# Lints cyccnt.gdb or cyccnt.cfg, whose interpreters find a mistake only when they reach its line: a private name that
# is used and never defined, or the reverse; a %CONSTANT% that is not defined; an `end` that does not match its indent.

function complain(text) {
	print FILENAME ": " text
	failed = 1
}

# Takes each match of the pattern out of the line, and notes it in the table, without its first few characters.
function collect(pattern, skipped, table, name) {
	while (match(line, pattern)) {
		name = substr(line, RSTART + skipped, RLENGTH - skipped)
		sub(/[^A-Za-z0-9_]+$/, "", name)
		table[name] = FNR
		line = substr(line, 1, RSTART - 1) " " substr(line, RSTART + RLENGTH)
	}
}

/^document / { in_help = 1 }
in_help { in_help = $0 != "end"; next }
/^[ \t]*(#|$)/ { next }

{ line = $0 }

FILENAME ~ /\.gdb$/ {
	if (!continues) {
		depth -= $1 == "end" || $1 == "else"
		if (match($0, /[^ ]/) != 2 * depth + 1)
			complain("line " FNR " is not indented as its block is")
		depth += $1 ~ /^(define|if|else|while)$/
		is_tcl = $1 == "monitor" || $2 == "\"monitor"
	}
	continues = /\\$/
	if (is_tcl)
		next
	# _cyc_try sets $COMMAND_worked, and _cyc_say reads $_cyc_CAUSE. A name with % or $arg is made at run time.
	gsub(/\$_cyc_[a-z_]*(%|\$arg)/, "", line)
	gsub(/\$_cyc_void|\$_cyc_[a-z_]*_worked/, "", line)
	collect("\\$_cyc_[A-Za-z0-9_]+ = ", 0, defined)
	collect("\\$_cyc_[A-Za-z0-9_]+", 0, used)
	collect("^define _cyc_[a-z_]+", 7, defined)
	collect("_cyc_[a-z_]+", 0, used)
	if ($1 == "_cyc_say")
		used["$_cyc_" $2] = FNR
}

FILENAME ~ /\.cfg$/ {
	if ($1 == "_cyccnt_define" && $2 !~ /^do_/)
		defined["_cyccnt_" $2] = FNR
	if (/^set _cyccnt_(address|constant) /)
		in_constants = 1
	for (i = 1; in_constants && i < NF; i++)
		if ($i ~ /^[A-Z]/)
			defined["%" $i] = FNR
	in_constants = in_constants && $0 != "}"
	gsub(/_cyccnt_(do_[a-z]*|\$)/, "", line)
	collect("(^proc|^[ \t]*set|rename [a-z_]+) (::)?_cyccnt_[a-z0-9_]+", 0, declared)
	collect("_cyccnt_[a-z0-9_]+", 0, used)
	collect("%[A-Z][A-Z0-9_]+%", 0, used)
}

END {
	for (text in declared)
		defined[substr(text, index(text, "_cyccnt_"))] = declared[text]
	for (name in used)
		if (!(name in defined))
			complain("line " used[name] " uses " name ", which is never defined")
	for (name in defined)
		if (!(name in used))
			complain("line " defined[name] " defines " name ", which is never used")
	exit failed
}
