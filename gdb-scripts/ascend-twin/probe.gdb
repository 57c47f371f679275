# SPDX-License-Identifier: GPL-2.0-or-later
# Finding out whether a fork of the host begins a launch that we want.

# With the host selected, at the start of a launch.
define _twin-note-launch
  eval "pipe info sharedlibrary | cd %s && : >server && exec cat >libraries", $_twin_dir
  _twin-find-globals
end

# _twin-set-trap COMMAND...: the one breakpoint of our own. Its condition tells its hits from the user's.
define _twin-set-trap
  _twin-remove-traps
  _twin-join $argc
  eval "_twin-quietly with breakpoint pending off -- %s if ($_twin_mark = 1)", $_twin_args
  set $_twin_trap = $bpnum
end

define _twin-trap-fork
  _twin-remove-traps
  _twin-quietly catch fork
  set $_twin_trap = $bpnum
  eval "_twin-quietly condition %d ($_twin_mark = 1)", $_twin_trap
end

# Runs the host to the trap in the midst of a launch, where nothing else may stop it.
define _twin-hurry-host
  _twin-load-host
  set $_twin_mark = 0, $_twin_depth = 1, $_twin_crashed = 0
  while !$_twin_mark
    if !$_twin_depth || $_twin_crashed
      echo The host failed while it forked the cores.\n
      _twin-fail
    end
    _twin-go 1000
  end
  _twin-remove-traps
end

# The host stands at a fork. Keeps the child, and loads it. The language stops gdb from reading its debug information.
define _twin-keep-child
  _twin-remove-traps
  _twin-load-host
  _twin-select
  _twin-quietly with language c++ -- with detach-on-fork off -- stepi
  _twin-list-inferiors
  set $_twin_inf = $_twin_newest
  set $_twin_pid = $_twin_pid_of[$_twin_inf % $_twin_MAX_CORES]
end

define _twin-release
  if $_twin_depth
    _twin-select
    _twin-quietly detach
  end
  _twin-load-host
  _twin-select
end

# Runs the loaded child to the trap. Sets $_twin_mark, unless it ends, waits or computes for a second first.
define _twin-probe
  set $_twin_tries = 50
  while $_twin_tries--
    _twin-go 20
    if $_twin_mark || !$_twin_depth || $_twin_crashed || $_twin_wait >= 0
      loop_break
    end
  end
  _twin-remove-traps
end

# Sets $_twin_is_core: the loaded child gets as far as the call before every kernel, or the runtime has no such call.
define _twin-probe-runtime
  set $_twin_is_core = 1
  _twin-try _twin-set-trap break -qualified set_ffts_base_addr
  if $_twin_ok
    _twin-probe
    set $_twin_is_core = $_twin_mark
  end
end

# Sets $_twin_wanted: the loaded child runs the user's kernel.
define _twin-probe-kernel
  eval "_twin-try _twin-set-trap break %s", $_twin_kernel
  if !$_twin_ok
    printf "The program has no function %s. `info functions REGEX` lists those that it has.\n", $_twin_kernel
    _twin-kill
    _twin-fail
  end
  _twin-probe
  set $_twin_wanted = $_twin_mark
  if $_twin_wanted
    _twin-pass-wrapper
  end
end

# The vendor's ascendc_library renames kernel K to K_origin, and generates a K that calls it. Runs on to the user's code.
define _twin-pass-wrapper
  eval "_twin-try _twin-set-trap break %s_origin", $_twin_kernel
  if $_twin_ok
    eval "pipe _twin-describe-wrapper | exec awk -f %s/wrapper.awk", $_twin_dir
    if $_shell_exitcode
      _twin-probe
      set $_twin_wanted = $_twin_mark
    end
    _twin-remove-traps
  end
end

define _twin-describe-wrapper
  printf "%s\n", $_twin_kernel
  disassemble
end

# The host stands at a fork. Holds the cores if that begins a launch that we want, and else lets it pass.
define _twin-examine-fork
  set $_twin_forking = 1, $_twin_entry = 0, $_twin_named = 0
  set $_twin_kernel_depth = $_twin_depth - $_twin_source + 1
  _twin-note-launch
  _twin-keep-child
  # What gdb spends on the first child's debug information, it would spend on every other.
  eval "pipe echo | exec sh %s/effort.sh start $PPID", $_twin_dir
  _twin-probe-runtime
  set $_twin_wanted = $_twin_is_core, $_twin_launched = $_twin_is_core && $_twin_ok
  set $_twin_parked = $_twin_mode != $_twin_CONTINUE || $_twin_only || !$_twin_seen
  if $_twin_is_core && $_twin_parked && !$_twin_attached
    _twin-probe-kernel
    set $_twin_launched |= $_twin_wanted
    if $_twin_wanted
      set $_twin_entry = $_twin_pc, $_twin_kernel_depth = $_twin_depth, $_twin_entry_where = $_twin_where
    end
  end
  eval "pipe echo | exec sh %s/effort.sh check $PPID", $_twin_dir
  set $_twin_heavy |= $_shell_exitcode
  if $_twin_wanted && $_twin_to_skip
    set $_twin_to_skip--, $_twin_wanted = 0
  end
  # A later launch that lacks twin-only's core runs free.
  if $_twin_wanted && $_twin_only && $_twin_seen
    _twin-read-shape
    set $_twin_wanted = !$_twin_known || $_twin_only_index < $_twin_count
  end
  if $_twin_wanted
    _twin-gather
  else
    _twin-release
    set $_twin_skipping = $_twin_launched
  end
  set $_twin_forking = 0
end
