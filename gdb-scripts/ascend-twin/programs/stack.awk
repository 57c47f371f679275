# SPDX-License-Identifier: GPL-2.0-or-later
# Reads a backtrace, after move.awk has had its part. These variables go to a file too, for _twin-recall:
#   depth          frames; 0 if the process has ended
#   wait, reason   level of the call that waits for other cores, or -1; and the words for it
#   serving        that call is the user's function with the loop of a Matmul server
#   site           a positive number that stands for the place of that call, or 0
#   source, user   innermost level outside the system's libraries; and outside Ascend C's headers too
#   where, line    place of frame 0; user_where and user_line are those of the user's frame
# The variables of the move follow.
function place(level,    base) {
    base = file[level]
    sub(/.*\//, "", base)
    return line[level] ? base ":" line[level] : call[level]
}
function in_system(level,    i) {
    for (i = 1; i <= libraries; i++) if (pc[level] >= low[i] && pc[level] < high[i]) return 1
    return !line[level]
}
BEGIN {
    HEX = "^0x[0-9a-f]+$"
    launcher = -1
    while ((getline < "libraries") > 0)
        if ($1 ~ /^0x/ && $NF ~ /\/(ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|cpudebug)[.-])[^\/]*$/) {
            low[++libraries] = $1 ""
            high[libraries] = $2 ""
        }
}
/^@stack/ { inferior = $2; kernel_depth = $3 + 0; is_cube = $4 == 1; next }
/^@fingerprint [0-9]+$/ { fingerprint = $2; next }
/^@signal/ { signal = $2; next }
/^@pc/ { here = $2; next }
/^@frames/ { listing = 1; next }
!listing && /^#0 / { line_start = $2 !~ /^0x/ }
listing && /^#[0-9]+ / {
    n = depth++
    pc[n] = $2 ""
    call[n] = $0
    # On aarch64, [PAC] follows a return address that was signed.
    sub(/^#[0-9]+ +(0x[0-9a-f]+( \[[A-Z]+\])? in )?/, "", call[n])
    if (match(call[n], /\) at .*:[0-9]+$/)) {
        file[n] = line[n] = substr(call[n], RSTART + 5)
        sub(/:[0-9]+$/, "", file[n])
        sub(/.*:/, "", line[n])
        line[n] += 0
    }
    sub(/ \((\.\.\.)?\)( (at|from) .*)?$/, "", call[n])
    if (call[n] ~ /^AscendC::RunKernelFunctionOnCpu/) launcher = n
    if (call[n] ~ /wait(pid|4)$/ && n < 4) reaping = 1
    if (call[n] ~ /(system|pclose|proc_close)$/) reaping = 0
}
END {
    for (source = 0; source < depth - 1 && in_system(source); source++) continue
    if (in_system(source)) source = 0
    find_wait()
    kernel = kernel_depth ? depth - kernel_depth : launcher >= 0 ? launcher - 1 : depth - 1
    for (user = source; user < kernel; user++)
        if (!in_system(user) && !is_library(call[user], file[user]) && user + serving > wait) break
    flag = reason ~ /flag/ ? flag_argument(wait + 1) : ""

    number("depth", depth + 0); number("wait", wait); number("source", source); number("user", user)
    number("line", line[0] + 0); number("user_line", line[user] + 0); number("line_start", line_start + 0)
    number("launcher", launcher); number("in_kernel", (depth && kernel >= 0 && !in_system(kernel)))
    number("site", wait >= 0 && pc[wait + 1] ~ HEX ? "0x1" substr(pc[wait + 1], length(pc[wait + 1]) - 6) : 0)
    text("where", place(0)); text("user_where", place(user)); text("kernel_frame", call[kernel])
    number("serving", serving + 0); number("has_flag", flag != ""); text("reason", flag != "" ? flag : reason)
    crashed = depth && (name == "SIGTRAP" || signal !~ /^(2|5|17|19|20|23)$/)
    # After a slice, the fingerprint lacks the innermost place, which is of no account only inside a wait. In the
    # server's own frame, a cube and a vector can have the same fingerprint.
    inside_wait = wait > 0 || (wait == 0 && source > 0)
    shared = fingerprint != "" && !crashed && (status >= 0 || (signal == 5 && !(serving && !wait)) || (signal == 23 && inside_wait))
    stack = shared ? fingerprint : inferior + 0
    number("stack", stack)
    print sets > ("stack." stack)

    number("signal", signal + 0); number("pc", here ~ HEX ? here : 0); number("status", status)
    number("crashed", crashed); number("breakpoint", breakpoint + 0); number("reaping", reaping + 0)
    split("SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE", names)
    text("signal_name", name != "" ? name : signal in names ? names[signal] : "a signal")
    number("changed", new != ""); text("old", old); text("new", new)
    text("api_call", user > source ? bare(call[user - 1]) : "")
    print sets
}
