# SPDX-License-Identifier: GPL-2.0-or-later
# From `info breakpoints`: commands that set each condition again. Exits with 1 if there are any, plus 2 if anything
# of the user's is enabled.
/^[0-9]+ .* (keep|del|dis) +y/ && !/ signal "SIGURG"/ { enabled = 2 }
/^[0-9]+ / { id = $2 ~ /^(breakpoint|dprintf)$/ || ($2 == "hw" && $3 == "breakpoint") ? $1 : 0 }
id && sub(/^\tstop only if /, "") { sub(/ \((host|target) evals\)$/, ""); print "condition -force " id " " $0; any = 1 }
END { exit any + enabled }
