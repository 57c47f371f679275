# Turns the section "## title" of a Markdown file into roff. A table becomes a list, under the head of its first column.

function inline(text,    n, i, part, out) {
	while (match(text, /\]\([^)]*\)/)) {
		out = substr(text, 1, RSTART - 1)
		text = substr(text, RSTART + RLENGTH)
		match(out, /\[[^[]*$/)
		text = substr(out, 1, RSTART - 1) substr(out, RSTART + 1) text
	}
	out = ""
	n = split(roff(text), part, "`")
	for (i = 1; i <= n; i++)
		out = out (i % 2 ? part[i] : "\\fB" part[i] "\\fR")
	return out
}

/^```/ { code = !code; if (inside) print (code ? ".PP\n.EX" : ".EE"); next }
code { if (inside) print roff($0); next }
/^#+ / { inside = $0 == "## " title; found += inside; next }
!inside || /^\|-/ { next }
!NF { state = ""; next }
/^\|/ && state != "table" {
	state = "table"
	split($0, head, "|")
	gsub(/`/, "", head[2])
	print ".SS \"" roff(trim(head[2])) "\""
	next
}
/^\|/ {
	n = split($0, cell, "|")
	print ".TP\n" inline(trim(cell[2])) "\n" inline(trim(cell[3]))
	for (i = 4; i < n; i++)
		if (trim(cell[i]) != "")
			print "(" trim(head[i]) ": " inline(trim(cell[i])) ")"
	next
}
{ print (state == "text" ? "" : ".PP\n") inline(trim($0)); state = "text" }
END {
	if (!found) {
		print FILENAME " has no section '" title "'" >"/dev/stderr"
		exit 1
	}
}
