# SPDX-License-Identifier: GPL-2.0-or-later
# Holding the cores of a launch, and bringing them to the kernel.

define _twin-enrol-all
  if $_twin_count > $_twin_MAX_CORES
    printf "This launch has %d cores, and the twin commands hold at most %d.\n", $_twin_count, $_twin_MAX_CORES
    _twin-fail
  end
  set $twin_cores = $_twin_count, $twin_core = 0
  while $twin_core < $twin_cores
    _twin-enrol
    set $twin_core++
  end
end

# A breakpoint on a name is looked up in every inferior at each fork, so where the number of forks is known, count them.
define _twin-fork-all
  if !$_twin_known
    _twin-set-trap break -qualified waitpid
    _twin-hurry-host
  end
  if $_twin_known && $_twin_count > 1
    _twin-load-host
    _twin-select
    _twin-trap-fork
    set $_twin_forks = 1
    eval "_twin-quietly condition %d ($_twin_mark = ++$_twin_forks == $_twin_count)", $_twin_trap
    _twin-hurry-host
    _twin-keep-child
  end
end

# Twice at each fork, gdb makes its own breakpoints anew in the libraries of every inferior, at a cost that grows with
# the cube of their number. So it is kept from finding libraries until all cores are there, and then does that once for
# each. Setting the root makes it look again, for the selected inferior alone.
define _twin-fork-many
  eval "pipe with sysroot %s/nothing -- _twin-fork-aloud | trap '' INT; exec sed '1,/^@aloud/d'", $_twin_dir
  # Given straight to %s, the text would be copied into the program by a call, which gdb 13 cannot make on a host with AMX.
  set $_twin_text = $_gdb_setting_str("sysroot")
  eval "_twin-quietly thread apply all -ascending -q -s set sysroot %s", $_twin_text
end

define _twin-fork-aloud
  echo @aloud\n
  _twin-fork-all
end

# Each `next`, `step` or `finish` copies gdb's breakpoints on longjmp, and each copy has gdb compare those of all
# inferiors in pairs. Kernels have no longjmp. gdb brings them back when it next reads a program or a library.
define _twin-drop-longjmp-breakpoints
  _twin-parse longjmp _twin-info-internal-breakpoints
end

define _twin-info-internal-breakpoints
  printf "@host %d\n", $_twin_host
  maintenance info breakpoints
end

# The launch's first child is loaded. Lets the host fork the rest.
define _twin-gather
  set $_twin_first = $_twin_inf, $_twin_cursor = 0
  _twin-read-shape
  if $_twin_only
    _twin-gather-one
  else
    if $_twin_count > $_twin_FEW_CORES || !$_twin_known
      with language c++ -- with detach-on-fork off -- _twin-fork-many
    else
      with language c++ -- with detach-on-fork off -- _twin-fork-all
    end
    _twin-list-inferiors
    _twin-drop-longjmp-breakpoints
    set $_twin_count = $_twin_newest - $_twin_first + 1
    _twin-enrol-all
    set $twin_core = 0
    while $twin_core < $twin_cores
      _twin-hold $_twin_first+$twin_core
      set $twin_core++
    end
    _twin-load 0
    _twin-look
    _twin-identify
  end
  _twin-drain
  _twin-count
  set $_twin_seen = 1
end

define _twin-gather-one
  set $_twin_count = $_twin_known ? $_twin_count : $_twin_MAX_CORES
  _twin-enrol-all
  set $_twin_asked = $_twin_only_core
  _twin-find
  if $_twin_found < 0
    _twin-kill
    _twin-fail
  end
  set $_twin_cursor = $_twin_found, $_twin_only_index = $_twin_found, $_twin_forks = 1, $twin_core = -1
  if $_twin_found
    _twin-release
  end
  set $_twin_held = $_twin_found ? 0 : $_twin_inf
  _twin-load-host
  _twin-select
  _twin-quietly catch fork
  # This catchpoint counts the forks, and leaves the mark 2 at the one that we want.
  set $_twin_counter = $bpnum, $_twin_mark = 2
  eval "_twin-quietly condition %d ($_twin_mark = $_twin_forks++ == $_twin_found ? 2 : 0)", $_twin_counter
  while $_twin_mark == 2
    _twin-set-trap break -qualified waitpid
    _twin-hurry-host
    if $_twin_mark == 2
      _twin-keep-child
      set $_twin_held = $_twin_inf, $_twin_mark = 2
    end
  end
  eval "delete %d", $_twin_counter
  if !$_twin_held
    printf "There is no core %s: this launch has cores 0 to %d.\n", $_twin_only_core, $_twin_forks - 1
    _twin-kill
    _twin-fail
  end
  set $twin_cores = $_twin_forks, $twin_core = $_twin_found
  _twin-hold $_twin_held
  _twin-load $_twin_found
  _twin-select
  # In a process group of its own it takes Ctrl-C alone, which would end the cores that run free.
  _twin-try set $_twin_n = ((int (*)(int, int)) setpgid)(0, 0)
  if !$_twin_found
    _twin-look
  end
end

# Brings the loaded core from its fork to the kernel's first line.
define _twin-enter
  if $_twin_state == $_twin_READY && ($_twin_entry || $_twin_named)
    if $_twin_entry
      eval "set $_twin_command = \"advance *%#lx\"", $_twin_entry
    else
      eval "set $_twin_command = \"advance %s\"", $_twin_entry_name
    end
    set $_twin_tries = 10
    while $_twin_tries--
      # From the outermost frame, since `advance` also ends when its frame returns.
      _twin-move 1000 1000
      if $_twin_state < $_twin_READY || $_twin_in_kernel
        loop_break
      end
    end
    if !$_twin_entry && $_twin_in_kernel && !$_twin_expired
      set $_twin_entry = $_twin_pc, $_twin_entry_where = $_twin_where
    end
    _twin-identify
  end
  if $_twin_state == $_twin_READY
    _twin-look
  end
end

define _twin-enter-all
  set $_twin_e = 0
  while $_twin_e < $twin_cores
    _twin-load $_twin_e++
    _twin-enter
  end
end
