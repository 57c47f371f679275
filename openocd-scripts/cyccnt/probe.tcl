# SPDX-License-Identifier: GPL-2.0-or-later

# ---- Choosing a probe, where the user has configured none

# For each kind: its configuration, and what its driver says when none is attached.
set _cyccnt_probes {
	cmsis-dap {{adapter driver cmsis-dap; transport select swd} "*unable to find a matching*"}
	jlink {{adapter driver jlink; transport select swd} "*No J-Link device found*"}
	stlink {{source [find interface/stlink-dap.cfg]; transport select dapdirect_swd} "*open failed*"}
}

_cyccnt_define setting {name} {
	expr {[info exists ::$name] ? [set ::$name] : [env $name ""]}
}

# This very OpenOCD, which need not be the one on the PATH.
_cyccnt_define program {} {
	if {[file executable /proc/[pid]/exe]} {
		return /proc/[pid]/exe
	}
	expr {![catch {exec ps -ww -o comm= -p [pid]} path] && [file isfile $path] ? $path : "openocd"}
}

# A driver can be chosen only once, so each is tried in an OpenOCD of its own, without a target or a server.
_cyccnt_define detect_probe {usb_path} {
	lassign {} found errors
	foreach {kind entry} $::_cyccnt_probes {
		lassign $entry script absent
		if {$usb_path ne ""} {
			append script "; [list adapter usb location $usb_path]"
		}
		catch {exec [_cyccnt_program] -c "gdb_port disabled; tcl_port disabled; telnet_port disabled" \
			-c $script -c "adapter speed 1000; echo cyccnt-trying; init; shutdown" 2>@1} output
		if {[string match *cyccnt-trying* $output] && ![string match $absent $output]} {
			lappend found $kind
		} elseif {[regexp {LIBUSB_ERROR_[A-Z_]+|Access denied|could not claim[^\n]*} $output error]} {
			append errors "\n  $kind: $error (another program has the probe, or udev denies access)"
		}
	}
	if {[llength $found] > 1} {
		error "several probes are attached ([join $found {, }]); choose one, as in CYCCNT_PROBE=[lindex $found 0]"
	}
	if {$found eq ""} {
		error "no CMSIS-DAP, J-Link or ST-Link can be opened; for another probe, add its -f interface/NAME.cfg$errors"
	}
	return $found
}

_cyccnt_define first_line {path} {
	if {![catch {open $path} file]} {
		gets $file line
		close $file
		return $line
	}
}

# The jlink driver searches the network for a serial number that it cannot open on USB. So it never gets one,
# only the socket in which Linux shows that number.
_cyccnt_define jlink_socket {serial} {
	foreach device [glob -nocomplain /sys/bus/usb/devices/*] {
		if {[_cyccnt_first_line $device/idVendor] eq "1366" &&
		    [string trimleft [_cyccnt_first_line $device/serial] 0] eq [string trimleft $serial 0]} {
			return [file tail $device]
		}
	}
	error "found no J-Link with serial number $serial on USB; CYCCNT_USB_PATH=BUS-PORT chooses one by its socket"
}

_cyccnt_define declare_adapter {} {
	set usb_path [_cyccnt_setting CYCCNT_USB_PATH]
	regexp {^([^:]*):?(.*)$} [_cyccnt_setting CYCCNT_PROBE] -> kind serial
	if {$usb_path ne "" && ![regexp {^[0-9]+-[0-9.]+$} $usb_path]} {
		error "CYCCNT_USB_PATH is '$usb_path'; it takes BUS-PORT, such as 1-4.2"
	}
	if {$kind eq ""} {
		set kind [_cyccnt_detect_probe $usb_path]
	} elseif {![dict exists $::_cyccnt_probes $kind]} {
		error "CYCCNT_PROBE is '$kind'; it takes cmsis-dap, jlink or stlink, with an optional :SERIAL"
	}
	# OpenOCD cannot be asked whether it has been given a serial number, but its command line can.
	if {$kind eq "jlink" && ![catch {exec ps -ww -o args= -p [pid]} line] && [regexp {adapter +serial} $line]} {
		error "with 'adapter serial' the J-Link driver may search the network; use CYCCNT_PROBE=jlink:SERIAL"
	}
	if {$serial ne "" && $kind eq "jlink"} {
		set usb_path [_cyccnt_jlink_socket $serial]
	} elseif {$serial ne ""} {
		adapter serial $serial
	}
	uplevel #0 [lindex [dict get $::_cyccnt_probes $kind] 0]
	if {$usb_path ne ""} {
		adapter usb location $usb_path
	}
}

_cyccnt_define declare_target {} {
	if {[adapter name] eq "undefined"} {
		_cyccnt_declare_adapter
	}
	# Asking for a transport that is not to be had, or a speed that nobody has set, logs an error.
	_cyccnt_with_log_level -1 {
		foreach transport {swd dapdirect_swd hla_swd} {
			catch {transport select $transport}
		}
		set has_speed [expr {![catch {adapter speed} speed] && [regexp {[1-9]|RCLK} $speed]}]
	}
	if {!$has_speed} {
		adapter speed 2000
	}
	transport select
	if {[using_jtag]} {
		jtag newtap cyccnt cpu -irlen 4
	} else {
		swd newdap cyccnt cpu -enable
	}
	dap create cyccnt.dap -chain-position cyccnt.cpu
	target create cyccnt.cpu cortex_m -dap cyccnt.dap
	if {![using_hla]} {
		cortex_m reset_config sysresetreq
	}
	# Without a flash bank, gdb would try to write its breakpoints into the code.
	gdb_breakpoint_override hard
	# The ports cannot be asked for after init.
	array set ::_cyccnt [list alone 1 gdb_port [string trim [gdb_port]] telnet_port [string trim [telnet_port]]]
}
