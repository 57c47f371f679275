# SPDX-License-Identifier: GPL-2.0-or-later
# From `info inferiors`: the variables that _twin-list-inferiors describes.
/^@known/ { newest = $2; host = $3; size = $4; number("pid_of", "$_twin_zeros"); number("host_now", 0) }
{ sub(/^\*/, "") }
$1 ~ /^[0-9]+$/ {
    if ($1 > newest + 0) newest = $1
    if ($2 == "process") running++
    if ($2 == "process") number($1 == host ? "host_now" : "pid_of[" $1 % size "]", $3 + 0)
}
END { number("newest", newest); number("running", running + 0); print sets }
