# SPDX-License-Identifier: GPL-2.0-or-later
# Usage: awk -f join.awk MAIN
# Joins the sources of a script into one file, on standard output. These lines name a file beside MAIN:
#
#   #include FILE        the file as it is; it may hold such lines too
#   #quote FILE PREFIX   each of its lines after PREFIX, without comment lines and blank lines
#   #inline FILE         the same, with a backslash after each line, so that gdb reads them as one

function directive(line, words) {
	if (line !~ /^[ \t]*#(include|quote|inline) /) {
		print line
		return
	}
	split(line, words)
	sub(/^[ \t]*#[a-z]+ [^ ]+ ?/, "", line)
	copy(folder words[2], words[1], line)
}

function copy(path, how, prefix, line, status) {
	while ((status = (getline line <path)) > 0) {
		if (line ~ /^# (SPDX-License-Identifier:|shellcheck) /)
			continue
		if (how == "#include")
			directive(line)
		else if (line !~ /^[ \t]*(#|$)/)
			print prefix line (how == "#inline" ? " \\" : "")
	}
	if (status < 0) {
		print "join.awk: cannot read " path >"/dev/stderr"
		exit 1
	}
	close(path)
}

FNR == 1 {
	folder = FILENAME
	sub(/[^\/]*$/, "", folder)
	print
	print "# Do not edit: `make scripts` joins this file from its sources."
	next
}

{
	directive($0)
}
