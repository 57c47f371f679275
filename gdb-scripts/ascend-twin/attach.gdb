# SPDX-License-Identifier: GPL-2.0-or-later
# Adopting a program that already runs.

define _twin-attach-core
  add-inferior
  _twin-list-inferiors
  eval "inferior %d", $_twin_newest
  eval "with language c++ -- attach %d", $_twin_pid
end

# Finds the selected process's place in the launch, and enters it in the table. Cores that have ended leave gaps.
define _twin-adopt-core
  set $_twin_adopted = $_inferior
  if !$twin_cores
    _twin-read-shape
    set $_twin_count = $_twin_known ? $_twin_count : $_twin_children
    _twin-enrol-all
  end
  set $twin_core = $_twin_child
  if $_twin_known
    _twin-read-identity
    set $twin_core = $_twin_block * $_twin_per_block + ($_twin_per_block > 1 && $_twin_type == $_twin_VECTOR ? 1 + $_twin_sub : 0)
    _twin-store-identity
  end
  _twin-list-inferiors
  _twin-hold $_twin_adopted
  _twin-load $twin_core
  _twin-look
end

define _twin-attach
  _twin-sync
  eval "pipe echo | cd %s && exec sh children.sh %d >reply", $_twin_dir, $arg0
  eval "source %s/reply", $_twin_dir
  if $_twin_children <= 0
    if $_twin_children < 0
      echo There is no process $arg0.\n
    else
      echo Process $arg0 has no cores. Give the pid of the program itself, the parent of the cores.\n
    end
    _twin-fail
  end
  if $arg0 != $_twin_host_pid
    _twin-reset
    _twin-quietly attach $arg0
    set $_twin_host_pid = $arg0, $_twin_attached = 1, $_twin_kernel = "the kernel"
    _twin-note-host
  end
  set $_twin_forking = 1, $_twin_only = 0, $_twin_skipping = 0, $_twin_to_skip = 0, $_twin_seen = 1
  set $_twin_entry = 0, $_twin_named = 0, $_twin_parked = 0, $_twin_cursor = 0, $_twin_child = 0
  _twin-load-host
  _twin-select
  _twin-note-launch
  while $_twin_child < $_twin_children
    eval "set $_twin_pid = $_twin_child_%d", $_twin_child
    if $_twin_pid
      _twin-quietly _twin-attach-core
      _twin-adopt-core
    end
    set $_twin_child++
  end
  set $_twin_c = 0
  while $_twin_c < $twin_cores
    if $_twin_states[$_twin_c] == $_twin_FREE
      set $_twin_states[$_twin_c] = $_twin_EXITED
    end
    set $_twin_c++
  end
  set $_twin_forking = 0, $_twin_selected = -1
  _twin-count
  printf "Adopted process %d with %d of its %d cores. `quit` will end them.\n", $arg0, $twin_live, $twin_cores
  _twin-explain
  if $twin_live
    _twin-show-selected
  end
end

define twin-attach
  _twin-need-gdb
  dont-repeat
  set $_twin_ok = 0
  if $argc == 1
    _twin-check-number $arg0
  end
  if !$_twin_ok
    echo Usage: twin-attach PID, where PID is the process that forked the cores.\n
    _twin-fail
  end
  _twin-do _twin-attach $arg0
end
document twin-attach
Adopt a program that already runs or hangs, with its cores, and say who waits for whom.
Usage: twin-attach PID

PID is the process that forked the cores: `pgrep -o NAME` finds it. `quit` ends the program.
To leave it running, first let go of it with `detach inferiors 1-N`.
end
