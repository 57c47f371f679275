# Usage: awk -v to=FOLDER -f examples.awk PAGE.md
# Writes each example of a page to FOLDER/LINE.KIND, by the word after the opening fence:
#   sh, and `run:` in yaml   a .sh for each command
#   console                  the same for each "$ " line, with its "(gdb) " lines as .input and the rest as .shown
#   LANGUAGE NAME            a .file, whose first line is NAME
#   any other                the whole block, as .LANGUAGE
function path(kind) { return sprintf("%s/%04d.%s", to, start, kind) }

# Whether a command goes on in the next line.
function goes_on(text,   i, c, quote) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		if (quote != "") quote = c == quote ? "" : quote
		else if (c == "'" || c == "\"") quote = c
		else if (c == "#" && (i == 1 || substr(text, i - 1, 1) == " ")) return 0
	}
	return quote != "" || text ~ /(\\|\||&&)$/
}

function command(text) {
	if (open == "" && text ~ /^ *(#|$)/) return
	if (open == "") start = NR
	print text > path("sh")
	open = open text
	if (!goes_on(open)) open = ""
}

/^ *```/ {
	inside = !inside
	sub(/^ *```/, "")
	language = $1; name = $2; first = 1; open = ""; depth = 0
	if (inside && language != "console") start = NR
	if (inside && name != "") print name > path("file")
	next
}
!inside { next }
first && language == "" { language = /^(\$|\(gdb\)) / ? "console" : "text" }
{ first = 0 }
name != "" { print > path("file"); next }
language == "sh" { command($0); next }
language == "console" {
	if (open != "") command($0)
	else if (sub(/^\$ /, "")) command($0)
	else if (sub(/^\(gdb\) /, "")) print > path("input")
	else print > path("shown")
	next
}
language == "yaml" {
	match($0, /^[ -]*/)
	if (depth && RLENGTH > depth) command($0)
	else if (!/^[ -]*run: /) depth = 0
	else if (/run: \|$/) depth = RLENGTH
	else if (sub(/^[ -]*run: /, "")) command($0)
	next
}
{ print > path(language) }
