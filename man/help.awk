# Turns --help into roff. With -v commands=1, the input is the help of many commands, each of which becomes a subsection;
# a group of options that an earlier one has too is then only referred to.

function enter(next_state) {
	if (state == "example" && next_state != state)
		print ".EE\n.RE"
	if (state == "options" && next_state != state)
		end_group()
	state = next_state
}

function end_group() {
	if (commands && title != "Options" && (title, body) in first_with) {
		same = same (same ? ",\n" : "") title " options as for \\fB" first_with[title, body] "\\fR"
	} else {
		first_with[title, body] = command
		if (!commands && !has_options++)
			print ".SH OPTIONS"
		if (title != "" && title != "Options")
			print (commands ? ".PP\n.I " : ".SS ") "\"" roff(title) (commands ? " options:" : "") "\""
		printf "%s", body
	}
	title = body = ""
}

function end_command() {
	enter("")
	if (same)
		print ".PP\nIt also takes the " same "."
	same = title = ""
}

# Options are bold, and their values italic.
function tag(text,    n, i, word, out) {
	n = split(text, word, " ")
	for (i = 1; i <= n; i++)
		out = out (i > 1 ? " " : "") (word[i] ~ /^-/ ? "\\fB" : "\\fI") roff(word[i]) "\\fR"
	gsub(/\|/, "|\\:", out)
	return out
}

/^Usage: / {
	end_command()
	command = $3
	print (commands ? ".SS " roff(command) : ".SH SYNOPSIS")
	enter("usage")
	sub(/^Usage:/, "")
}
state == "usage" && NF {
	program = $1
	$1 = ""
	print ".B " roff(program) "\n" roff(trim($0)) "\n.br"
	next
}
state == "usage" && !commands { print ".SH DESCRIPTION"; enter("text"); next }
!NF { enter(""); next }
state == "" && /^[A-Z][^.]*:$/ { title = substr($0, 1, length($0) - 1); next }
/^ +--?[a-z]/ && !/^         / {
	enter("options")
	line = trim($0)
	# Two spaces end the option, or one if a long value has filled its column.
	if (match(line, /  /))
		width = RSTART
	else if (match(line, /^(-., )?--[a-z-]+ [^ ]*[^ ,] [a-z]/) || match(line, /: [a-z]/))
		width = RSTART + RLENGTH - 2
	else
		width = length(line)
	body = body ".TP\n" tag(substr(line, 1, width)) "\n"
	if (width < length(line))
		body = body roff(trim(substr(line, width + 1))) "\n"
	next
}
state == "options" { body = body roff(trim($0)) "\n"; next }
title != "" { print ".PP\n" roff(title) ":"; title = "" }
/^  / {
	if (state != "example")
		print ".PP\n.RS\n.EX"
	enter("example")
	print roff(substr($0, 3))
	next
}
{
	paragraph = state != "text"
	enter("text")
	print (paragraph ? ".PP\n" : "") roff($0)
}
END { end_command() }
