#!/usr/bin/env bash
# Usage, in the build folder: make-page.sh <TEMPLATE >PAGE
# Fills in these lines of a man page, so that it cannot drift from the programs and the manual:
#   @help PROGRAM       its synopsis, description and options, from --help
#   @commands PROGRAM   the same for each of its commands
#   @section FILE TITLE the text under that heading of a Markdown file
#   @example FILE       the file as it is
set -euo pipefail
here=$(dirname "$0")

convert() {
	"${AWK:-awk}" -f "$here/roff.awk" -f "$here/$1.awk" "${@:2}"
}

command_helps() {
	"./$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p' | while read -r command; do
		"./$1" "$command" --help
	done
}

while IFS= read -r line; do
	read -r directive subject title <<<"$line"
	case $directive in
	@help) "./$subject" --help | convert help ;;
	@commands) command_helps "$subject" | convert help -v commands=1 ;;
	@section) convert markdown -v title="$title" "$here/../$subject" ;;
	@example) { printf '## All\n```\n' && cat "$here/../$subject" && echo '```'; } | convert markdown -v title=All ;;
	*) printf '%s\n' "$line" ;;
	esac
done
